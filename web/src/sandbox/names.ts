// An output is named "node:index".

export const nodeOf = (output: string): string => output.replace(/:\d+$/, "");

export const indexOf = (output: string): number => Number(/:(\d+)$/.exec(output)?.[1] ?? 0);

export const fullName = (output: string): string => `${nodeOf(output)}:${indexOf(output)}`;

/** Drops the ":0" from an output's name, as people do when they write it. */
export const shortName = (output: string): string => output.replace(/:0$/, "");

/** Returns the scope of a name, such as "a/b/" for "a/b/c". */
export const scopeOf = (name: string): string => name.slice(0, name.lastIndexOf("/") + 1);
