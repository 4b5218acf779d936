// A question to the user: exactly what would happen, and the ways to answer.

import { useSignal } from "@preact/signals";
import { memo } from "preact/compat";
import { useLayoutEffect, useRef } from "preact/hooks";
import { count, lines, visible } from "../../shared/format";
import type { Approval, ApprovalKind, Decision, FileDiff } from "../../shared/protocol";
import { Icon, IconButton } from "../controls";
import { call } from "../host";
import { act, fail, focusRequests } from "../store";
import { FileItem } from "./files";

const KINDS: Record<ApprovalKind, { icon: string; accept: string; reject: string }> = {
  edit: { icon: "diff", accept: "Accept All", reject: "Reject All" },
  command: { icon: "terminal", accept: "Run Once", reject: "Reject" },
  tool: { icon: "tools", accept: "Allow Once", reject: "Reject" },
  trust: { icon: "shield", accept: "Trust", reject: "Go On Without" },
};

export const ApprovalCard = memo(({ approval }: { approval: Approval }) => {
  const { approvalId, kind, title, command, detail, always, files = [] } = approval;
  const words = KINDS[kind];
  // A signal, so that an answer takes the keys that came after the last frame too.
  const comment = useSignal<string | undefined>(undefined);
  const commenting = comment.value !== undefined;
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => field.current?.focus(), [commenting]);

  const answering = useRef(false);
  const answer = (decision: Decision) => {
    if (answering.current) return;
    answering.current = true;
    // The card is about to go, and the next one must not inherit the focus and with it a second key press.
    focusRequests.value++;
    call("answer", { approvalId, decision, feedback: comment.value?.trim() || undefined })
      .catch(fail)
      .finally(() => (answering.current = false));
  };
  // The second half of a double click could land on the next question's button.
  const onClick = (decision: Decision) => (event: MouseEvent) => {
    if (event.detail <= 1) answer(decision);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.isComposing) return;
    if (event.key === "Escape") comment.value = undefined;
    if (event.key !== "Enter") return;
    event.preventDefault();
    answer("reject");
  };

  return (
    <section class="card approval" aria-label={`Approval: ${title}`}>
      <header>
        <Icon name={words.icon} />
        <strong>{visible(title)}</strong>
        {kind !== "trust" && !commenting && (
          <IconButton icon="comment" label="Reject with a comment" onClick={() => (comment.value = "")} />
        )}
      </header>
      {command && (
        <pre class="exact" tabIndex={0}>
          {visible(command)}
        </pre>
      )}
      {detail && <div class="detail verbatim dim">{visible(detail)}</div>}
      {files.length > 0 && (
        <div class="files">
          {files.map((file) => (
            <FileItem key={file.uri} path={file.path} onClick={() => act("showProposal", approvalId, file.uri)}>
              <Size file={file} />
            </FileItem>
          ))}
        </div>
      )}
      {commenting && (
        <input
          ref={field}
          value={comment.value}
          aria-label="Comment"
          placeholder="What to do instead (Enter rejects)"
          onInput={({ currentTarget }) => (comment.value = currentTarget.value)}
          onKeyDown={onKeyDown}
        />
      )}
      <div class="actions">
        <button class="primary" onClick={onClick("accept")}>
          {words.accept}
        </button>
        {always && (
          <button class="secondary" title={always} onClick={onClick("always")}>
            Always
          </button>
        )}
        <button class="secondary" onClick={onClick("reject")}>
          {words.reject}
        </button>
      </div>
      {always && <div class="fine dim verbatim">Always: {visible(always)}</div>}
    </section>
  );
});

function Size({ file: { hunks, operation } }: { file: FileDiff }) {
  const total = (side: "oldText" | "newText") => hunks.reduce((sum, hunk) => sum + lines(hunk[side]).length, 0);
  const conflicts = hunks.filter(({ conflict }) => conflict).length;
  return (
    <>
      {conflicts > 0 && (
        <span class="warning">
          <Icon name="warning" label={count(conflicts, "conflict")} />
        </span>
      )}
      {operation !== "modify" && <span class="dim">{operation === "create" ? "new" : "deleted"}</span>}
      {operation !== "delete" && <span class="added">+{total("newText")}</span>}
      {operation !== "create" && <span class="removed">−{total("oldText")}</span>}
    </>
  );
}
