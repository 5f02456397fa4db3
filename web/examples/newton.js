// Newton's method
// The loop makes as many trips as it needs, and its
// gradient follows them back. Run, then pick
// "newton" under Loops to watch the guess settle.

const a = s.withOpName("a").placeholder("float64", []);
feed(a, 100);

const [root] = s.withOpName("newton").whileLoop(
  (c, x) =>
    c.greater(c.abs(c.sub(c.square(x), a)), 1e-9),
  (b, x) => b.mul(b.add(x, b.div(a, x)), 0.5),
  [a],
);

// The slope of √a is 1 / (2√a) = 0.05.
graph.addGradients(root, a);
