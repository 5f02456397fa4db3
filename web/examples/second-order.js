// Second order
// Gradient nodes are ordinary ops, so they can be
// differentiated again.

const x = s.withOpName("x").placeholder("float32", []);
feed(x, 2);

const y = s.withOpName("y").square(s.square(x));

// 4x³ = 32
const [slope] =
  graph.addGradients(y, x, { scope: "first" });

// 12x² = 48
graph.addGradients(slope, x, { scope: "second" });
