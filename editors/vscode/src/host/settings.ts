// The extension's settings. Those that reach the server are machine-scoped, so a repository cannot set them.

import { homedir } from "node:os";
import * as vscode from "vscode";

const SERVER_KEYS = {
  provider: "provider",
  baseUrl: "base_url",
  model: "model",
  mode: "mode",
  allowCommands: "allow_commands",
};

function settings(): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration("pilcrow");
}

export function enabled(name: "notifications" | "review.reveal"): boolean {
  return settings().get(name, true);
}

/** The binary to run: the one in the settings, or else the bundled one. */
export function serverPath(context: vscode.ExtensionContext): string {
  const path = settings().get<string>("server.path", "").trim();
  if (path) return path.replace(/^~(?=\/)/, homedir());
  const debugged = context.extensionMode === vscode.ExtensionMode.Development;
  return context.asAbsolutePath(debugged ? "../../target/debug/pilcrow" : "bin/pilcrow");
}

/** The `initializationOptions`. An empty setting is left out, so that the server's own files decide. */
export function serverOptions(): Record<string, unknown> {
  const options = { ...settings().get<Record<string, unknown>>("options") };
  for (const [name, key] of Object.entries(SERVER_KEYS)) {
    const value = settings().get<string | string[]>(name);
    if (value?.length) options[key] = value;
  }
  return options;
}

export function affectsServer(change: vscode.ConfigurationChangeEvent): boolean {
  return ["server.path", "options", ...Object.keys(SERVER_KEYS)].some((name) =>
    change.affectsConfiguration(`pilcrow.${name}`),
  );
}

/** Makes a provider the default. The old provider's address and model go, unless new ones are given. */
export async function saveProvider(choice: { provider: string; model?: string; baseUrl?: string }): Promise<void> {
  const baseUrl =
    choice.baseUrl ?? (choice.provider === settings().get("provider") ? settings().get<string>("baseUrl") : undefined);
  // The address goes first and comes back last, so that it is never paired with the wrong provider's key.
  const steps = [
    ["baseUrl", undefined],
    ["provider", choice.provider],
    ["model", choice.model],
    ["baseUrl", baseUrl || undefined],
  ] as const;
  for (const [name, value] of steps) await settings().update(name, value, vscode.ConfigurationTarget.Global);
}
