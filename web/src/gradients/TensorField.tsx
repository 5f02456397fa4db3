import "./gradients.css";
import { useSignal } from "@preact/signals";
import { useId } from "preact/hooks";
import { graph, outputInfo } from "../state/graph";
import { labelOf, outputLabelled, selectableTensors } from "../state/names";
import { ALL_WEIGHTS } from "./request";

const MAX_LISTED = 40;

interface Props {
  label: string;
  placeholder: string;
  offersAllWeights?: boolean;
  onPick(output: string): void;
  /** The field calls this when Backspace is pressed while it is empty. */
  onErase?(): void;
}

/** Lists the tensors whose name contains every typed word, with an exact match first. */
function matching(text: string, offersAllWeights: boolean) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const weights = graph.value.named.filter(({ role }) => role === "weight").length;
  const all = [
    ...(offersAllWeights && weights > 0 ? [{ name: ALL_WEIGHTS, output: ALL_WEIGHTS, role: String(weights) }] : []),
    ...selectableTensors.value.map(({ name, output, role }) => ({
      name: role === "layer" ? name : labelOf(output),
      output,
      role: role === "other" ? "" : role,
    })),
  ];
  const exact = outputLabelled(text.trim());
  const found = all.filter(
    ({ name }) => name !== text.trim() && words.every((word) => name.toLowerCase().includes(word)),
  );
  return [
    ...(outputInfo(exact)
      ? [{ name: text.trim(), output: exact, role: "" }]
      : all.filter(({ name }) => name === text.trim())),
    ...found,
  ];
}

/** Lets the user pick a tensor by typing part of its name. */
export function TensorField({ label, placeholder, offersAllWeights = false, onPick, onErase }: Props) {
  const id = useId();
  const [text, isOpen, active] = [useSignal(""), useSignal(false), useSignal(0)];
  const found = isOpen.value ? matching(text.value, offersAllWeights) : [];
  const listed = found.slice(0, MAX_LISTED);

  function pick(index: number) {
    const chosen = listed[index];
    if (!chosen) return;
    text.value = "";
    isOpen.value = false;
    onPick(chosen.output);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      if (listed.length > 0)
        active.value = (active.value + (event.key === "ArrowDown" ? 1 : -1) + listed.length) % listed.length;
      isOpen.value = true;
      document.getElementById(`${id}-${active.value}`)?.scrollIntoView({ block: "nearest" });
    } else if (event.key === "Enter" && isOpen.value) pick(active.value);
    else if (event.key === "Escape" && isOpen.value) isOpen.value = false;
    else if (event.key === "Backspace" && text.value === "") onErase?.();
    else return;
    event.preventDefault();
  }

  return (
    <span class="tensor-field">
      <input
        role="combobox"
        aria-label={label}
        aria-controls={id}
        aria-expanded={isOpen.value}
        aria-activedescendant={listed[active.value] && `${id}-${active.value}`}
        placeholder={placeholder}
        autocomplete="off"
        spellcheck={false}
        value={text.value}
        onInput={({ currentTarget }) => {
          text.value = currentTarget.value;
          active.value = 0;
          isOpen.value = true;
        }}
        onClick={() => (isOpen.value = true)}
        onBlur={() => {
          // Leaving the field picks a fully typed name, even without Enter.
          if (listed[0]?.name === text.value.trim()) pick(0);
          isOpen.value = false;
        }}
        onKeyDown={onKeyDown}
      />
      <span class="suggestions" hidden={!isOpen.value}>
        <span id={id} role="listbox" aria-label={`Matches for ${label}`} hidden={listed.length === 0}>
          {listed.map(({ name, role }, index) => (
            <span
              key={`${role} ${name}`}
              id={`${id}-${index}`}
              role="option"
              tabIndex={-1}
              aria-selected={index === active.value}
              onMouseDown={(event) => {
                event.preventDefault(); // The field keeps the focus.
                pick(index);
              }}
            >
              <span class="code">{name}</span> <span class="muted">{role}</span>
            </span>
          ))}
        </span>
        {found.length === 0 && <span class="muted">No tensor has that name.</span>}
        {found.length > listed.length && (
          <span class="muted">Type to narrow down {found.length - listed.length} more.</span>
        )}
      </span>
    </span>
  );
}
