import type { Tensor } from "gradscope";
import { useMemo, useState } from "preact/hooks";
import type { GradientOf, Summary } from "../sandbox/running";
import { outcome } from "../state/current";
import { modelFeeds } from "../state/model";
import { ask } from "../state/sandbox";
import { outputValue } from "../state/values";
import { ProblemNote } from "../ui/ProblemNote";
import { useAsync } from "../ui/use-async";
import { HeatScale } from "../values/HeatMap";
import { IndexField } from "../values/IndexField";
import { useWholeValue } from "../values/whole";
import { Pixels } from "./Pixels";
import { MAX_MAPS, paintMaps, paintPicture, paintSaliency } from "./paint";
import { type ImageShape, imageShape, looksLikeImages } from "./shape";

const hasColours = ({ channels }: ImageShape<number>) => channels === 1 || channels === 3;

/** Finds the first input of the last run that is a batch of pictures. */
export const pictureInput = (): string | undefined =>
  modelFeeds.value
    .map(({ name }) => name)
    .find((name) => {
      const shape = outputValue(name)?.shape ?? [];
      const image = imageShape(shape);
      return image && hasColours(image) && looksLikeImages(shape);
    });

function SampleField({
  shape,
  sample,
  onChange,
}: {
  shape: ImageShape<number>;
  sample: number;
  onChange(sample: number): void;
}) {
  return shape.batch > 1 ? <IndexField label="Sample" value={sample} length={shape.batch} onChange={onChange} /> : null;
}

/** Shows a tensor with one or three channels as a picture, and any other tensor as a grid with one map per channel. */
export function ImageView({ tensor, shape, summary }: { tensor: Tensor; shape: ImageShape<number>; summary: Summary }) {
  const [sample, setSample] = useState(0);
  const [first, setFirst] = useState(0);
  const images = useMemo(
    () =>
      hasColours(shape)
        ? [paintPicture(tensor, shape, sample, summary)]
        : paintMaps(tensor, shape, sample, first, summary),
    [tensor, sample, first],
  );
  const columns = Math.ceil(Math.sqrt(2 * images.length));
  return (
    <>
      <div class={hasColours(shape) ? "picture" : "feature-maps"} style={{ "--columns": columns }}>
        {images.map((image, index) => (
          <Pixels key={index} image={image} label={hasColours(shape) ? "Picture" : `Channel ${first + index}`} />
        ))}
      </div>
      <div class="controls summary">
        <SampleField shape={shape} sample={sample} onChange={setSample} />
        {shape.channels > MAX_MAPS && (
          <IndexField label="From channel" value={first} length={shape.channels} onChange={setFirst} />
        )}
        {!hasColours(shape) && <HeatScale summary={summary} />}
      </div>
    </>
  );
}

/** Overlays a gradient on the input picture: as saliency for the input itself, and as Grad-CAM for any other output. */
export function Overlay({ output, call, shape, input }: GradientOf & { shape: ImageShape<number>; input: string }) {
  const [sample, setSample] = useState(0);
  const method = output === input ? "saliency" : "Grad-CAM";
  const { value: map, problem } = useAsync(
    () => ask("saliency", { output, call, method, channelsFirst: shape.channelsFirst }),
    [output, call, outcome.value],
  );
  const { tensor } = useWholeValue(input);
  const [base, summary] = [tensor && imageShape(tensor.shape), outputValue(input)?.summary];
  const picture = useMemo(
    () => tensor && base && summary && paintPicture(tensor, base, sample, summary),
    [tensor, sample],
  );
  const overlay = useMemo(() => map && paintSaliency(map, sample), [map, sample]);
  return (
    <>
      <ProblemNote problem={problem} />
      {picture && map && (
        <div class="picture overlaid">
          <Pixels image={picture} label="The input" />
          {overlay && <Pixels image={overlay} label={`${method} over the input`} class="glow" />}
        </div>
      )}
      <div class="controls summary">
        <SampleField shape={shape} sample={sample} onChange={setSample} />
        {overlay === null
          ? "It is 0 everywhere."
          : method === "saliency"
            ? "Brightest where a pixel has the steepest slope."
            : "Brightest where this layer speaks most for the class or label."}
      </div>
    </>
  );
}
