// Shows the lines that are not in the buffer, in place. A comment thread is the only thing in the stable API that
// makes room between lines without changing the document.

import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { count, lines } from "../../shared/format";
import type { Hunk } from "../../shared/protocol";
import { Disposer } from "../disposer";
import { drawable, lastLine, sides } from "./hunks";
import { markup } from "./markup";
import type { Place, ReviewFile } from "./model";

/** Threads are heavy, so they are made only for the hunks in view and this many below. One made above would shift the view. */
const AHEAD = 2;
/** Each thread pushes later hunks out of view, so only this many are made before the view is looked at again. */
const BATCH = 4;
/** Once there are this many, those out of view go. */
const MAX_THREADS = 40;

interface Inset extends Place {
  thread: vscode.CommentThread;
}

export class Insets extends Disposer {
  private controller: vscode.CommentController | undefined;
  private insets = new Map<string, Inset>();

  /** The hunk that a thread's button belongs to. */
  of(thread: unknown): Place | undefined {
    return [...this.insets.values()].find((inset) => inset.thread === thread);
  }

  /** Says whether any hunk in view still lacks its thread. */
  draw(views: { editor: vscode.TextEditor; file: ReviewFile }[]): boolean {
    let wanted = 0;
    const before = this.insets;
    this.insets = new Map();
    for (const { editor, file } of views) {
      if (file.shown === file.other) continue;
      const near = new Set(nearView(editor, file.diff.hunks));
      for (const hunk of before.size < MAX_THREADS ? file.diff.hunks : near) {
        const line = lastLine(hunk.range);
        // A thread cannot lose its range, so a hunk that reaches the top of the file gets a new one.
        const key = `${file.source} ${file.diff.uri} ${hunk.id} ${String(line < 0)}`;
        const inset = this.insets.get(key) ?? before.get(key);
        if (inset) {
          this.insets.set(key, update(inset, { file, hunk }, editor));
        } else if (near.has(hunk) && sides(hunk, file.kind).absent.text && ++wanted <= BATCH) {
          this.insets.set(key, this.create({ file, hunk }, editor));
        }
      }
    }
    const gone = [...before].filter(([key]) => !this.insets.has(key)).map(([, inset]) => inset);
    for (const { thread } of gone) thread.dispose();
    holdStill(gone);
    return wanted > BATCH;
  }

  private create(place: Place, editor: vscode.TextEditor): Inset {
    this.controller ??= this.own(vscode.comments.createCommentController("pilcrow", "pilcrow"));
    const line = lastLine(place.hunk.range);
    // A thread with no range belongs to the whole file, and is drawn above its first line.
    const range = line < 0 ? undefined : under(line);
    // VS Code holds back a thread's other fields for 100 ms, and renders the comments given here meanwhile.
    const thread = this.controller.createCommentThread(place.file.uri, range as vscode.Range, comments(place, editor));
    thread.canReply = false;
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    Object.assign(thread, heading(place));
    return { ...place, thread };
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
    const here = gone.filter(({ file }) => file.uri.toString() === editor.document.uri.toString());
    if (here.some(({ hunk }) => lastLine(hunk.range) < top - 1)) {
      editor.revealRange(under(top), vscode.TextEditorRevealType.AtTop);
    }
  }
}

function under(line: number): vscode.Range {
  return new vscode.Range(line, 0, line, 0);
}

/** Sets only what has changed, because VS Code lays a thread out anew for anything that is set. */
function update({ thread, file, hunk }: Inset, place: Place, editor: vscode.TextEditor): Inset {
  const now = place.hunk;
  if (lastLine(now.range) !== lastLine(hunk.range)) thread.range = under(lastLine(now.range));
  const isSame = now === hunk || isDeepStrictEqual(sides(now, file.kind).absent, sides(hunk, file.kind).absent);
  if (!isSame) thread.comments = comments(place, editor);
  if (!isSame || now.conflict !== hunk.conflict) Object.assign(thread, heading(place));
  return { ...place, thread };
}

function heading({ file: { kind }, hunk }: Place): Pick<vscode.CommentThread, "contextValue" | "label"> {
  const { absent } = sides(hunk, kind);
  const cut = drawable(absent).text === absent.text ? "" : ". Only the start fits here: Show Side by Side has all";
  return {
    contextValue: kind === "proposal" && hunk.conflict ? "conflict" : kind,
    label: `${kind === "proposal" ? "Proposed" : "Removed"}: ${count(lines(absent.text).length, "line")}${cut}`,
  };
}

function comments({ file, hunk }: Place, { document, options }: vscode.TextEditor): vscode.Comment[] {
  return markup(drawable(sides(hunk, file.kind).absent), document.languageId, Number(options.tabSize)).map((html) => {
    const body = new vscode.MarkdownString(html);
    body.supportHtml = true;
    return { body, mode: vscode.CommentMode.Preview, author: { name: "" } };
  });
}
