// One row of the chat.

import { memo } from "preact/compat";
import { count } from "../../shared/format";
import { CopyButton, Fold, Icon, IconButton, Note } from "../controls";
import { Markdown } from "../markdown/markdown";
import { act, reword } from "../store";
import type { Row, Undo } from "../transcript";
import { FileItem } from "./files";
import { Tool } from "./tool";

interface Props {
  row: Row;
  undos: readonly Undo[] | undefined;
  /** A call waits for the user, or a reply is still coming. */
  active: boolean;
}

export const ChatRow = memo(({ row, undos, active }: Props) => {
  switch (row.kind) {
    case "prompt":
      return <Prompt row={row} />;
    case "text":
      return (
        <article class="reply" aria-label="Reply">
          <Markdown text={row.text} />
          {!active && (
            <div class="tools">
              <CopyButton label="Copy reply" text={row.text} />
            </div>
          )}
        </article>
      );
    case "thinking":
      return <Aside icon={active ? "loading" : "lightbulb"} title={active ? "Thinking" : "Thought"} text={row.text} />;
    case "tool":
      // The to-do list has a place of its own.
      return row.name === "todo" && row.state !== "failed" ? null : <Tool row={row} waiting={active} />;
    case "note":
      if (row.detail === undefined) return <Note severity={row.severity}>{row.message}</Note>;
      return <Aside icon="fold" title={row.message} text={row.detail} />;
    case "end":
      return <End row={row} undos={undos ?? []} />;
  }
});

/** Text that is not part of the reply, dim and folded. */
function Aside({ icon, title, text }: { icon: string; title: string; text: string }) {
  const summary = (
    <>
      <Icon name={icon} /> {title}
    </>
  );
  return (
    <div class="thinking dim">
      <Fold summary={summary}>{() => <Markdown text={text} />}</Fold>
    </div>
  );
}

function Prompt({ row: { input, turnId } }: { row: Row & { kind: "prompt" } }) {
  return (
    <article class="prompt" aria-label="Prompt">
      <div class="verbatim">{input.text}</div>
      {Boolean(input.attachments?.length) && (
        <div class="chips">
          {input.attachments?.map((label, index) => (
            <span key={index} class="chip">
              <span class="clip" title={label}>
                {label}
              </span>
            </span>
          ))}
        </div>
      )}
      {turnId && (
        <div class="tools">
          <IconButton icon="edit" label="Edit and rewind to here" onClick={() => reword(turnId, input)} />
        </div>
      )}
    </article>
  );
}

/** The most changed files that are named. Review goes through all of them. */
const LISTED = 8;

function End({
  row: { turnId, reason, message, changed },
  undos,
}: {
  row: Row & { kind: "end" };
  undos: readonly Undo[];
}) {
  const lastUndo = undos.at(-1);
  const undone = undos.reduce((sum, { hunks }) => sum + hunks, 0);
  return (
    <>
      {reason === "cancelled" && <Note severity="info">Stopped.</Note>}
      {reason === "guard" && <Note severity="warning">{message ?? "The turn reached a limit."}</Note>}
      {reason === "error" && <Note severity="error">{message ?? "The turn failed."}</Note>}
      {changed.length > 0 && (
        <section class="card" aria-label="Changes">
          <header>
            {count(changed.length, "file")} changed
            {lastUndo && <span class="dim">{count(undone, "hunk")} undone</span>}
          </header>
          {changed.slice(0, LISTED).map((path) => (
            <FileItem key={path} path={path} onClick={() => act("reviewChanges", turnId, path)} />
          ))}
          {changed.length > LISTED && <div class="dim">and {changed.length - LISTED} more</div>}
          <div class="actions">
            <button class="secondary small" onClick={() => act("reviewChanges", turnId, null)}>
              Review Changes
            </button>
            <button class="secondary small" onClick={() => act("undo", turnId)}>
              Undo
            </button>
            {lastUndo && (
              <button class="secondary small" onClick={() => act("undo", lastUndo.undoId)}>
                Redo
              </button>
            )}
          </div>
        </section>
      )}
    </>
  );
}
