// Provides `virtual:reference`: the op registry and the documented members of Scope and Graph, read from the built
// module. The editor therefore needs no list of its own, and can help while the sandbox is busy.

import { readFileSync } from "node:fs";
import type { Plugin } from "vite";

const ID = "virtual:reference";
const DIST = new URL("../dist/", import.meta.url);
const DOCUMENTED_MEMBER = /^ {4}\/\*\*((?:(?!\*\/)[\s\S])*)\*\/\r?\n {4}(get )?(\w+)(?:<.*?>(?=\())?(\(.*?\))?[:({]/gm;

/** Lists the documented members of the class in a declaration file, with parameter names but no types. */
function membersOf(file: string) {
  const text = readFileSync(new URL(`types/src/${file}.d.ts`, DIST), "utf8");
  const body = text.slice(text.indexOf("export declare class"));
  return Array.from(body.matchAll(DOCUMENTED_MEMBER), ([, comment = "", getter, name, parameters = ""]) => {
    const doc = comment.replace(/\s*\n\s*\*?\s*/g, " ").trim();
    const names = parameters.match(/\w+\??(?=:)/g) ?? [];
    return { name, doc, signature: getter ? name : `${name}(${names.join(", ")})` };
  });
}

export function reference(): Plugin {
  return {
    name: "reference",
    resolveId: (id) => (id === ID ? id : null),
    async load(id) {
      if (id !== ID) return null;
      const { init, listOps }: typeof import("gradscope") = await import(new URL("index.js", DIST).href);
      await init();
      const lists = { ops: listOps(), scopeMembers: membersOf("scope"), graphMembers: membersOf("graph") };
      return Object.entries(lists)
        .map(([name, list]) => `export const ${name} = ${JSON.stringify(list)};`)
        .join("\n");
    },
  };
}
