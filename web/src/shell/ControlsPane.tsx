import "../run/run.css";
import type { ComponentChildren } from "preact";
import { DiagnosePanel } from "../diagnosis/DiagnosePanel";
import { openExample } from "../files/examples";
import { GradientsPanel } from "../gradients/GradientsPanel";
import { LoopList } from "../loops/LoopList";
import { ProfilePanel } from "../profile/ProfilePanel";
import { Feeds } from "../run/Feeds";
import { Results } from "../run/Results";
import { Stepper } from "../run/Stepper";
import type { Panel } from "../state/current";
import { panel, showPanel } from "../state/panes";
import { files } from "../state/sketch";
import { TrainingPanel } from "../training/TrainingPanel";
import { Tabs } from "../ui/Tabs";

const PANELS: Panel[] = ["Run", "Diagnose", "Gradients", "Time"];

/** A panel that is hidden stays mounted, and so keeps what was typed into it. */
function TabPanel({ name, children }: { name: Panel; children: ComponentChildren }) {
  return (
    <div class="stack section-body" role="tabpanel" aria-label={name} hidden={panel.value !== name}>
      {children}
    </div>
  );
}

export function ControlsPane() {
  return (
    <section class="pane controls-pane" aria-label="Controls">
      <div class="bar">
        <Tabs label="Panels" names={PANELS} chosen={panel.value} onChoose={showPanel} />
      </div>
      <div class="panels">
        <TabPanel name="Run">
          <TrainingPanel />
          <Stepper />
          {panel.value === "Run" && <Feeds />}
          {panel.value === "Run" && <Results />}
          <LoopList />
        </TabPanel>
        <TabPanel name="Diagnose">
          {panel.value === "Diagnose" && <Feeds />}
          {panel.value === "Diagnose" && <DiagnosePanel />}
        </TabPanel>
        <TabPanel name="Gradients">
          <GradientsPanel />
        </TabPanel>
        <TabPanel name="Time">
          <ProfilePanel />
        </TabPanel>
      </div>
      {files.value.size === 0 && (
        <p class="invitation type muted">
          <strong>Does your model not train?</strong> Drop its ONNX file or SavedModel on this page, or{" "}
          <button type="button" class="link" onClick={() => openExample("dead-relu")}>
            see an example
          </button>
          .
        </p>
      )}
    </section>
  );
}
