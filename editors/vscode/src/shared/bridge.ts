// The messages between the extension host and the panel's webview.

import type * as wire from "./protocol";

/** What the panel shows around, or in place of, the session. */
export type Screen =
  | { kind: "starting" | "untrusted" | "noFolder" }
  | { kind: "failed"; message: string }
  | { kind: "ready"; status: wire.StatusResponse };

/** An attachment that waits in the composer. */
export interface Chip {
  label: string;
  attachment: wire.Attachment;
}

/** The commands that the panel may run, by a name of its own. It can run no others. */
export const PANEL_COMMANDS = {
  stop: "pilcrow.stop",
  continue: "pilcrow.continue",
  pickModel: "pilcrow.pickModel",
  pickMode: "pilcrow.pickMode",
  pickThinking: "pilcrow.pickThinking",
  sessions: "pilcrow.sessions",
  jobs: "pilcrow.jobs",
  setKey: "pilcrow.setKey",
  restart: "pilcrow.restart",
  log: "pilcrow.log",
  settings: "pilcrow.settings",
  trust: "workbench.trust.manage",
  openFolder: "workbench.action.files.openFolder",
} as const;

/** What the panel can ask of the host. */
export interface Host {
  /** The page has loaded and holds nothing yet. */
  ready(): void;
  focusChanged(focused: boolean): void;
  run(command: keyof typeof PANEL_COMMANDS): Promise<void>;
  /** Starts a turn, or steers the running one. With `rewindTo`, first goes back to just before that turn. */
  send(text: string, attachments: wire.Attachment[], rewindTo: wire.TurnId | null): Promise<void>;
  answer(params: wire.AnswerParams): Promise<void>;
  approvePlan(mode: wire.Mode): Promise<void>;
  earlier(before: number): Promise<wire.HistoryResponse>;
  showProposal(approvalId: wire.ApprovalId, uri: string): Promise<void>;
  reviewChanges(turnId: wire.TurnId, path: string | null): Promise<void>;
  undo(turnId: wire.TurnId): Promise<void>;
  recentSessions(): Promise<wire.SessionSummary[]>;
  resume(sessionId: wire.SessionId): Promise<void>;
  slashCommands(): Promise<wire.SlashCommand[]>;
  findFiles(query: string): Promise<wire.FoundFile[]>;
  fromEditor(what: "selection" | "problems"): Chip;
  localModels(): Promise<wire.ModelInfo[]>;
  useModel(model: wire.ModelInfo): Promise<void>;
  openFile(path: string, line: number | null): Promise<void>;
  copy(text: string): Promise<void>;
}

/** A call of one of the `Host` methods. */
export interface ToHost {
  id: number;
  method: keyof Host;
  args: unknown[];
}

/** What the host tells the panel. Each post is a list of these. */
export type ToPanel =
  | { type: "screen"; screen: Screen }
  | { type: "session"; session: wire.SessionResponse }
  | { type: "event"; event: wire.Event }
  | { type: "attach"; chip: Chip }
  | { type: "focus" }
  | { type: "result"; id: number; value?: unknown; error?: string };
