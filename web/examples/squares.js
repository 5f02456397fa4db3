// The slope of x⁴
// Edit this script, and the graph follows.

const x = s.withOpName("x").placeholder("float32", []);
feed(x, 3);

const model = s.subScope("model");
const h = model.withOpName("h").square(x);
const y = model.withOpName("y").square(h);

// ∂y/∂x = 4x³, which is 108 at x = 3.
graph.addGradients([y], [x]);
