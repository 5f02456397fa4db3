interface Props {
  label: string;
  value: number;
  length: number;
  onChange(value: number): void;
}

/** Lets the user enter an index along an axis. */
export function IndexField({ label, value, length, onChange }: Props) {
  return (
    <label class="index-field">
      {label}
      <input
        type="number"
        min={0}
        max={length - 1}
        value={value}
        onInput={({ currentTarget: { valueAsNumber: typed } }) => {
          if (Number.isInteger(typed)) onChange(Math.max(0, Math.min(typed, length - 1)));
        }}
      />
    </label>
  );
}
