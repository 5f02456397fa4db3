/** @param {unknown[]} cells */
export function printRow(cells) {
  console.log(`| ${cells.join(" | ")} |`);
}

/**
 * Starts a Markdown table whose first columns are labels, and the rest figures.
 * @param {string[]} labels
 * @param {string[]} figures
 */
export function printHead(labels, figures) {
  printRow([...labels, ...figures]);
  printRow([...labels.map(() => "---"), ...figures.map(() => "---:")]);
}

/**
 * To three significant digits.
 * @param {number} number
 */
export const rounded = (number) => Number(number.toPrecision(3)).toLocaleString("en", { maximumFractionDigits: 6 });
