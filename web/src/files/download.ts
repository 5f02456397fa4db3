/** Makes the browser download a file. */
export function download(name: string, contents: Blob): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(contents);
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}

export const downloadBytes = (name: string, bytes: Uint8Array): void => download(name, new Blob([bytes.slice()]));
