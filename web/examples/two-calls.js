// Two calls
// Each call gets a scope and a colour of its own.

const x = s.withOpName("x").placeholder("float32", []);
feed(x, 3);

const h = s.withOpName("h").square(x);
const y = s.withOpName("y").square(h);

// ∂y/∂x = 4x³ = 108, under gradients/.
graph.addGradients(y, x);

// Several ys are summed: 2x + 4x³ = 114.
// The name is taken, so this is gradients_1/.
graph.addGradients([h, y], x);
