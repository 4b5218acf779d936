// `pilcrow/editor/diagnostics`: what the other language servers say.

import * as vscode from "vscode";
import type { Diagnostic, DiagnosticsParams, DiagnosticsResponse } from "../../shared/protocol";
import { fromDiagnostic, textOf } from "../convert";
import { Disposer } from "../disposer";
import { waitFor } from "./wait";

/** Servers report in several passes, such as syntax and then types. A pause this long means that they are done. */
const SETTLE_MS = 250;
/** Only a request's first files are opened, so that those checked after an edit are those checked before it. */
const MAX_OPENED = 8;

/** Every problem in `uris`, or in all files if there are none. */
export function problems(uris: vscode.Uri[] = []): Diagnostic[] {
  const found =
    uris.length > 0
      ? uris.map((uri) => [uri, vscode.languages.getDiagnostics(uri)] as const)
      : vscode.languages.getDiagnostics();
  return found
    .filter(([uri]) => uri.scheme === "file")
    .flatMap(([uri, list]) => list.map((problem) => fromDiagnostic(uri, problem)));
}

export class Diagnostics extends Disposer {
  private readonly reports = this.own(new vscode.EventEmitter<vscode.TextDocument>());
  /** The version of each document that was last reported on. */
  private readonly reported = new WeakMap<vscode.TextDocument, number>();
  /** The version at which a document's language changed. Servers then clear its problems, which is no report. */
  private readonly reopened = new WeakMap<vscode.TextDocument, number>();
  private readonly checkedLanguages = new Set<string>();

  constructor() {
    super();
    this.own(
      vscode.workspace.onDidCloseTextDocument((document) => {
        this.reported.delete(document);
        this.reopened.set(document, document.version);
      }),
    );
    this.own(
      vscode.languages.onDidChangeDiagnostics(({ uris }) => {
        const names = new Set(uris.map(String));
        for (const document of vscode.workspace.textDocuments.filter(({ uri }) => names.has(uri.toString()))) {
          if (vscode.languages.getDiagnostics(document.uri).length > 0) this.checkedLanguages.add(document.languageId);
          else if (this.reopened.get(document) === document.version) continue;
          this.reported.set(document, document.version);
          this.reports.fire(document);
        }
      }),
    );
  }

  async answer({ uris: names, waitMs = 0, firstWaitMs = 0 }: DiagnosticsParams): Promise<DiagnosticsResponse> {
    const uris = names.map((name) => vscode.Uri.parse(name));
    const tabs = new Set(vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.map((tab) => textOf(tab)?.toString())));
    const open = uris.filter((uri) => tabs.has(uri.toString()));
    const closed = uris.slice(0, MAX_OPENED).filter((uri) => !tabs.has(uri.toString()));
    // A file that was deleted, or is not text, has nothing to wait for.
    await Promise.allSettled([
      ...open.map((uri) => this.settle(uri, "open", waitMs)),
      ...closed.map((uri) => this.settle(uri, "closed", Math.max(waitMs, firstWaitMs))),
    ]);
    return { diagnostics: problems(uris) };
  }

  private async settle(uri: vscode.Uri, tab: "open" | "closed", ms: number): Promise<void> {
    if (ms === 0) return;
    const deadline = Date.now() + ms;
    const document = await vscode.workspace.openTextDocument(uri);
    if (!this.isChecked(document.languageId)) return;
    // Many servers, TypeScript's among them, check only the files that have a tab.
    if (tab === "closed") {
      const where = { background: true, preserveFocus: true, preview: false };
      await vscode.commands.executeCommand("vscode.open", uri, where);
    }

    const report = (ms: number) =>
      waitFor(this.reports.event, (reported) => reported === document, Math.min(ms, deadline - Date.now()));
    let more = this.reported.get(document) === document.version || (await report(Infinity));
    while (more && Date.now() < deadline) more = await report(SETTLE_MS);
  }

  /** Whether a report can be expected. VS Code cannot say, so this goes by past reports and by what extensions start for. */
  private isChecked(language: string): boolean {
    if (this.checkedLanguages.has(language)) return true;
    if (language === "plaintext" || language === "markdown") return false;
    return vscode.extensions.all.some(({ packageJSON }) =>
      (packageJSON as { activationEvents?: string[] }).activationEvents?.includes(`onLanguage:${language}`),
    );
  }
}
