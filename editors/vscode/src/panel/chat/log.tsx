// The scrolling chat. It starts with the last rows, adds earlier ones as the user scrolls up, and follows new ones
// while it is scrolled to the end.

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Live } from "../../shared/live";
import { Icon, IconButton, Note, Run } from "../controls";
import { Setup, Welcome } from "../screens";
import { act, chat, fail, live, loadEarlier, queued, screen } from "../store";
import type { Row } from "../transcript";
import { ChatRow } from "./rows";

/** How many rows are added in one frame. */
const STEP = 6;
/** While the end is followed, rows far above it are let go, down to this many. */
const KEPT = 40;
/** Rows are added while the first is within this many pixels of the view. */
const REACH = 1_000;

export function Log() {
  const { transcript, earlier } = chat.value;
  const { rows } = transcript;
  const session = live.value;
  const view = useRef<HTMLDivElement>(null);
  const [following, setFollowing] = useState(true);
  const position = useRef({ following, top: 0, fromEnd: 0 }).current;

  // The first row that is drawn. Its key is gone if the transcript was replaced.
  const firstKey = useRef<number | undefined>(undefined);
  const [, redraw] = useState(0);
  const found = rows.findIndex(({ key }) => key === firstKey.current);
  const spare = position.following && position.top > 4 * REACH && rows.length - found > KEPT;
  const first = found < 0 ? Math.max(rows.length - STEP, 0) : found + (spare ? STEP : 0);
  firstKey.current = rows[first]?.key;
  const fetching = useRef<number | undefined>(undefined);

  const follow = (on: boolean) => {
    setFollowing((position.following = on));
    if (on && view.current)
      position.top = view.current.scrollTop = view.current.scrollHeight - view.current.clientHeight;
  };
  const extend = () => {
    const element = view.current;
    if (!element?.clientHeight || element.scrollTop > REACH) return;
    if (first > 0) {
      firstKey.current = rows[Math.max(first - STEP, 0)]?.key;
      position.fromEnd = element.scrollHeight - element.scrollTop;
      redraw((times) => times + 1);
    } else if (typeof earlier === "number" && fetching.current !== earlier) {
      fetching.current = earlier;
      loadEarlier().catch(fail);
    }
  };
  useLayoutEffect(() => {
    const element = view.current;
    if (element && position.fromEnd > 0) position.top = element.scrollTop = element.scrollHeight - position.fromEnd;
    position.fromEnd = 0;
    if (position.following) follow(true);
    extend();
  }, [first, firstKey.current, earlier]);

  useEffect(() => {
    const resized = new ResizeObserver(() => follow(position.following));
    for (const element of [view.current, view.current?.firstElementChild]) if (element) resized.observe(element);
    return () => resized.disconnect();
  }, []);
  const lastPrompt = rows.findLast(({ kind }) => kind === "prompt")?.key;
  useEffect(() => follow(true), [lastPrompt, queued.value.length]);

  const onScroll = ({ currentTarget: { scrollTop, scrollHeight, clientHeight } }: { currentTarget: HTMLElement }) => {
    if (scrollHeight - scrollTop - clientHeight < 8) setFollowing((position.following = true));
    else if (scrollTop < position.top) follow(false);
    position.top = scrollTop;
    extend();
  };

  const status = screen.value.kind === "ready" ? screen.value.status : undefined;
  const waitingCalls = session?.approvals.map(({ callId }) => callId) ?? [];
  return (
    <main class="log">
      <div
        ref={view}
        onScroll={onScroll}
        tabIndex={0}
        role="log"
        aria-label="Chat"
        aria-busy={session?.running !== undefined}
      >
        <div class={rows.length === 0 ? "rows empty" : "rows"}>
          {rows.length === 0 &&
            session &&
            status &&
            (status.problem ? <Setup status={status} /> : <Welcome status={status} />)}
          {rows.slice(first).map((row) => (
            <ChatRow
              key={row.key}
              row={row}
              undos={row.kind === "end" ? transcript.undosOf(row.turnId) : undefined}
              active={
                row.kind === "tool"
                  ? waitingCalls.includes(row.callId)
                  : row === rows.at(-1) && session?.running !== undefined
              }
            />
          ))}
          {session && <Next session={session} last={rows.at(-1)} needsSetup={Boolean(status?.problem)} />}
          {queued.value.map((text, index) => (
            <article key={index} class="prompt queued" aria-label="Queued message">
              <div class="verbatim">{text}</div>
              <div class="fine dim">Joins the chat at the next step</div>
            </article>
          ))}
        </div>
      </div>
      {!following && <IconButton icon="arrow-down" label="Go to the end" onClick={() => follow(true)} />}
    </main>
  );
}

/** What follows the last row: a sign of work, or the natural next step. */
function Next({ session, last, needsSetup }: { session: Live; last: Row | undefined; needsSetup: boolean }) {
  if (session.running) {
    const quiet =
      session.approvals.length === 0 &&
      last?.kind !== "thinking" &&
      (last?.kind !== "tool" || last.state !== "running");
    return quiet ? (
      <div class="working dim">
        <Icon name="loading" /> Working
      </div>
    ) : null;
  }
  const end = last?.kind === "end" && !last.command ? last : undefined;
  if (session.interrupted || end?.reason === "error" || end?.reason === "guard") {
    return (
      <div class="actions">
        {(!end || end.reason === "done") && <Note severity="warning">The turn stopped before it had finished.</Note>}
        {needsSetup && (
          <Run command="setKey" primary>
            Set Up a Provider
          </Run>
        )}
        <Run command="continue" primary={!needsSetup}>
          Continue
        </Run>
      </div>
    );
  }
  if (end?.reason === "done" && session.state.mode === "plan") {
    return (
      <div class="actions">
        <button class="primary" onClick={() => act("approvePlan", "ask")}>
          Carry Out the Plan
        </button>
        <button class="secondary" onClick={() => act("approvePlan", "auto")}>
          Carry Out in Auto
        </button>
      </div>
    );
  }
  return null;
}
