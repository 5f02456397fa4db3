import { base64Decode } from "@bufbuild/protobuf/wire";
import { MEMBER_WASM } from "../../generated/member.ts";
import { GradscopeError } from "../errors.ts";
import { canShareWork, Member } from "./member.ts";

const MOST_THREADS = 16;

/** The core holds this list, and shares its work among whoever is in it. */
export const crew: Member[] = [];
let launched = 0;

/** Starts workers until there are `threads` with the caller's own. Without shared memory it starts none. */
export async function growCrew(threads: number): Promise<void> {
  const missing = Math.min(threads, MOST_THREADS) - 1 - launched;
  if (missing <= 0 || !canShareWork()) return;
  launched += missing;
  try {
    const kernel = await WebAssembly.compile(base64Decode(MEMBER_WASM));
    crew.push(...(await Promise.all(Array.from({ length: missing }, () => Member.launch(kernel)))));
  } catch (cause) {
    launched -= missing;
    throw new GradscopeError("FAILED_PRECONDITION", `cannot start a thread (${cause}); ask for threads: 1`, { cause });
  }
}
