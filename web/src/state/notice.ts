// Holds the page-wide notice, for a message that belongs to no pane, such as a file that would not open.

import { signal } from "@preact/signals";

type Severity = "news" | "problem";

export const notice = signal<{ message: string; severity: Severity } | null>(null);

export function notify(message: string | null, severity: Severity = "news"): void {
  notice.value = message === null ? null : { message, severity };
}
