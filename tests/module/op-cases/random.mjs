import { ints } from "./inputs.mjs";

// The numbers are those that TensorFlow 2.19 draws with the same seeds.
const draws = (float32, float64) => [
  ...Object.entries({ float32, float64 }).map(([dtype, numbers]) => ({
    inputs: [ints([5])],
    attrs: { dtype, seed: 7, seed2: 11 },
    expect: [numbers],
  })),
  { inputs: [ints([-1])], attrs: { dtype: "float32" }, refused: /negative size/ },
];

export default {
  RandomUniform: draws(
    [0.023186, 0.099488, 0.569126, 0.584228, 0.465823],
    [0.1854908859, 0.5530126627, 0.7265846679, 0.4341508176, 0.1093393683],
  ),
  RandomStandardNormal: draws(
    [1.605604, 2.224954, -0.536034, -0.9165, 1.21826],
    [-0.6001800723, -1.7347284923, 0.3213296275, -0.7318113088, -2.0987371614],
  ),
  TruncatedNormal: draws(
    [1.605604, -0.536034, -0.9165, 1.21826, 1.053154],
    [-0.6001800723, -1.7347284923, 0.276355419, 0.0391776802, 1.0900332791],
  ),
};
