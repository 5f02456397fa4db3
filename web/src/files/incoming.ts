// Collects the files that the user picks or drops, or that `gradscope serve` embeds in the page.

import { fromBase64 } from "../storage/format";

export interface IncomingFile {
  /** The path includes folders if the user gave a folder. */
  path: string;
  /** Opens the file on demand, because a folder may hold many files that are not needed. */
  open(): Promise<Blob>;
}

const toIncoming = (file: File): IncomingFile => ({
  path: file.webkitRelativePath || file.name,
  open: async () => file,
});

/** Shows the browser's file dialog. */
export function chooseFiles(options: {
  multiple?: true;
  webkitdirectory?: true;
  accept?: string;
}): Promise<IncomingFile[]> {
  const input = Object.assign(document.createElement("input"), { type: "file", hidden: true, ...options });
  document.body.append(input);
  return new Promise((resolve) => {
    input.onchange = input.oncancel = () => {
      resolve(Array.from(input.files ?? [], toIncoming));
      input.remove();
    };
    input.click();
  });
}

async function filesUnder(entry: FileSystemEntry): Promise<IncomingFile[]> {
  if (entry.isFile) {
    const open = () => new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [{ path: entry.fullPath.slice(1), open }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: IncomingFile[][] = [];
  // A directory reader returns its entries in batches, and ends with an empty batch.
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return found.flat();
    found.push(...(await Promise.all(batch.map(filesUnder))));
  }
}

async function filesIn(handle: FileSystemHandle | null, folder = ""): Promise<IncomingFile[]> {
  const path = folder + handle?.name;
  if (handle instanceof FileSystemFileHandle) return [{ path, open: () => handle.getFile() }];
  const found: IncomingFile[][] = [];
  if (handle instanceof FileSystemDirectoryHandle) {
    for await (const child of handle.values()) found.push(await filesIn(child, `${path}/`));
  }
  return found.flat();
}

type DroppedItem = DataTransferItem & { getAsFileSystemHandle?(): Promise<FileSystemHandle | null> };

/** Lists the dropped files. Call it during the drop event, because the browser clears the items afterwards. */
export async function droppedFiles({ items }: DataTransfer): Promise<IncomingFile[]> {
  const lists = Array.from(items, (item: DroppedItem) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    // Chromium cannot read a folder's entries in a page opened from disk, so its file handles are used if present.
    if (entry?.isDirectory) return item.getAsFileSystemHandle?.().then(filesIn) ?? filesUnder(entry);
    return file ? [toIncoming(file)] : [];
  });
  return (await Promise.all(lists)).flat();
}

export const servedFiles = (): IncomingFile[] =>
  Array.from(document.querySelectorAll<HTMLElement>("script[data-gradscope-file]"), ({ dataset, textContent }) => ({
    path: dataset.gradscopeFile ?? "",
    open: async () => new Blob([fromBase64(textContent).slice()]),
  }));
