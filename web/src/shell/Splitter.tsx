import type { Signal } from "@preact/signals";

interface Props {
  name: string;
  /** This names the splitter's area in the CSS grid of panes. */
  area: string;
  /** `share` is measured in percent from this edge of the panes. */
  from: "left" | "right" | "bottom";
  share: Signal<number>;
}

const [MIN_PERCENT, MAX_PERCENT, KEY_STEP] = [15, 80, 2];
const GROWING_KEYS = {
  left: ["ArrowRight", "ArrowLeft"],
  right: ["ArrowLeft", "ArrowRight"],
  bottom: ["ArrowUp", "ArrowDown"],
};

/** Draws the divider between two panes, which the user moves by dragging or with the arrow keys. */
export function Splitter({ name, area, from, share }: Props) {
  const resize = (percent: number) => (share.value = Math.max(MIN_PERCENT, Math.min(percent, MAX_PERCENT)));

  function drag({ currentTarget, pointerId, clientX, clientY }: PointerEvent & { currentTarget: HTMLElement }) {
    const panes = currentTarget.parentElement?.getBoundingClientRect();
    if (!panes || !currentTarget.hasPointerCapture(pointerId)) return;
    const across = (clientX - panes.left) / panes.width;
    resize(100 * { left: across, right: 1 - across, bottom: (panes.bottom - clientY) / panes.height }[from]);
  }

  function onKeyDown({ key }: KeyboardEvent) {
    const [grows, shrinks] = GROWING_KEYS[from];
    if (key === grows || key === shrinks) resize(share.value + (key === grows ? KEY_STEP : -KEY_STEP));
  }

  return (
    <hr
      class={`splitter from-${from}`}
      style={{ gridArea: area }}
      tabIndex={0}
      aria-label={`Size of ${name}`}
      aria-orientation={from === "bottom" ? "horizontal" : "vertical"}
      aria-valuenow={Math.round(share.value)}
      onPointerDown={(event) => {
        event.preventDefault(); // Dragging selects no text.
        event.currentTarget.setPointerCapture(event.pointerId);
      }}
      onPointerMove={drag}
      onKeyDown={onKeyDown}
    />
  );
}
