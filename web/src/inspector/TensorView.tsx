import type { Preview } from "../sandbox/protocol";
import { formatElement, formatShape } from "../ui/format";

const MOST_ROWS = 12;
const MOST_COLUMNS = 12;

const upTo = (length: number) => Array.from({ length }, (_, index) => index);

/** The indices of a row, over every axis but the last. */
function rowIndices(row: number, shape: readonly number[]): number[] {
  let rest = row;
  return shape.slice(0, -1).reduceRight<number[]>((indices, size) => {
    indices.unshift(rest % size);
    rest = Math.floor(rest / size);
    return indices;
  }, []);
}

/** A scalar as a number, and anything else as a table whose columns are the last axis. */
export function TensorView({ tensor: { dtype, shape, data } }: { tensor: Preview }) {
  const element = (index: number) => formatElement(data[index], dtype);
  const width = shape.at(-1);
  if (width === undefined) return <output class="scalar">{element(0)}</output>;
  if (data.length === 0) return <span class="muted">empty {formatShape(shape)}</span>;

  const columns = Math.min(width, MOST_COLUMNS);
  const rows = Math.min(Math.floor((data.length - columns) / width) + 1, MOST_ROWS);
  const whole = rows * columns === shape.reduce((a, b) => a * b);
  return (
    <div class="tensor">
      <table>
        {!whole && <caption>The start of {formatShape(shape)}</caption>}
        <tbody>
          {upTo(rows).map((row) => (
            <tr key={row}>
              {shape.length > 2 && <th scope="row">{formatShape(rowIndices(row, shape))}</th>}
              {upTo(columns).map((column) => (
                <td key={column}>{element(row * width + column)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
