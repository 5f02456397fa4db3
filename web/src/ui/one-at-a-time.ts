/** Wraps slow work that only needs to reflect the latest state. Any calls made while it runs cause one more run. */
export function oneAtATime(work: () => Promise<void>): () => Promise<void> {
  let [isBusy, isDue] = [false, false];
  return async () => {
    isDue = true;
    if (isBusy) return;
    isBusy = true;
    try {
      while (isDue) {
        isDue = false;
        await work();
      }
    } finally {
      isBusy = false;
    }
  };
}
