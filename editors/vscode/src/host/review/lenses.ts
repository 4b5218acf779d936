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

/** Lenses slow the editor down by the hundred, so they are given a page at a time: the pages in view, and one on either side. */
const PAGE = 15;

export class Lenses extends Disposer implements vscode.CodeLensProvider {
  private readonly emitter = this.own(new vscode.EventEmitter<void>());
  readonly onDidChangeCodeLenses = this.emitter.event;
  /** Made at the first review, and then kept: VS Code would go on showing the lenses of a provider that has gone. */
  private registration: vscode.Disposable | undefined;
  /** The pages that each document was last given. */
  private readonly given = new WeakMap<vscode.TextDocument, string>();

  constructor(private readonly model: ReviewModel) {
    super();
    this.own(
      model.onDidChange(() => {
        this.registration ??= this.own(
          vscode.languages.registerCodeLensProvider([{ scheme: "file" }, { scheme: SCHEME }], this),
        );
        this.emitter.fire();
      }),
    );
    this.own(vscode.window.onDidChangeTextEditorVisibleRanges(({ textEditor }) => this.follow(textEditor)));
    this.own(
      vscode.window.onDidChangeVisibleTextEditors((editors) => editors.forEach((editor) => this.follow(editor))),
    );
  }

  private follow({ document }: vscode.TextEditor): void {
    const hunks = this.model.at(document.uri)?.diff.hunks;
    if (hunks && this.given.get(document) !== pages(document, hunks).join()) this.emitter.fire();
  }

  provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
    const { uri } = document;
    const file = this.model.at(uri);
    if (file?.shown.toString() !== uri.toString()) return [];
    const { hunks } = file.diff;
    const wanted = pages(document, hunks);
    this.given.set(document, wanted.join());
    return hunks.flatMap((hunk, index) => {
      if (!wanted.includes(Math.floor(index / PAGE))) return [];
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

function pages(document: vscode.TextDocument, hunks: Hunk[]): number[] {
  const pageAt = (line: number) => Math.floor(hunks.filter(({ range }) => range.start.line < line).length / PAGE);
  const spans = vscode.window.visibleTextEditors
    .filter((editor) => editor.document === document)
    .flatMap(({ visibleRanges }) => visibleRanges)
    .map(({ start, end }) => ({ first: pageAt(start.line) - 1, last: pageAt(end.line) + 1 }));
  return Array.from({ length: Math.ceil(hunks.length / PAGE) }, (_, page) => page).filter((page) =>
    spans.some(({ first, last }) => page >= first && page <= last),
  );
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
