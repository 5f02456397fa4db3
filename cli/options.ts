/** What several commands' options have in common. */
import { InvalidArgumentError } from "commander";

export const FILE_HELP = "a .pb, .pbtxt or .meta, or a SavedModel's folder";
export const JSON_HELP = "print JSON";
export const SIGNATURE_HELP = "the signature that gives keys and defaults (default: serving_default, or the only one)";

export const repeatable = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}
