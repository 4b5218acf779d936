// Markdown as nodes. No string is ever parsed as HTML, pictures become links, and only web links leave the page.

import type { Token } from "markdown-it";
import { type ComponentChild, type ComponentChildren, h } from "preact";
import { memo } from "preact/compat";
import { useMemo } from "preact/hooks";
import { Bounded } from "../controls";
import { act } from "../store";
import { type Block, Blocks, MAX_DEPTH } from "./blocks";
import { Code } from "./code";
import { type Place, placeOf, placeOfLink, splitAtPlaces } from "./paths";

export function Markdown({ text }: { text: string }) {
  const blocks = useMemo(() => new Blocks(), []);
  return (
    <div class="markdown">
      <Bounded text={text}>
        {(start) => (
          <>
            {blocks.of(start).map((block, index) => (
              <Drawn key={index} block={block} />
            ))}
            {blocks.rest(start) && <Code code={blocks.rest(start)} language="" />}
          </>
        )}
      </Bounded>
    </div>
  );
}

const Drawn = memo(({ block }: { block: Block }) => <>{nodes(block)}</>);

export function FileLink({ place, children }: { place: Place; children: ComponentChildren }) {
  const open = () => act("openFile", place.path, place.line);
  const onKeyDown = ({ key }: KeyboardEvent) => {
    if (key === "Enter") open();
  };
  return (
    <span class="link" role="link" tabIndex={0} title={`Open ${place.path}`} onClick={open} onKeyDown={onKeyDown}>
      {children}
    </span>
  );
}

/** Plain text, with a link at each `path:line`. */
export function linked(text: string): ComponentChild[] {
  return splitAtPlaces(text).map((piece) =>
    typeof piece === "string" ? piece : <FileLink place={piece.place}>{piece.text}</FileLink>,
  );
}

function nodes(tokens: Token[]): ComponentChild[] {
  const parents: { opening: Token; siblings: ComponentChild[] }[] = [];
  let children: ComponentChild[] = [];
  let depth = 0;
  for (const token of tokens) {
    // Emphasis can nest without end, and drawing recurses.
    const outer = Math.min(depth, depth + token.nesting);
    depth += token.nesting;
    if (token.nesting !== 0 && outer > 2 * MAX_DEPTH) continue;
    if (token.nesting === 1) {
      parents.push({ opening: token, siblings: children });
      children = [];
    } else if (token.nesting === 0) {
      children.push(
        leaf(
          token,
          parents.some(({ opening }) => opening.tag === "a"),
        ),
      );
    } else {
      const parent = parents.pop();
      parent?.siblings.push(element(parent.opening, children));
      children = parent?.siblings ?? children;
    }
  }
  return children;
}

function element(opening: Token, children: ComponentChild[]): ComponentChild {
  if (opening.hidden) return children;
  switch (opening.tag) {
    case "a":
      return link(attribute(opening, "href"), children);
    case "table":
      return (
        <div class="table">
          <table>{children}</table>
        </div>
      );
    case "ol":
      return <ol start={Number(attribute(opening, "start") || 1)}>{children}</ol>;
    case "th":
    case "td":
      return h(opening.tag, { style: { textAlign: attribute(opening, "style").split(":")[1] } }, children);
    default:
      return h(opening.tag, null, children);
  }
}

function leaf(token: Token, inLink: boolean): ComponentChild {
  switch (token.type) {
    case "inline":
      return nodes(token.children ?? []);
    case "fence":
    case "code_block":
      return <Code code={token.content} language={/[\w+#-]*/.exec(token.info.trim())?.[0] ?? ""} />;
    case "code_inline": {
      const place = inLink ? undefined : placeOf(token.content);
      return <code>{place ? <FileLink place={place}>{token.content}</FileLink> : token.content}</code>;
    }
    case "image": {
      const label = `Picture: ${token.content || attribute(token, "src")}`;
      return inLink ? label : link(attribute(token, "src"), label);
    }
    case "softbreak":
    case "hardbreak":
      return <br />;
    case "hr":
      return <hr />;
    default:
      return inLink ? token.content : linked(token.content);
  }
}

function link(target: string, children: ComponentChildren): ComponentChild {
  if (/^(https?:\/\/|mailto:)/i.test(target))
    return (
      <a href={target} title={target}>
        {children}
      </a>
    );
  const place = placeOfLink(decoded(target));
  return place ? <FileLink place={place}>{children}</FileLink> : children;
}

function decoded(target: string): string {
  try {
    return decodeURI(target);
  } catch {
    return target;
  }
}

function attribute(token: Token, name: string): string {
  return String(token.attrGet(name) ?? "");
}
