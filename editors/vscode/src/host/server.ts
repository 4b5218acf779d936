// The server's life: started when first needed, and again after a crash.

import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import type { Screen } from "../shared/bridge";
import { messageOf } from "../shared/format";
import type { Event, FocusParams, Protocol, StatusResponse } from "../shared/protocol";
import type { Services } from "./client";
import { Disposer } from "./disposer";
import type { Keys } from "./keys";
import { serverOptions, serverPath } from "./settings";

type Requests = Protocol["clientRequests"];

/** A server that crashes this often within this time stays down until the user restarts it. */
const CRASH_LIMIT = { times: 5, withinMs: 180_000 };

export class Server extends Disposer {
  readonly log = this.own(vscode.window.createOutputChannel("pilcrow", { log: true }));
  screen: Screen = { kind: "starting" };

  private readonly screens = this.own(new vscode.EventEmitter<Screen>());
  private readonly events = this.own(new vscode.EventEmitter<Event>());
  private readonly replacements = this.own(new vscode.EventEmitter<"crash" | "restart">());
  readonly onDidChangeScreen = this.screens.event;
  readonly onEvent = this.events.event;
  /** Fires when the process is gone, with all its open sessions. The next request goes to a new one. */
  readonly onDidReplace = this.replacements.event;

  private client: Promise<LanguageClient> | undefined;
  private stopping = Promise.resolve();
  private crashes: number[] = [];

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly keys: Keys,
    private readonly services: Services,
  ) {
    super();
  }

  /** Sends a request. It follows every change that has been made to a document so far. */
  async request<Method extends keyof Requests>(
    method: Method,
    params: Requests[Method]["params"],
  ): Promise<Requests[Method]["result"]> {
    const client = await (this.client ??= this.start());
    return client.sendRequest(method, params);
  }

  /** Tells a running server where the user is. Resolves once that, and every change before it, has been written. */
  async focus(params: FocusParams): Promise<void> {
    const client = await this.client?.catch(() => undefined);
    if (client?.isRunning()) await client.sendNotification("pilcrow/editor/focus", params);
  }

  /** Replaces the server, if one was ever needed. */
  restart(): void {
    if (!this.client) return;
    this.crashes = [];
    void this.stop();
    this.replacements.fire("restart");
  }

  stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    this.stopping = this.stopping
      .then(async () => (await client)?.dispose())
      .catch((error: unknown) => this.log.debug(messageOf(error)));
    return this.stopping;
  }

  private async start(): Promise<LanguageClient> {
    await this.stopping;
    const folder = vscode.workspace.workspaceFolders?.[0];
    if (!vscode.workspace.isTrusted) {
      this.show({ kind: "untrusted" });
      throw new Error("Trust this folder first.");
    }
    if (!folder) {
      this.show({ kind: "noFolder" });
      throw new Error("Open a folder first.");
    }
    try {
      if (this.crashes.length >= CRASH_LIMIT.times) throw new Error("The server keeps stopping. The log may say why.");
      const options = serverOptions();
      const [{ connect }, variables] = await Promise.all([import("./client"), this.keys.environment(options.base_url)]);
      const client = await connect({
        path: serverPath(this.context),
        cwd: folder.uri.fsPath,
        variables,
        options,
        log: this.log,
        services: this.services,
        onEvent: (event) => this.events.fire(event),
        onCrash: () => this.crashed(),
      });
      this.show({ kind: "starting" });
      // The status may need the provider, so nothing waits for it.
      client.sendRequest<StatusResponse>("pilcrow/status", {}).then(
        (status) => {
          if (this.screen.kind === "starting") this.show({ kind: "ready", status });
        },
        (error: unknown) => this.log.warn(messageOf(error)),
      );
      return client;
    } catch (error) {
      this.show({ kind: "failed", message: messageOf(error) });
      throw error;
    }
  }

  /** Shows a failure that leaves the server running but of no use. */
  fail(error: unknown): void {
    if (this.screen.kind === "ready" || this.screen.kind === "starting")
      this.show({ kind: "failed", message: messageOf(error) });
  }

  private crashed(): void {
    const now = Date.now();
    this.crashes = [...this.crashes.filter((time) => now - time < CRASH_LIMIT.withinMs), now];
    this.client = undefined;
    this.replacements.fire("crash");
  }

  private show(screen: Screen): void {
    this.screen = screen;
    this.screens.fire(screen);
  }
}
