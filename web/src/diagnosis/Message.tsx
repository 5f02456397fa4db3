/** Matches a quoted name, or the line of Python that may end a message. */
const CODE = /(?<=^|[\s(])'([^'\s]+)'|(?<= It comes from )(\S+:\d+: .*)/g;

/** Shows a message from the core, with the names in it formatted as code. */
export function Message({ text }: { text: string }) {
  // A sentence that starts with a number gets its own line, so that it cannot run into a number before it.
  const inLines = text.replace(/\. (?=\d)/g, ".\n");
  return (
    <p class="message">
      {inLines.split(CODE).map((part, index) => (index % 3 === 0 ? part : part && <code key={index}>{part}</code>))}
    </p>
  );
}
