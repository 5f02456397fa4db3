// The scatter family
// Two updates land on row 1. Select each scatter to
// see what it makes of them. An overwritten update
// gets no gradient.

const table = s.withOpName("table")
  .constant([1, 2, 3, 4]);
const rows = s.withOpName("rows")
  .constant([[1], [3], [1]], "int32");
const updates = s.withOpName("updates")
  .placeholder("float32", [3]);
feed(updates, [10, 20, 30]);

const all = [table, rows, updates];
const last = s.withOpName("last")
  .tensorScatterUpdate(...all);
const sum = s.withOpName("sum")
  .tensorScatterAdd(...all);
s.withOpName("less").tensorScatterSub(...all);
s.withOpName("max").tensorScatterMax(...all);
s.withOpName("min").tensorScatterMin(...all);
s.withOpName("read").gatherNd(sum, rows);

graph.addGradients(last, updates, { scope: "of_last" });
graph.addGradients(sum, updates, { scope: "of_sum" });
