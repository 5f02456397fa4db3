import { opening } from "../files/reading";
import { notice, notify } from "../state/notice";

/** Matches the indented Python export code that ends the error for another framework's file. */
const ENDS_IN_CODE = /^(.*:)\n\n((?: {4}.*\n)+)$/;

export function Notice() {
  if (opening.value) {
    const { task, share } = opening.value;
    return (
      <aside class="bar notice" aria-label="Opening">
        <p>{task}…</p>
        <progress key={share === undefined} aria-label={task} value={share} />
      </aside>
    );
  }
  if (!notice.value) return null;
  const { message, severity } = notice.value;
  const [, text = message, code] = ENDS_IN_CODE.exec(message) ?? [];
  return (
    <aside class={`bar notice notice-${severity}`} aria-label="Notice">
      <p role={severity === "problem" ? "alert" : "status"}>
        {text}
        {code && <code class="code">{code.replace(/^ {4}/gm, "")}</code>}
      </p>
      <button type="button" class="quiet" onClick={() => notify(null)}>
        Dismiss
      </button>
    </aside>
  );
}
