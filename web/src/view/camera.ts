// Pan and zoom.

import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import type { Box, Size } from "../layout/drawing";

const MARGIN = 24;
const SCALES: [number, number] = [0.01, 3];
const LARGEST_FIT = 1.3;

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

  setContent(content: Size): void {
    this.#content = content;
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

  /** Centres a box, unless it is in sight already. */
  show({ x, y, width, height }: Box): void {
    const view = zoomTransform(this.svg);
    const [left, top] = view.apply([x, y]);
    const [right, bottom] = view.apply([x + width, y + height]);
    if (left >= 0 && top >= 0 && right <= this.svg.clientWidth && bottom <= this.svg.clientHeight) return;
    this.#fitting = false;
    this.#zoom.translateTo(select(this.svg), x + width / 2, y + height / 2);
  }

  dispose(): void {
    this.#resizes.disconnect();
  }

  #follow(): void {
    if (!this.#fitting) return;
    const { clientWidth, clientHeight } = this.svg;
    const { width, height } = this.#content;
    const snug = Math.min(clientWidth / (width + 2 * MARGIN), clientHeight / (height + 2 * MARGIN));
    const scale = Math.max(SCALES[0], Math.min(snug, LARGEST_FIT));
    const centred = zoomIdentity.translate((clientWidth - width * scale) / 2, (clientHeight - height * scale) / 2);
    this.#zoom.transform(select(this.svg), centred.scale(scale));
  }
}
