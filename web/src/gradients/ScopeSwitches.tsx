import "./scopes.css";
import { graph } from "../state/graph";
import { hiddenScopes, setHidden } from "../state/hiding";
import { colourClass } from "../ui/palette";

/** The legend of the gradient scopes' colours, where each can be hidden. */
export function ScopeSwitches() {
  return (
    <div class="scope-switches">
      {graph.value.gradientCalls.map(({ scope }, index) => (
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
    </div>
  );
}
