// Sorts a trace, which lists a node in a loop once for each trip, into those trips.

import type { Node, TensorSummary, TraceEntry } from "gradscope";

export type Entry = TraceEntry<TensorSummary>;

/** A trip maps the name of each node in a loop to its trace entry for that iteration. */
type Trip = Map<string, Entry>;

export interface Loop {
  /** The members are the names of all the loop's nodes, at any depth. */
  members: Set<string>;
  /** An inner loop lists its trips from all the outer loop's trips, one after another. */
  trips: Trip[];
  /** This is true if the loop made more trips than the trace kept. */
  isTruncated: boolean;
}

/** Finds the innermost loop around a node. */
export function enclosingLoop({ owner }: Node): Node | undefined {
  return !owner ? undefined : owner.kind === "loop" ? owner : enclosingLoop(owner);
}

const within = (nodes: readonly Node[]): Node[] =>
  nodes.flatMap((node) => [node, ...node.bodies.flatMap((body) => within(body.nodes))]);

const depthOf = (loop: Node | undefined): number => (loop ? 1 + depthOf(enclosingLoop(loop)) : 0);

/**
 * Splits a trace into a loop's trips. A trip is a test of the condition and then the body, so the final test is in
 * none.
 */
export function splitTrips(loop: Node, trace: Entry[]): Loop {
  const [condition = [], body = []] = loop.bodies.map(({ nodes }) => within(nodes).map(({ name }) => name));
  const members = new Set([...condition, ...body]);
  const depth = depthOf(loop);
  const byTrip = new Map<string, Trip>();
  for (const entry of trace.filter(({ node }) => members.has(node.name))) {
    const key = String(entry.trip?.slice(0, depth));
    byTrip.set(key, (byTrip.get(key) ?? new Map()).set(entry.node.name, entry));
  }
  const trips = [...byTrip.values()].filter((trip) => body.some((name) => trip.has(name)));
  const made = trace.reduce((sum, entry) => sum + (entry.node === loop ? (entry.trips ?? 0) : 0), 0);
  return { members, trips, isTruncated: made > trips.length };
}

/**
 * Lists the trips of a node in a TensorFlow 1 control-flow frame. Such a node has no owner, and counts as its own loop.
 */
export function ownTrips(name: string, trace: Entry[]): Loop | undefined {
  const trips = trace.filter(({ node }) => node.name === name).map((entry): Trip => new Map([[name, entry]]));
  return trips.length > 1 ? { members: new Set([name]), trips, isTruncated: false } : undefined;
}
