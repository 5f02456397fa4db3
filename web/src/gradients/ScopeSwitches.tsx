import "./scopes.css";
import { graph } from "../state/graph";
import { hiddenScopes, setHidden } from "../state/hiding";
import { showingSpare, spareNodes } from "../state/model";
import { colourClass } from "../ui/palette";

/** The legend of the gradient scopes' colours, where each can be hidden. */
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
      {spareNodes.value.size > 0 && (
        <label title="What the model does not need, such as its saver and its other signatures">
          <input
            type="checkbox"
            checked={showingSpare.value}
            onChange={({ currentTarget }) => (showingSpare.value = currentTarget.checked)}
          />
          Rest of the file <span class="muted">{spareNodes.value.size.toLocaleString("en")}</span>
        </label>
      )}
    </div>
  );
}
