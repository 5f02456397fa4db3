import { create, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import {
  type AttributeProtoSchema,
  type GraphProtoSchema,
  AttributeProto_AttributeType as Kind,
  TensorProto_DataType,
  type TensorProtoSchema,
  type ValueInfoProtoSchema,
} from "../../generated/onnx.ts";
import { checkOptions, describe } from "../arguments.ts";
import { core } from "../core.ts";
import { refuse } from "../errors.ts";
import { Graph } from "../graph.ts";
import type { Reference } from "../native.ts";
import { Output, type OutputLike } from "../node.ts";
import type { AttrRecord, Bytes } from "../records.ts";
import { handleOfSession, type Session } from "../session.ts";
import { shapeFromRecord, storedBytes } from "../tensor.ts";
import { encodeText } from "../text.ts";
import type { WrittenAttribute, WrittenGraph, WrittenValue } from "./records.ts";
import { modelSchema } from "./schema.ts";

export interface WriteOnnxOptions {
  /** Maps input names in the file to tensors. A needed placeholder that is not listed keeps its own name. */
  inputs?: Readonly<Record<string, OutputLike>>;
  outputs: Readonly<Record<string, OutputLike>>;
  /** Gives the variables their values. It is needed if the outputs use any. */
  session?: Session;
}

/** This is the first version of the format whose nodes have metadata. */
const IR_VERSION = 10n;

const TYPE_NUMBERS = Object.values(TensorProto_DataType).filter((number) => typeof number === "number");

const toBytes = (bytes: Bytes) => (typeof bytes === "string" ? encodeText(bytes) : bytes);

const writeMetadata = (entries: WrittenGraph["metadata"]) => entries.map(([key, value]) => ({ key, value }));

function writeTensor(name: string, record: AttrRecord): MessageInitShape<typeof TensorProtoSchema> {
  if (record.kind !== "tensor") throw new TypeError(`${name} is no tensor`);
  const tensor = record.value;
  const dataType = TYPE_NUMBERS.find((number) => core().onnxDType(number) === tensor.dtype) ?? 0;
  const elements =
    tensor.dtype === "string" ? { stringData: tensor.data.map(toBytes) } : { rawData: storedBytes(tensor) };
  return { name, dataType, dims: tensor.shape.map(BigInt), ...elements };
}

function writeAttribute(attribute: WrittenAttribute): MessageInitShape<typeof AttributeProtoSchema> {
  const { name } = attribute;
  if ("graph" in attribute) return { name, type: Kind.GRAPH, g: writeGraph(name, attribute.graph) };
  const { kind, value } = attribute.value;
  if (kind === "integer") return { name, type: Kind.INT, i: value };
  if (kind === "integers") return { name, type: Kind.INTS, ints: [...value] };
  if (kind === "real") return { name, type: Kind.FLOAT, f: value };
  if (kind === "string") return { name, type: Kind.STRING, s: toBytes(value) };
  return { name, type: Kind.TENSOR, t: writeTensor("", attribute.value) };
}

function writeValue({
  name,
  elementType,
  shape,
  metadata,
}: WrittenValue): MessageInitShape<typeof ValueInfoProtoSchema> {
  if (elementType === 0) return { name };
  const dim = shapeFromRecord(shape)?.map((size) =>
    size === null ? {} : { value: { case: "dimValue" as const, value: BigInt(size) } },
  );
  return {
    name,
    type: { value: { case: "tensorType", value: { elemType: elementType, ...(dim && { shape: { dim } }) } } },
    metadataProps: writeMetadata(metadata),
  };
}

function writeGraph(name: string, graph: WrittenGraph): MessageInitShape<typeof GraphProtoSchema> {
  return {
    name,
    node: graph.nodes.map(({ name, op, inputs, outputs, attributes, metadata }) => ({
      name,
      opType: op,
      input: [...inputs],
      output: [...outputs],
      attribute: attributes.map(writeAttribute),
      metadataProps: writeMetadata(metadata),
    })),
    initializer: graph.initializers.map(({ name, value }) => writeTensor(name, value)),
    input: graph.inputs.map(writeValue),
    output: graph.outputs.map(writeValue),
    valueInfo: graph.values.map(writeValue),
    metadataProps: writeMetadata(graph.metadata),
  };
}

/** Writes the part of the graph that the outputs need as an ONNX model of standard ops, with its weights. */
export function writeOnnx(graph: Graph, options: WriteOnnxOptions): Uint8Array {
  if (!(graph instanceof Graph)) refuse(`writeOnnx takes a Graph, not ${describe(graph)}`);
  const { inputs = {}, outputs, session } = checkOptions(options, ["inputs", "outputs", "session"], "writeOnnx");
  function namedReferences(table: unknown, what: string) {
    if (typeof table !== "object" || table === null || Symbol.iterator in table || table instanceof Output)
      refuse(`${what} must be an object that gives each tensor a name, such as { y }, not ${describe(table)}`);
    return Object.entries(table).map(([name, tensor]): [string, Reference] => [
      name,
      graph.state.reference(tensor, `'${name}' of ${what}`),
    ]);
  }
  const [opset, written] = core().exportOnnx(graph.state.handle, {
    inputs: namedReferences(inputs, "inputs"),
    outputs: namedReferences(outputs, "outputs"),
    session: session && handleOfSession(session, graph),
  });
  const model = create(modelSchema(), {
    irVersion: IR_VERSION,
    producerName: "gradscope",
    opsetImport: [{ domain: "", version: BigInt(opset) }],
    graph: writeGraph("main", written),
  });
  return toBinary(modelSchema(), model);
}
