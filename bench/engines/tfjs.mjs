import * as tf from "@tensorflow/tfjs";
import { setThreadsCount } from "@tensorflow/tfjs-backend-wasm";

export async function start() {
  setThreadsCount(1);
  tf.enableProdMode();
  if (!(await tf.setBackend("wasm"))) throw new Error("TensorFlow.js has no wasm back end here");
}

const tensor = ({ shape, data }) => tf.tensor(data, shape);
const variable = (value) => tf.tidy(() => tf.variable(tensor(value)));

/** The result is read outside `tidy`, which would search a typed array for tensors, element by element. */
function resultOf(compute) {
  const result = tf.tidy(compute);
  const data = result?.dataSync();
  result?.dispose();
  return data;
}

const job = (compute, state) => ({
  step: () => resultOf(compute),
  state: state && (() => state.dataSync()),
  dispose: tf.disposeVariables,
});

export const matmul = ({ a, b }) => job(() => tf.matMul(tensor(a), tensor(b)));

export function mlp({ x, labels, weights, rate }) {
  const [w1, b1, w2, b2] = weights.map(variable);
  const optimizer = tf.train.sgd(rate);
  const loss = () => {
    const hidden = tf.relu(tf.add(tf.matMul(tensor(x), w1), b1));
    const logChances = tf.logSoftmax(tf.add(tf.matMul(hidden, w2), b2));
    return tf.neg(tf.mean(tf.sum(tf.mul(tensor(labels), logChances), 1)));
  };
  return job(() => optimizer.minimize(loss, true), w1);
}

export function chain({ x }) {
  const slope = tf.grad((v) => tf.sum(tf.add(tf.mul(tf.tanh(v), tf.sigmoid(v)), tf.exp(tf.neg(tf.square(v))))));
  return job(() => slope(tensor(x)));
}

export function scalar({ x }) {
  const slope = tf.grad((v) => tf.square(tf.square(v)));
  return job(() => slope(tensor(x)));
}

/** Its gatherND has no gradient, so the backward pass is written out. */
export function embedding({ table, rows, wanted, rate }) {
  const state = variable(table);
  return job(() => {
    const indices = tf.tensor(rows, [rows.length, 1], "int32");
    const error = tf.sub(tf.gatherND(state, indices), tensor(wanted));
    state.assign(tf.sub(state, tf.scatterND(indices, tf.mul(error, 2 * rate), table.shape)));
    return tf.sum(tf.square(error));
  }, state);
}

export function scatter({ shape, rows, updates }) {
  const state = tf.tidy(() => tf.variable(tf.zeros(shape)));
  const added = () => tf.scatterND(tf.tensor(rows, [rows.length, 1], "int32"), tensor(updates), shape);
  return job(() => state.assign(tf.add(state, added())), state);
}
