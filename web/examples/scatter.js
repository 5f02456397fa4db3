// A scatter
// Its gradient is a gather. Two updates land on
// row 1 and add up, so they share its gradient.

const input = (name, dtype, shape) =>
  s.withOpName(name).placeholder(dtype, shape);

const rows = input("rows", "int32", [3, 1]);
const updates = input("updates", "float32", [3]);
feed(rows, [[1], [3], [1]]);
feed(updates, [10, 20, 30]);

const table = s.scatterNd(rows, updates, [4]);
const y = s.withOpName("y").square(table);

graph.addGradients([y], [updates]);
