// Generated from schema/protocol.json by `npm run generate`. Do not edit.

/**
 * How much the agent may do without asking.
 */
export type Mode =
  /**
   * Only reads and searches.
   */
  | "plan"
  /**
   * Edits and commands wait for the user.
   */
  | "ask"
  /**
   * Edits land at once, and commands run in the sandbox.
   */
  | "auto";
/**
 * Names a conversation.
 */
export type SessionId = string;
/**
 * How hard the model thinks.
 */
export type Thinking =
  /**
   * The provider's default.
   */
  | "unset"
  /**
   * No reasoning.
   */
  | "off"
  /**
   * The least reasoning.
   */
  | "minimal"
  /**
   * Little reasoning.
   */
  | "low"
  /**
   * Some reasoning.
   */
  | "medium"
  /**
   * Much reasoning.
   */
  | "high"
  /**
   * More than `high`.
   */
  | "xhigh"
  /**
   * The most that the model offers.
   */
  | "max";
/**
 * How far a step has come.
 */
export type TodoStatus = "pending" | "active" | "done";
export type Event =
  /**
   * The parameters of `pilcrow/event`, and an item of a session's history.
   */
  {
    sessionId: SessionId;
    /**
     * `null` between turns.
     */
    turnId?: TurnId | null;
    /**
     * Rises by one within a session, from 1 each time a server opens it. 0 in history.
     */
    seq: number;
  } &
    /**
     * A turn began.
     */
    (
      | {
          type: "turnStarted";
          cause: TurnCause;
          /**
           * The prompt, if there is one.
           */
          input?: Input | null;
        }
      /**
       * The next piece of the reply.
       */
      | {
          type: "text";
          text: string;
        }
      /**
       * The next piece of the model's reasoning.
       */
      | {
          type: "thinking";
          text: string;
        }
      /**
       * A request failed and will be sent again. Discard the text and thinking since the last event of another type.
       */
      | {
          type: "retry";
          message: string;
          waitMs: number;
        }
      /**
       * A tool call began.
       */
      | {
          type: "toolStarted";
          callId: CallId;
          name: string;
          /**
           * An object, or the raw text if the model's JSON was broken.
           */
          arguments: unknown;
          /**
           * The call in one line, such as `read_file src/main.rs`.
           */
          title: string;
        }
      /**
       * The next piece of a running command's output.
       */
      | {
          type: "toolOutput";
          callId: CallId;
          text: string;
        }
      /**
       * A tool call ended; `output` is what the model is given.
       */
      | {
          type: "toolEnded";
          callId: CallId;
          ok: boolean;
          output: string;
        }
      | (Approval &
          /**
           * The user is asked something. Sent again, whole, whenever it changes.
           */
          {
            type: "approval";
          })
      /**
       * An approval was answered or withdrawn.
       */
      | {
          type: "approvalClosed";
          approvalId: ApprovalId;
        }
      | (Usage &
          /**
           * What one model request used.
           */
          {
            type: "usage";
          })
      /**
       * A message from `pilcrow/turn/steer` joined the conversation.
       */
      | {
          type: "steered";
          input: Input;
        }
      /**
       * The mode, model, totals or to-do list changed.
       */
      | {
          type: "state";
          state: SessionState;
        }
      /**
       * A background job started or ended.
       */
      | {
          type: "job";
          job: Job;
        }
      /**
       * Older messages were replaced by a summary in what the model is sent.
       */
      | {
          type: "compacted";
          summary: string;
        }
      /**
       * A turn's changes were taken back. Undoing `undoId` puts them back.
       */
      | {
          type: "undone";
          undoneTurnId: TurnId;
          undoId: TurnId;
          hunks: HunkId[];
          conflicts: HunkId[];
        }
      /**
       * `/new` or `/load` asks the client to resume and show another session.
       */
      | {
          type: "switched";
          to: SessionId;
        }
      /**
       * Something for the user that is not part of the reply.
       */
      | {
          type: "notice";
          severity: Severity;
          message: string;
        }
      /**
       * A turn ended. There is exactly one for each turn, and it is the turn's last event.
       */
      | {
          type: "turnEnded";
          reason: EndReason;
          message?: string | null;
          /**
           * The paths that the turn changed; `pilcrow/turn/changes` gives the hunks.
           */
          changed?: string[];
        }
    );
/**
 * Names a turn, or an undo.
 */
export type TurnId = string;
/**
 * What began a turn.
 */
export type TurnCause =
  /**
   * A prompt.
   */
  | "user"
  /**
   * `pilcrow/turn/continue`.
   */
  | "continue"
  /**
   * A background job finished.
   */
  | "job"
  /**
   * A slash command or a compaction. Such a turn is not stored.
   */
  | "command";
/**
 * Who speaks.
 */
export type Role =
  /**
   * The person in the chat.
   */
  | "user"
  /**
   * The program around the agent, with an instruction.
   */
  | "developer";
/**
 * Names a tool call.
 */
export type CallId = string;
/**
 * Names a question to the user.
 */
export type ApprovalId = string;
/**
 * What an approval is about.
 */
export type ApprovalKind = "edit" | "command" | "tool" | "trust";
/**
 * One step of a workspace edit.
 */
export type DocumentChange = DocumentEdit | FileOperation;
/**
 * An LSP resource operation.
 */
export type FileOperation =
  | {
      kind: "create";
      uri: string;
    }
  | {
      kind: "delete";
      uri: string;
    };
/**
 * What happens to a file as a whole. A move is a `delete` and a `create` whose hunks have the same id.
 */
export type Operation = "modify" | "create" | "delete";
/**
 * Names a hunk, while it is proposed and after it has landed.
 */
export type HunkId = string;
/**
 * Names a background job, such as `bg-1`.
 */
export type JobId = string;
/**
 * Where a job stands.
 */
export type JobState = "running" | "exited" | "killed" | "timedOut";
/**
 * How serious a diagnostic or a notice is.
 */
export type Severity = "error" | "warning" | "info" | "hint";
/**
 * Why a turn ended.
 */
export type EndReason = "done" | "cancelled" | "guard" | "error";
/**
 * A format for a session outside the store.
 */
export type ExportFormat =
  /**
   * For people.
   */
  | "markdown"
  /**
   * For `pilcrow/session/import`.
   */
  | "jsonl";
/**
 * Something sent along with a prompt.
 */
export type Attachment =
  /**
   * A file's current text, or a picture file.
   */
  | {
      type: "file";
      uri: string;
    }
  /**
   * A folder's listing.
   */
  | {
      type: "folder";
      uri: string;
    }
  /**
   * Part of a document.
   */
  | {
      type: "selection";
      uri: string;
      range: Range;
    }
  /**
   * Problems that the editor shows.
   */
  | {
      type: "diagnostics";
      diagnostics: Diagnostic[];
    }
  /**
   * A PNG, JPEG, GIF or WebP picture; `data` is Base64.
   */
  | {
      type: "image";
      mediaType: string;
      data: string;
    }
  /**
   * Text that is in no file, such as piped input.
   */
  | {
      type: "text";
      name: string;
      text: string;
    };
/**
 * The user's decision.
 */
export type Decision = "accept" | "reject" | "always";
/**
 * What to look up.
 */
export type Navigation = "definition" | "references" | "hover" | "symbols";

export interface Protocol {
  clientRequests: {
    "pilcrow/status": {
      params: NoParams;
      result: StatusResponse;
    };
    "pilcrow/session/new": {
      params: NewParams;
      result: SessionResponse;
    };
    "pilcrow/session/resume": {
      params: ResumeParams;
      result: SessionResponse;
    };
    "pilcrow/session/history": {
      params: HistoryParams;
      result: HistoryResponse;
    };
    "pilcrow/session/list": {
      params: ListParams;
      result: ListResponse;
    };
    "pilcrow/session/configure": {
      params: ConfigureParams;
      result: SessionState;
    };
    "pilcrow/session/rename": {
      params: RenameParams;
      result: null;
    };
    "pilcrow/session/fork": {
      params: ForkParams;
      result: SessionResponse;
    };
    "pilcrow/session/rewind": {
      params: TurnParams;
      result: RewindResponse;
    };
    "pilcrow/session/compact": {
      params: SessionParams;
      result: null;
    };
    "pilcrow/session/export": {
      params: ExportParams;
      result: Transcript;
    };
    "pilcrow/session/import": {
      params: Transcript;
      result: SessionResponse;
    };
    "pilcrow/session/close": {
      params: SessionParams;
      result: null;
    };
    "pilcrow/session/delete": {
      params: SessionParams;
      result: null;
    };
    "pilcrow/turn/send": {
      params: SendParams;
      result: TurnResponse;
    };
    "pilcrow/turn/steer": {
      params: SendParams;
      result: TurnResponse;
    };
    "pilcrow/turn/continue": {
      params: ContinueParams;
      result: TurnResponse;
    };
    "pilcrow/turn/cancel": {
      params: SessionParams;
      result: null;
    };
    "pilcrow/turn/changes": {
      params: TurnParams;
      result: ChangesResponse;
    };
    "pilcrow/turn/undo": {
      params: UndoParams;
      result: UndoResponse;
    };
    "pilcrow/plan/approve": {
      params: ApprovePlanParams;
      result: TurnResponse;
    };
    "pilcrow/approval/answer": {
      params: AnswerParams;
      result: AnswerResponse;
    };
    "pilcrow/job/list": {
      params: SessionParams;
      result: JobListResponse;
    };
    "pilcrow/job/output": {
      params: JobParams;
      result: JobOutputResponse;
    };
    "pilcrow/job/kill": {
      params: JobParams;
      result: null;
    };
    "pilcrow/model/list": {
      params: ModelListParams;
      result: ModelListResponse;
    };
    "pilcrow/command/list": {
      params: NoParams;
      result: CommandListResponse;
    };
    "pilcrow/file/find": {
      params: FileFindParams;
      result: FileFindResponse;
    };
    "pilcrow/permission/list": {
      params: NoParams;
      result: PermissionListResponse;
    };
    "pilcrow/permission/revoke": {
      params: RevokeParams;
      result: PermissionListResponse;
    };
  };
  serverRequests: {
    "workspace/applyEdit": {
      params: ApplyEditParams;
      result: ApplyEditResponse;
    };
    "pilcrow/editor/sync": {
      params: SyncParams;
      result: unknown;
    };
    "pilcrow/editor/diagnostics": {
      params: DiagnosticsParams;
      result: DiagnosticsResponse;
    };
    "pilcrow/editor/navigate": {
      params: NavigateParams;
      result: NavigateResponse;
    };
  };
  clientNotifications: {
    "pilcrow/editor/focus": {
      params: FocusParams;
    };
  };
  serverNotifications: {
    "pilcrow/event": {
      params: Event;
    };
  };
}
/**
 * The parameters of a request that takes none.
 */
export interface NoParams {
  [k: string]: unknown;
}
/**
 * The result of `pilcrow/status`: what a new session would use.
 */
export interface StatusResponse {
  provider?: string | null;
  model?: string | null;
  /**
   * Why no turn can run, and how to fix it.
   */
  problem?: string | null;
  /**
   * Faults in the settings that do not stop a turn.
   */
  warnings: string[];
}
/**
 * The parameters of `pilcrow/session/new`.
 */
export interface NewParams {
  mode?: Mode | null;
  /**
   * Unique within the workspace.
   */
  name?: string | null;
  /**
   * Keeps the session in memory only.
   *
   * @default false
   */
  unsaved?: boolean;
}
/**
 * An open session, with all that a client needs to draw it.
 */
export interface SessionResponse {
  sessionId: SessionId;
  state: SessionState;
  /**
   * Past events, oldest first, to be drawn like live ones.
   */
  history: Event[];
  /**
   * Present if there is more: pass it to `pilcrow/session/history`.
   */
  earlier?: number | null;
  /**
   * The last event that this response covers. Skip live events up to it.
   */
  seq: number;
  /**
   * The turn that is running now.
   */
  running?: TurnId | null;
  /**
   * The last turn stopped short, so `pilcrow/turn/continue` is worth offering.
   */
  interrupted: boolean;
  /**
   * The last turn's server ended while a call waited for the user. `pilcrow/turn/continue` with `askAgain` brings
   * the approval back.
   */
  waiting: boolean;
  approvals: Approval[];
  jobs: Job[];
}
/**
 * What a status line shows.
 */
export interface SessionState {
  name?: string | null;
  mode: Mode;
  /**
   * Absent until it is known.
   */
  provider?: string | null;
  /**
   * Absent until it is known.
   */
  model?: string | null;
  thinking: Thinking;
  /**
   * The total of the session.
   */
  usage: Usage;
  /**
   * The total of the latest turn.
   */
  turnUsage: Usage;
  /**
   * About how many tokens the next request holds.
   */
  contextTokens: number;
  /**
   * Absent until it is known.
   */
  contextWindow?: number | null;
  todo: TodoItem[];
}
/**
 * Tokens used, and their cost.
 */
export interface Usage {
  /**
   * Input tokens that were neither read from the cache nor written to it.
   */
  input: number;
  /**
   * Input tokens read from the provider's cache.
   */
  cacheRead: number;
  /**
   * Input tokens written to the provider's cache.
   */
  cacheWrite: number;
  /**
   * Output tokens, reasoning included.
   */
  output: number;
  /**
   * US dollars. Absent if the model's prices are unknown.
   */
  costUsd?: number | null;
}
/**
 * A step of the model's plan.
 */
export interface TodoItem {
  text: string;
  status: TodoStatus;
}
/**
 * A prompt, as it is shown.
 */
export interface Input {
  role: Role;
  text: string;
  /**
   * A label for each attachment.
   */
  attachments?: string[];
}
/**
 * An open question. The server owns it, and any front end may answer it.
 */
export interface Approval {
  approvalId: ApprovalId;
  /**
   * The tool call that waits. Empty for `trust`.
   */
  callId: CallId;
  kind: ApprovalKind;
  /**
   * One line that says what is asked.
   */
  title: string;
  /**
   * The exact command line or script.
   */
  command?: string | null;
  /**
   * More to read before deciding: why it asks, a tool's arguments, the settings to be trusted.
   */
  detail?: string | null;
  /**
   * What `always` would allow from now on. Absent if it would be the same as `accept`.
   */
  always?: string | null;
  /**
   * The undecided hunks that have no conflict, for preview. The server applies them; a client must not.
   */
  edit?: WorkspaceEdit | null;
  /**
   * The undecided hunks, by file.
   */
  files?: FileDiff[];
}
/**
 * An LSP workspace edit. Exactly one of the two fields is present.
 */
export interface WorkspaceEdit {
  changes?: {
    [k: string]: TextEdit[];
  } | null;
  documentChanges?: DocumentChange[] | null;
}
/**
 * An LSP text edit.
 */
export interface TextEdit {
  range: Range;
  newText: string;
}
/**
 * An LSP range; `end` is exclusive.
 */
export interface Range {
  start: Position;
  end: Position;
}
/**
 * An LSP position: zero-based, with `character` in the encoding agreed at `initialize`.
 */
export interface Position {
  line: number;
  character: number;
}
/**
 * Edits to one version of one document.
 */
export interface DocumentEdit {
  textDocument: DocumentVersion;
  edits: TextEdit[];
}
/**
 * A document, and its version if it is open.
 */
export interface DocumentVersion {
  uri: string;
  version?: number | null;
}
/**
 * The hunks of one file.
 */
export interface FileDiff {
  uri: string;
  /**
   * The name to show: relative to the workspace where possible.
   */
  path: string;
  operation: Operation;
  /**
   * The version of the open document that the ranges refer to.
   */
  version?: number | null;
  /**
   * A unified diff, with `a/` and `b/` prefixes.
   */
  diff: string;
  hunks: Hunk[];
}
/**
 * A run of whole lines that is replaced.
 */
export interface Hunk {
  /**
   * Hunks of several files that share an id are decided together.
   */
  id: HunkId;
  /**
   * Where the hunk is in today's text: it covers `oldText` in a proposal, and `newText` in a turn's changes.
   */
  range: Range;
  oldText: string;
  newText: string;
  /**
   * The user has changed these lines, so accepting or undoing the hunk would leave them as they are.
   */
  conflict?: boolean;
  /**
   * The words that differ, for highlighting. Absent where whole lines differ.
   */
  words?: ChangedWords | null;
}
/**
 * Ranges within a hunk's own `oldText` and `newText`, whose first line is line 0. Each lies on one line.
 */
export interface ChangedWords {
  old: Range[];
  new: Range[];
}
/**
 * A background job.
 */
export interface Job {
  jobId: JobId;
  command: string;
  state: JobState;
  /**
   * It began in the foreground and ran too long, so a headless run waits for it. Its end starts a turn, whose
   * `turnStarted` comes before the `job` event that reports the end.
   */
  moved: boolean;
  exitCode?: number | null;
  elapsedMs: number;
}
/**
 * The parameters of `pilcrow/session/resume`.
 */
export interface ResumeParams {
  /**
   * An id, or the name of a session of this workspace.
   */
  sessionId: SessionId;
  mode?: Mode | null;
}
/**
 * The parameters of `pilcrow/session/history`.
 */
export interface HistoryParams {
  sessionId: SessionId;
  /**
   * The `earlier` of a later page.
   */
  before: number;
}
/**
 * A page of history.
 */
export interface HistoryResponse {
  /**
   * Past events, oldest first, to be drawn like live ones.
   */
  history: Event[];
  /**
   * Present if there is more: pass it to `pilcrow/session/history`.
   */
  earlier?: number | null;
}
/**
 * The parameters of `pilcrow/session/list`.
 */
export interface ListParams {
  /**
   * Keeps the sessions whose name, prompts or replies hold this text.
   */
  query?: string | null;
  /**
   * Lists the sessions of other workspaces too.
   *
   * @default false
   */
  allWorkspaces?: boolean;
  /**
   * Without it, all are listed.
   */
  limit?: number | null;
}
/**
 * The result of `pilcrow/session/list`, newest first.
 */
export interface ListResponse {
  sessions: SessionSummary[];
}
/**
 * A stored session.
 */
export interface SessionSummary {
  sessionId: SessionId;
  name?: string | null;
  /**
   * The start of its first prompt.
   */
  title: string;
  /**
   * The path of its first workspace folder.
   */
  workspace: string;
  /**
   * Milliseconds since 1970.
   */
  updatedAt: number;
}
/**
 * The parameters of `pilcrow/session/configure`. What is absent stays as it is.
 */
export interface ConfigureParams {
  sessionId: SessionId;
  mode?: Mode | null;
  /**
   * Without `model`, the provider's default model is used.
   */
  provider?: string | null;
  model?: string | null;
  thinking?: Thinking | null;
}
/**
 * The parameters of `pilcrow/session/rename`.
 */
export interface RenameParams {
  sessionId: SessionId;
  name: string;
}
/**
 * The parameters of `pilcrow/session/fork`.
 */
export interface ForkParams {
  sessionId: SessionId;
  /**
   * The last turn to keep. Without it, all are kept.
   */
  turnId?: TurnId | null;
}
/**
 * The parameters of a request about one turn.
 */
export interface TurnParams {
  sessionId: SessionId;
  turnId: TurnId;
}
/**
 * The result of `pilcrow/session/rewind`.
 */
export interface RewindResponse {
  sessionId: SessionId;
  state: SessionState;
  /**
   * Past events, oldest first, to be drawn like live ones.
   */
  history: Event[];
  /**
   * Present if there is more: pass it to `pilcrow/session/history`.
   */
  earlier?: number | null;
  /**
   * The last event that this response covers. Skip live events up to it.
   */
  seq: number;
  /**
   * The turn that is running now.
   */
  running?: TurnId | null;
  /**
   * The last turn stopped short, so `pilcrow/turn/continue` is worth offering.
   */
  interrupted: boolean;
  /**
   * The last turn's server ended while a call waited for the user. `pilcrow/turn/continue` with `askAgain` brings
   * the approval back.
   */
  waiting: boolean;
  approvals: Approval[];
  jobs: Job[];
  /**
   * The turn's prompt, to be reworded.
   */
  text: string;
  /**
   * Hunks that stayed, because the user has changed their lines.
   */
  conflicts: HunkId[];
}
/**
 * The parameters of a request that names only a session.
 */
export interface SessionParams {
  sessionId: SessionId;
}
/**
 * The parameters of `pilcrow/session/export`.
 */
export interface ExportParams {
  sessionId: SessionId;
  format: ExportFormat;
}
/**
 * The result of `pilcrow/session/export`, and the parameters of `pilcrow/session/import`.
 */
export interface Transcript {
  text: string;
}
/**
 * The parameters of `pilcrow/turn/send` and `pilcrow/turn/steer`.
 */
export interface SendParams {
  sessionId: SessionId;
  /**
   * The prompt, or a slash command. Each `@path` in it that names a file or folder is attached.
   */
  text: string;
  role?: Role | null;
  attachments?: Attachment[] | null;
}
/**
 * A problem that another language server reported.
 */
export interface Diagnostic {
  uri: string;
  range: Range;
  severity: Severity;
  message: string;
  source?: string | null;
}
/**
 * The result of a request that starts a turn.
 */
export interface TurnResponse {
  turnId: TurnId;
}
/**
 * The parameters of `pilcrow/turn/continue`.
 */
export interface ContinueParams {
  sessionId: SessionId;
  /**
   * If the session is `waiting`, puts that call to the user again rather than tell the model it was interrupted.
   *
   * @default false
   */
  askAgain?: boolean;
}
/**
 * The result of `pilcrow/turn/changes`.
 */
export interface ChangesResponse {
  /**
   * What the turn changed and has not been undone.
   */
  files: FileDiff[];
}
/**
 * The parameters of `pilcrow/turn/undo`.
 */
export interface UndoParams {
  sessionId: SessionId;
  /**
   * A turn, or an earlier undo's `undoId`.
   */
  turnId: TurnId;
  /**
   * Takes back only these hunks.
   */
  hunks?: HunkId[] | null;
}
/**
 * The result of `pilcrow/turn/undo`, sent once it has been applied.
 */
export interface UndoResponse {
  /**
   * Hunks that stayed, because the user has changed their lines.
   */
  conflicts: HunkId[];
  /**
   * Pass it as `turnId` to undo the undo.
   */
  undoId: TurnId;
}
/**
 * The parameters of `pilcrow/plan/approve`.
 */
export interface ApprovePlanParams {
  sessionId: SessionId;
  /**
   * The mode to carry the plan out in; `ask` if absent.
   */
  mode?: Mode | null;
}
/**
 * The parameters of `pilcrow/approval/answer`.
 */
export interface AnswerParams {
  approvalId: ApprovalId;
  decision: Decision;
  /**
   * Decides only these hunks. Without it, all that remain are decided.
   */
  hunks?: HunkId[] | null;
  /**
   * Passed on to the model.
   */
  feedback?: string | null;
}
/**
 * The result of `pilcrow/approval/answer`, sent once the hunks have landed.
 */
export interface AnswerResponse {
  /**
   * Accepted hunks that did not land.
   */
  conflicts: HunkId[];
}
/**
 * The result of `pilcrow/job/list`: running jobs first, then the newest.
 */
export interface JobListResponse {
  jobs: Job[];
}
/**
 * The parameters of a request about one job.
 */
export interface JobParams {
  sessionId: SessionId;
  jobId: JobId;
}
/**
 * The result of `pilcrow/job/output`.
 */
export interface JobOutputResponse {
  job: Job;
  /**
   * The head and tail of the output so far.
   */
  output: string;
}
/**
 * The parameters of `pilcrow/model/list`.
 */
export interface ModelListParams {
  /**
   * Lists only this provider. Without it, every provider that is set up.
   */
  provider?: string | null;
}
/**
 * The result of `pilcrow/model/list`.
 */
export interface ModelListResponse {
  models: ModelInfo[];
  /**
   * One line for each provider that could not be asked.
   */
  problems: string[];
}
/**
 * A model on offer. Pass `provider` and `model` to `pilcrow/session/configure` to use it.
 */
export interface ModelInfo {
  provider: string;
  model: string;
  contextWindow?: number | null;
  /**
   * US dollars for a million input tokens.
   */
  inputPrice?: number | null;
  /**
   * US dollars for a million output tokens.
   */
  outputPrice?: number | null;
}
/**
 * The result of `pilcrow/command/list`.
 */
export interface CommandListResponse {
  commands: SlashCommand[];
}
/**
 * A slash command. To run it, send `/name arguments` as a turn's text.
 */
export interface SlashCommand {
  /**
   * Without the slash.
   */
  name: string;
  /**
   * What follows the name, such as `[NAME]`. May be empty.
   */
  arguments: string;
  description: string;
}
/**
 * The parameters of `pilcrow/file/find`.
 */
export interface FileFindParams {
  /**
   * Letters that the path holds, in order.
   */
  query: string;
}
/**
 * The result of `pilcrow/file/find`: the 50 best matches, best first.
 */
export interface FileFindResponse {
  files: FoundFile[];
}
/**
 * A file or folder that can be attached.
 */
export interface FoundFile {
  uri: string;
  path: string;
  folder: boolean;
}
/**
 * The result of `pilcrow/permission/list` and `pilcrow/permission/revoke`.
 */
export interface PermissionListResponse {
  /**
   * The command prefixes that the user has answered `always` to in this workspace.
   */
  commands: string[];
}
/**
 * The parameters of `pilcrow/permission/revoke`.
 */
export interface RevokeParams {
  command: string;
}
/**
 * The parameters of `workspace/applyEdit`.
 */
export interface ApplyEditParams {
  label?: string | null;
  edit: WorkspaceEdit;
}
/**
 * The result of `workspace/applyEdit`.
 */
export interface ApplyEditResponse {
  applied: boolean;
  failureReason?: string | null;
}
/**
 * The parameters of `pilcrow/editor/sync`.
 */
export interface SyncParams {
  /**
   * The buffers to save, without format-on-save.
   */
  save: string[];
}
/**
 * The parameters of `pilcrow/editor/diagnostics`.
 */
export interface DiagnosticsParams {
  /**
   * The files to report on. Empty means all.
   */
  uris: string[];
  /**
   * The files have just changed: if another language server covers them and has not reported since, wait up to
   * this long for it.
   *
   * @default 0
   */
  waitMs?: number;
  /**
   * If no other language server has looked at a file yet, as when it is closed, have one do so and wait up to this
   * long for its report.
   *
   * @default 0
   */
  firstWaitMs?: number;
}
/**
 * The result of `pilcrow/editor/diagnostics`.
 */
export interface DiagnosticsResponse {
  diagnostics: Diagnostic[];
}
/**
 * The parameters of `pilcrow/editor/navigate`.
 */
export interface NavigateParams {
  kind: Navigation;
  /**
   * The document. Absent for a search of the workspace's symbols.
   */
  uri?: string | null;
  /**
   * Present for all kinds but `symbols`.
   */
  position?: Position | null;
  /**
   * What to look for among the workspace's symbols.
   */
  query?: string | null;
}
/**
 * The result of `pilcrow/editor/navigate`.
 */
export interface NavigateResponse {
  /**
   * @default []
   */
  locations?: Location[];
  /**
   * The hover text.
   */
  text?: string | null;
}
/**
 * A place in a file.
 */
export interface Location {
  uri: string;
  range: Range;
  /**
   * A symbol's kind and name.
   */
  name?: string | null;
}
/**
 * The parameters of `pilcrow/editor/focus`.
 */
export interface FocusParams {
  /**
   * The active document, if there is one.
   */
  uri?: string | null;
  /**
   * The selection; an empty range is the cursor.
   */
  selection?: Range | null;
}
/**
 * The client's `capabilities.experimental.pilcrow`.
 */
export interface EditorServices {
  /**
   * Answers `pilcrow/editor/sync`.
   *
   * @default false
   */
  sync?: boolean;
  /**
   * Answers `pilcrow/editor/diagnostics`.
   *
   * @default false
   */
  diagnostics?: boolean;
  /**
   * Answers `pilcrow/editor/navigate`.
   *
   * @default false
   */
  navigation?: boolean;
  /**
   * Takes the deletion of an open file as a `delete` operation in `workspace/applyEdit`, and the server leaves the
   * disk alone. For a client whose buffers stand in for the disk.
   *
   * @default false
   */
  deletes?: boolean;
}
/**
 * The server's `capabilities.experimental.pilcrow`.
 */
export interface ServerFacts {
  /**
   * Globs of the files that are never read. A client need not open them.
   */
  secrets: string[];
  /**
   * Globs of the ordinary files among those.
   */
  notSecrets: string[];
}
