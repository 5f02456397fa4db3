// The one message that belongs to no pane, such as a file that would not open.

import { signal } from "@preact/signals";

type Tone = "news" | "problem";

export const notice = signal<{ message: string; tone: Tone } | null>(null);

export function notify(message: string | null, tone: Tone = "news"): void {
  notice.value = message === null ? null : { message, tone };
}
