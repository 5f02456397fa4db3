// Every array that a function is given is used up, unless it is passed as `.ref`.
import { defaultDevice, grad, init, jit, nn, numpy as np, valueAndGrad } from "@jax-js/jax";

export async function start() {
  await init("wasm");
  defaultDevice("wasm");
}

const array = ({ shape, data }) => np.array(data, { shape });

export function matmul({ a, b }) {
  const product = jit((left, right) => np.matmul(left, right));
  return { step: () => product(array(a), array(b)).dataSync() };
}

/** Steps down the gradient of `loss` with respect to its first argument, a list of arrays. */
function training(loss, initial, rate, batch) {
  let weights = initial.map(array);
  const update = jit((old, ...rest) => {
    const [value, gradients] = valueAndGrad(loss)(
      old.map((weight) => weight.ref),
      ...rest,
    );
    return [value, old.map((weight, i) => weight.sub(gradients[i].mul(rate)))];
  });
  return {
    step() {
      const [value, next] = update(weights, ...batch());
      weights = next;
      // Work is lazy, and the loss does not need the update.
      for (const weight of weights) weight.ref.slice(...weight.shape.map(() => 0)).dataSync();
      return value.dataSync();
    },
    state: () => weights[0].ref.dataSync(),
    dispose: () => weights.forEach((weight) => void weight.dispose()),
  };
}

export function mlp({ x, labels, weights, rate }) {
  const loss = ([w1, b1, w2, b2], images, wanted) => {
    const logits = np.matmul(nn.relu(np.matmul(images, w1).add(b1)), w2).add(b2);
    return nn.logSoftmax(logits).mul(wanted).sum(1).mean().neg();
  };
  return training(loss, weights, rate, () => [array(x), array(labels)]);
}

export function chain({ x }) {
  const slope = jit(
    grad((v) =>
      np
        .tanh(v.ref)
        .mul(nn.sigmoid(v.ref))
        .add(np.exp(np.square(v).neg()))
        .sum(),
    ),
  );
  return { step: () => slope(array(x)).dataSync() };
}

export function scalar({ x }) {
  const slope = jit(grad((v) => np.square(np.square(v))));
  return { step: () => slope(array(x)).dataSync() };
}

export function embedding({ table, rows, wanted, rate }) {
  const loss = ([weights], indices, targets) => np.square(np.take(weights, indices, 0).sub(targets)).sum();
  return training(loss, [table], rate, () => [np.array(rows), array(wanted)]);
}
