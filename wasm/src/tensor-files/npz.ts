/** Reads NumPy's .npz files, which are zip archives of .npy files. */
import { type UnzipFileInfo, unzipSync } from "fflate";
import { describe } from "../arguments.ts";
import { refuse } from "../errors.ts";
import { MAX_TENSOR_BYTES, refuseSize } from "./element-buffer.ts";

const ROOM_FOR_HEADER = 2 ** 16;

export const isZip = (bytes: Uint8Array): boolean =>
  bytes[0] === 0x50 && bytes[1] === 0x4b && (bytes[2] === 3 || bytes[2] === 5) && bytes[3] === bytes[2] + 1;

function unzip(bytes: Uint8Array, filter: (entry: UnzipFileInfo) => boolean) {
  try {
    return unzipSync(bytes, { filter });
  } catch {
    return refuse("the .npz file is cut short or damaged; save it again with numpy.savez");
  }
}

/** Extracts the .npy file of the only array or, if there are several, of the array with this name. */
export function extractArray(bytes: Uint8Array, name: string | undefined): Uint8Array {
  const arrays = new Map<string, UnzipFileInfo>();
  unzip(bytes, (entry) => {
    if (entry.name.endsWith(".npy")) arrays.set(entry.name.slice(0, -".npy".length), entry);
    return false;
  });
  const names = [...arrays.keys()];
  if (names.length === 0) refuse("this archive holds no NumPy array; save the values as .npy, .npz or CSV");
  const chosen = arrays.get(names.length === 1 ? names[0] : (name ?? ""));
  if (!chosen) {
    const listed = `${names.slice(0, 10).map(describe).join(", ")}${names.length > 10 ? " and more" : ""}`;
    const missing = name === undefined ? "" : `, and none called ${describe(name)}`;
    refuse(`the .npz file holds the arrays ${listed}${missing}; name the one to read, or save it alone`);
  }
  if (chosen.originalSize > MAX_TENSOR_BYTES + ROOM_FOR_HEADER) refuseSize();
  return unzip(bytes, (entry) => entry.name === chosen.name)[chosen.name];
}
