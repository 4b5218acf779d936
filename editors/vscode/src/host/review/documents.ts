// The read-only documents that show a file's other side: for the side-by-side view, and for a file that does not exist.

import * as vscode from "vscode";
import { Disposer } from "../disposer";
import { sides, splice } from "./hunks";
import { type ReviewModel, SCHEME } from "./model";

export class OtherSides extends Disposer implements vscode.TextDocumentContentProvider {
  private readonly emitter = this.own(new vscode.EventEmitter<vscode.Uri>());
  readonly onDidChange = this.emitter.event;

  constructor(private readonly model: ReviewModel) {
    super();
    this.own(vscode.workspace.registerTextDocumentContentProvider(SCHEME, this));
    this.own(
      model.onDidChange(() => {
        this.refresh();
        this.closeDecided();
      }),
    );
    this.own(
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document.uri.scheme === "file" && model.at(document.uri)) this.refresh();
      }),
    );
    // Tabs outlive a reload, but the ids in their addresses do not.
    this.closeDecided();
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const file = this.model.at(uri);
    if (!file) return "";
    const { hunks } = file.diff;
    if (file.shown === file.other) return hunks.map((hunk) => sides(hunk, file.kind).absent.text).join("");
    const document = await vscode.workspace.openTextDocument(file.uri);
    return splice(
      document.getText(),
      ({ line, character }) => document.offsetAt(new vscode.Position(line, character)),
      hunks,
      file.kind,
    );
  }

  private refresh(): void {
    for (const { uri } of this.tabs()) if (this.model.at(uri)) this.emitter.fire(uri);
  }

  private closeDecided(): void {
    for (const { tab, uri, file } of this.tabs()) {
      if (this.model.at(uri)) continue;
      // Closing the only view of unsaved text would ask to save it, so the file gets a tab of its own first.
      const opened =
        file &&
        vscode.window.showTextDocument(file, { viewColumn: tab.group.viewColumn, preserveFocus: true, preview: false });
      void Promise.allSettled([opened]).then(() => vscode.window.tabGroups.close(tab, true));
    }
  }

  /** The tabs that show one of these documents; `file` is what it is compared with. */
  private tabs(): { tab: vscode.Tab; uri: vscode.Uri; file?: vscode.Uri }[] {
    return vscode.window.tabGroups.all
      .flatMap(({ tabs }) => tabs)
      .flatMap((tab) => {
        const { input } = tab;
        if (input instanceof vscode.TabInputText) return [{ tab, uri: input.uri }];
        if (!(input instanceof vscode.TabInputTextDiff)) return [];
        const [uri, file] =
          input.original.scheme === SCHEME ? [input.original, input.modified] : [input.modified, input.original];
        return [{ tab, uri, file: tab.isActive || tab.isDirty ? file : undefined }];
      })
      .filter(({ uri }) => uri.scheme === SCHEME);
  }
}
