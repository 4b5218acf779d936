// One run of `pilcrow serve`, and the language client that talks to it. Loaded only when the server is first needed.

import { spawn } from "node:child_process";
import { once } from "node:events";
import type * as vscode from "vscode";
import { CloseAction, ErrorAction, LanguageClient, RevealOutputChannelOn } from "vscode-languageclient/node";
import { messageOf } from "../shared/format";
import type { EditorServices, Event, Protocol } from "../shared/protocol";

type ServerRequests = Omit<Protocol["serverRequests"], "workspace/applyEdit">;

/** What the editor does for the server. The language client itself answers `workspace/applyEdit`, and checks versions. */
export type Services = {
  [Method in keyof ServerRequests]: (
    params: ServerRequests[Method]["params"],
  ) => Promise<ServerRequests[Method]["result"]>;
};

export interface Launch {
  path: string;
  cwd: string;
  variables: Record<string, string>;
  options: Record<string, unknown>;
  log: vscode.LogOutputChannel;
  services: Services;
  onEvent: (event: Event) => void;
  /** Called when a server that had started goes away unasked. */
  onCrash: () => void;
}

export async function connect(launch: Launch): Promise<LanguageClient> {
  const child = spawn(launch.path, ["serve"], { cwd: launch.cwd, env: { ...process.env, ...launch.variables } });
  await once(child, "spawn").catch((error: unknown) => {
    throw new Error(`Cannot run the server (${messageOf(error)}). Check the setting pilcrow.server.path.`);
  });

  let started = false;
  const client = new LanguageClient("pilcrow", "pilcrow", () => Promise.resolve(child), {
    documentSelector: [{ scheme: "file" }],
    initializationOptions: launch.options,
    outputChannel: launch.log,
    revealOutputChannelOn: RevealOutputChannelOn.Never,
    initializationFailedHandler: () => false,
    errorHandler: {
      error: () => ({ action: ErrorAction.Continue, handled: true }),
      closed: () => {
        child.kill();
        if (started) launch.onCrash();
        return { action: CloseAction.DoNotRestart, handled: true };
      },
    },
  });
  client.registerFeature({
    fillClientCapabilities(capabilities) {
      const pilcrow: EditorServices = { sync: true, diagnostics: true, navigation: true };
      capabilities.experimental = { pilcrow };
    },
    initialize: () => undefined,
    getState: () => ({ kind: "static" }),
    clear: () => undefined,
  });
  client.onNotification("pilcrow/event", launch.onEvent);
  for (const [method, answer] of Object.entries(launch.services)) client.onRequest<unknown, never>(method, answer);

  await client.start().catch((error: unknown) => {
    child.kill();
    throw new Error(`The server at ${launch.path} did not start: ${messageOf(error)}`);
  });
  started = true;
  return client;
}
