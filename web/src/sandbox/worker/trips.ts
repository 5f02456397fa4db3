// Sorts a trace, which lists a node in a loop once for each trip, into those trips.

import type { Node, Tensor, TraceEntry } from "gradscope";
import { summarize } from "./preview";

/** What the nodes of a loop gave in one trip, by name. */
export type Trip = Map<string, TraceEntry>;

export interface Loop {
  /** The names of all its nodes, at any depth. */
  members: Set<string>;
  /** Those of a loop within a loop are counted on through the outer trips. */
  trips: Trip[];
  shown: number;
}

const within = (nodes: readonly Node[]): Node[] =>
  nodes.flatMap((node) => [node, ...node.bodies.flatMap((body) => within(body.nodes))]);

const namesIn = (loop: Node, role: string) =>
  new Set(within(loop.bodies.find((body) => body.role === role)?.nodes ?? []).map(({ name }) => name));

/** The innermost loop round a node. A body's nodes are named under their owner. */
export function loopRound(name: string, nodes: readonly Node[]): Node | undefined {
  for (const owner of nodes.filter((node) => name.startsWith(`${node.name}/`))) {
    const inner = owner.bodies.flatMap((body) => body.nodes);
    if (!within(inner).some((node) => node.name === name)) continue;
    return loopRound(name, inner) ?? (owner.bodies.some(({ role }) => role === "cond") ? owner : undefined);
  }
  return undefined;
}

/** A trip is a test of the condition and then the body. The test that ends the loop belongs to none. */
export function splitTrips(loop: Node, trace: TraceEntry[]): Loop {
  const [condition, body] = [namesIn(loop, "cond"), namesIn(loop, "body")];
  const trips: Trip[] = [];
  let trip: Trip = new Map();
  for (const entry of trace) {
    const { name } = entry.node;
    if (entry.node === loop || (condition.has(name) && trip === trips.at(-1))) trip = new Map();
    if (body.has(name) && trip !== trips.at(-1)) trips.push(trip);
    if (body.has(name) || condition.has(name)) trip.set(name, entry);
  }
  return { members: new Set([...condition, ...body]), trips, shown: trips.length - 1 };
}

/** A node in one of TensorFlow's older frames has no owner, and so is a loop by itself. */
export function ownTrips(name: string, trace: TraceEntry[]): Loop | undefined {
  const trips = trace.filter(({ node }) => node.name === name).map((entry): Trip => new Map([[name, entry]]));
  return trips.length > 1 ? { members: new Set([name]), trips, shown: trips.length - 1 } : undefined;
}

export function toPlot(tensor: Tensor | null | undefined): number | null {
  if (!tensor || tensor.dtype === "string" || tensor.data.length === 0) return null;
  if (tensor.shape.length === 0) return Number(tensor.data[0]);
  const { range, nans, infinities } = summarize(tensor);
  if (nans > 0) return NaN;
  return range && infinities === 0 ? Math.max(Math.abs(range.min), Math.abs(range.max)) : Infinity;
}
