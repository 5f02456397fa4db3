import "./pictures.css";
import { useEffect, useRef } from "preact/hooks";

/** Draws image data on a canvas whose displayed size is set by CSS. */
export function Pixels({ image, label, class: className = "" }: { image: ImageData; label: string; class?: string }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => canvas.current?.getContext("2d")?.putImageData(image, 0, 0), [image]);
  return (
    <canvas
      ref={canvas}
      class={`pixels ${className}`}
      role="img"
      aria-label={label}
      width={image.width}
      height={image.height}
    />
  );
}
