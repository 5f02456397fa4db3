import "./shell.css";
import { signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { EditorPane } from "../editor/EditorPane";
import { DropZone } from "../files/DropZone";
import { FileControls } from "../files/FileControls";
import { ModelChoice } from "../files/ModelChoice";
import { Inspector } from "../inspector/Inspector";
import { Palette } from "../palette/Palette";
import { RunControls } from "../run/RunControls";
import { listenForStepKeys } from "../run/stepping";
import { current } from "../state/current";
import { frontPane, hidesScript, PANES } from "../state/panes";
import { selectedNode } from "../state/selection";
import { files } from "../state/sketch";
import { savesUnderWay } from "../storage/autosave";
import { Tabs } from "../ui/Tabs";
import { ViewPane } from "../view/ViewPane";
import { ControlsPane } from "./ControlsPane";
import { Notice } from "./Notice";
import { Splitter } from "./Splitter";
import { listenForShortcuts } from "./shortcuts";
import { ThemeSwitch } from "./ThemeSwitch";

/** A model's script is short, so its pane starts narrower. */
const scriptShares = { sketch: signal(33), model: signal(27) };
const [controlsShare, inspectorShare] = [signal(21), signal(64)];

function Panes() {
  const node = selectedNode.value;
  const shares = {
    script: scriptShares[files.value.size > 0 ? "model" : "sketch"],
    controls: controlsShare,
    inspector: inspectorShare,
  };
  const sizes = Object.fromEntries(
    Object.entries(shares).map(([name, share]) => [`--${name}-size`, `${share.value}%`]),
  );
  return (
    <main
      class={`panes ${node ? "inspecting" : ""} ${hidesScript.value ? "without-script" : ""}`}
      data-front={frontPane}
      style={sizes}
    >
      <EditorPane />
      {node && <Splitter name="the inspector" area="inspector-rule" from="bottom" share={shares.inspector} />}
      {node && <Inspector node={node} />}
      <Splitter name="the script" area="left-rule" from="left" share={shares.script} />
      <ViewPane />
      <Splitter name="the controls" area="right-rule" from="right" share={shares.controls} />
      {/* The key gives each sketch its own forms. */}
      <ControlsPane key={current.value.id} />
    </main>
  );
}

function PaneTabs() {
  return (
    <nav class="pane-tabs" aria-label="Panes">
      <Tabs label="Panes" names={PANES} chosen={frontPane.value} onChoose={(name) => (frontPane.value = name)} />
    </nav>
  );
}

export function App() {
  useEffect(listenForShortcuts, []);
  useEffect(listenForStepKeys, []);
  return (
    <div class="app" data-saving={savesUnderWay}>
      <header class="bar masthead">
        <h1>
          <svg viewBox="0 0 24 24" class="colour-0" aria-hidden="true">
            <path d="M4 5h16l-8 15z" />
          </svg>
          gradscope
        </h1>
        <FileControls />
        <ThemeSwitch />
        <RunControls />
      </header>
      <Notice />
      <DropZone />
      <ModelChoice />
      <Palette />
      <Panes />
      <PaneTabs />
    </div>
  );
}
