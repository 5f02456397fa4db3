import "./run.css";
import { ExplainPanel } from "../explain/ExplainPanel";
import { LoopList } from "../loops/LoopList";
import { ProfilePanel } from "../profile/ProfilePanel";
import { selectedNode } from "../state/selection";
import { TrainingPanel } from "../training/TrainingPanel";
import { Feeds } from "./Feeds";
import { Results } from "./Results";
import { CurrentStep, StepButtons } from "./Stepper";

export function RunPanel() {
  return (
    <div class={`run-panels ${selectedNode.value ? "sharing" : ""}`}>
      <TrainingPanel />
      <section aria-label="Values">
        <div class="bar">
          <h2>Values</h2>
          <StepButtons />
        </div>
        <div class="stack section-body">
          <CurrentStep />
          <Feeds />
          <Results />
          <LoopList />
        </div>
      </section>
      <ExplainPanel />
      <ProfilePanel />
    </div>
  );
}
