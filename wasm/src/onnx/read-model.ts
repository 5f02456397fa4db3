/** Decodes an ONNX file into the records that the core translates. */

import { fromBinary } from "@bufbuild/protobuf";
import { LIMITS } from "../../generated/constants.ts";
import {
  type AttributeProto,
  type FunctionProto,
  type GraphProto,
  AttributeProto_AttributeType as Kind,
  type ModelProto,
  type NodeProto,
  type OperatorSetIdProto,
  type StringStringEntryProto,
  type ValueInfoProto,
} from "../../generated/onnx.ts";
import { GradscopeError, refuse } from "../errors.ts";
import type { AttrRecord } from "../records.ts";
import { endsInsideField } from "../tensorflow/decode-errors.ts";
import { COPY_AGAIN, opaque, type ReadDataFile, readTensor } from "./read-tensor.ts";
import type { OnnxAttribute, OnnxFunction, OnnxGraph, OnnxModel, OnnxNode, OnnxValue } from "./records.ts";
import { modelSchema } from "./schema.ts";

const MAX_MEBIBYTES = 1024;
/** Each level of nested graphs takes three levels of messages. The core enforces the exact limit on nesting. */
const MAX_NESTED_MESSAGES = 3 * LIMITS.nesting + 16;

export function readModel(bytes: Uint8Array, readDataFile: ReadDataFile): OnnxModel {
  const { graph, functions, opsetImport, producerName, irVersion } = decode(bytes);
  if (!graph) refuse(`The file holds no ONNX graph. It is damaged, or of another format; ${COPY_AGAIN}.`);
  // The list of opsets comes last in a file, and only the first two versions of the format had none.
  if (opsetImport.length === 0 && irVersion >= 3n)
    refuse(`The file names no opset, so it seems to be cut short; ${COPY_AGAIN}.`);
  const reader = new GraphReader(readDataFile);
  return {
    graph: reader.graph(graph),
    functions: functions.map((each) => reader.function(each)),
    opsets: readOpsets(opsetImport),
    producer: producerName,
  };
}

function decode(bytes: Uint8Array): ModelProto {
  if (bytes.length > MAX_MEBIBYTES * 2 ** 20) {
    throw new GradscopeError("RESOURCE_EXHAUSTED", `The file is too large: the limit is ${MAX_MEBIBYTES} MiB.`);
  }
  if (endsInsideField(bytes)) refuse(`The file seems to be cut short, after ${bytes.length} bytes; ${COPY_AGAIN}.`);
  try {
    return fromBinary(modelSchema(), bytes, { readUnknownFields: false, recursionLimit: MAX_NESTED_MESSAGES });
  } catch (cause) {
    if (/recursion/i.test((cause as Error).message)) {
      throw new GradscopeError(
        "RESOURCE_EXHAUSTED",
        "The file's graphs lie more than 64 deep in one another, which is the limit.",
      );
    }
    throw new GradscopeError("INVALID_ARGUMENT", `The file is damaged, or is no ONNX model; ${COPY_AGAIN}.`, { cause });
  }
}

const ownDomain = (domain: string): string => (domain === "ai.onnx" ? "" : domain);

const readOpsets = (opsets: OperatorSetIdProto[]) =>
  opsets.map(({ domain, version }) => [ownDomain(domain), Math.max(1, Math.min(Number(version), 2 ** 30))] as const);

/** Matches the metadata keys that the core reads. PyTorch writes many others, which are dropped. */
const USED_METADATA = /^gradscope\.|\.(name_scopes|stack_trace|InputSpec\.kind|graph_signature|folded_from)$/;

const readMetadata = (entries: StringStringEntryProto[]) =>
  entries.filter(({ key }) => USED_METADATA.test(key)).map(({ key, value }) => [key, value] as const);

function readValue({ name, type, metadataProps }: Pick<ValueInfoProto, "name" | "type" | "metadataProps">): OnnxValue {
  const held = type?.value.case === "sequenceType" ? type.value.value.elemType : type;
  const tensor = held?.value.case === "tensorType" ? held.value.value : undefined;
  const axes = tensor?.shape?.dim.map(({ value }) => value);
  return {
    name,
    elementType: tensor?.elemType ?? 0,
    shape: axes?.map((axis) => (axis.case === "dimValue" && axis.value >= 0n ? Number(axis.value) : -1)) ?? null,
    sizeNames: axes?.map((axis) => (axis.case === "dimParam" ? axis.value : "")) ?? [],
    isSequence: held !== type,
    metadata: readMetadata(metadataProps),
  };
}

class GraphReader {
  readonly #readDataFile: ReadDataFile;

  constructor(readDataFile: ReadDataFile) {
    this.#readDataFile = readDataFile;
  }

  graph({ node, initializer, sparseInitializer, input, output, valueInfo, metadataProps }: GraphProto): OnnxGraph {
    return {
      nodes: node.map((each) => this.#node(each)),
      initializers: [
        ...initializer.map((tensor) => ({ name: tensor.name, value: readTensor(tensor, this.#readDataFile) })),
        ...sparseInitializer.map(({ values }) => ({ name: values?.name ?? "", value: opaque("a sparse tensor") })),
      ],
      inputs: input.map(readValue),
      outputs: output.map(readValue),
      values: valueInfo.map(readValue),
      metadata: readMetadata(metadataProps),
    };
  }

  function(proto: FunctionProto): OnnxFunction {
    const named = (name: string) => readValue({ name, metadataProps: [] });
    return {
      name: proto.name,
      domain: ownDomain(proto.domain),
      overload: proto.overload,
      body: {
        nodes: proto.node.map((each) => this.#node(each)),
        initializers: [],
        inputs: proto.input.map(named),
        outputs: proto.output.map(named),
        values: [],
        metadata: [],
      },
      defaults: proto.attributeProto.map((each) => this.#attribute(each)),
      opsets: readOpsets(proto.opsetImport),
    };
  }

  #node(node: NodeProto): OnnxNode {
    return {
      name: node.name,
      op: node.opType,
      domain: ownDomain(node.domain),
      overload: node.overload,
      inputs: node.input,
      outputs: node.output,
      attributes: node.attribute.map((each) => this.#attribute(each)),
      metadata: [
        ...readMetadata(node.metadataProps),
        ...(node.docString ? [["doc_string", node.docString] as const] : []),
      ],
    };
  }

  #attribute(attribute: AttributeProto): OnnxAttribute {
    const { name, refAttrName: reference, g } = attribute;
    if (reference) return { name, reference };
    return g ? { name, reference, graph: this.graph(g) } : { name, reference, value: this.#value(attribute) };
  }

  #value(attribute: AttributeProto): AttrRecord {
    switch (attribute.type) {
      case Kind.FLOAT:
        return { kind: "real", value: attribute.f };
      case Kind.INT:
        return { kind: "integer", value: attribute.i };
      case Kind.STRING:
        return { kind: "string", value: attribute.s };
      case Kind.FLOATS:
        return { kind: "reals", value: attribute.floats };
      case Kind.INTS:
        return { kind: "integers", value: attribute.ints };
      case Kind.STRINGS:
        return { kind: "strings", value: attribute.strings };
      default:
        return attribute.t
          ? readTensor(attribute.t, this.#readDataFile)
          : opaque(`a value of the kind ${Kind[attribute.type]}`);
    }
  }
}
