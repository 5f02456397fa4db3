/** The options and results of the training helpers on a Scope. */
import { OPTIMIZERS, type Optimizer } from "../generated/constants.ts";
import { checkBoolean, checkNumber, checkOptions, describe, listOf } from "./arguments.ts";
import { refuse } from "./errors.ts";
import type { GraphState } from "./graph-state.ts";
import type { MinimizeRequest } from "./native.ts";
import type { Node, Operand, Output, OutputLike } from "./node.ts";
import type { DType, FloatDType } from "./tensor.ts";

export interface VariableOptions<D extends DType = DType> {
  /** For an initial value given as numbers; float32 by default. */
  dtype?: D;
  /** Makes a `VarHandleOp`, which must be read with `readVariableOp`, and which a loop or branch can update. */
  resource?: boolean;
}

const SETTINGS = ["momentum", "beta1", "beta2", "epsilon", "clipNorm", "weightDecay"] as const;

export interface MinimizeOptions {
  /** `"sgd"` by default. */
  optimizer?: Optimizer;
  /** A number, or a scalar tensor for a rate that changes. By default 0.01, or 0.001 for Adam. */
  learningRate?: Operand;
  /** 0.9 by default. */
  momentum?: number;
  nesterov?: boolean;
  /** Adam's; 0.9, 0.999 and 1e-8 by default. */
  beta1?: number;
  beta2?: number;
  epsilon?: number;
  /** If the norm of all gradients together is greater than this, they are scaled down to it. */
  clipNorm?: number;
  /** Each step also takes the learning rate times this share off each variable, as AdamW does. */
  weightDecay?: number;
  /** By default, every float variable that the loss has a gradient for, less those that a file does not list as trainable. */
  variables?: OutputLike | readonly OutputLike[];
}

export interface Training {
  /** The target that takes one step. */
  step: Node;
  variables: Output[];
  /** One per variable, before any clipping. */
  gradients: Output<FloatDType>[];
  /** The graph's other variables, each with why it is not trained. Empty if `variables` was given. */
  leftOut: { variable: Output; reason: string }[];
}

/** @internal */
export function minimizeRequest(graph: GraphState, options: MinimizeOptions | undefined): MinimizeRequest {
  const given = checkOptions(options, ["optimizer", "learningRate", "nesterov", "variables", ...SETTINGS], "minimize");
  const { optimizer = "sgd", learningRate, nesterov = false, variables } = given;
  if (!OPTIMIZERS.includes(optimizer)) refuse(`optimizer must be ${OPTIMIZERS.join(", ")}, not ${describe(optimizer)}`);
  const request: MinimizeRequest = {
    optimizer: OPTIMIZERS.indexOf(optimizer),
    learningRate: learningRate === undefined ? [] : [graph.operand(learningRate)],
    nesterov: checkBoolean(nesterov, "nesterov"),
    variables: variables === undefined ? undefined : graph.references(listOf(variables), "a variable"),
  };
  for (const key of SETTINGS) {
    if (given[key] !== undefined) request[key] = checkNumber(given[key], key);
  }
  return request;
}
