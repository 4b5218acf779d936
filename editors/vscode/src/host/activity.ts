// How work shows outside the panel: in the status bar, and as notifications while the panel is hidden.

import * as vscode from "vscode";
import { count, visible } from "../shared/format";
import type { ApprovalId, EndReason, Event, SessionId } from "../shared/protocol";
import { Disposer } from "./disposer";
import type { Panel } from "./panel";
import { inform, report } from "./report";
import type { Server } from "./server";
import type { Sessions } from "./sessions";
import { enabled } from "./settings";

const ENDINGS: Record<EndReason, string | undefined> = {
  done: "The turn is done.",
  guard: "The turn reached a limit.",
  error: "The turn failed.",
  cancelled: undefined,
};

export class Activity extends Disposer {
  private readonly work = this.own(vscode.window.createStatusBarItem("work", vscode.StatusBarAlignment.Right, 1));
  private readonly jobs = this.own(vscode.window.createStatusBarItem("jobs", vscode.StatusBarAlignment.Right, 0));
  private readonly announced = new Set<ApprovalId>();

  constructor(
    server: Server,
    private readonly sessions: Sessions,
    private readonly panel: Panel,
  ) {
    super();
    Object.assign(this.work, { name: "pilcrow", command: "pilcrow.attend" });
    Object.assign(this.jobs, {
      name: "pilcrow jobs",
      command: "pilcrow.jobs",
      tooltip: "pilcrow's background jobs: see their output, or kill them",
    });
    this.draw();
    this.work.show();
    this.own(sessions.onDidChange(() => this.draw()));
    this.own(sessions.onEvent((event) => this.announce(event)));

    let crashed = false;
    this.own(server.onDidReplace((cause) => (crashed = cause === "crash")));
    this.own(
      sessions.onDidShow(({ interrupted, waiting }) => {
        if (crashed && interrupted && !waiting && !panel.visible) this.offerToContinue().catch(report);
        crashed = false;
      }),
    );
  }

  /** Shows the panel at a session: the one given, or else one that waits for the user. */
  async attend(sessionId?: SessionId): Promise<void> {
    const { all, current } = this.sessions;
    const wanted = sessionId ?? [current, ...all].find((live) => live?.approvals.length)?.sessionId;
    if (wanted && wanted !== current?.sessionId) await this.sessions.resume(wanted);
    await this.panel.focus();
  }

  private draw(): void {
    const { all } = this.sessions;
    const waiting = all.flatMap(({ approvals }) => approvals).length;
    const working = all.some(({ running }) => running);
    const [text, label] =
      waiting > 0
        ? [`$(bell-dot) pilcrow: ${waiting} waiting`, `pilcrow: ${count(waiting, "approval")} waiting`]
        : working
          ? ["$(loading~spin) pilcrow", "pilcrow is working"]
          : ["¶ pilcrow", "pilcrow is idle"];
    const backgroundColor = waiting > 0 ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    Object.assign(this.work, { text, tooltip: label, accessibilityInformation: { label }, backgroundColor });

    const jobs = all.flatMap((live) => live.jobs).length;
    this.jobs.text = `$(terminal) ${count(jobs, "job")}`;
    if (jobs > 0) this.jobs.show();
    else this.jobs.hide();
  }

  private announce(event: Event): void {
    let message;
    if (event.type === "approvalClosed") {
      this.announced.delete(event.approvalId);
    } else if (event.type === "approval" && !this.announced.has(event.approvalId)) {
      this.announced.add(event.approvalId);
      message = `Waiting for you: ${visible(event.title)}`;
    } else if (event.type === "turnEnded") {
      message = ENDINGS[event.reason];
    }
    const seen = this.panel.visible && event.sessionId === this.sessions.current?.sessionId;
    if (!message || seen || !enabled("notifications")) return;
    Promise.resolve(inform(message, "Show"))
      .then((show) => show && this.attend(event.sessionId))
      .catch(report);
  }

  private async offerToContinue(): Promise<void> {
    if (await inform("The server stopped during a turn, and was restarted.", "Continue"))
      await this.sessions.turn("continue");
  }
}
