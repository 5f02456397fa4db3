interface Props<Name> {
  label: string;
  names: readonly Name[];
  chosen: Name;
  onChoose(name: Name): void;
}

const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

/** Shows a row of tabs. The Tab key stops at the row once, and the arrow keys choose within it. */
export function Tabs<Name extends string>({ label, names, chosen, onChoose }: Props<Name>) {
  function onKeyDown({ key, currentTarget }: KeyboardEvent & { currentTarget: HTMLElement }) {
    const index = (names.indexOf(chosen) + (STEPS[key] ?? 0) + names.length) % names.length;
    const next = names[index];
    if (next === undefined || next === chosen) return;
    onChoose(next);
    currentTarget.querySelectorAll("button")[index]?.focus();
  }
  return (
    <div class="tabs" role="tablist" aria-label={label} onKeyDown={onKeyDown}>
      {names.map((name) => (
        <button
          key={name}
          type="button"
          role="tab"
          aria-selected={name === chosen}
          tabIndex={name === chosen ? 0 : -1}
          onClick={() => onChoose(name)}
        >
          {name}
        </button>
      ))}
    </div>
  );
}
