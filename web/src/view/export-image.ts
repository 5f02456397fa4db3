// Exports the drawing as a self-contained SVG or PNG file.

import type { Size } from "../layout/drawing";

const SVG = "http://www.w3.org/2000/svg";
const MARGIN = 16;
const PNG_SCALE = 2;
/** These limits are within what every browser's canvas can hold. */
const MAX_PNG_SIDE = 16_000;
const MAX_PNG_PIXELS = 16_000_000;
const MIN_PNG_SCALE = 0.5;

const STROKE = ["stroke-width", "stroke-dasharray", "stroke-linecap", "stroke-linejoin"];
const TEXT = ["font-size", "font-weight", "text-anchor", "paint-order"];
const GEOMETRY = new Set(["x", "y", "width", "height", "rx", "d", "transform"]);
const NOT_IN_XML = /[^\t\n\r -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;

function canvasOf({ width, height }: Size): OffscreenCanvasRenderingContext2D {
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  if (!context) throw new Error("The browser has no canvas to draw the picture on.");
  return context;
}

/** Rewrites CSS colours in the plain form that every SVG program reads. */
function colourReader() {
  const pixel = canvasOf({ width: 1, height: 1 });
  const known = new Map([["none", { rgb: "none", alpha: 1 }]]);
  function read(colour: string) {
    pixel.clearRect(0, 0, 1, 1);
    pixel.fillStyle = colour;
    pixel.fillRect(0, 0, 1, 1);
    const [red, green, blue, alpha = 0] = pixel.getImageData(0, 0, 1, 1).data;
    const plain = { rgb: `rgb(${red},${green},${blue})`, alpha: alpha / 255 };
    known.set(colour, plain);
    return plain;
  }
  return (colour: string) => known.get(colour) ?? read(colour);
}

function element(tag: string, attributes: Record<string, string | number>): Element {
  const made = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  return made;
}

function snapshot(scene: SVGGElement): Size & { text: string } {
  const plainColour = colourReader();

  function looksOf(source: Element): Record<string, string> {
    const style = getComputedStyle(source);
    const paints = ["fill", "stroke"].flatMap((paint) => {
      const { rgb, alpha } = plainColour(style.getPropertyValue(paint));
      const opacity = alpha * Number(style.getPropertyValue(`${paint}-opacity`));
      return [[paint, rgb], ...(opacity < 1 ? [[`${paint}-opacity`, opacity.toFixed(2)]] : [])];
    });
    const others = [...(style.stroke === "none" ? [] : STROKE), ...(source.closest("text") ? TEXT : [])];
    return Object.fromEntries([...paints, ...others.map((name) => [name, style.getPropertyValue(name)])]);
  }

  function copy(source: Node): Node | string {
    if (!(source instanceof Element)) return (source.textContent ?? "").replace(NOT_IN_XML, "\ufffd");
    const made = element(source.localName, source.matches("g, title") ? {} : looksOf(source));
    for (const { name, value } of source.attributes) if (GEOMETRY.has(name)) made.setAttribute(name, value);
    made.append(...[...source.childNodes].map(copy));
    return made;
  }

  const bounds = scene.getBBox();
  const [x, y] = [Math.floor(bounds.x) - MARGIN, Math.floor(bounds.y) - MARGIN];
  const [width, height] = [Math.ceil(bounds.width) + 2 * MARGIN, Math.ceil(bounds.height) + 2 * MARGIN];
  const { fontFamily, backgroundColor } = getComputedStyle(scene.ownerSVGElement ?? scene);
  const svg = element("svg", { width, height, viewBox: `${x} ${y} ${width} ${height}`, "font-family": fontFamily });
  svg.append(element("rect", { x, y, width, height, fill: plainColour(backgroundColor).rgb }));
  for (const child of scene.children) svg.append(copy(child));
  return { width, height, text: new XMLSerializer().serializeToString(svg) };
}

const toSvg = async (scene: SVGGElement) => new Blob([snapshot(scene).text], { type: "image/svg+xml" });

async function toPng(scene: SVGGElement): Promise<Blob> {
  const { width, height, text } = snapshot(scene);
  const scale = Math.min(PNG_SCALE, MAX_PNG_SIDE / Math.max(width, height), Math.sqrt(MAX_PNG_PIXELS / width / height));
  if (scale < MIN_PNG_SCALE) {
    throw new Error("The drawing is too large for a legible PNG. Fold some scopes, or export it as SVG.");
  }
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(text)}`;
  await image.decode();
  const context = canvasOf({ width: Math.floor(width * scale), height: Math.floor(height * scale) });
  context.drawImage(image, 0, 0, context.canvas.width, context.canvas.height);
  return context.canvas.convertToBlob({ type: "image/png" });
}

export const PICTURE_FORMATS = [
  { name: "SVG", make: toSvg },
  { name: "PNG", make: toPng },
];
