import "./run.css";
import { Feeds } from "./Feeds";
import { Results } from "./Results";

export function RunPanel() {
  return (
    <section aria-label="Values">
      <div class="bar">
        <h2>Values</h2>
      </div>
      <div class="stack section-body">
        <Feeds />
        <Results />
      </div>
    </section>
  );
}
