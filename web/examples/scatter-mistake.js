// A scatter mistake
// The table has four rows, counted from 0, so there
// is no row 4. Run, and select "table" to see it.
// Then, under Feeds, change the 4 to a 3.

const input = (name, dtype, shape) =>
  s.withOpName(name).placeholder(dtype, shape);

const rows = input("rows", "int32", [4, 1]);
const updates = input("updates", "float32", [4, 2]);
feed(rows, [[1], [4], [1], [0]]);
feed(updates, [[1, 2], [3, 4], [5, 6], [7, 8]]);

const table = s.withOpName("table")
  .scatterNd(rows, updates, [4, 2]);
const y = s.withOpName("y").square(table);

graph.addGradients([y], [updates]);
