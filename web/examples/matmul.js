// A matrix product
// Its gradients are two more products.

const matrix = (name, shape) =>
  s.withOpName(name).placeholder("float32", shape);

const a = matrix("a", [2, 3]);
const b = matrix("b", [3, 2]);
feed(a, [[1, 2, 3], [4, 5, 6]]);
feed(b, [[1, 0], [0, 2], [4, -1]]);

const y = s.withOpName("y").matMul(a, b);

graph.addGradients(y, [a, b], { scope: "gradscope" });
