import assert from "node:assert/strict";
import { test } from "node:test";
import { h } from "preact";
import { renderToString } from "preact-render-to-string";
import { triggerAt } from "../../src/panel/composer/trigger";
import { type Block, Blocks } from "../../src/panel/markdown/blocks";
import { Markdown } from "../../src/panel/markdown/markdown";

const html = (text: string) => renderToString(h(Markdown, { text }));
const opened = (text: string) => [...html(text).matchAll(/title="Open ([^"]*)"/g)].map(([, path]) => path);

const DOCUMENT =
  "# Title\n\none\n\n1. a\n\n2. b\n   - c\n\n10. d\n\nunder\n---\n\n| x | y |\n|---|--:|\n| é😀 | 2 |\n\n```js\nlet a;\n\nlet b;\n```\n> q\nlazy\n\n    code\n\n    more\n\nend\n";

test("a reply parses the same however it is chunked", () => {
  const shape = (blocks: Block[]) =>
    JSON.stringify(blocks, (key, value: unknown) => (key === "map" ? undefined : value));
  for (const text of [
    DOCUMENT,
    DOCUMENT.replaceAll("\n", "\r\n"),
    `see [a]\n\n${DOCUMENT}\n[a]: https://example.com\n\n[a]`,
  ]) {
    for (const size of [1, 2, 3, 7, 50]) {
      const blocks = new Blocks();
      for (let end = 0; end < text.length + size; end += size) {
        const start = text.slice(0, end);
        assert.equal(shape(blocks.of(start)), shape(new Blocks().of(start)), JSON.stringify(start));
      }
    }
  }
});

test("a complete block is not parsed again", () => {
  const blocks = new Blocks();
  assert.equal(blocks.of("a\n\nb\n\nc")[0], blocks.of("a\n\nb\n\nc\n\nd")[0]);
});

test("a long list settles in parts, and its numbers run on", () => {
  const text = Array.from({ length: 220 }, (_, index) => `${index + 1}. item\n`).join("");
  const blocks = new Blocks();
  assert.equal(blocks.of(text.slice(0, -100))[0], blocks.of(text)[0]);
  assert.deepEqual(
    [...html(text).matchAll(/<ol start="(\d+)"/g)].map(([, start]) => start),
    ["1", "51", "101", "151", "201"],
  );
  assert.equal(html(text).match(/<li>/g)?.length, 220);
  assert.equal(
    blocks
      .of(text)
      .flat()
      .filter(({ type }) => type === "list_item_open").length,
    220,
  );
});

test("tags are text, wherever they stand", () => {
  const tag = "<svg onload=x>";
  for (const text of [
    tag,
    `\`${tag}\``,
    `\`\`\`html\n${tag}`,
    `\`\`\`${tag}\nx`,
    `[${tag}](https://a.example)`,
    `![${tag}](x)`,
    `|${tag}|\n|-|`,
    "&lt;svg onload=x>",
  ]) {
    assert.doesNotMatch(html(text), /<svg/, text);
  }
});

test("only web and mail links lead out, and no picture loads", () => {
  const targets = [
    "command:a.b",
    "COMMAND:a.b",
    "command&#58;a.b",
    "vscode://a/b",
    "javascript:x",
    "data:text/html,x",
    "file:///etc/x",
    "//a.example/x",
  ];
  for (const target of targets)
    assert.doesNotMatch(html(`[x](${target}) <${target}> ![x](${target})`), /href|<img|role="link"/, target);
  assert.match(
    html("![shot](https://a.example/x.png)"),
    /^[^!]*<a href="https:\/\/a.example\/x.png"[^>]*>Picture: shot<\/a>/,
  );
});

test("paths are links, but code and addresses that look like them are not", () => {
  assert.deepEqual(opened("See src/a.rs:12, (b.py:3:4) and `app/[id]/é.tsx` or [this](my%20dir/c.md#L2)."), [
    "src/a.rs",
    "b.py",
    "app/[id]/é.tsx",
    "my dir/c.md",
  ]);
  assert.deepEqual(opened("`items.length`, 127.0.0.1:80, 12:30, main.rs and https://a.example:8080/x.js:1"), []);
});

test("long code loses nothing where it is cut into pieces", () => {
  const code = Array.from({ length: 500 }, (_, index) => (index % 53 === 52 ? "" : `line ${index}`)).join("\n");
  const pieces = [...html(`\`\`\`\n${code}\n\`\`\``).matchAll(/<code>([^<]*)<\/code>/g)].map(([, piece]) => piece);
  assert.ok(pieces.length > 5);
  assert.equal(pieces.join(""), code);
});

test("no text is lost however deep it is nested, and the page stays shallow", () => {
  const list = Array.from({ length: 200 }, (_, level) => `${"  ".repeat(level)}- item${level}`).join("\n");
  for (const [text, deepest] of [
    [list, "item199"],
    [`${">".repeat(5_000)} core`, "core"],
    [`${"*a ".repeat(5_000)}core${" a*".repeat(5_000)}`, "core"],
  ] as const) {
    const drawn = html(`${text}\n\nThe end.`);
    assert.ok(drawn.includes(deepest) && drawn.endsWith("<p>The end.</p></div>"));
    assert.ok((drawn.match(/<(ul|blockquote|em)>/g)?.length ?? 0) < 100);
  }
});

test("a reply of countless elements is formatted at its start, and the rest is shown as it was written", () => {
  const items = (count: number) => "- a\n".repeat(count);
  assert.doesNotMatch(html(items(16_000)), /- a/);
  const drawn = html(items(20_000));
  const [formatted = 0, written = 0] = [/<li>/g, /- a/g].map((pattern) => drawn.match(pattern)?.length);
  assert.ok(formatted < 17_000);
  assert.equal(formatted + written, 20_000);
  for (const piece of ["```\n```\n", "a.rs:1 ", "*a* "])
    assert.ok(html(piece.repeat(60_000)).split("<").length < 100_000, piece);
});

test("a reply is drawn whole up to 500,000 characters, and says how many more there are", () => {
  const most = `${"word ".repeat(99_999)}LAST.`;
  assert.match(html(most), /LAST\.<\/p><\/div>$/);
  assert.match(html(`${most}xyz`), /LAST\.<\/p>.*3 more characters not shown/);
});

test("completion starts at a leading slash or a lone at-sign", () => {
  const at = (marked: string) => triggerAt(marked.replace("|", ""), marked.indexOf("|"));
  assert.deepEqual(at("/mo|"), { sign: "/", start: 0, query: "mo" });
  assert.deepEqual(at("see @src/a| now"), { sign: "@", start: 4, query: "src/a" });
  for (const plain of ["a /mo|", "/usr/bin|", "me@host|", "@a |"]) assert.equal(at(plain), undefined, plain);
});
