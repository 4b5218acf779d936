// `pilcrow/editor/diagnostics`: what the other language servers say.

import * as vscode from "vscode";
import type { Diagnostic, DiagnosticsParams, DiagnosticsResponse } from "../../shared/protocol";
import { documentAt, fromDiagnostic } from "../convert";
import { Disposer } from "../disposer";
import { waitFor } from "./wait";

/** Servers report in several passes, such as syntax and then types. A pause this long means that they are done. */
const SETTLE_MS = 250;
/** The most closed files that one request opens. */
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
  /** The version of each document that was last reported on. */
  private readonly reported = new WeakMap<vscode.TextDocument, number>();
  private readonly checkedLanguages = new Set<string>();

  constructor() {
    super();
    this.own(
      vscode.languages.onDidChangeDiagnostics(({ uris }) => {
        const names = new Set(uris.map(String));
        for (const document of vscode.workspace.textDocuments.filter(({ uri }) => names.has(uri.toString()))) {
          this.reported.set(document, document.version);
          if (vscode.languages.getDiagnostics(document.uri).length > 0) this.checkedLanguages.add(document.languageId);
        }
      }),
    );
  }

  async answer(params: DiagnosticsParams): Promise<DiagnosticsResponse> {
    const uris = params.uris.map((uri) => vscode.Uri.parse(uri));
    if (params.waitMs) {
      const deadline = Date.now() + params.waitMs;
      const closed = uris.filter((uri) => !hasTab(uri)).slice(0, MAX_OPENED);
      // A file that was deleted, or is not text, has nothing to wait for.
      await Promise.allSettled([...uris.filter(hasTab), ...closed].map((uri) => this.settle(uri, deadline)));
    }
    return { diagnostics: problems(uris) };
  }

  private async settle(uri: vscode.Uri, deadline: number): Promise<void> {
    const document = documentAt(uri) ?? (await vscode.workspace.openTextDocument(uri));
    if (!this.isChecked(document.languageId)) return;
    // Many servers, TypeScript's among them, check only the files that have a tab.
    if (!hasTab(uri))
      await vscode.commands.executeCommand("vscode.open", uri, {
        background: true,
        preserveFocus: true,
        preview: false,
      });

    const report = (ms: number) =>
      waitFor(
        vscode.languages.onDidChangeDiagnostics,
        ({ uris }) => uris.map(String).includes(uri.toString()),
        Math.min(ms, deadline - Date.now()),
      );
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

function hasTab(uri: vscode.Uri): boolean {
  return vscode.window.tabGroups.all.some(({ tabs }) =>
    tabs.some(({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === uri.toString()),
  );
}
