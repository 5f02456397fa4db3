import { floats, ints, spread } from "./inputs.mjs";

/** Every way to transpose the factors of a product of 2×3 and 3×4 matrices, in batches of the given shapes. */
const transposings = (first, second, batchOfA = [], batchOfB = []) =>
  [false, true].flatMap((a) =>
    [false, true].map((b) => ({
      inputs: [spread([...batchOfA, ...(a ? [3, 2] : [2, 3])]), spread([...batchOfB, ...(b ? [4, 3] : [3, 4])])],
      attrs: { [first]: a, [second]: b },
    })),
  );

const square = floats([1, 2, 3, 4], [2, 2]);
const rows = ints([1, 2, 3, 4], [2, 1, 2]);
const columns = ints([5, 6, 7, 8], [2, 2, 1]);

const einsum = (equation, inputs, expected) => ({ inputs, attrs: { equation }, expect: [expected] });
const einsumOfShapes = (equation, ...shapes) =>
  einsum(
    equation,
    shapes.map((shape, phase) => spread(shape, -2, 2, { phase })),
  );

export default {
  MatMul: [
    { inputs: [square, square], expect: [[7, 10, 15, 22]] },
    { inputs: [floats([], [2, 0]), floats([], [0, 1])], expect: [[0, 0]] },
    ...transposings("transpose_a", "transpose_b"),
    { inputs: [spread([2, 3]), square], refused: /3 columns but .* 2 rows/ },
  ],
  BatchMatMul: [
    { inputs: [rows, columns], expect: [[17, 53]] },
    ...transposings("adj_x", "adj_y", [2], [2]),
    { inputs: [spread([2, 2, 2]), spread([1, 2, 2])], refused: /BatchMatMulV2 broadcasts/ },
  ],
  BatchMatMulV2: [
    { inputs: [ints([1, 2, 3, 4], [2, 1, 1, 2]), columns], expect: [[17, 23, 39, 53]] },
    { inputs: [rows, ints([5, 6], [2, 1])], expect: [[17, 39]] },
    ...transposings("adj_x", "adj_y", [2, 1], [2]),
    ...transposings("adj_x", "adj_y", [2]),
    { inputs: [spread([2, 2, 2]), spread([3, 2, 2])], refused: /Incompatible shapes/ },
  ],
  Einsum: [
    einsum("ij,jk->ki", [square, square], [7, 15, 10, 22]),
    einsum("ij->ji", [square], [1, 3, 2, 4]),
    einsum("ii->", [square], 5),
    einsum("i->ii", [floats([2, 3])], [2, 0, 0, 3]),
    einsum("ij,k->ik", [square, floats([1, 10])], [3, 30, 7, 70]),
    einsum("...ij,...jk->...ik", [ints([1, 2, 3, 4], [2, 1, 1, 2]), columns], [17, 23, 39, 53]),
    einsum("ij,j->i", [floats([], [2, 0]), floats([], [0])], [0, 0]),
    einsumOfShapes("bqd,bkd->bqk", [2, 3, 2], [2, 4, 2]),
    einsumOfShapes("...i,ij->...j", [2, 2, 3], [3, 2]),
    einsumOfShapes("i...j,...j->i...", [2, 1, 3], [2, 2, 3]),
    einsumOfShapes("iik,...i->...i", [2, 2, 3], [3, 2]),
    einsumOfShapes("...ij->j...", [2, 3, 2]),
    { ...einsumOfShapes("ij,jk->ik", [2, 3], [2, 3]), refused: /'j' has size 3, but also 2/ },
    { ...einsumOfShapes("...i->i", [2, 3]), refused: /needs a '...'/ },
    { ...einsumOfShapes("ij->k", [2, 3]), refused: /no operand has/ },
    { ...einsumOfShapes("ij", [2, 3]), refused: /cannot read/ },
  ],
};
