/** Decodes a GraphDef, MetaGraphDef or SavedModel. None has a magic number, so the content must tell them apart. */

import { create, type DescMessage, fromBinary, isMessage, type Message } from "@bufbuild/protobuf";
import { mergeFromText } from "@bufbuild/protobuf/txtpb";
import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import type { GraphDef, MetaGraphDef } from "../../generated/tensorflow.js";
import { GradscopeError } from "../errors.ts";
import { explainUnsupportedFormat } from "../model/unsupported-formats.ts";
import { explainBinary, explainText, refuseFile } from "./decode-errors.ts";
import { lineOfParseError } from "./parse-error-line.ts";
import { schemaOf, tensorflowRegistry } from "./schema.ts";

const CONTAINERS = ["GraphDef", "MetaGraphDef", "SavedModel"] as const;

const MAX_MEBIBYTES = { binary: 1024, text: 256 };

/** Only a SavedModel holds several graphs. A bare GraphDef is wrapped in a MetaGraphDef of its own. */
export type MetaGraphs = readonly (MetaGraphDef & { graphDef: GraphDef })[];

/** Returns whether a file starts with a field of a GraphDef, MetaGraphDef or SavedModel. */
export function startsLikeGraph(bytes: Uint8Array): boolean {
  const head = bytes.subarray(0, 2 ** 12);
  if (!head.some(isControlCharacter))
    return !explainUnsupportedFormat(head) && schemaOfText(new TextDecoder().decode(head)) !== undefined;
  return bytes[0] === 0x0a || (bytes[0] === 0x08 && bytes[1] === 0x01 && bytes[2] === 0x12);
}

export function decodeMetaGraphs(bytes: Uint8Array): MetaGraphs {
  // The protobuf tag of every node's op is a control character, so a binary graph soon shows one.
  const encoding = bytes.subarray(0, 2 ** 20).some(isControlCharacter) ? "binary" : "text";
  if (bytes.length > MAX_MEBIBYTES[encoding] * 2 ** 20) {
    const message = `The file is too large: the limit for a ${encoding} graph is ${MAX_MEBIBYTES[encoding]} MiB.`;
    throw new GradscopeError("RESOURCE_EXHAUSTED", message);
  }
  return encoding === "binary" ? decodeBinary(bytes) : decodeText(bytes);
}

function isControlCharacter(byte: number): boolean {
  return byte < 0x09 || (byte > 0x0d && byte < 0x20);
}

function graphsIn(message: Message | undefined): MetaGraphs {
  if (isMessage(message, schemaOf("SavedModel"))) return message.metaGraphs.flatMap(graphsIn);
  if (isMessage(message, schemaOf("MetaGraphDef"))) {
    return message.graphDef ? [{ ...message, graphDef: message.graphDef }] : [];
  }
  return isMessage(message, schemaOf("GraphDef")) ? [{ ...create(schemaOf("MetaGraphDef")), graphDef: message }] : [];
}

/** Tries each message type, and takes the first whose nodes make sense, since a wrong type often decodes too. */
function decodeBinary(bytes: Uint8Array): MetaGraphs {
  let withoutNodes: MetaGraphs | undefined;
  for (const container of CONTAINERS) {
    const graphs = graphsIn(tryToDecode(schemaOf(container), bytes));
    if (graphs.length === 0) continue;
    const { node, versions, $unknown } = graphs[0].graphDef;
    if (node.length > 0 && node.every(({ op }) => /^\P{Cc}+$/u.test(op))) return graphs;
    if (node.length === 0 && versions && !$unknown) withoutNodes ??= graphs;
  }
  return withoutNodes ?? refuseFile(explainBinary(bytes));
}

function tryToDecode(schema: DescMessage, bytes: Uint8Array): Message | undefined {
  try {
    return startsLike(schema, bytes) ? fromBinary(schema, bytes) : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Checks the wire type of the first field. The protobuf library does not, and would take the version that starts an
 * ONNX file for a node's length.
 */
function startsLike(schema: DescMessage, bytes: Uint8Array): boolean {
  const [first, wireType] = new BinaryReader(bytes).tag();
  const field = schema.fields.find(({ number }) => number === first);
  return (
    field !== undefined && wireType === (field.fieldKind === "scalar" ? WireType.Varint : WireType.LengthDelimited)
  );
}

const firstWordOf = (text: string) => /^[^\S\n\r]*([^#\s]\w*)/m.exec(text)?.[1];

/** Chooses the message type by the first word of the text, since the three types share no field name. */
function schemaOfText(text: string): DescMessage | undefined {
  const firstWord = firstWordOf(text);
  return CONTAINERS.map(schemaOf).find(({ fields }) => fields.some(({ name }) => name === firstWord));
}

function decodeText(bytes: Uint8Array): MetaGraphs {
  const text = decodeUtf8(bytes);
  // A Git LFS pointer starts with "version", which is also a field of GraphDef, so other formats are checked first.
  const other = explainUnsupportedFormat(bytes);
  if (other) refuseFile(other);
  const schema = schemaOfText(text) ?? refuseFile(explainText(text, firstWordOf(text)));

  const message = create(schema);
  try {
    mergeFromText(schema, message, text, { registry: tensorflowRegistry() });
  } catch (cause) {
    const nodes = graphsIn(message).at(-1)?.graphDef.node ?? [];
    const line = lineOfParseError(schema, text, (cause as Error).message, nodes.length);
    const place = ` on line ${line}${nodes.length > 0 ? `, after the node '${nodes.at(-1)?.name}'` : ""}`;
    const problem = `The text of this ${schema.name} cannot be read${place}: ${(cause as Error).message}.`;
    throw new GradscopeError("INVALID_ARGUMENT", `${problem} Correct it, or export the graph again.`, { cause });
  }
  const graphs = graphsIn(message);
  return graphs.length > 0 ? graphs : refuseFile(`This ${schema.name} holds no graph.`);
}

function decodeUtf8(bytes: Uint8Array): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return refuseFile("The file is text, but not UTF-8; save it as UTF-8.");
  }
}
