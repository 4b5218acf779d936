// Inline review: draws what is under review in the visible editors, and carries out the user's decisions.

import { basename } from "node:path";
import * as vscode from "vscode";
import { textOf } from "../convert";
import { Disposer } from "../disposer";
import { report } from "../report";
import { enabled } from "../settings";
import { OtherSides } from "./documents";
import { lastLine, nearest } from "./hunks";
import { Insets } from "./insets";
import { Lenses, type LensTarget } from "./lenses";
import { Marks } from "./marks";
import type { Place, ReviewFile, ReviewModel } from "./model";

type Decision = "accept" | "reject";

/** Someone who pressed a key in an editor this recently is still typing there. */
const TYPING_MS = 4_000;
/** How long the editor gets to make room for new insets, if it does not report a new view first. */
const REDRAW_MS = 300;

export class Review extends Disposer {
  private readonly marks = this.own(new Marks());
  private readonly insets = this.own(new Insets());
  private sources = new Set<string>();
  private typedAt = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(readonly model: ReviewModel) {
    super();
    this.own({ dispose: () => clearTimeout(this.timer) });
    this.own(new Lenses(model));
    this.own(new OtherSides(model));
    this.own(model.onDidChange(() => this.changed()));
    this.own(vscode.window.onDidChangeVisibleTextEditors(() => this.draw()));
    this.own(vscode.window.onDidChangeTextEditorVisibleRanges(() => this.draw()));
    this.own(vscode.window.tabGroups.onDidChangeTabs(() => this.draw()));
    this.own(
      vscode.window.onDidChangeTextEditorSelection(({ kind }) => {
        if (kind === vscode.TextEditorSelectionChangeKind.Keyboard) this.typedAt = Date.now();
      }),
    );
  }

  /** Opens a file at a hunk, or at its first, and puts the cursor there. */
  async reveal(file: ReviewFile, hunk = file.diff.hunks[0]): Promise<void> {
    const editor = await vscode.window.showTextDocument(file.shown, { preview: false });
    const line = hunk?.range.start.line ?? 0;
    editor.selection = new vscode.Selection(line, 0, line, 0);
    scrollTo(editor, line);
  }

  /** Decides the hunk that a lens or a button names. From the keyboard, decides the one at the cursor and moves on. */
  async decideHunk(decision: Decision, target: unknown, ask?: "withComment"): Promise<void> {
    const place = target ? this.named(target) : await this.atCursor();
    if (!place) return;
    let feedback;
    if (ask) {
      feedback = await vscode.window.showInputBox({
        title: "Reject with a comment",
        prompt: "What should pilcrow do instead?",
        ignoreFocusOut: true,
      });
      if (feedback === undefined) return;
    }
    await this.model.decide(place.file, decision, [place.hunk.id], feedback || undefined);
    if (!target) await this.step(1);
  }

  async decideFile(decision: Decision, uri: unknown): Promise<void> {
    const file = this.fileAt(uri);
    if (!file) return;
    await this.model.decide(
      file,
      decision,
      file.diff.hunks.map(({ id }) => id),
    );
    const next = this.model.files.find(({ source }) => source === file.source);
    if (next) await this.reveal(next);
  }

  /** Decides all of one proposal or turn: the one in the active editor, or else the first. */
  async decideAll(decision: Decision): Promise<void> {
    const file = this.fileAt(undefined) ?? this.model.files[0];
    if (file) await this.model.decide(file, decision);
  }

  /** Goes to the next or the previous hunk, across files and round the end. */
  async step(direction: 1 | -1): Promise<void> {
    const places = this.model.files.flatMap((file) => file.diff.hunks.map((hunk) => ({ file, hunk })));
    if (direction < 0) places.reverse();
    const here = this.fileAt(undefined);
    const line = vscode.window.activeTextEditor?.selection.active.line ?? 0;
    const place =
      places.find(({ file, hunk }) => file === here && (hunk.range.start.line - line) * direction > 0) ??
      places[places.findLastIndex(({ file }) => file === here) + 1] ??
      places[0];
    if (place) await this.reveal(place.file, place.hunk);
  }

  async showDiff(uri: unknown): Promise<void> {
    const file = this.fileAt(uri);
    if (!file || file.shown === file.other) return;
    const [left, right, what] =
      file.kind === "proposal" ? [file.uri, file.other, "Proposed"] : [file.other, file.uri, "Changed"];
    await vscode.commands.executeCommand("vscode.diff", left, right, `${basename(file.uri.path)} (${what})`);
  }

  private fileAt(uri: unknown): ReviewFile | undefined {
    return this.model.at(uri instanceof vscode.Uri ? uri : vscode.window.activeTextEditor?.document.uri);
  }

  private named(target: unknown): Place | undefined {
    const inset = this.insets.of(target);
    if (inset) return inset;
    const { source, uri, hunkId } = target as LensTarget;
    const file = this.model.files.find((file) => file.source === source && file.diff.uri === uri);
    const hunk = file?.diff.hunks.find(({ id }) => id === hunkId);
    return file && hunk && { file, hunk };
  }

  /** The hunk nearest the cursor. One that is out of sight is shown instead, so that no key decides it unseen. */
  private async atCursor(): Promise<Place | undefined> {
    const editor = vscode.window.activeTextEditor;
    const file = this.fileAt(undefined);
    const hunk = editor && file && nearest(file.diff.hunks, editor.selection.active.line);
    if (!hunk) return undefined;
    const inSight = editor.visibleRanges.some(
      ({ start, end }) => hunk.range.start.line <= end.line + 1 && lastLine(hunk.range) >= start.line - 1,
    );
    if (file.shown === file.other || (inSight && editor.document.uri.scheme === "file")) return { file, hunk };
    await this.reveal(file, hunk);
    return undefined;
  }

  private changed(): void {
    const { files } = this.model;
    void vscode.commands.executeCommand("setContext", "pilcrow.reviewing", files.length > 0);
    void vscode.commands.executeCommand(
      "setContext",
      "pilcrow.reviewed",
      files.flatMap(({ uri, other }) => [uri, other]),
    );
    this.draw();
    const fresh = files.filter(({ kind, source }) => kind === "proposal" && !this.sources.has(source));
    this.sources = new Set(files.map(({ source }) => source));
    const active = this.fileAt(undefined);
    const first = active && fresh.includes(active) ? active : fresh[0];
    if (first) this.present(first).catch(report);
  }

  /** Brings a new proposal into view, without moving the focus, the cursor, or the file under someone's fingers. */
  private async present(file: ReviewFile): Promise<void> {
    if (!enabled("review.reveal") || Date.now() - this.typedAt < TYPING_MS) return;
    const editor = await vscode.window.showTextDocument(file.shown, { preview: false, preserveFocus: true });
    scrollTo(editor, file.diff.hunks[0]?.range.start.line ?? 0);
  }

  private draw(): void {
    const views = [];
    for (const editor of vscode.window.visibleTextEditors) {
      const found = this.model.at(editor.document.uri);
      const file = found && isInline(editor, found) ? found : undefined;
      this.marks.draw(editor, file);
      if (file) views.push({ editor, file });
    }
    clearTimeout(this.timer);
    if (this.insets.draw(views)) this.timer = setTimeout(() => this.draw(), REDRAW_MS);
  }
}

/** Whether `editor` shows `file` by itself, rather than as half of a side-by-side view. */
function isInline({ document, viewColumn }: vscode.TextEditor, file: ReviewFile): boolean {
  const tab = vscode.window.tabGroups.all.find((group) => group.viewColumn === viewColumn)?.activeTab;
  return tab !== undefined && textOf(tab) !== undefined && document.uri.toString() === file.shown.toString();
}

function scrollTo(editor: vscode.TextEditor, line: number): void {
  // The inset needs room below the line, so a hunk in the lower half of the view counts as out of sight.
  const [view] = editor.visibleRanges;
  if (view && line >= view.start.line && line <= (view.start.line + view.end.line) / 2) return;
  const above = Math.max(line - 3, 0);
  editor.revealRange(new vscode.Range(above, 0, above, 0), vscode.TextEditorRevealType.AtTop);
}
