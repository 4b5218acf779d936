// Shows the lines that are not in the buffer, in place. A comment thread is the only thing in the stable API that
// makes room between lines without changing the document.

import * as vscode from "vscode";
import { count, lines } from "../../shared/format";
import type { Hunk } from "../../shared/protocol";
import { Disposer } from "../disposer";
import { lastLine, sides } from "./hunks";
import { markup } from "./markup";
import type { ReviewFile } from "./model";

/** Threads are heavy, so they are made only for the hunks in view and this many below. One made above would shift the view. */
const AHEAD = 2;
/** Each thread pushes later hunks out of view, so only this many are made before the view is looked at again. */
const BATCH = 4;
/** Once there are this many, those out of view go. */
const MAX_THREADS = 40;

interface Inset {
  thread: vscode.CommentThread;
  file: ReviewFile;
  hunk: Hunk;
  /** The line that it was last put under, and what it was last given to show. */
  line: number;
  content?: string;
}

export class Insets extends Disposer {
  private controller: vscode.CommentController | undefined;
  private insets = new Map<string, Inset>();

  /** The hunk that a thread's button belongs to. */
  of(thread: unknown): { file: ReviewFile; hunk: Hunk } | undefined {
    return [...this.insets.values()].find((inset) => inset.thread === thread);
  }

  /** Says whether any hunk in view still lacks its thread. */
  draw(views: { editor: vscode.TextEditor; file: ReviewFile }[]): boolean {
    let wanted = 0;
    const before = this.insets;
    this.insets = new Map();
    for (const { editor, file } of views) {
      if (file.shown === file.other) continue;
      const near = nearView(editor, file.diff.hunks);
      for (const hunk of before.size < MAX_THREADS ? file.diff.hunks : near) {
        const line = lastLine(hunk.range);
        // A thread cannot lose its range, so a hunk that reaches the top of the file gets a new one.
        const key = `${file.source} ${file.diff.uri} ${hunk.id} ${String(line < 0)}`;
        let inset = this.insets.get(key) ?? before.get(key);
        if (!inset && near.includes(hunk) && sides(hunk, file.kind).absent.text && ++wanted <= BATCH) {
          inset = { thread: this.create(file.uri, line), line, file, hunk };
        }
        if (!inset) continue;
        this.insets.set(key, Object.assign(inset, { file, hunk }));
        fill(inset, editor);
      }
    }
    const gone = [...before].filter(([key]) => !this.insets.has(key)).map(([, inset]) => inset);
    for (const { thread } of gone) thread.dispose();
    holdStill(gone);
    return wanted > BATCH;
  }

  private create(uri: vscode.Uri, line: number): vscode.CommentThread {
    this.controller ??= this.own(vscode.comments.createCommentController("pilcrow", "pilcrow"));
    // A thread with no range belongs to the whole file, and is drawn above its first line.
    const range = line < 0 ? undefined : under(line);
    const thread = this.controller.createCommentThread(uri, range as vscode.Range, []);
    thread.canReply = false;
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    return thread;
  }
}

function nearView({ visibleRanges }: vscode.TextEditor, hunks: Hunk[]): Hunk[] {
  const [top, bottom] = [visibleRanges[0]?.start.line ?? 0, visibleRanges.at(-1)?.end.line ?? 0];
  const below = hunks.findLastIndex(({ range }) => lastLine(range) <= bottom) + 1;
  return hunks
    .slice(0, below + AHEAD)
    .filter(({ range }) => lastLine(range) >= top - 1)
    .slice(0, MAX_THREADS / 2);
}

/** The editor keeps its offset in pixels, so its text would jump when threads above the view go. */
function holdStill(gone: Inset[]): void {
  for (const editor of vscode.window.visibleTextEditors) {
    const top = editor.visibleRanges[0]?.start.line ?? 0;
    if (gone.some(({ file, line }) => line < top - 1 && file.uri.toString() === editor.document.uri.toString())) {
      editor.revealRange(under(top), vscode.TextEditorRevealType.AtTop);
    }
  }
}

function under(line: number): vscode.Range {
  return new vscode.Range(line, 0, line, 0);
}

function fill(inset: Inset, { document, options }: vscode.TextEditor): void {
  const { thread, file, hunk } = inset;
  const line = lastLine(hunk.range);
  if (line !== inset.line) thread.range = under(line);
  inset.line = line;

  const { absent } = sides(hunk, file.kind);
  const content = JSON.stringify([absent, hunk.conflict]);
  if (content === inset.content) return;
  inset.content = content;
  thread.contextValue = file.kind === "proposal" && hunk.conflict ? "conflict" : file.kind;
  thread.label = `${file.kind === "proposal" ? "Proposed" : "Removed"}: ${count(lines(absent.text).length, "line")}`;
  thread.comments = markup(absent, document.languageId, Number(options.tabSize)).map((html) => {
    const body = new vscode.MarkdownString(html);
    body.supportHtml = true;
    return { body, mode: vscode.CommentMode.Preview, author: { name: "" } };
  });
}
