import { useSignal } from "@preact/signals";
import type { ComponentChild } from "preact";

interface Props {
  items: ComponentChild[];
  most: number;
  /** Wraps the button in an element that suits the list's parent, such as an `li`. */
  wrap?: (button: ComponentChild) => ComponentChild;
}

/** Shows the first items of a list that may be long, and a button that shows the rest. */
export function ShortList({ items, most, wrap = (button) => button }: Props) {
  const whole = useSignal(false);
  if (whole.value || items.length <= most + 1) return <>{items}</>;
  return (
    <>
      {items.slice(0, most)}
      {wrap(
        <button type="button" class="link" onClick={() => (whole.value = true)}>
          and {(items.length - most).toLocaleString("en")} more…
        </button>,
      )}
    </>
  );
}
