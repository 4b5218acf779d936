// Where the server's hunks lie in a buffer. Nothing here compares or merges text.

import type { Hunk, Position, Range } from "../../shared/protocol";

/** What is reviewed. The buffer holds a proposal's old text, but the new text of a finished turn's changes. */
export type Kind = "proposal" | "changes";

/** One side of a hunk. */
export interface Side {
  text: string;
  words: Range[];
  change: "added" | "removed";
}

/** The side of a hunk that is in the buffer, and the side that is not. */
export function sides(hunk: Hunk, kind: Kind): { present: Side; absent: Side } {
  const removed: Side = { text: hunk.oldText, words: hunk.words?.old ?? [], change: "removed" };
  const added: Side = { text: hunk.newText, words: hunk.words?.new ?? [], change: "added" };
  return kind === "proposal" ? { present: removed, absent: added } : { present: added, absent: removed };
}

/** The most of one side that is drawn between a buffer's lines, where VS Code lays out all of it, in view or not. */
const MAX_DRAWN = { lines: 2_000, characters: 200_000 };

/** As much of a side as can be drawn. */
export function drawable(side: Side): Side {
  const start = side.text.slice(0, MAX_DRAWN.characters);
  const end = [...start.matchAll(/\r\n?|\n/g)][MAX_DRAWN.lines - 1];
  return { ...side, text: end ? start.slice(0, end.index + end[0].length) : start };
}

/** The last line that a range covers; for an empty range between lines, the line before it, which may be -1. */
export function lastLine({ end }: Range): number {
  return end.character === 0 ? end.line - 1 : end.line;
}

export function isEmpty({ start, end }: Range): boolean {
  return start.line === end.line && start.character === end.character;
}

/** The hunk that is closest to `line`. */
export function nearest(hunks: readonly Hunk[], line: number): Hunk | undefined {
  const distance = ({ range }: Hunk) =>
    Math.max(range.start.line - line, line - Math.max(range.start.line, lastLine(range)), 0);
  return hunks.reduce<Hunk | undefined>(
    (best, hunk) => (best && distance(best) <= distance(hunk) ? best : hunk),
    undefined,
  );
}

/** `text` with the absent side of each hunk in place of the present one. Hunks in conflict stay as they are. */
export function splice(
  text: string,
  offsetAt: (position: Position) => number,
  hunks: readonly Hunk[],
  kind: Kind,
): string {
  let result = "";
  let copied = 0;
  for (const hunk of hunks.filter(({ conflict }) => !conflict)) {
    result += text.slice(copied, offsetAt(hunk.range.start)) + sides(hunk, kind).absent.text;
    copied = offsetAt(hunk.range.end);
  }
  return result + text.slice(copied);
}
