// The lines that are not in the buffer, as the HTML that a comment may hold: `code` and coloured `span`s.

import { lines } from "../../shared/format";
import { highlight, type Run } from "../../shared/highlight";
import type { Range } from "../../shared/protocol";
import type { Side } from "./hunks";

/** VS Code cuts a comment's Markdown at 100,000 characters. */
const MAX_PART = 90_000;
/** Lines are padded to one width, at least and at most this, so that their background forms a block. */
const WIDTH = { min: 80, max: 120 };

/** A sign is about as wide as the editor's gutter, so that the lines stand under the buffer's. */
const LOOKS = {
  added: { line: "insertedLineBackground", word: "insertedTextBackground", sign: "  +  " },
  removed: { line: "removedLineBackground", word: "removedTextBackground", sign: "  −  " },
};

/** One comment's HTML, or several if one could not hold it all. */
export function markup({ text, words, change }: Side, language: string, tabSize: number): string[] {
  const source = lines(text);
  const widest = source.reduce((most, line) => Math.max(most, expandTabs(line, 0, tabSize).length), WIDTH.min);
  const width = Math.min(widest, WIDTH.max);
  const { line: lineColor, word: wordColor, sign } = LOOKS[change];

  const changed = source.map((): Range[] => []);
  for (const word of words) changed[word.start.line]?.push(word);

  const parts: string[] = [];
  let part = "";
  const add = (html: string) => {
    if (part.length + html.length > MAX_PART) {
      parts.push(part);
      part = "";
    }
    part += html;
  };
  byLine(highlight(source.join("\n"), language)).forEach((runs, index) => {
    let column = 0;
    let html = sign;
    for (const run of cut(runs, changed[index] ?? [])) {
      const expanded = expandTabs(run.text, column, tabSize);
      column += expanded.length;
      const colored = run.color
        ? `<span style="color:var(${run.color});">${escape(expanded)}</span>`
        : escape(expanded);
      html += run.changed ? background(wordColor, colored) : colored;
      if (html.length > MAX_PART / 4) {
        add(background(lineColor, html));
        html = "";
      }
    }
    add(`${background(lineColor, html + " ".repeat(Math.max(width - column, 0)))}<br>`);
  });
  return [...parts, part].map((html) => `<div><code>${html}</code></div>`);
}

function byLine(runs: Run[]): Run[][] {
  const result: Run[][] = [[]];
  for (const { text, color } of runs) {
    text.split("\n").forEach((piece, index) => {
      if (index > 0) result.push([]);
      result.at(-1)?.push({ text: piece, color });
    });
  }
  return result;
}

/** Splits one line's runs at the edges of its changed words, and into pieces short enough for any part. */
function* cut(runs: Run[], words: Range[]): Generator<Run & { changed: boolean }> {
  const edges = words.flatMap(({ start, end }) => [start.character, end.character]);
  let offset = 0;
  let passed = 0;
  for (const { text, color } of runs) {
    for (let [piece] of text.matchAll(/.{1,2000}/gsu)) {
      while (piece) {
        while ((edges[passed] ?? Infinity) <= offset) passed++;
        const head = piece.slice(0, (edges[passed] ?? Infinity) - offset);
        yield { text: head, color, changed: passed % 2 === 1 };
        offset += head.length;
        piece = piece.slice(head.length);
      }
    }
  }
}

function expandTabs(text: string, column: number, tabSize: number): string {
  let grown = 0;
  return text.replace(/\t/g, (_tab, index: number) => {
    const width = tabSize - ((column + index + grown) % tabSize);
    grown += width - 1;
    return " ".repeat(width);
  });
}

function background(color: string, html: string): string {
  return `<span style="background-color:var(--vscode-diffEditor-${color});">${html}</span>`;
}

/** Besides HTML's own, the characters of `$(icon)`, which VS Code would draw or unescape. */
function escape(text: string): string {
  return text.replace(/[&<>$\\]/g, (special) => `&#${special.charCodeAt(0)};`);
}
