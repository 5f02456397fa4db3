import { batch, useSignal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import { sliderRange } from "../sandbox/plots";
import type { FeedInfo } from "../sandbox/protocol";
import { Outcome, outcome } from "../state/current";
import { labelOf } from "../state/names";
import { feedFiles, typedFeeds, typeFeed } from "../state/sketch";
import { outcomeSlot, runInto } from "../state/values";
import { oneAtATime } from "../ui/one-at-a-time";

const MIN_STEPS = 100;

export const hasSlider = ({ name, shape, dtype }: FeedInfo): boolean =>
  shape?.length === 0 && /float|int/.test(dtype ?? "") && !feedFiles.value.has(name);

export const scalarFed = ({ name, scripted }: FeedInfo): number =>
  Number(typedFeeds.value.get(name)?.trim() || scripted) || 0;

/**
 * Feeds a value and runs. The old values stay visible until the new ones arrive, and the stepper keeps its position.
 */
async function feedAndRun(name: string, value: number): Promise<void> {
  const [last, next] = [outcome.peek(), new Outcome()];
  next.currentNode.value = last.currentNode.peek();
  next.isBackwardStep.value = last.isBackwardStep.peek();
  batch(() => {
    typeFeed(name, String(value));
    outcomeSlot().value = last;
  });
  await runInto(next, outcomeSlot());
}

export function Slider({ feed }: { feed: FeedInfo }) {
  /** This holds the handle's value until a run has caught up with it. */
  const pendingValue = useSignal<number | null>(null);
  const follow = useMemo(
    () =>
      oneAtATime(async () => {
        const value = pendingValue.peek();
        if (value !== null) await feedAndRun(feed.name, value);
        if (pendingValue.peek() === value) pendingValue.value = null;
      }),
    [feed.name],
  );
  const value = pendingValue.value ?? scalarFed(feed);
  const [min, max] = sliderRange(feed.slider.range, Number(feed.scripted) || 0, value);
  const step = Math.max(
    feed.dtype?.includes("int") ? 1 : 0,
    Number(`1e${Math.floor(Math.log10((max - min) / MIN_STEPS))}`),
  );
  return (
    <input
      type="range"
      class="slider"
      aria-label={`Slider for ${labelOf(feed.name)}`}
      {...{ min, max, step, value }}
      onInput={({ currentTarget }) => {
        pendingValue.value = currentTarget.valueAsNumber;
        void follow();
      }}
    />
  );
}
