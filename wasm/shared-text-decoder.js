// This goes inside Emscripten's loader. A browser's TextDecoder refuses shared memory, so the loader gets one that copies.
// biome-ignore lint/correctness/noUnusedVariables: the loader uses it in place of the global one.
class TextDecoder extends globalThis.TextDecoder {
  decode(bytes) {
    return super.decode(bytes.slice());
  }
}
