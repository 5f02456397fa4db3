// Pans and zooms the drawing.

import { signal } from "@preact/signals";
import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import type { Box, Point, Size } from "../layout/drawing";

const MARGIN = 16;
const SCALES: [number, number] = [0.01, 3];
const LARGEST_FIT = 1.3;
/** At this scale the smallest text, of 12 px, is 11 px high. */
const LEGIBLE = 11 / 12;

/**
 * Until the user moves it, the camera follows the drawing and the pane as they change size. At first it shows all of
 * the drawing if that can be read, and otherwise its start. After `fit` it shows all of it, however small.
 */
export class Camera {
  readonly #zoom = zoom<SVGSVGElement, unknown>().scaleExtent(SCALES).clickDistance(4);
  readonly #resizes = new ResizeObserver(() => this.#follow());
  #content: Size = { width: 0, height: 0 };
  #start: Box | undefined;
  #following: "start" | "all" | null = "start";
  /** This is the part of the drawing that is inside the pane. */
  readonly visible = signal<Box>({ x: 0, y: 0, width: 0, height: 0 });

  constructor(
    private readonly svg: SVGSVGElement,
    scene: SVGGElement,
  ) {
    this.#zoom.on("zoom", ({ transform, sourceEvent }: D3ZoomEvent<SVGSVGElement, unknown>) => {
      scene.setAttribute("transform", transform.toString());
      if (sourceEvent) this.#following = null;
      this.#noteVisible();
    });
    select(svg).call(this.#zoom).on("dblclick.zoom", null);
    this.#resizes.observe(svg);
  }

  /**
   * Takes a new layout. `shift` is how far the box that the user is watching has moved, and the camera moves with it.
   */
  setContent(content: Size, start: Box | undefined, shift?: Point): void {
    this.#content = content;
    this.#start = start;
    if (shift && !this.#following) this.#zoom.translateBy(select(this.svg), -shift.x, -shift.y);
    this.#follow();
  }

  fit(what: "start" | "all" = "all"): void {
    this.#following = what;
    this.#follow();
  }

  moveTo({ x, y }: Point): void {
    this.#following = null;
    this.#zoom.translateTo(select(this.svg), x, y);
  }

  zoomBy(factor: number): void {
    this.#following = null;
    this.#zoom.scaleBy(select(this.svg), factor);
  }

  /** Returns the point of the drawing that is in the middle of the pane. */
  middle(): Point {
    const [x, y] = zoomTransform(this.svg).invert([this.svg.clientWidth / 2, this.svg.clientHeight / 2]);
    return { x, y };
  }

  sees({ x, y, width, height }: Box): boolean {
    const view = zoomTransform(this.svg);
    const [left, top] = view.apply([x, y]);
    const [right, bottom] = view.apply([x + width, y + height]);
    return left >= 0 && top >= 0 && right <= this.svg.clientWidth && bottom <= this.svg.clientHeight;
  }

  /** Centres a box, unless it is visible already. */
  show(box: Box): void {
    if (!this.sees(box)) this.#jumpTo(box, this.#scale);
  }

  showLegibly(box: Box): void {
    if (this.#scale < LEGIBLE - 0.01) this.#jumpTo(box, 1);
    else this.show(box);
  }

  /** Shows as much of a large box as can be read. */
  frame(box: Box): void {
    if (this.#scale >= LEGIBLE && this.sees(box)) return;
    this.#jumpTo(box, Math.max(LEGIBLE, Math.min(this.#fitScale(box), 1)));
  }

  dispose(): void {
    this.#resizes.disconnect();
  }

  get #scale(): number {
    return zoomTransform(this.svg).k;
  }

  #fitScale({ width, height }: Size): number {
    return Math.min(this.svg.clientWidth / (width + 2 * MARGIN), this.svg.clientHeight / (height + 2 * MARGIN));
  }

  #jumpTo(box: Box, scale: number): void {
    this.#following = null;
    this.#centre(box, scale);
  }

  /** Centres a box at a scale. If the box is too tall for the pane, its top is shown. */
  #centre({ x, y, width, height }: Box, scale: number): void {
    const left = (this.svg.clientWidth - width * scale) / 2;
    const top = Math.max((this.svg.clientHeight - height * scale) / 2, MARGIN * scale);
    this.#zoom.transform(select(this.svg), zoomIdentity.translate(left, top).scale(scale).translate(-x, -y));
  }

  #noteVisible(): void {
    const view = zoomTransform(this.svg);
    const [x, y] = view.invert([0, 0]);
    this.visible.value = { x, y, width: this.svg.clientWidth / view.k, height: this.svg.clientHeight / view.k };
  }

  #follow(): void {
    this.#noteVisible();
    if (!this.#following || this.svg.clientWidth === 0) return;
    const { width, height } = this.#content;
    const least = this.#following === "all" ? SCALES[0] : LEGIBLE;
    const scale = Math.max(least, Math.min(this.#fitScale(this.#content), LARGEST_FIT));
    const [roomX, roomY] = [this.svg.clientWidth / scale, this.svg.clientHeight / scale];
    const start = this.#start ?? { x: width / 2, y: 0, width: 0, height: 0 };
    const within = (wanted: number, room: number, size: number) =>
      Math.max(-MARGIN, Math.min(wanted, size + MARGIN - room));
    const x = width <= roomX ? (width - roomX) / 2 : within(start.x + start.width / 2 - roomX / 2, roomX, width);
    const y = height + MARGIN <= roomY ? (height - roomY) / 2 : within(start.y - MARGIN, roomY, height);
    this.#zoom.transform(select(this.svg), zoomIdentity.scale(scale).translate(-x, -y));
  }
}
