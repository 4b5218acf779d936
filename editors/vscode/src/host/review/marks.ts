// Colours the lines under review that are in the buffer.

import * as vscode from "vscode";
import { Disposer } from "../disposer";
import { isEmpty, lastLine, sides } from "./hunks";
import type { ReviewFile } from "./model";

type Mark = "added" | "removed" | "addedWord" | "removedWord" | "conflict" | "gap";

export class Marks extends Disposer {
  private readonly types: Record<Mark, vscode.TextEditorDecorationType> = {
    added: this.type({
      ...line("diffEditor.insertedLineBackground", "diffEditor.insertedTextBorder"),
      ...ruler("editorOverviewRuler.addedForeground"),
    }),
    removed: this.type({
      ...line("diffEditor.removedLineBackground", "diffEditor.removedTextBorder"),
      ...ruler("editorOverviewRuler.deletedForeground"),
    }),
    addedWord: this.type(colors("diffEditor.insertedTextBackground", "diffEditor.insertedTextBorder")),
    removedWord: this.type(colors("diffEditor.removedTextBackground", "diffEditor.removedTextBorder")),
    conflict: this.type({
      ...line("merge.commonContentBackground", "merge.border"),
      ...ruler("editorOverviewRuler.warningForeground"),
    }),
    gap: this.type(ruler("editorOverviewRuler.modifiedForeground")),
  };
  private readonly drawn = new WeakMap<vscode.TextEditor, ReviewFile | undefined>();

  /** Draws `file` in `editor`, or clears it. Between calls VS Code moves the marks as the user types. */
  draw(editor: vscode.TextEditor, file: ReviewFile | undefined): void {
    if (this.drawn.get(editor) === file) return;
    this.drawn.set(editor, file);
    const ranges: Record<Mark, vscode.Range[]> = {
      added: [],
      removed: [],
      addedWord: [],
      removedWord: [],
      conflict: [],
      gap: [],
    };
    if (file && file.shown === file.other) {
      ranges[file.kind === "proposal" ? "added" : "removed"].push(new vscode.Range(0, 0, editor.document.lineCount, 0));
    } else if (file) {
      for (const hunk of file.diff.hunks) {
        const first = hunk.range.start.line;
        const { change, words } = sides(hunk, file.kind).present;
        const mark = isEmpty(hunk.range) ? "gap" : hunk.conflict ? "conflict" : change;
        ranges[mark].push(new vscode.Range(first, 0, Math.max(first, lastLine(hunk.range)), Number.MAX_SAFE_INTEGER));
        if (mark !== change) continue;
        for (const { start, end } of words) {
          ranges[`${change}Word`].push(
            new vscode.Range(first + start.line, start.character, first + end.line, end.character),
          );
        }
      }
    }
    for (const mark of Object.keys(ranges) as Mark[]) editor.setDecorations(this.types[mark], ranges[mark]);
  }

  private type(options: vscode.DecorationRenderOptions): vscode.TextEditorDecorationType {
    const rangeBehavior = vscode.DecorationRangeBehavior.ClosedClosed;
    return this.own(vscode.window.createTextEditorDecorationType({ rangeBehavior, ...options }));
  }
}

/** High-contrast themes have no diff backgrounds, only borders. Other themes have no borders. */
function colors(background: string, border: string): vscode.DecorationRenderOptions {
  return {
    backgroundColor: new vscode.ThemeColor(background),
    outlineColor: new vscode.ThemeColor(border),
    outlineStyle: "dashed",
    outlineWidth: "1px",
  };
}

function line(background: string, border: string): vscode.DecorationRenderOptions {
  return { isWholeLine: true, ...colors(background, border) };
}

function ruler(color: string): vscode.DecorationRenderOptions {
  return { overviewRulerColor: new vscode.ThemeColor(color), overviewRulerLane: vscode.OverviewRulerLane.Left };
}
