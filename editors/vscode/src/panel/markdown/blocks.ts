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

/** Four characters can make a list item, which is six tokens and costs the page 10 KB. */
const MAX_TOKENS = 100_000;

/** The tokens of one top-level block. The array stays the same object once the block is complete. */
export type Block = Token[];

export class Blocks {
  private settled: Block[] = [];
  private settledLength = 0;
  private settledTokens = 0;
  private isFull = false;

  /** The blocks of `text`, which extends the text of the call before. */
  of(text: string): Block[] {
    if (this.isFull) return this.settled;
    const tail = text.slice(this.settledLength);
    const env: Env = {};
    const blocks = split(parser.parse(tail, env));
    // A link's definition changes the meaning of blocks on both sides of it, so nothing is settled.
    if (env.references && this.settledLength > 0) {
      [this.settled, this.settledLength, this.settledTokens] = [[], 0, 0];
      return this.of(text);
    }

    let tokens = this.settledTokens;
    const firstOver = blocks.findIndex((block) => (tokens += countTokens(block)) > MAX_TOKENS);
    this.isFull = firstOver >= 0;
    // The last line may be half written, and could still join the block before it, so two blocks stay open.
    const complete = this.isFull ? firstOver : env.references ? 0 : Math.max(blocks.length - 2, 0);
    if (complete > 0) {
      const firstOpenLine = blocks[complete]?.[0]?.map?.[0] ?? 0;
      const end = [...tail.matchAll(/\r\n?|\n/g)][firstOpenLine - 1];
      this.settledLength += end ? end.index + end[0].length : 0;
      this.settledTokens += countTokens(blocks.slice(0, complete).flat());
      this.settled = this.settled.concat(blocks.slice(0, complete));
    }
    return this.isFull ? this.settled : [...this.settled, ...blocks.slice(complete)];
  }

  /** The end of `text` that `of` has left out, since it would make too many elements. */
  rest(text: string): string {
    return this.isFull ? text.slice(this.settledLength) : "";
  }
}

/** A code block, with its button, and a link at a `path:line` are drawn as more than the parser makes of them. */
function countTokens(tokens: Token[]): number {
  const count = ({ block, tag, children, content }: Token) =>
    block && tag === "code" ? 20 : 1 + (children?.length ?? 0) + 2 * (content.match(/:\d/g)?.length ?? 0);
  return tokens.reduce((sum, token) => sum + count(token), 0);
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
