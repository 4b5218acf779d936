// Turns a session's events into the rows of the chat. A row that changes is replaced, so the rest need no drawing.

import type * as wire from "../shared/protocol";

export type Row = { key: number } & (
  | { kind: "prompt"; input: wire.Input; /** Absent if it cannot be rewound to. */ turnId?: wire.TurnId }
  | { kind: "text" | "thinking"; text: string }
  | {
      kind: "tool";
      callId: wire.CallId;
      name: string;
      title: string;
      arguments: unknown;
      state: "running" | "done" | "failed";
      output: string;
    }
  | { kind: "note"; severity: wire.Severity; message: string; detail?: string }
  | { kind: "end"; turnId: wire.TurnId; reason: wire.EndReason; message?: string; changed: string[]; command: boolean }
);

export interface Undo {
  undoId: wire.TurnId;
  hunks: number;
}

/** Only the end of a running command's output is kept. Its result holds what the model saw. */
const LIVE_OUTPUT = 8_000;

let lastKey = 0;

export class Transcript {
  rows: Row[] = [];
  /** What has been undone of each turn, oldest first. */
  private undos = new Map<wire.TurnId, readonly Undo[]>();
  /** Where the rows that a retry would discard begin. */
  private streamedFrom = 0;
  private command = false;

  constructor(history: wire.Event[] = []) {
    for (const event of history) this.apply(event);
  }

  undosOf(turnId: wire.TurnId): readonly Undo[] | undefined {
    return this.undos.get(turnId);
  }

  /** Adds an earlier page of history. */
  prepend(history: wire.Event[]): void {
    const earlier = new Transcript(history);
    this.rows = [...earlier.rows, ...this.rows];
    this.streamedFrom += earlier.rows.length;
    for (const [turnId, undos] of earlier.undos) this.undos.set(turnId, [...undos, ...(this.undos.get(turnId) ?? [])]);
  }

  apply(event: wire.Event): void {
    const { rows } = this;
    const key = ++lastKey;
    switch (event.type) {
      case "text":
      case "thinking": {
        const last = rows.length > this.streamedFrom ? rows.at(-1) : undefined;
        if (last?.kind === event.type) rows[rows.length - 1] = { ...last, text: last.text + event.text };
        else rows.push({ key, kind: event.type, text: event.text });
        return;
      }
      case "retry":
        rows.length = this.streamedFrom;
        rows.push({
          key,
          kind: "note",
          severity: "warning",
          message: `Trying again in ${Math.ceil(event.waitMs / 1000)} s: ${event.message}`,
        });
        break;
      case "turnStarted": {
        const turnId = event.cause === "user" ? (event.turnId ?? undefined) : undefined;
        this.command = event.cause === "command";
        if (event.input) rows.push({ key, kind: "prompt", input: event.input, turnId });
        else if (event.cause === "job")
          rows.push({ key, kind: "note", severity: "info", message: "A background job finished." });
        break;
      }
      case "steered":
        rows.push({ key, kind: "prompt", input: event.input });
        break;
      case "toolStarted": {
        // A call whose question is asked again after a reload starts a second time.
        const { callId, name, title } = event;
        const earlier = rows.findLastIndex((row) => row.kind !== "end");
        if (rows[earlier]?.kind === "tool" && rows[earlier].callId === callId) rows.length = earlier;
        rows.push({ key, kind: "tool", callId, name, title, arguments: event.arguments, state: "running", output: "" });
        break;
      }
      case "toolOutput":
        this.changeTool(event.callId, ({ output }) => ({ output: (output + event.text).slice(-LIVE_OUTPUT) }));
        break;
      case "toolEnded":
        this.changeTool(event.callId, () => ({ state: event.ok ? "done" : "failed", output: event.output }));
        break;
      case "compacted":
        rows.push({
          key,
          kind: "note",
          severity: "info",
          message: "Earlier messages were summarised",
          detail: event.summary,
        });
        break;
      case "notice":
        rows.push({ key, kind: "note", severity: event.severity, message: event.message });
        break;
      case "undone":
        this.undone(event);
        break;
      case "turnEnded": {
        const { turnId, reason, message, changed = [] } = event;
        rows.push({
          key,
          kind: "end",
          turnId: turnId ?? "",
          reason,
          message: message ?? undefined,
          changed,
          command: this.command,
        });
        break;
      }
      case "usage":
        break;
      default:
        // These can come in the middle of a reply, which goes on in the same row.
        return;
    }
    this.streamedFrom = rows.length;
  }

  private changeTool(
    callId: wire.CallId,
    change: (row: Row & { kind: "tool" }) => Partial<Row & { kind: "tool" }>,
  ): void {
    const index = this.rows.findLastIndex((row) => row.kind === "tool" && row.callId === callId);
    const row = this.rows[index];
    if (row?.kind === "tool") this.rows[index] = { ...row, ...change(row) };
  }

  private undone({ undoneTurnId, undoId, hunks }: wire.Event & { type: "undone" }): void {
    if (hunks.length === 0) return;
    for (const [turnId, undos] of this.undos) {
      const rest = undos.filter((undo) => undo.undoId !== undoneTurnId);
      if (rest.length < undos.length) return void this.undos.set(turnId, rest);
    }
    this.undos.set(undoneTurnId, [...(this.undos.get(undoneTurnId) ?? []), { undoId, hunks: hunks.length }]);
  }
}
