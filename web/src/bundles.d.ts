// Both kinds of import are provided by vite.config.ts.

declare module "*?bundle" {
  const source: string;
  export default source;
}

declare module "gradscope/core.wasm" {
  const bytes: Uint8Array<ArrayBuffer>;
  export default bytes;
}
