// Stores the files of all sketches in IndexedDB. Each file is kept once, under the SHA-256 digest of its contents.

import { createStore, delMany, get, keys, set, type UseStore } from "idb-keyval";

const store: UseStore = createStore("gradscope", "files");

const digests = new WeakMap<Uint8Array, string>();
const stored = new WeakSet<Uint8Array>();

export const knownDigest = (bytes: Uint8Array): string | undefined => digests.get(bytes);
export const isStored = (bytes: Uint8Array): boolean => stored.has(bytes);

export async function digestOf(bytes: Uint8Array): Promise<string> {
  let digest = digests.get(bytes);
  if (digest === undefined) {
    const sum = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes as Uint8Array<ArrayBuffer>));
    digest = Array.from(sum, (byte) => byte.toString(16).padStart(2, "0")).join("");
    digests.set(bytes, digest);
  }
  return digest;
}

export async function storeFile(bytes: Uint8Array): Promise<void> {
  const digest = await digestOf(bytes);
  if (!(await keys(store)).includes(digest)) await set(digest, bytes, store);
  stored.add(bytes);
}

export async function loadFile(digest: string): Promise<Uint8Array | undefined> {
  const bytes = await get<Uint8Array>(digest, store);
  if (bytes) digests.set(bytes, digest);
  if (bytes) stored.add(bytes);
  return bytes;
}

/**
 * Deletes each file whose digest is in none of the texts. `texts` is called after the files are listed, so that a file
 * stored meanwhile is never deleted.
 */
export async function deleteUnused(texts: () => string[]): Promise<void> {
  const all = await keys<string>(store);
  const used = texts().join("\n");
  await delMany(
    all.filter((digest) => !used.includes(digest)),
    store,
  );
}
