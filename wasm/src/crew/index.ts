import { base64Decode } from "@bufbuild/protobuf/wire";
import { MEMBER_WASM } from "../../generated/member.ts";
import { GradscopeError } from "../errors.ts";
import { canShareWork, Member } from "./member.ts";

const MOST_THREADS = 16;

/** The core holds this list, and shares its work among whoever is in it. */
export const crew: Member[] = [];
let growing: Promise<void> = Promise.resolve();

/** Starts workers until there are `threads` with the caller's own. Without shared memory it starts none. */
export function growCrew(threads: number): Promise<void> {
  const grow = () => launchUpTo(Math.min(threads, MOST_THREADS) - 1);
  growing = growing.then(grow, grow);
  return growing;
}

async function launchUpTo(members: number): Promise<void> {
  if (crew.length >= members || !canShareWork()) return;
  try {
    const kernel = await WebAssembly.compile(base64Decode(MEMBER_WASM));
    while (crew.length < members) crew.push(await Member.launch(kernel));
  } catch (cause) {
    throw new GradscopeError("FAILED_PRECONDITION", `cannot start a thread (${cause}); ask for threads: 1`, { cause });
  }
}
