// Restarts the server when what it was started with has changed, but never in the middle of work.

import * as vscode from "vscode";
import { Disposer } from "./disposer";
import type { Server } from "./server";
import type { Sessions } from "./sessions";
import { affectsServer } from "./settings";

/** Settings change one at a time; a pause this long means that a group of them is complete. */
const SETTLE_MS = 400;

export class Restarts extends Disposer {
  private due = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly server: Server,
    private readonly sessions: Sessions,
  ) {
    super();
    this.own({ dispose: () => clearTimeout(this.timer) });
    this.own(vscode.workspace.onDidGrantWorkspaceTrust(() => this.request()));
    this.own(vscode.workspace.onDidChangeWorkspaceFolders(() => this.request()));
    this.own(
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (affectsServer(change)) this.request();
      }),
    );
    this.own(server.onDidReplace(() => (this.due = false)));
    this.own(
      sessions.onDidChange(() => {
        if (this.due) this.request();
      }),
    );
  }

  request(): void {
    this.due = true;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      if (!this.due) return;
      if (this.sessions.all.some(({ running, jobs }) => running !== undefined || jobs.length > 0)) {
        vscode.window.setStatusBarMessage("pilcrow's new settings apply once its turn and jobs have ended", 5_000);
      } else {
        this.due = false;
        this.server.restart();
      }
    }, SETTLE_MS);
  }
}
