// The side bar's webview: passes it the current session's events, and carries out what it asks.

import * as vscode from "vscode";
import { type Host, PANEL_COMMANDS, type ToHost, type ToPanel } from "../shared/bridge";
import { messageOf } from "../shared/format";
import { Disposer } from "./disposer";
import { openFile, problemsChip, selectionChip } from "./editor";
import { Outbox } from "./outbox";
import { page } from "./page";
import type { Review } from "./review/review";
import type { Server } from "./server";
import type { Sessions } from "./sessions";
import { saveProvider } from "./settings";

const VIEW = "pilcrow.chat";

export class Panel extends Disposer implements vscode.WebviewViewProvider {
  /** The keyboard is in the panel. */
  focused = false;
  private view: vscode.WebviewView | undefined;
  /** Present while a page is listening. */
  private outbox: Outbox | undefined;
  /** What the user asked for before the page had loaded. */
  private early: ToPanel[] = [];

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly server: Server,
    private readonly sessions: Sessions,
    private readonly review: Review,
  ) {
    super();
    this.own(
      vscode.window.registerWebviewViewProvider(VIEW, this, { webviewOptions: { retainContextWhenHidden: true } }),
    );
    this.own(server.onDidChangeScreen((screen) => this.outbox?.send({ type: "screen", screen })));
    this.own(sessions.onDidShow((session) => this.outbox?.send({ type: "session", session })));
    this.own(sessions.onDidChange(() => this.label()));
    this.own(
      sessions.onEvent((event) => {
        if (event.sessionId === sessions.current?.sessionId) this.outbox?.send({ type: "event", event });
      }),
    );
  }

  get visible(): boolean {
    return this.view?.visible ?? false;
  }

  /** Shows the panel with the cursor in it, and passes it `messages`. */
  async focus(...messages: ToPanel[]): Promise<void> {
    await vscode.commands.executeCommand(`${VIEW}.focus`);
    for (const message of [...messages, { type: "focus" } as const]) {
      if (this.outbox) this.outbox.send(message);
      else this.early.push(message);
    }
  }

  /** Shows the panel, and leaves the cursor where it is. */
  async reveal(): Promise<void> {
    await vscode.commands.executeCommand(`${VIEW}.focus`, { preserveFocus: true });
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.view = view;
    const { webview } = view;
    const dist = vscode.Uri.joinPath(this.extensionUri, "dist");
    const host = this.host(webview);
    webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [dist] };
    webview.html = page(webview.asWebviewUri(dist).toString(), webview.cspSource);
    webview.onDidReceiveMessage(async ({ id, method, args }: ToHost) => {
      try {
        const value = await (host[method] as (...args: unknown[]) => unknown)(...args);
        this.outbox?.send({ type: "result", id, value });
      } catch (error) {
        this.outbox?.send({ type: "result", id, error: messageOf(error) });
      }
    });
    view.onDidDispose(() => {
      this.view = this.outbox = undefined;
      this.focused = false;
    });
    this.label();
  }

  private label(): void {
    if (!this.view) return;
    const value = this.sessions.all.flatMap(({ approvals }) => approvals).length;
    this.view.badge = { value, tooltip: value > 0 ? "Waiting for you" : "" };
    this.view.title = this.sessions.current?.state.name ?? undefined;
  }

  private host(webview: vscode.Webview): Host {
    const { server, sessions, review } = this;
    const session = async () => ({ sessionId: (await sessions.require()).sessionId });
    return {
      ready: () => {
        this.outbox = new Outbox((messages) => webview.postMessage(messages));
        this.outbox.send({ type: "screen", screen: server.screen });
        for (const message of this.early.splice(0)) this.outbox.send(message);
        sessions.refresh();
      },
      focusChanged: (focused) => void (this.focused = focused),
      run: async (command) => {
        await vscode.commands.executeCommand(PANEL_COMMANDS[command]);
      },
      send: async (text, attachments, rewindTo) => {
        if (rewindTo) await sessions.rewind(rewindTo);
        await sessions.send(text, attachments);
      },
      answer: (params) => review.model.answer(params),
      approvePlan: async (mode) => {
        await server.request("pilcrow/plan/approve", { ...(await session()), mode });
      },
      earlier: async (before) => server.request("pilcrow/session/history", { ...(await session()), before }),
      showProposal: async (approvalId, uri) => {
        const file = review.model.files.find(({ source, diff }) => source === approvalId && diff.uri === uri);
        if (file) await review.reveal(file);
      },
      reviewChanges: async (turnId, path) => {
        const files = await review.model.reviewChanges(turnId);
        const file = files.find(({ diff }) => diff.path === path) ?? files[0];
        if (file) await review.reveal(file);
      },
      undo: (turnId) => review.model.undo(turnId),
      recentSessions: async () => (await server.request("pilcrow/session/list", { limit: 4 })).sessions,
      resume: (sessionId) => sessions.resume(sessionId),
      slashCommands: async () => (await server.request("pilcrow/command/list", {})).commands,
      findFiles: async (query) => (await server.request("pilcrow/file/find", { query })).files,
      fromEditor: (what) => (what === "selection" ? selectionChip() : problemsChip()),
      localModels: async () => (await server.request("pilcrow/model/list", { provider: "ollama" })).models,
      useModel: ({ provider, model }) => saveProvider({ provider, model }),
      openFile,
      copy: async (text) => vscode.env.clipboard.writeText(text),
    };
  }
}
