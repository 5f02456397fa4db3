// One object holds all the state of the current sketch, and opening a sketch replaces it. It has three parts:
// SketchState is what the user made and chose, Build is the graph that the script built, and Outcome is what a run
// gave. A reply from the sandbox is written into the part that asked, so a late reply never shows beside another sketch
// or graph.

import { computed, type Signal, signal, untracked } from "@preact/signals";
import type { Problem } from "../rpc/problem";
import type { GraphInfo, Source } from "../sandbox/protocol";
import type { DiagnosisInfo, Explanation, GradientReport, NodeRun, NodeTime, StepMetrics } from "../sandbox/running";

export interface Sketch extends Source {
  feeds: ReadonlyMap<string, string>;
  /** Maps the path of each file that the sketch names, but that the browser does not have, to its digest. */
  missing?: ReadonlyMap<string, string>;
}

export interface FeedFile {
  name: string;
  bytes: Uint8Array;
}

export interface Answer {
  question: string;
  explanation?: Explanation | GradientReport;
  problem?: Problem;
}

export type View = "Graph" | "Backprop" | "Layers";
export type Panel = "Run" | "Diagnose" | "Gradients" | "Time";

/** Holds what was computed from one graph and one set of feeds. */
export class Outcome {
  /** The nodes are in the order that they ran. A node that needs a failed node is left out. */
  readonly nodeRuns = signal<readonly NodeRun[]>([]);
  /** If the run did not take place at all, this says why. */
  readonly problem = signal<Problem | null>(null);
  readonly diagnosis = signal<DiagnosisInfo | null>(null);
  readonly diagnosisProblem = signal<Problem | null>(null);
  readonly profile = signal<readonly NodeTime[]>([]);
  readonly profileProblem = signal<Problem | null>(null);
  readonly answer = signal<Answer | null>(null);
  readonly highlightedPath = signal<readonly string[]>([]);
  /** The stepper is at this node. */
  readonly currentNode = signal<string | null>(null);
  /** The Backprop view steps through each node twice, and this is true on the backward visit. */
  readonly isBackwardStep = signal(false);
}

/** Holds the progress of training since the last build or reset. */
export class TrainingState {
  readonly playing = signal(false);
  readonly metrics = signal<readonly StepMetrics[]>([]);
  readonly problem = signal<Problem | null>(null);
}

const NO_GRAPH: GraphInfo = {
  nodes: [],
  gradientCalls: [],
  gradientScopes: [],
  feeds: [],
  signatures: [],
  named: [],
  layers: [],
  prefersChannelsFirst: false,
  defaultOutput: null,
  hasRandomFeeds: false,
  hasPlots: false,
  references: new Map(),
  variables: new Map(),
};

/** Holds a graph and the source that built it. */
export class Build {
  readonly trainingState = signal(new TrainingState());

  constructor(
    readonly graph: GraphInfo = NO_GRAPH,
    readonly source: Source | null = null,
  ) {}
}

/** Matches the path of a feed's file among a sketch's files, such as "feed:x:0/batch.npy". */
const FEED_FILE = /^feed:(.+:\d+)\/([^/]+)$/;

let sketchesOpened = 0;

export class SketchState {
  readonly id = ++sketchesOpened;
  readonly script = signal("");
  readonly files = signal<Source["files"]>(new Map());
  readonly missing = signal<ReadonlyMap<string, string>>(new Map());
  /** The typed feeds and the feed files are keyed by output name. */
  readonly typedFeeds = signal<ReadonlyMap<string, string>>(new Map());
  readonly feedFiles = signal<ReadonlyMap<string, FeedFile>>(new Map());

  readonly view = signal<View>("Graph");
  /** The panel is null until the user chooses one. */
  readonly panel = signal<Panel | null>(null);
  readonly signatureName = signal<string | null>(null);
  /** If the user chose a gradient call for the Backprop view, this is its scope. */
  readonly shownCall = signal<string | null>(null);
  /** The selection is kept as a name, so that it survives edits. */
  readonly selectedName = signal<string | null>(null);
  /** The view will move to this node once it is laid out. */
  readonly nodeToShow = signal<string | null>(null);
  readonly query = signal("");
  readonly showingUnused = signal(false);
  readonly showingAuxiliary = signal(false);
  /** These auxiliary nodes are drawn because the user asked for them by name. */
  readonly revealed = signal<ReadonlySet<string>>(new Set());
  readonly hiddenScopes = signal<ReadonlySet<string>>(new Set());
  /** These two maps say whether each group is unfolded: as the user chose, and as the group first appeared. */
  readonly chosenFolds = signal<ReadonlyMap<string, boolean>>(new Map());
  readonly firstFolds = new Map<string, boolean>();

  /** This is the last build that succeeded. */
  readonly build = signal(new Build());
  /** If the current script gives no graph, this says why. */
  readonly scriptProblem = signal<Problem | null>(null);

  /** The latest outcome goes into this signal. A change of graph or feeds replaces it, so stale values never show. */
  readonly outcome = computed(() => {
    for (const cause of [this.build, this.typedFeeds, this.feedFiles, this.signatureName]) void cause.value;
    return signal(new Outcome());
  });

  readonly source = computed<Source>(() => ({ script: this.script.value, files: this.files.value }));

  /** This is the sketch in the form that is stored. */
  readonly sketch = computed<Sketch>(() => {
    const fed = Array.from(
      this.feedFiles.value,
      ([output, { name, bytes }]) => [`feed:${output}/${name}`, bytes] as const,
    );
    const files = new Map([...this.files.value, ...fed]);
    const missing = new Map([...this.missing.value].filter(([path]) => !files.has(path)));
    return { script: this.script.value, files, feeds: this.typedFeeds.value, missing };
  });

  constructor({ script, files, feeds, missing = new Map() }: Sketch) {
    this.script.value = script;
    this.files.value = new Map([...files].filter(([path]) => !FEED_FILE.test(path)));
    this.missing.value = missing;
    this.typedFeeds.value = feeds;
    this.feedFiles.value = new Map(
      [...files].flatMap(([path, bytes]) => {
        const [, output, name = ""] = FEED_FILE.exec(path) ?? [];
        return output ? [[output, { name, bytes }] as const] : [];
      }),
    );
  }
}

export const sketchOf = (script: string, files: Source["files"] = new Map()): Sketch => ({
  script,
  files,
  feeds: new Map(),
});

export const current = signal(new SketchState(sketchOf("")));

export const outcome = computed(() => current.value.outcome.value.value);

/** Returns a signal that reads and writes one signal of whichever sketch is current. */
export function currentSignal<T>(
  pick: (state: SketchState) => Signal<T>,
): Pick<Signal<T>, "value" | "peek" | "subscribe"> {
  const read = computed(() => pick(current.value).value);
  return {
    get value() {
      return read.value;
    },
    set value(next) {
      untracked(() => pick(current.value)).value = next;
    },
    peek: () => read.peek(),
    subscribe: (listener) => read.subscribe(listener),
  };
}
