import { reportProgress } from "../../rpc/channel";

const FIRST_REPORT_MS = 2000;
const TRIPS_PER_CLOCK_CHECK = 1024;

/** Returns the function that a script's loops call in each trip. It tells the page which loop keeps the script busy. */
export function watchLoops(): (line: number) => void {
  const tripsByLine = new Map<number, number>();
  const start = Date.now();
  let [trips, due] = [0, start + FIRST_REPORT_MS / 2];
  return (line) => {
    tripsByLine.set(line, (tripsByLine.get(line) ?? 0) + 1);
    // Reading the clock costs more than the trip of a quick loop.
    if ((++trips > TRIPS_PER_CLOCK_CHECK && trips % TRIPS_PER_CLOCK_CHECK !== 0) || Date.now() < due) return;
    // Among the loops that ran since the last check, the outermost has made the fewest trips.
    const [[outermost] = [line]] = [...tripsByLine].sort((a, b) => a[1] - b[1]);
    if (Date.now() - start >= FIRST_REPORT_MS) {
      reportProgress(
        `The script is still in the loop on line ${outermost}. If that loop never ends, correct it or press Stop.`,
      );
    }
    tripsByLine.clear();
    due = Date.now() + FIRST_REPORT_MS / 2;
  };
}
