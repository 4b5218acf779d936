// Parses a reply as it grows. Blocks that are complete are parsed once, so a delta costs only the last block.

import MarkdownIt, { type Env, type Token } from "markdown-it";

// With `html` off, tags in a reply are text like any other.
const parser = new MarkdownIt({ html: false, linkify: true });
// Without this, `main.rs` and `setup.py` would be taken for web sites.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

/** How many elements deep a block may lie. A level of a list is two. */
export const MAX_DEPTH = 40;

// Deeper lines are shown as they were written. At its own limit, the parser would drop the rest of the reply.
parser.block.ruler.before("table", "too_deep", (state, line) => {
  if (state.level <= MAX_DEPTH) return false;
  state.line = line + 1;
  state.push("code_block", "code", 0).content = state.getLines(line, state.line, state.blkIndent, false);
  return true;
});

/** A list with more items is cut into several blocks. */
const LIST_PART = 50;

/** The tokens of one top-level block. The array stays the same object once the block is complete. */
export type Block = Token[];

export class Blocks {
  private settled: Block[] = [];
  private settledLength = 0;

  /** The blocks of `text`, which extends the text of the call before. */
  of(text: string): Block[] {
    const tail = text.slice(this.settledLength);
    const env: Env = {};
    const blocks = split(parser.parse(tail, env));
    // A link's definition changes the meaning of blocks on both sides of it.
    if (env.references) return this.settledLength > 0 ? split(parser.parse(text, {})) : blocks;

    // The last line may be half written, and could still join the block before it, so two blocks stay open.
    const open = blocks.slice(-2);
    const firstOpenLine = open[0]?.[0]?.map?.[0] ?? 0;
    if (blocks.length > 2) {
      const lineEnds = [...tail.matchAll(/\r\n?|\n/g)];
      const end = lineEnds[firstOpenLine - 1];
      this.settledLength += end ? end.index + end[0].length : 0;
      this.settled = this.settled.concat(blocks.slice(0, -2));
    }
    return [...this.settled, ...open];
  }
}

function split(tokens: Token[]): Block[] {
  const blocks: Block[] = [];
  let items = 0;
  for (const token of tokens) {
    const block = blocks.at(-1);
    if (token.level === 0 && token.nesting >= 0) {
      blocks.push([]);
      items = 0;
    } else if (block?.[0] && token.level === 1 && token.type === "list_item_open" && ++items > LIST_PART) {
      const [list] = block;
      const edge = (fields: Partial<Token>) => Object.assign(Object.create(list) as Token, fields);
      block.push(edge({ nesting: -1 }));
      blocks.push([edge({ map: token.map, attrs: token.info ? [["start", token.info]] : null })]);
      items = 1;
    }
    blocks.at(-1)?.push(token);
  }
  return blocks;
}
