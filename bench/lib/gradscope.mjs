import { Graph, init, Session } from "gradscope";

export const start = () => init();

const tensor = ({ shape, data }) => ({ dtype: data instanceof Int32Array ? "int32" : "float32", shape, data });
const column = (data) => ({ shape: [data.length, 1], data });

/** `build` gets a scope, a way to make a fed placeholder, and a way to make a variable. */
function job(build) {
  const graph = new Graph();
  const session = new Session(graph);
  const s = graph.root;
  const feeds = {};
  const fed = (value) => {
    const input = s.placeholder(tensor(value).dtype, value.shape);
    feeds[input.name] = tensor(value);
    return input;
  };
  const variable = (value) => {
    const made = s.variableV2("float32", value.shape);
    session.setVariables([[made, tensor(value)]]);
    return made;
  };
  const { result = [], targets = [], state } = build(s, fed, variable);
  return {
    step: () => session.run(result, feeds, { targets })[0]?.data,
    state: state && (() => session.run(state)[0].data),
    dispose: () => [session, graph].forEach((each) => void each.dispose()),
  };
}

const descend = (s, loss, weights, rate) =>
  s.graph.addGradients(loss, weights).map((gradient, i) => s.applyGradientDescent(weights[i], rate, gradient));

export const matmul = ({ a, b }) => job((s, fed) => ({ result: s.matMul(fed(a), fed(b)) }));

export const mlp = ({ x, labels, weights, rate }) =>
  job((s, fed, variable) => {
    const [w1, b1, w2, b2] = weights.map(variable);
    const hidden = s.relu(s.addV2(s.matMul(fed(x), w1), b1));
    const logChances = s.logSoftmax(s.addV2(s.matMul(hidden, w2), b2));
    const loss = s.neg(s.mean(s.sum(s.mul(fed(labels), logChances), 1), 0));
    return { result: loss, targets: descend(s, loss, [w1, b1, w2, b2], rate), state: w1 };
  });

export const chain = (inputs) =>
  job((s, fed) => {
    const x = fed(inputs.x);
    const y = s.sum(s.addV2(s.mul(s.tanh(x), s.sigmoid(x)), s.exp(s.neg(s.square(x)))), 0);
    return { result: s.graph.addGradients(y, x) };
  });

export const scalar = (inputs) =>
  job((s, fed) => {
    const x = fed(inputs.x);
    return { result: s.graph.addGradients(s.square(s.square(x)), x) };
  });

export const embedding = ({ table, rows, wanted, rate }) =>
  job((s, fed, variable) => {
    const state = variable(table);
    const loss = s.sum(s.square(s.sub(s.gatherNd(state, fed(column(rows))), fed(wanted))), [0, 1]);
    return { result: loss, targets: descend(s, loss, [state], rate), state };
  });

export const scatter = ({ shape, rows, updates }) =>
  job((s, fed, variable) => {
    const state = variable({ shape, data: new Float32Array(shape[0] * shape[1]) });
    return { targets: [s.scatterNdAdd(state, fed(column(rows)), fed(updates))], state };
  });
