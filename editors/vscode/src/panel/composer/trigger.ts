/** The `/command` or `@mention` that is being typed: its sign, where that stands, and what follows it. */
export interface Trigger {
  sign: "/" | "@";
  start: number;
  query: string;
}

export function triggerAt(text: string, cursor: number): Trigger | undefined {
  const before = text.slice(0, cursor);
  if (/^\/[\w:-]*$/.test(before)) return { sign: "/", start: 0, query: before.slice(1) };
  const mention = /(?<!\S)@(\S*)$/.exec(before);
  return mention ? { sign: "@", start: mention.index, query: mention[1] ?? "" } : undefined;
}
