import { useSignal } from "@preact/signals";
import { showNode } from "../state/highlight";
import { labelOf } from "../state/names";
import { found, query } from "../state/search";
import { colourClass } from "../ui/colours";

const MAX_LISTED = 50;

const optionId = (index: number) => `found-${index}`;

export function Search() {
  const open = useSignal(false);
  const active = useSignal(0);
  const all = found.value;
  /** The list shows the page of matches that the active one is on. */
  const first = active.value - (active.value % MAX_LISTED);
  const listed = all.slice(first, first + MAX_LISTED);
  const expanded = open.value && query.value.trim() !== "";

  function choose(index: number) {
    const node = all[index];
    if (!node) return;
    active.value = index;
    open.value = false;
    showNode(node.name);
  }

  function onKeyDown(event: KeyboardEvent) {
    const after = (step: number) => (active.value + step + all.length) % Math.max(all.length, 1);
    if (event.key === "Enter") {
      choose(open.value ? active.value : after(event.shiftKey ? -1 : 1));
    } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      if (open.value) active.value = after(event.key === "ArrowDown" ? 1 : -1);
      open.value = true;
      document.getElementById(optionId(active.value))?.scrollIntoView({ block: "nearest" });
    } else if (event.key === "Escape") {
      query.value = "";
    } else {
      return;
    }
    event.preventDefault();
  }

  return (
    <div class="search">
      <input
        id="find-node"
        role="combobox"
        aria-label="Find a node"
        aria-controls="found-nodes"
        aria-expanded={expanded}
        aria-activedescendant={expanded && all[active.value] ? optionId(active.value) : undefined}
        placeholder="Find name or op"
        autocomplete="off"
        spellcheck={false}
        value={query.value}
        onInput={({ currentTarget }) => {
          query.value = currentTarget.value;
          active.value = 0;
          open.value = true;
        }}
        onFocus={() => (open.value = true)}
        onBlur={() => (open.value = false)}
        onKeyDown={onKeyDown}
      />
      <div class="search-results" hidden={!expanded}>
        <div id="found-nodes" role="listbox" aria-label="Nodes found" hidden={listed.length === 0}>
          {listed.map(({ name, op, kind, gradientScope }, index) => (
            <div
              key={name}
              id={optionId(first + index)}
              role="option"
              tabIndex={-1}
              aria-selected={first + index === active.value}
              class={`code ${colourClass(gradientScope)}`}
              onMouseDown={(event) => {
                event.preventDefault(); // The field keeps the focus.
                choose(first + index);
              }}
            >
              <span>{labelOf(`${name}:0`)}</span> <span class="muted">{kind === "variable" ? kind : op}</span>
            </div>
          ))}
        </div>
        <p class="muted" role="status">
          {expanded && formatMatchCount(all.length, first)}{" "}
          {expanded && all.length > MAX_LISTED && (
            <button
              type="button"
              class="link"
              tabIndex={-1}
              onMouseDown={(event) => {
                event.preventDefault();
                active.value = first + MAX_LISTED < all.length ? first + MAX_LISTED : 0;
              }}
            >
              Next page
            </button>
          )}
        </p>
      </div>
    </div>
  );
}

function formatMatchCount(count: number, first: number): string {
  if (count === 0) return "No node has that name or op.";
  if (count > MAX_LISTED)
    return `${first + 1} to ${Math.min(count, first + MAX_LISTED)} of ${count.toLocaleString("en")} matches`;
  return `${count} ${count === 1 ? "match" : "matches"}`;
}
