// An overwritten update
// Row 1 is written twice. The last write wins,
// so the first gets no gradient.

const table = s.withOpName("table").placeholder("float32", [4]);
const rows = s.withOpName("rows").placeholder("int32", [3, 1]);
const updates = s.withOpName("updates").placeholder("float32", [3]);
feed(table, [1, 2, 3, 4]);
feed(rows, [[1], [3], [1]]);
feed(updates, [10, 20, 30]);

const result = s.withOpName("result").tensorScatterUpdate(table, rows, updates);

graph.addGradients([result], [table, updates]);
