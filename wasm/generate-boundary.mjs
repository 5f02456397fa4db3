// Writes what TypeScript knows of the core: the types of its functions, from their C++ signatures, and its enums, dtypes
// and limits, from the built wasm.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";

const BINDINGS = new URL("bindings/", import.meta.url);
const HEAD = "// Written by wasm/generate-boundary.mjs.\n";

/** @type {Record<string, string>} */
const PLAIN_TYPES = { void: "void", bool: "boolean", double: "number", int32_t: "number", uint32_t: "number" };
const SHARED_TYPES = ["Handle", "NodeId", "ScopeId"];
/** A C++ type as the bindings write it: a word, or `Js<"…">`, by value or by reference. */
const TYPE = String.raw`(?:const )?(Js<"[^"]*">|\w+)&?`;

/** @param {string} type */
function typeScriptType(type) {
  const known = /^Js<"(.*)">$/.exec(type)?.[1] ?? PLAIN_TYPES[type] ?? SHARED_TYPES.find((name) => name === type);
  if (!known) throw new Error(`An exposed function uses the type ${type}. Write it as Js<"its TypeScript type">.`);
  return known;
}

/** @param {string} source a file of bindings */
function methodsIn(source) {
  return Array.from(source.matchAll(/expose<(\w+)[^;]*?>\("(\w+)"\)/g), ([, cppName, name]) => {
    const definition = new RegExp(String.raw`^${TYPE}\s+${cppName}\(([^{]*)\) \{`, "m").exec(source);
    if (!definition) throw new Error(`The exposed function ${cppName} must be defined in the file that exposes it.`);
    const parameters = Array.from(
      definition[2].matchAll(new RegExp(String.raw`${TYPE}\s+(\w+)`, "g")),
      ([, type, parameter]) => `${parameter}: ${typeScriptType(type)}`,
    );
    return `  ${name}(${parameters.join(", ")}): ${typeScriptType(definition[1])};\n`;
  });
}

function nativeSource() {
  const files = readdirSync(BINDINGS).filter((name) => name.endsWith(".cpp"));
  const methods = files.flatMap((name) => methodsIn(readFileSync(new URL(name, BINDINGS), "utf8"))).join("");
  const types = new Set(methods.match(/\b[A-Z]\w+/g)?.filter((name) => !(name in globalThis)));
  return `${HEAD}import type { ${[...types].join(", ")} } from "../src/native.ts";

export interface Native {
${methods}}
`;
}

/** @param {import("./src/native.ts").CoreConstants} constants */
function constantsSource({ enums, limits, dtypes }) {
  const lists = Object.entries(enums).map(([type, names]) => {
    const list = `${type.replace(/\B[A-Z]/g, "_$&").toUpperCase()}S`;
    return `export const ${list} = ${JSON.stringify(names)} as const;
export type ${type} = ${names.map((name) => `"${name}"`).join(" | ")};\n`;
  });
  return `${HEAD}${lists.join("")}export const DTYPES = ${JSON.stringify(dtypes)} as const;
export type DType = ${dtypes.map(({ name }) => `"${name}"`).join(" | ")};
export const LIMITS = ${JSON.stringify(limits)};
`;
}

/** @param {import("./src/native.ts").CoreConstants} constants */
export function writeBoundary(constants) {
  writeFileSync(new URL("generated/native.ts", import.meta.url), nativeSource());
  writeFileSync(new URL("generated/constants.ts", import.meta.url), constantsSource(constants));
}
