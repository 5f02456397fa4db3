/** Defines the options that several commands share. */
import { InvalidArgumentError, Option } from "commander";

export const FILE_HELP = "an .onnx, .pb, .pbtxt or .meta file, or a SavedModel's folder";
export const JSON_HELP = "print JSON";
export const WEIGHTS_HELP = "take the weights from this model, or from the checkpoint with this .index";

export const signatureOption = (): Option =>
  new Option(
    "--signature <name>",
    "the signature that gives keys and defaults (default: serving_default, or the first)",
  );

export const tagsOption = (): Option =>
  new Option("--tags <tags>", "which of a SavedModel's graphs, such as serve,gpu (default: one that serves)").argParser(
    (text) => text.split(/[\s,]+/).filter(Boolean),
  );

export const repeatable = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export const feedOption = (): Option =>
  new Option(
    "--feed <name=value>",
    "a literal such as 3 or [[1,2]], or a .npy, .npz, .csv or .json; repeatable",
  ).argParser(repeatable);

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}
