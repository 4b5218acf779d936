// The line of actions above each hunk.

import * as vscode from "vscode";
import type { Hunk, HunkId } from "../../shared/protocol";
import { Disposer } from "../disposer";
import { type ReviewFile, type ReviewModel, SCHEME } from "./model";

/** The argument that a lens passes to its command. */
export interface LensTarget {
  source: string;
  uri: string;
  hunkId: HunkId;
}

export class Lenses extends Disposer implements vscode.CodeLensProvider {
  private readonly emitter = this.own(new vscode.EventEmitter<void>());
  readonly onDidChangeCodeLenses = this.emitter.event;
  /** Present only during a review, so that VS Code does not ask for lenses at other times. */
  private registration: vscode.Disposable | undefined;

  constructor(private readonly model: ReviewModel) {
    super();
    this.own({ dispose: () => void this.registration?.dispose() });
    this.own(
      model.onDidChange(() => {
        if (model.files.length === 0) {
          this.registration?.dispose();
          this.registration = undefined;
        } else if (this.registration) {
          this.emitter.fire();
        } else {
          this.registration = vscode.languages.registerCodeLensProvider([{ scheme: "file" }, { scheme: SCHEME }], this);
        }
      }),
    );
  }

  provideCodeLenses({ uri }: vscode.TextDocument): vscode.CodeLens[] {
    const file = this.model.at(uri);
    if (file?.shown.toString() !== uri.toString()) return [];
    const { hunks } = file.diff;
    return hunks.flatMap((hunk, index) => {
      const range = new vscode.Range(hunk.range.start.line, 0, hunk.range.start.line, 0);
      const target: LensTarget = { source: file.source, uri: file.diff.uri, hunkId: hunk.id };
      const position: Action[] = hunks.length > 1 ? [[`${index + 1} of ${hunks.length}`, ""]] : [];
      // VS Code trims an ordinary space after an icon.
      return [...actions(file, hunk), ...position].map(
        ([title, command]) =>
          new vscode.CodeLens(range, {
            title: title.replace(") ", ")\u00a0"),
            command,
            arguments: command ? [target] : [],
          }),
      );
    });
  }
}

type Action = [title: string, command: string];

function actions({ kind, diff }: ReviewFile, { conflict }: Hunk): Action[] {
  const what = { modify: "", create: " new file", delete: " deletion" }[diff.operation];
  const warning: Action = ["$(warning) Conflict: you changed these lines, so they stay yours", ""];
  if (kind === "changes") {
    const keep: Action = [`$(check) Keep${what}`, "pilcrow.keepHunk"];
    return conflict ? [warning, keep] : [keep, [`$(discard) Undo${what}`, "pilcrow.undoHunk"]];
  }
  return [
    conflict ? warning : [`$(check) Accept${what}`, "pilcrow.acceptHunk"],
    [`$(close) Reject${what}`, "pilcrow.rejectHunk"],
    ["$(comment) Comment", "pilcrow.commentHunk"],
  ];
}
