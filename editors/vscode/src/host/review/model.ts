// What is under review: the open proposals of every session, and the changes of one finished turn.

import * as vscode from "vscode";
import type * as wire from "../../shared/protocol";
import { Disposer } from "../disposer";
import { inform, report, reportConflicts } from "../report";
import type { Server } from "../server";
import type { Sessions } from "../sessions";
import type { Kind } from "./hunks";

/** The scheme of the read-only documents that show a file with its hunks swapped in. */
export const SCHEME = "pilcrow-review";

/** One file of a proposal, or of a turn's changes. */
export interface ReviewFile {
  kind: Kind;
  /** The approval's id, or the turn's. */
  source: string;
  diff: wire.FileDiff;
  /** The file itself. */
  uri: vscode.Uri;
  /** The read-only document of the other side. */
  other: vscode.Uri;
  /** Where the hunks are drawn: `uri`, or `other` if there is no such file now. */
  shown: vscode.Uri;
}

/** One hunk under review. */
export interface Place {
  file: ReviewFile;
  hunk: wire.Hunk;
}

/** While the user types, a turn's changes are fetched again after a pause this long. */
const REFETCH_MS = 100;

export class ReviewModel extends Disposer {
  files: ReviewFile[] = [];
  private readonly emitter = this.own(new vscode.EventEmitter<void>());
  readonly onDidChange = this.emitter.event;

  private changes: (wire.TurnParams & { files: wire.FileDiff[]; kept: Set<wire.HunkId> }) | undefined;
  private readonly known = new WeakMap<wire.FileDiff, ReviewFile>();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly server: Server,
    private readonly sessions: Sessions,
  ) {
    super();
    this.own({ dispose: () => clearTimeout(this.timer) });
    this.own(sessions.onDidChange(() => this.update()));
    this.own(
      sessions.onEvent(({ type }) => {
        if (type === "undone") this.refetch().catch(report);
      }),
    );
    this.own(
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (this.at(document.uri)?.kind !== "changes" || document.uri.scheme === SCHEME) return;
        clearTimeout(this.timer);
        this.timer = setTimeout(() => void this.refetch().catch(report), REFETCH_MS);
      }),
    );
  }

  /** The file under review that `uri` shows, on either side. */
  at(uri: vscode.Uri | undefined): ReviewFile | undefined {
    const name = uri?.toString();
    return this.files.find((file) => file.uri.toString() === name || file.other.toString() === name);
  }

  /** Puts a finished turn's changes under review, in place of any other turn's. */
  async reviewChanges(turnId: wire.TurnId): Promise<ReviewFile[]> {
    this.changes = { sessionId: (await this.sessions.require()).sessionId, turnId, files: [], kept: new Set() };
    await this.refetch();
    const files = this.files.filter(({ source }) => source === turnId);
    if (files.length === 0) void inform("None of that turn's changes are left to review.");
    return files;
  }

  /** Decides `hunks` of a source, or all that remain of it. For a turn's changes, to accept is to keep and to reject is to undo. */
  async decide(
    { kind, source }: ReviewFile,
    decision: "accept" | "reject",
    hunks?: wire.HunkId[],
    feedback?: string,
  ): Promise<void> {
    if (kind === "proposal") return this.answer({ approvalId: source, decision, hunks, feedback });
    const changes = this.changes;
    if (changes?.turnId !== source) return;
    const chosen = hunks ?? changes.files.flatMap((file) => file.hunks.map(({ id }) => id));
    if (decision === "reject") await this.undo(source, chosen);
    else for (const id of chosen) changes.kept.add(id);
    await this.refetch();
  }

  async answer(params: wire.AnswerParams): Promise<void> {
    reportConflicts((await this.server.request("pilcrow/approval/answer", params)).conflicts, "applied");
  }

  async undo(turnId: wire.TurnId, hunks?: wire.HunkId[]): Promise<void> {
    const { sessionId } = await this.sessions.require();
    reportConflicts((await this.server.request("pilcrow/turn/undo", { sessionId, turnId, hunks })).conflicts, "undone");
  }

  private async refetch(): Promise<void> {
    const changes = this.changes;
    if (!changes) return;
    const { files } = await this.server.request("pilcrow/turn/changes", {
      sessionId: changes.sessionId,
      turnId: changes.turnId,
    });
    changes.files = files
      .map((file) => ({ ...file, hunks: file.hunks.filter(({ id }) => !changes.kept.has(id)) }))
      .filter(({ hunks }) => hunks.length > 0);
    if (this.changes === changes && changes.files.length === 0) this.changes = undefined;
    this.update();
  }

  private update(): void {
    if (this.changes?.sessionId !== this.sessions.current?.sessionId) this.changes = undefined;
    const { changes } = this;
    const approvals = this.sessions.all.flatMap((live) => live.approvals);
    const files = [
      ...approvals.flatMap(({ approvalId, files = [] }) =>
        files.map((diff) => this.file("proposal", approvalId, diff)),
      ),
      ...(changes?.files.map((diff) => this.file("changes", changes.turnId, diff)) ?? []),
    ];
    if (files.length === this.files.length && files.every((file, index) => file === this.files[index])) return;
    this.files = files;
    this.emitter.fire();
  }

  private file(kind: Kind, source: string, diff: wire.FileDiff): ReviewFile {
    let file = this.known.get(diff);
    if (!file) {
      const uri = vscode.Uri.parse(diff.uri);
      const other = uri.with({ scheme: SCHEME, query: source });
      const missing = diff.operation === (kind === "proposal" ? "create" : "delete");
      file = { kind, source, diff, uri, other, shown: missing ? other : uri };
      this.known.set(diff, file);
    }
    return file;
  }
}
