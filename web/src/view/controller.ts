// Moves the camera and the keyboard's focus as the page's state changes and keys are pressed.

import { effect, signal } from "@preact/signals";
import type { Placement } from "../layout/drawing";
import { nodeOf } from "../sandbox/names";
import { groupsOf } from "../state/drawing";
import { toggleFold, unfolded } from "../state/folding";
import { nodeToShow } from "../state/highlight";
import { modelFeeds } from "../state/model";
import { placedSketch, placement, placing } from "../state/placement";
import { select, selectedNode } from "../state/selection";
import { drawnNodeOf } from "../state/visibility";
import { Camera } from "./camera";
import { boxesOf, boxOf, centreOf, DIRECTIONS, handleOf, minBy, neighbour } from "./neighbours";

export const ZOOM_STEP = 1.3;

/** This box last had the focus. The Tab key stops at the drawing once, and the arrow keys move within it. */
export const lastFocused = signal<string | null>(null);

export class ViewController {
  readonly camera: Camera;
  readonly #subscriptions: (() => void)[];
  #placed = placement.peek();
  #toggled: string | undefined;

  constructor(
    private readonly svg: SVGSVGElement,
    scene: SVGGElement,
  ) {
    this.camera = new Camera(svg, scene);
    this.#subscriptions = [
      placement.subscribe((placed) => this.#follow(placed)),
      placedSketch.subscribe(() => this.camera.fit("start")),
      // This effect moves to the requested node once it is laid out, which may be only after its group has unfolded.
      effect(() => {
        const name = nodeToShow.value && drawnNodeOf(nodeToShow.value);
        // If the node is inside a folded group, the camera moves to the innermost visible group around it.
        const folded = name ? groupsOf(name).filter((group) => !unfolded.value.has(group)) : [];
        const box = name && [name, ...folded.reverse()].map((id) => boxOf(placement.value, id)).find(Boolean);
        if (!box || placing.value || this.camera.visible.value.width === 0) return;
        nodeToShow.value = null;
        this.camera.showLegibly(box);
      }),
    ];
  }

  toggle(group: string): void {
    this.#toggled = group;
    toggleFold(group);
  }

  onFocus(id: string, byKeyboard: boolean): void {
    lastFocused.value = id;
    const box = boxOf(this.#placed, id);
    if (box && byKeyboard) this.camera.show(handleOf(box));
  }

  onKeyDown(event: KeyboardEvent): void {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const box = boxOf(this.#placed, lastFocused.value);
    const direction = DIRECTIONS.get(event.key);
    if (box && direction) {
      const next = neighbour(this.#placed, box, direction);
      if (next) this.#focus(next.id);
      if (next && "look" in next) select(next.id);
    } else if (event.key === "Backspace" && box?.parent) {
      this.#focus(box.parent);
      this.toggle(box.parent);
    } else if (event.key === "+" || event.key === "=") this.camera.zoomBy(ZOOM_STEP);
    else if (event.key === "-") this.camera.zoomBy(1 / ZOOM_STEP);
    else if (event.key === "0") this.camera.fit();
    else if (event.key === "/") document.getElementById("find-node")?.focus();
    else if (event.key === "Escape") select(null);
    else return;
    event.preventDefault();
  }

  dispose(): void {
    for (const unsubscribe of this.#subscriptions) unsubscribe();
    this.camera.dispose();
  }

  #focus(id: string): void {
    const name = CSS.escape(id);
    this.svg
      .querySelector<SVGGElement>(`[data-node="${name}"], [data-group="${name}"]`)
      ?.focus({ preventScroll: true });
  }

  /**
   * Keeps the box that the user is looking at still across a new layout, and moves to a group that has just unfolded.
   */
  #follow(next: Placement): void {
    const places = new Map(boxesOf(next).map((box) => [box.id, box]));
    const kept = boxesOf(this.#placed).filter(({ id }) => places.has(id));
    const middle = this.camera.middle();
    const before =
      kept.find(({ id }) => id === this.#toggled) ??
      kept.find((box) => box.id === selectedNode.peek()?.name && this.camera.sees(box)) ??
      minBy(kept, (box) => Math.hypot(centreOf(box).x - middle.x, centreOf(box).y - middle.y));
    const after = before && places.get(before.id);
    const inputs = modelFeeds.peek().flatMap(({ name }) => [nodeOf(name), ...groupsOf(nodeOf(name)).slice(0, 1)]);
    const start = minBy(
      inputs.flatMap((id) => places.get(id) ?? []),
      ({ y }) => y,
    );
    this.camera.setContent(next, start, before && after && { x: after.x - before.x, y: after.y - before.y });
    if (after && after.id === this.#toggled && "unfolded" in after && after.unfolded) this.camera.frame(after);
    this.#placed = next;
    this.#toggled = undefined;
  }
}
