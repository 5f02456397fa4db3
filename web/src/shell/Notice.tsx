import { opening } from "../files/open";
import { notice, notify } from "../state/notice";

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
  const { message, tone } = notice.value;
  return (
    <aside class={`bar notice notice-${tone}`} aria-label="Notice">
      <p role={tone === "problem" ? "alert" : "status"}>{message}</p>
      <button type="button" class="quiet" onClick={() => notify(null)}>
        Dismiss
      </button>
    </aside>
  );
}
