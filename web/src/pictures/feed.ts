// Turns a PNG or JPEG into the value of a feed.

import type { Tensor } from "gradscope";
import { LARGEST_PICTURE_SIDE } from "../sandbox/picture";
import type { FeedInfo, PictureOptions } from "../sandbox/protocol";
import type { FeedFile } from "../state/current";
import { labelOf } from "../state/names";
import { formatShape } from "../ui/format";
import { imageShape } from "./shape";

const USUAL_SIDE = 224;
const IMAGENET = { means: [0.485, 0.456, 0.406], deviations: [0.229, 0.224, 0.225] };
/** These are the weights of red, green and blue in grey, as in Pillow and TensorFlow. */
const LUMA = [0.299, 0.587, 0.114];

export const isPicture = ({ name }: { name: string }): boolean => /\.(png|jpe?g)$/i.test(name);

/**
 * Extends an input's shape to four axes. Three axes lack the batch if the first or last is 3, and otherwise the
 * channels.
 */
function withFourAxes({ shape }: FeedInfo): readonly (number | null)[] {
  if (shape?.length !== 3) return shape ?? [null, null, null, null];
  return [shape[0], shape[2]].includes(3) ? [1, ...shape] : [...shape, 1];
}

/** Returns the script's picture options, with defaults that suit the input for the rest. */
export function pictureOptions(feed: FeedInfo): PictureOptions {
  const { layout } = feed.picture;
  const isGreyWithoutAxis = feed.shape?.length === 3 && withFourAxes(feed)[3] === 1;
  const image = imageShape(withFourAxes(feed), isGreyWithoutAxis ? false : layout && layout === "NCHW");
  if (!image)
    throw new Error(
      `${labelOf(feed.name)} has the shape ${formatShape(feed.shape)}, but a picture needs three or four axes.`,
    );
  return {
    size: [image.height ?? USUAL_SIDE, image.width ?? USUAL_SIDE],
    fit: "crop",
    scale: feed.dtype?.includes("float") ? "0..1" : "0..255",
    layout: image.channelsFirst ? "NCHW" : "NHWC",
    channels: image.channels === 1 ? "grey" : "RGB",
    ...feed.picture,
  };
}

/** Decodes and resizes a picture. Transparent areas become white. */
export async function resized(
  { bytes }: FeedFile,
  { size: [height, width], fit }: Pick<PictureOptions, "size" | "fit">,
): Promise<ImageData> {
  if (Math.max(height, width) > LARGEST_PICTURE_SIDE)
    throw new Error(`A picture has at most ${LARGEST_PICTURE_SIDE} pixels a side.`);
  const bitmap = await createImageBitmap(new Blob([bytes.slice()]), { colorSpaceConversion: "none" }).catch(() => {
    throw new Error("It is not a picture that the browser can read. Save it again as PNG or JPEG.");
  });
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  if (!context) throw new Error("The browser has no canvas to draw the picture on.");
  const cover = Math.max(width / bitmap.width, height / bitmap.height);
  const [across, down] = fit === "crop" ? [bitmap.width * cover, bitmap.height * cover] : [width, height];
  context.fillStyle = "white";
  context.fillRect(0, 0, width, height);
  context.imageSmoothingQuality = "high";
  context.drawImage(bitmap, (width - across) / 2, (height - down) / 2, across, down);
  bitmap.close();
  return context.getImageData(0, 0, width, height);
}

function scaled(level: number, colour: number, scale: PictureOptions["scale"]): number {
  if (scale === "imagenet") return (level / 255 - (IMAGENET.means[colour] ?? 0)) / (IMAGENET.deviations[colour] ?? 1);
  return scale === "0..1" ? level / 255 : scale === "-1..1" ? level / 127.5 - 1 : level;
}

/**
 * Converts a picture to a tensor, repeated to fill a batch of fixed size. Returns null if the file is not a picture.
 */
export async function pictureFeed(feed: FeedInfo, file: FeedFile): Promise<Tensor | null> {
  if (!isPicture(file)) return null;
  const options = pictureOptions(feed);
  const { data: pixels, width, height } = await resized(file, options);
  const colours = { RGB: [0, 1, 2], BGR: [2, 1, 0], grey: [1] }[options.channels];
  const [batch, area] = [withFourAxes(feed)[0] ?? 1, width * height];
  const data = new Float32Array(batch * area * colours.length);
  for (let pixel = 0; pixel < area; pixel++) {
    const level = (colour: number) => pixels[4 * pixel + colour] ?? 0;
    for (const [channel, colour] of colours.entries()) {
      const own =
        colours.length > 1
          ? level(colour)
          : Math.round(LUMA.reduce((sum, share, each) => sum + share * level(each), 0));
      data[options.layout === "NCHW" ? channel * area + pixel : pixel * colours.length + channel] = scaled(
        own,
        colour,
        options.scale,
      );
    }
  }
  for (let copy = 1; copy < batch; copy++) data.copyWithin(copy * area * colours.length, 0, area * colours.length);
  const whole =
    options.layout === "NCHW" ? [batch, colours.length, height, width] : [batch, height, width, colours.length];
  const shape = feed.shape?.length !== 3 ? whole : colours.length === 1 ? [batch, height, width] : whole.slice(1);
  const isFloat = feed.dtype === null || feed.dtype.includes("float");
  return {
    dtype: feed.dtype ?? "float32",
    shape,
    data: isFloat && feed.dtype !== "float64" ? data : Array.from(data),
  } as Tensor;
}
