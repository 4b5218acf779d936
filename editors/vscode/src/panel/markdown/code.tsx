import { memo } from "preact/compat";
import { useEffect, useState } from "preact/hooks";
import { highlight } from "../../shared/highlight";
import { Bounded, CopyButton } from "../controls";

/** Long code is coloured and laid out in pieces, cut at a blank line if one is near, so that only the last is redone as it grows. */
const PIECE = /(?:[^\n]*\n){40,80}?\n(?=\S)|(?:[^\n]*\n){80}|[^]+/g;

/** Later pieces are plain: a stored reply is drawn all at once. */
const MAX_COLORED_PIECES = 25;

export function Code({ code, language }: { code: string; language: string }) {
  const text = code.replace(/\n$/, "");
  return (
    <div class="code">
      <div class="tools">
        <CopyButton label="Copy code" text={text} />
      </div>
      <Bounded text={text}>
        {(start) => (
          <pre tabIndex={0}>
            {start.match(PIECE)?.map((piece, index) => (
              <Piece key={index} code={piece} language={index < MAX_COLORED_PIECES ? language : ""} />
            ))}
          </pre>
        )}
      </Bounded>
    </div>
  );
}

/** The languages that have been coloured before. The first time compiles a grammar, so it gets a task of its own. */
const compiled = new Set<string>();

const Piece = memo(({ code, language }: { code: string; language: string }) => {
  const isCompiled = compiled.has(language);
  const [, redraw] = useState(0);
  useEffect(() => {
    if (isCompiled) return;
    if (!compiled.has(language)) highlight(code, language);
    compiled.add(language);
    redraw((times) => times + 1);
  }, [language]);
  return (
    <code>
      {(isCompiled ? highlight(code, language) : [{ text: code }]).map(({ text, color }) =>
        color ? <span style={{ color: `var(${color})` }}>{text}</span> : text,
      )}
    </code>
  );
});
