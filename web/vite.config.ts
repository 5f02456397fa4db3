import { build } from "esbuild";
import { defineConfig, type Plugin } from "vite";
import { viteSingleFile } from "vite-plugin-singlefile";
import { reference } from "./reference.ts";

/**
 * `import source from "./worker.ts?bundle"` gives that file and its imports as the text of one classic script.
 * Vite's own inline workers hide their text, and the sandbox has to hand it to a frame.
 */
function bundleAsText(): Plugin {
  const suffix = "?bundle";
  return {
    name: "bundle-as-text",
    enforce: "pre",
    async load(id) {
      if (!id.endsWith(suffix)) return null;
      const { outputFiles } = await build({
        entryPoints: [id.slice(0, -suffix.length)],
        bundle: true,
        write: false,
        minify: true,
        format: "iife",
        target: "es2022",
        loader: { ".wasm": "binary" },
        // The sandbox gives the module its wasm as bytes, so the code that loads it from disk or a URL never runs.
        external: ["node:*", "module"],
        define: { "import.meta.url": '"file:///"' },
      });
      return `export default ${JSON.stringify(outputFiles.map((file) => file.text).join(""))};`;
    },
  };
}

export default defineConfig({
  base: "./",
  plugins: [bundleAsText(), reference(), viteSingleFile()],
  build: { target: "es2022", modulePreload: false, reportCompressedSize: false },
});
