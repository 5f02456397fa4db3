import "./scopes.css";
import { graph } from "../state/graph";
import { modelNodes, showingUnused, unusedNodes } from "../state/model";
import { hiddenScopes, isAuxiliary, setHidden, showingAuxiliary } from "../state/visibility";
import { colourClass } from "../ui/colours";

/** Shows the colour of each gradient scope, with a checkbox that hides the scope. */
export function ScopeSwitches() {
  return (
    <div class="scope-switches">
      {graph.value.gradientScopes.map((scope, index) => (
        <label key={scope} class={`code ${colourClass(index)}`} title="Show or hide this gradient scope">
          <input
            type="checkbox"
            aria-label={`Show ${scope}`}
            checked={!hiddenScopes.value.has(scope)}
            onChange={({ currentTarget }) => setHidden(scope, !currentTarget.checked)}
          />
          {scope}
        </label>
      ))}
      {modelNodes.value.some(isAuxiliary) && (
        <label title="Identities, reads of variables, wrapper calls, and arithmetic on shapes">
          <input
            type="checkbox"
            checked={showingAuxiliary.value}
            onChange={({ currentTarget }) => (showingAuxiliary.value = currentTarget.checked)}
          />
          Helper nodes
        </label>
      )}
      {unusedNodes.value.size > 0 && (
        <label title="What the model does not need, such as its saver and its other signatures">
          <input
            type="checkbox"
            checked={showingUnused.value}
            onChange={({ currentTarget }) => (showingUnused.value = currentTarget.checked)}
          />
          Rest of the file <span class="muted">{unusedNodes.value.size.toLocaleString("en")}</span>
        </label>
      )}
    </div>
  );
}
