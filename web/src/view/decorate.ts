// Computes what the page's state adds to the drawing: the selection, values and failures.

import { computed } from "@preact/signals";
import { ownerOfGroup } from "../grouping/tree";
import { pendingNodes } from "../run/stepping";
import { diagnosis } from "../state/backprop";
import { nodesAtCursor } from "../state/cursor";
import { groupsOf, isChip, smallConstant } from "../state/drawing";
import { graph, nodesByName } from "../state/graph";
import { currentNode, highlightedPath } from "../state/highlight";
import { groupTimes, profile, profileByNode, totalTime } from "../state/profile";
import { relatedNodes } from "../state/related";
import { results } from "../state/results";
import { found } from "../state/search";
import { selectedNode } from "../state/selection";
import { failures, nodeRuns, outputValue, runsByNode } from "../state/values";
import { drawnNodeOf, showsBackprop } from "../state/visibility";
import { formatElement, formatTime, formatTrips } from "../ui/format";
import { hasNonFinite } from "../values/grid";
import { colourBarOf } from "./backprop-marks";
import type { Decoration } from "./Scene";

const BADGE_DIGITS = 4;
/** A node is marked as slow if it takes more than this fraction of the total time. */
const SLOW_SHARE = 0.1;

/** Infinities that reach no result are assumed to be a mask, and are not marked. */
const areInfinitiesHarmless = computed(
  () =>
    !diagnosis.value?.findings.some(({ kind }) => kind === "non-finite") &&
    results.value.every(({ output }) => {
      const value = outputValue(output);
      return !value || !hasNonFinite(value.summary);
    }),
);

/** Maps each mark, which is a class in view.css, to the nodes that have it. */
const markedNodes = computed<Record<string, string[]>>(() => ({
  unsupported: graph.value.nodes.filter(({ unsupported }) => unsupported).map(({ name }) => name),
  slow: profile.value.filter(({ milliseconds }) => milliseconds > SLOW_SHARE * totalTime.value).map(({ node }) => node),
  "at-cursor": nodesAtCursor.value,
  selected: selectedNode.value ? [selectedNode.value.name] : [],
  related: relatedNodes.value,
  found: found.value.map(({ name }) => name),
  path: [...highlightedPath.value],
  current: currentNode.value === null ? [] : [currentNode.value],
  "non-finite": nodeRuns.value
    .filter(({ outputs }) =>
      outputs.some(
        (value) => value && (value.summary.nans > 0 || (value.summary.infinities > 0 && !areInfinitiesHarmless.value)),
      ),
    )
    .map(({ node }) => node),
  "at-fault": diagnosis.value?.findings.flatMap(({ path }) => path.slice(0, 1)) ?? [],
  failed: failures.value.map(({ node }) => node),
}));

/** A group bears the marks of the nodes in it. */
const markedIds = computed(() =>
  Object.entries(markedNodes.value).map(([mark, nodes]) => ({
    mark,
    ids: new Set(
      nodes.map((name) => (mark === "found" ? name : drawnNodeOf(name))).flatMap((name) => [name, ...groupsOf(name)]),
    ),
  })),
);

/** Returns the value to show under a box. A folded group shows the value of the node with the same name. */
function badgeOf(id: string): string | undefined {
  const info = nodesByName.value.get(id) ?? nodesByName.value.get(ownerOfGroup(id));
  const nodeRun = info && runsByNode.value.get(info.name);
  if (nodeRun?.trips !== undefined) return formatTrips(nodeRun.trips);
  if (!info || isChip(info) || pendingNodes.value.values.has(info.name)) return undefined;
  if (info.kind === "constant") return smallConstant(info);
  const value = outputValue(info.name);
  if (!value) return undefined;
  if (value.shape.length === 0) return formatElement(value.data[0], value.dtype, BADGE_DIGITS);
  const { nans, infinities } = value.summary;
  if (nans > 0) return `${nans} NaN`;
  return infinities > 0 ? `${infinities} infinite` : undefined;
}

/** Returns the badge shown while there is a profile: the box's time, and what the execution plan did with it. */
function timeOf(id: string): string | undefined {
  const entry = profileByNode.value.get(id);
  const milliseconds = entry?.milliseconds ?? groupTimes.value.get(id);
  const words = [entry?.fate !== "ran" && entry?.fate, milliseconds && formatTime(milliseconds)];
  return words.filter(Boolean).join(" ") || undefined;
}

const OPTIMISED_AWAY = new Set(["folded", "merged", "dropped"]);

const failureOf = (id: string) => (nodesByName.value.get(id)?.kind === "input" ? "needs a feed" : "failed");

export function decorate(id: string): Decoration {
  const marks = markedIds.value.filter(({ ids }) => ids.has(id)).map(({ mark }) => mark);
  const node = nodesByName.value.get(id);
  if (node?.unsupported) return { marks, badge: "unsupported" };
  if (OPTIMISED_AWAY.has(profileByNode.value.get(id)?.fate ?? "")) marks.push("spared");
  if (profile.value.length > 0 && !marks.includes("failed")) return { marks, badge: timeOf(id) };
  const colourBar = showsBackprop.value ? colourBarOf(id) : undefined;
  return { marks, colourBar, badge: node && marks.includes("failed") ? failureOf(id) : badgeOf(id) };
}
