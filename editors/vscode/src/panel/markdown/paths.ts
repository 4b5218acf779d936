// Finds the files that a reply mentions.

export interface Place {
  path: string;
  line: number | null;
}

const PART = String.raw`[\p{L}\p{N}_@.+\[\]/-]`;
const FILE = String.raw`${PART}{0,250}\.\p{L}[\p{L}\p{N}]{0,9}`;
const LINE = String.raw`:(\d{1,7})(?:[:-]\d{1,7})?`;
const WHOLE = new RegExp(`^(${FILE})(?:${LINE})?$`, "u");
const IN_PROSE = new RegExp(`(?<!${PART}|:)(${FILE})${LINE}`, "gu");

/** The file that all of `text` names. A bare `a.b` is more often code, so it takes a folder or a line to count. */
export function placeOf(text: string): Place | undefined {
  const [, path, line] = WHOLE.exec(text) ?? [];
  return path && (line ?? path.includes("/")) ? { path, line: line ? Number(line) : null } : undefined;
}

/** The file that a relative link leads to: `src/a.ts`, `src/a.ts:12` or `src/a.ts#L12`. */
export function placeOfLink(target: string): Place | undefined {
  const [, path, line] = /^(?!\/\/)([^:#]+)(?:(?::|#L)(\d{1,7})\S*|#.*)?$/.exec(target) ?? [];
  return path ? { path, line: line ? Number(line) : null } : undefined;
}

/** Cuts prose at each `path:line`. */
export function splitAtPlaces(text: string): (string | { text: string; place: Place })[] {
  if (!/:\d/.test(text)) return [text];
  const pieces = [];
  let from = 0;
  for (const { 0: mention, 1: path = "", 2: line, index } of text.matchAll(IN_PROSE)) {
    pieces.push(text.slice(from, index), { text: mention, place: { path, line: Number(line) } });
    from = index + mention.length;
  }
  return [...pieces, text.slice(from)];
}
