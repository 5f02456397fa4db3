// A matrix product
// Its gradients are two more products.

const a = s.withOpName("a").placeholder("float32", [2, 3]);
const b = s.withOpName("b").placeholder("float32", [3, 2]);
feed(a, [
  [1, 2, 3],
  [4, 5, 6],
]);
feed(b, [
  [1, 0],
  [0, 1],
  [2, -1],
]);

const product = s.matMul(a, b);

graph.addGradients([product], [a, b], { scope: "gradscope" });
