// The sessions that this window has open, and which of them the panel shows.
//
// No transcript is kept here: whoever needs one resumes the session, and the server sends its history.

import * as vscode from "vscode";
import { advance, type Live, liveOf } from "../shared/live";
import type * as wire from "../shared/protocol";
import { isRepeat, trimmed } from "./approvals";
import { Disposer } from "./disposer";
import { inform, report, reportConflicts } from "./report";
import type { Server } from "./server";

const UNKNOWN_SESSION = 1001;
const IN_USE = 1003;

/** What outlives a window reload. */
interface Remembered {
  sessionId: wire.SessionId;
  busy: boolean;
}

export class Sessions extends Disposer {
  private readonly changes = this.own(new vscode.EventEmitter<void>());
  private readonly shown = this.own(new vscode.EventEmitter<wire.SessionResponse>());
  private readonly events = this.own(new vscode.EventEmitter<wire.Event>());
  /** Fires when any open session's `Live` changes. */
  readonly onDidChange = this.changes.event;
  readonly onDidShow = this.shown.event;
  /** The events of open sessions, less those that a snapshot already covered. */
  readonly onEvent = this.events.event;

  private readonly open = new Map<wire.SessionId, { live: Live; seq: number }>();
  private remembered: Remembered | undefined;
  /** Switches happen one after another, and a prompt waits for those before it. */
  private switching: Promise<unknown> = Promise.resolve();
  /** Events that came while a snapshot was on its way, and may be newer than it. */
  private overtaking: wire.Event[] | undefined;

  constructor(
    private readonly server: Server,
    private readonly memory: vscode.Memento,
  ) {
    super();
    this.remembered = memory.get<Remembered>("session");
    this.own(server.onEvent((event) => this.receive(event)));
    this.own(
      server.onDidReplace(() => {
        this.open.clear();
        this.changes.fire();
        this.refresh();
      }),
    );
    // A turn that a reload cut off may have a question open, which should come back even if the panel is closed.
    if (this.remembered?.busy) this.refresh();
  }

  get all(): Live[] {
    return [...this.open.values()].map(({ live }) => live);
  }

  get current(): Live | undefined {
    return this.remembered && this.open.get(this.remembered.sessionId)?.live;
  }

  /** The session in the panel, opened if need be. */
  async require(): Promise<Live> {
    await this.switching;
    return this.current ?? this.show(() => this.reopen());
  }

  /** Fetches the panel's session afresh. A failure shows in the panel. */
  refresh(): void {
    this.show(() => this.reopen()).catch((error: unknown) => this.server.fail(error));
  }

  async create(): Promise<void> {
    await this.show(() => this.server.request("pilcrow/session/new", {}));
  }

  async resume(sessionId: wire.SessionId): Promise<void> {
    try {
      await this.show(() => this.server.request("pilcrow/session/resume", { sessionId }));
    } catch (error) {
      if (codeOf(error) !== IN_USE) throw error;
      if (await inform("That session is in use in another window or terminal.", "Open a Copy")) {
        await this.show(() => this.server.request("pilcrow/session/fork", { sessionId }));
      }
    }
  }

  /** Goes back to just before a turn, in a fork, and takes back the changes made since. */
  async rewind(turnId: wire.TurnId): Promise<void> {
    const { sessionId } = await this.require();
    await this.show(async () => {
      const fork = await this.server.request("pilcrow/session/rewind", { sessionId, turnId });
      reportConflicts(fork.conflicts, "undone");
      return fork;
    });
  }

  async delete(sessionId: wire.SessionId): Promise<void> {
    await this.server.request("pilcrow/session/delete", { sessionId });
    this.open.delete(sessionId);
    this.changes.fire();
    if (sessionId === this.remembered?.sessionId) await this.create();
  }

  /** Starts a turn, or steers the one that is running. */
  async send(text: string, attachments: wire.Attachment[]): Promise<void> {
    const { sessionId, running } = await this.require();
    await this.server.request(running ? "pilcrow/turn/steer" : "pilcrow/turn/send", { sessionId, text, attachments });
  }

  async turn(action: "cancel" | "continue"): Promise<void> {
    await this.server.request(`pilcrow/turn/${action}`, { sessionId: (await this.require()).sessionId });
  }

  async configure(change: Omit<wire.ConfigureParams, "sessionId">): Promise<void> {
    await this.server.request("pilcrow/session/configure", { ...change, sessionId: (await this.require()).sessionId });
  }

  private async reopen(): Promise<wire.SessionResponse> {
    if (this.remembered) {
      try {
        return await this.server.request("pilcrow/session/resume", { sessionId: this.remembered.sessionId });
      } catch (error) {
        if (codeOf(error) !== UNKNOWN_SESSION && codeOf(error) !== IN_USE) throw error;
      }
    }
    return this.server.request("pilcrow/session/new", {});
  }

  private show(fetch: () => Promise<wire.SessionResponse>): Promise<Live> {
    const shown = this.switching.then(async () => {
      const overtaking = (this.overtaking = new Array<wire.Event>());
      const session = await fetch().finally(() => (this.overtaking = undefined));
      const { sessionId } = session;
      const entry = { live: liveOf(session), seq: session.seq };
      this.open.set(sessionId, entry);
      this.remember(entry.live);
      this.shown.fire(session);
      this.changes.fire();
      for (const event of overtaking) this.receive(event);
      this.closeIdle();
      // This only asks the question again: nothing runs until it is answered.
      if (session.waiting)
        await this.server.request("pilcrow/turn/continue", { sessionId, askAgain: true }).catch(report);
      return entry.live;
    });
    this.switching = shown.catch(() => undefined);
    return shown;
  }

  private receive(event: wire.Event): void {
    this.overtaking?.push(event);
    const entry = this.open.get(event.sessionId);
    if (!entry || event.seq <= entry.seq) return;
    const before = entry.live;
    entry.seq = event.seq;
    if (event.type === "approval" && isRepeat(before, event)) return;
    const passed = event.type === "approval" ? trimmed(event) : event;
    entry.live = advance(before, passed);
    this.events.fire(passed);
    if (event.type === "switched") this.resume(event.to).catch(report);
    if (entry.live === before) return;
    if (entry.live === this.current) this.remember(entry.live);
    this.changes.fire();
  }

  private remember({ sessionId, running }: Live): void {
    const busy = running !== undefined;
    if (this.remembered?.sessionId === sessionId && this.remembered.busy === busy) return;
    this.remembered = { sessionId, busy };
    void this.memory.update("session", this.remembered);
  }

  /** Lets go of the sessions that are neither shown nor at work, so that other windows can open them. */
  private closeIdle(): void {
    for (const live of this.all) {
      if (live === this.current || live.running || live.jobs.length > 0) continue;
      this.open.delete(live.sessionId);
      this.server.request("pilcrow/session/close", { sessionId: live.sessionId }).catch(report);
    }
  }
}

function codeOf(error: unknown): unknown {
  return error instanceof Error && "code" in error ? error.code : undefined;
}
