import { memo } from "preact/compat";
import { highlight } from "../../shared/highlight";
import { CopyButton } from "../controls";

/** Long code is coloured and laid out in pieces, cut at a blank line if one is near, so that only the last is redone as it grows. */
const PIECE = /(?:[^\n]*\n){40,80}?\n(?=\S)|(?:[^\n]*\n){80}|[^]+/g;

export function Code({ code, language }: { code: string; language: string }) {
  const text = code.replace(/\n$/, "");
  return (
    <div class="code">
      <div class="tools">
        <CopyButton label="Copy code" text={text} />
      </div>
      <pre tabIndex={0}>
        {text.match(PIECE)?.map((piece, index) => (
          <Piece key={index} code={piece} language={language} />
        ))}
      </pre>
    </div>
  );
}

const Piece = memo(({ code, language }: { code: string; language: string }) => (
  <code>
    {highlight(code, language).map(({ text, color }) =>
      color ? <span style={{ color: `var(${color})` }}>{text}</span> : text,
    )}
  </code>
));
