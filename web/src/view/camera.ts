// Pan and zoom.

import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import type { Box, Point, Size } from "../layout/drawing";

const MARGIN = 24;
const SCALES: [number, number] = [0.01, 3];
const LARGEST_FIT = 1.3;
/** The least scale at which names can be read. */
const LEGIBLE = 0.65;

/** Keeps the whole drawing in sight, as it and the pane change size, until the user moves it; `fit` resumes that. */
export class Camera {
  readonly #zoom = zoom<SVGSVGElement, unknown>().scaleExtent(SCALES).clickDistance(4);
  readonly #resizes = new ResizeObserver(() => this.#follow());
  #content: Size = { width: 0, height: 0 };
  #fitting = true;

  constructor(
    private readonly svg: SVGSVGElement,
    scene: SVGGElement,
  ) {
    this.#zoom.on("zoom", ({ transform, sourceEvent }: D3ZoomEvent<SVGSVGElement, unknown>) => {
      scene.setAttribute("transform", transform.toString());
      if (sourceEvent) this.#fitting = false;
    });
    select(svg).call(this.#zoom).on("dblclick.zoom", null);
    this.#resizes.observe(svg);
  }

  /** `shift` is how far the thing that the user looks at has moved. */
  setContent(content: Size, shift?: Point): void {
    this.#content = content;
    if (shift && !this.#fitting) this.#zoom.translateBy(select(this.svg), -shift.x, -shift.y);
    this.#follow();
  }

  fit(): void {
    this.#fitting = true;
    this.#follow();
  }

  zoomBy(factor: number): void {
    this.#fitting = false;
    this.#zoom.scaleBy(select(this.svg), factor);
  }

  /** The point of the drawing in the middle of the pane. */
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

  /** Centres a box, unless it is in sight already. */
  show(box: Box): void {
    if (!this.sees(box)) this.#turnTo(box, this.#scale);
  }

  showLegibly(box: Box): void {
    if (this.#scale < LEGIBLE) this.#turnTo(box, 1);
    else this.show(box);
  }

  /** Shows as much of a large box as can be read. */
  frame(box: Box): void {
    if (this.#scale >= LEGIBLE && this.sees(box)) return;
    this.#turnTo(box, Math.max(LEGIBLE, Math.min(this.#snugScale(box), 1)));
  }

  dispose(): void {
    this.#resizes.disconnect();
  }

  get #scale(): number {
    return zoomTransform(this.svg).k;
  }

  #snugScale({ width, height }: Size): number {
    return Math.min(this.svg.clientWidth / (width + 2 * MARGIN), this.svg.clientHeight / (height + 2 * MARGIN));
  }

  #turnTo(box: Box, scale: number): void {
    this.#fitting = false;
    this.#centre(box, scale);
  }

  /** A box too tall for the pane shows its top. */
  #centre({ x, y, width, height }: Box, scale: number): void {
    const left = (this.svg.clientWidth - width * scale) / 2;
    const top = Math.max((this.svg.clientHeight - height * scale) / 2, MARGIN * scale);
    this.#zoom.transform(select(this.svg), zoomIdentity.translate(left, top).scale(scale).translate(-x, -y));
  }

  #follow(): void {
    if (!this.#fitting) return;
    const { width, height } = this.#content;
    const scale = Math.max(SCALES[0], Math.min(this.#snugScale(this.#content), LARGEST_FIT));
    this.#centre({ x: 0, y: 0, width, height }, scale);
  }
}
