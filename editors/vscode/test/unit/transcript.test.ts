import assert from "node:assert/strict";
import { test } from "node:test";
import { Outbox } from "../../src/host/outbox";
import { Transcript } from "../../src/panel/transcript";
import type { ToPanel } from "../../src/shared/bridge";
import type { Event } from "../../src/shared/protocol";

type Kind<E = Event> = E extends Event ? Omit<E, "sessionId" | "seq"> : never;

const events = (...kinds: Kind[]): Event[] => kinds.map((kind) => ({ sessionId: "s", turnId: "t", seq: 0, ...kind }));
const text = (text: string): Kind => ({ type: "text", text });
const started = (callId: string): Kind => ({
  type: "toolStarted",
  callId,
  name: "run_command",
  title: callId,
  arguments: {},
});
const undone = (undoneTurnId: string, undoId: string): Kind => ({
  type: "undone",
  undoneTurnId,
  undoId,
  hunks: ["h"],
  conflicts: [],
});

function outline({ rows }: Transcript): string[] {
  return rows.map((row) =>
    row.kind === "text" ? row.text : row.kind === "tool" ? `${row.callId} ${row.state} ${row.output}` : row.kind,
  );
}

test("deltas join, also across an event that draws no row", () => {
  const transcript = new Transcript(events(text("a"), { type: "approvalClosed", approvalId: "x" }, text("b")));
  assert.deepEqual(outline(transcript), ["ab"]);
});

test("a retry discards only what the failed request streamed", () => {
  const usage: Kind = { type: "usage", input: 1, cacheRead: 0, cacheWrite: 0, output: 1 };
  const retry: Kind = { type: "retry", message: "busy", waitMs: 1 };
  const transcript = new Transcript(
    events(text("kept"), usage, { type: "thinking", text: "hm" }, text("lost"), retry, text("new")),
  );
  assert.deepEqual(outline(transcript), ["kept", "note", "new"]);
});

test("calls that run together get their own output and result", () => {
  const transcript = new Transcript(
    events(
      started("a"),
      started("b"),
      { type: "toolOutput", callId: "a", text: "tick" },
      { type: "toolEnded", callId: "b", ok: false, output: "no" },
    ),
  );
  assert.deepEqual(outline(transcript), ["a running tick", "b failed no"]);
});

test("only the end of a flood of output is kept", () => {
  const [row] = new Transcript(
    events(started("a"), { type: "toolOutput", callId: "a", text: `${"x".repeat(1e6)}LAST` }),
  ).rows;
  assert.ok(row?.kind === "tool" && row.output.length === 8000 && row.output.endsWith("LAST"));
});

test("a redo cancels its undo", () => {
  const transcript = new Transcript(events(undone("t", "u1"), undone("t", "u2"), undone("u2", "u3")));
  assert.deepEqual(transcript.undosOf("t"), [{ undoId: "u1", hunks: 1 }]);
});

test("an earlier page goes in front, and the reply that is streaming goes on", () => {
  const transcript = new Transcript(events(text("now")));
  transcript.prepend(events(text("then"), { type: "turnEnded", reason: "done" }));
  for (const event of events(text(" more"))) transcript.apply(event);
  assert.deepEqual(outline(transcript), ["then", "end", "now more"]);
});

test("the outbox posts the first delta at once, and joins those that wait, in order", async () => {
  const posts: ToPanel[][] = [];
  const outbox = new Outbox((messages) => Promise.resolve(posts.push(messages)));
  for (const event of events(text("a"), text("b"), text("c"), { type: "thinking", text: "d" }, text("e")))
    outbox.send({ type: "event", event });
  const texts = () =>
    posts.map((post) =>
      post.map((message) => message.type === "event" && "text" in message.event && message.event.text),
    );
  assert.deepEqual(texts(), [["a"]]);
  await Promise.resolve();
  assert.deepEqual(texts(), [["a"], ["bc", "d", "e"]]);
});
