import assert from "node:assert/strict";
import { test } from "node:test";
import { isRepeat } from "../../src/host/approvals";
import { drawable, nearest, splice } from "../../src/host/review/hunks";
import { markup } from "../../src/host/review/markup";
import { highlight } from "../../src/shared/highlight";
import type { Live } from "../../src/shared/live";
import type { Approval, Hunk, Position, Range } from "../../src/shared/protocol";

const range = (line: number, character: number, endLine: number, end: number): Range => ({
  start: { line, character },
  end: { line: endLine, character: end },
});
const hunk = (from: number, to: number, oldText: string, newText: string): Hunk => ({
  id: `${from}`,
  range: range(from, 0, to, 0),
  oldText,
  newText,
});
/** Every line of these buffers is one letter. */
const offsetAt = ({ line }: Position) => 2 * line;

/** The text that the parts show, without signs and padding. */
function shown(parts: string[]): string {
  const text = parts
    .join("")
    .replaceAll("<br>", "\n")
    .replace(/<[^>]*>/g, "");
  return text
    .replace(/&#(\d+);/g, (_entity, code: string) => String.fromCharCode(Number(code)))
    .replace(/^ {2}\+ {2}| +$/gm, "");
}

test("the other side holds every hunk but those in conflict", () => {
  const hunks = [hunk(0, 0, "", "top\n"), { ...hunk(1, 2, "b\n", "B\n"), conflict: true }, hunk(2, 3, "c\n", "$&\n")];
  assert.equal(splice("a\nb\nc\nd\n", offsetAt, hunks, "proposal"), "top\na\nb\n$&\nd\n");
  assert.equal(splice("a\nB\n", offsetAt, [hunk(1, 2, "b\n", "B\n")], "changes"), "a\nb\n");
});

test("the nearest hunk is the one that the cursor is in or beside", () => {
  const hunks = [hunk(2, 9, "", ""), hunk(10, 10, "", ""), hunk(20, 21, "", "")];
  assert.deepEqual(
    [0, 8, 10, 14, 99].map((line) => nearest(hunks, line)?.id),
    ["2", "2", "10", "10", "20"],
  );
});

test("proposed lines stay text", () => {
  const text = '</code><a href="command:x">y</a> &amp; $(bug) \\$(bug)\r\n\r\n[a](command:x) é😀\r\n';
  const parts = markup({ text, words: [], change: "added" }, "html", 4);
  assert.equal(shown(parts), text.replaceAll("\r", ""));
  // A blank line would end the HTML block, and what follows would be read as Markdown.
  assert.doesNotMatch(parts.join(""), /<a|\$\(|[\r\n]/);
});

test("changed words are marked across colours, and tabs line up", () => {
  const [html = ""] = markup(
    { text: "\tlet ab\t= 1;\n", words: [range(0, 3, 0, 6)], change: "added" },
    "typescript",
    4,
  );
  assert.equal(shown([html]), "    let ab  = 1;\n");
  const marked = [...html.matchAll(/insertedTextBackground\);">(?:<[^>]*>)?([^<]*)/g)].map(([, word]) => word);
  assert.equal(marked.join(""), "t a");
});

test("a hunk too large for one comment is shown whole in several", () => {
  for (const text of ["a line\n".repeat(5000), `${"<😀".repeat(100_000)}\n`]) {
    const parts = markup({ text, words: [], change: "added" }, "plaintext", 4);
    assert.ok(parts.length > 1 && parts.every((part) => part.length < 100_000));
    assert.equal(shown(parts), text);
  }
});

test("code is coloured up to 8,000 characters, and plain beyond", () => {
  const code = "let a = 1;".repeat(800);
  assert.ok(highlight(code, "typescript").some(({ color }) => color));
  assert.deepEqual(highlight(`${code} `, "typescript"), [{ text: `${code} ` }]);
});

test("a side is drawn whole up to 2,000 lines and 200,000 characters, and then cut", () => {
  const drawn = (text: string) => drawable({ text, words: [], change: "added" }).text;
  for (const most of ["a\r\n".repeat(2_000), "a".repeat(200_000)]) {
    assert.equal(drawn(most), most);
    assert.equal(drawn(`${most}b`), most);
  }
});

test("an approval that is sent again is drawn again only if a hunk has changed", () => {
  const approval = (version: number, only: Hunk): Approval => ({
    approvalId: "a",
    callId: "c",
    kind: "edit",
    title: "Edit",
    files: [{ uri: "file:///a", path: "a", operation: "modify", version, diff: `${version}`, hunks: [only] }],
  });
  const first = hunk(1, 2, "b\n", "B\n");
  const live: Pick<Live, "approvals"> = { approvals: [approval(1, first)] };
  assert.ok(isRepeat(live, approval(2, first)));
  assert.ok(!isRepeat(live, approval(2, { ...first, conflict: true })));
  assert.ok(!isRepeat(live, approval(2, { ...first, range: range(2, 0, 3, 0) })));
  assert.ok(!isRepeat(live, { ...approval(1, first), approvalId: "b" }));
});
