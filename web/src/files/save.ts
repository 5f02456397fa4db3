import { notify } from "../state/notice";
import { sketch } from "../state/sketch";
import { fileBytes, titleOf, writeSketch } from "../storage/format";
import { download } from "./download";

/** As base64 they grow by a third, and must still fit in one string. */
const MOST_FILE_MEGABYTES = 256;

export function saveSketch(): void {
  const fits = fileBytes(sketch.value) <= MOST_FILE_MEGABYTES * 2 ** 20;
  if (!fits)
    notify(`Files of over ${MOST_FILE_MEGABYTES} MB are left out. Open them again after the sketch.`, "problem");
  const text = writeSketch(fits ? sketch.value : { ...sketch.value, files: new Map() });
  const words = titleOf(sketch.value.script).match(/[\p{L}\p{N}]+/gu) ?? ["sketch"];
  download(`${words.join("-").toLowerCase()}.gradscope.json`, new Blob([text, "\n"], { type: "application/json" }));
}
