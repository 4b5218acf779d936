---@meta
-- Generated from schema/protocol.json by editors/nvim/scripts/generate. Do not edit.

--- The parameters of `pilcrow/approval/answer`.
---@class pilcrow.AnswerParams
---@field approvalId pilcrow.ApprovalId
---@field decision pilcrow.Decision
---@field feedback? string Passed on to the model.
---@field hunks? pilcrow.HunkId[] Decides only these hunks. Without it, all that remain are decided.

--- The result of `pilcrow/approval/answer`, sent once the hunks have landed.
---@class pilcrow.AnswerResponse
---@field conflicts pilcrow.HunkId[] Accepted hunks that did not land.

--- The parameters of `workspace/applyEdit`.
---@class pilcrow.ApplyEditParams
---@field edit pilcrow.WorkspaceEdit
---@field label? string

--- The result of `workspace/applyEdit`.
---@class pilcrow.ApplyEditResponse
---@field applied boolean
---@field failureReason? string

--- An open question. The server owns it, and any front end may answer it.
---@class pilcrow.Approval
---@field always? string What `always` would allow from now on. Absent if it would be the same as `accept`.
---@field approvalId pilcrow.ApprovalId
---@field callId pilcrow.CallId The tool call that waits. Empty for `trust`.
---@field command? string The exact command line or script.
---@field detail? string More to read before deciding: why it asks, a tool's arguments, the settings to be trusted.
---@field edit? pilcrow.WorkspaceEdit The undecided hunks that have no conflict, for preview. The server applies them; a client must not.
---@field files? pilcrow.FileDiff[] The undecided hunks, by file.
---@field kind pilcrow.ApprovalKind
---@field title string One line that says what is asked.

--- Names a question to the user.
---@alias pilcrow.ApprovalId string

--- What an approval is about.
---@alias pilcrow.ApprovalKind "edit"|"command"|"tool"|"trust"

--- The parameters of `pilcrow/plan/approve`.
---@class pilcrow.ApprovePlanParams
---@field mode? pilcrow.Mode The mode to carry the plan out in; `ask` if absent.
---@field sessionId pilcrow.SessionId

--- Something sent along with a prompt.
---@class pilcrow.Attachment
---@field data string
---@field diagnostics pilcrow.Diagnostic[]
---@field mediaType string
---@field name string
---@field range pilcrow.Range
---@field text string
---@field type "file"|"folder"|"selection"|"diagnostics"|"image"|"text"
---@field uri string

--- Names a tool call.
---@alias pilcrow.CallId string

--- Ranges within a hunk's own `oldText` and `newText`, whose first line is line 0. Each lies on one line.
---@class pilcrow.ChangedWords
---@field new pilcrow.Range[]
---@field old pilcrow.Range[]

--- The result of `pilcrow/turn/changes`.
---@class pilcrow.ChangesResponse
---@field files pilcrow.FileDiff[] What the turn changed and has not been undone.

--- The result of `pilcrow/command/list`.
---@class pilcrow.CommandListResponse
---@field commands pilcrow.SlashCommand[]

--- The parameters of `pilcrow/session/configure`. What is absent stays as it is.
---@class pilcrow.ConfigureParams
---@field mode? pilcrow.Mode
---@field model? string
---@field provider? string Without `model`, the provider's default model is used.
---@field sessionId pilcrow.SessionId
---@field thinking? pilcrow.Thinking

--- The parameters of `pilcrow/turn/continue`.
---@class pilcrow.ContinueParams
---@field askAgain? boolean If the session is `waiting`, puts that call to the user again rather than tell the model it was interrupted.
---@field sessionId pilcrow.SessionId

--- The user's decision.
---@alias pilcrow.Decision "accept"|"reject"|"always"

--- A problem that another language server reported.
---@class pilcrow.Diagnostic
---@field message string
---@field range pilcrow.Range
---@field severity pilcrow.Severity
---@field source? string
---@field uri string

--- The parameters of `pilcrow/editor/diagnostics`.
---@class pilcrow.DiagnosticsParams
---@field firstWaitMs? integer If no other language server has looked at a file yet, as when it is closed, have one do so and wait up to this long for its report.
---@field uris string[] The files to report on. Empty means all.
---@field waitMs? integer The files have just changed: if another language server covers them and has not reported since, wait up to this long for it.

--- The result of `pilcrow/editor/diagnostics`.
---@class pilcrow.DiagnosticsResponse
---@field diagnostics pilcrow.Diagnostic[]

--- One step of a workspace edit.
---@alias pilcrow.DocumentChange pilcrow.DocumentEdit|pilcrow.FileOperation

--- Edits to one version of one document.
---@class pilcrow.DocumentEdit
---@field edits pilcrow.TextEdit[]
---@field textDocument pilcrow.DocumentVersion

--- A document, and its version if it is open.
---@class pilcrow.DocumentVersion
---@field uri string
---@field version? integer

--- The client's `capabilities.experimental.pilcrow`.
---@class pilcrow.EditorServices
---@field deletes? boolean Takes the deletion of an open file as a `delete` operation in `workspace/applyEdit`, and the server leaves the disk alone. For a client whose buffers stand in for the disk.
---@field diagnostics? boolean Answers `pilcrow/editor/diagnostics`.
---@field navigation? boolean Answers `pilcrow/editor/navigate`.
---@field sync? boolean Answers `pilcrow/editor/sync`.

--- Why a turn ended.
---@alias pilcrow.EndReason "done"|"cancelled"|"guard"|"error"

--- The parameters of `pilcrow/event`, and an item of a session's history.
---@class pilcrow.Event
---@field always? string What `always` would allow from now on. Absent if it would be the same as `accept`.
---@field approvalId pilcrow.ApprovalId
---@field arguments any An object, or the raw text if the model's JSON was broken.
---@field cacheRead integer Input tokens read from the provider's cache.
---@field cacheWrite integer Input tokens written to the provider's cache.
---@field callId pilcrow.CallId
---@field cause pilcrow.TurnCause
---@field changed? string[] The paths that the turn changed; `pilcrow/turn/changes` gives the hunks.
---@field command? string The exact command line or script.
---@field conflicts pilcrow.HunkId[]
---@field costUsd? number US dollars. Absent if the model's prices are unknown.
---@field detail? string More to read before deciding: why it asks, a tool's arguments, the settings to be trusted.
---@field edit? pilcrow.WorkspaceEdit The undecided hunks that have no conflict, for preview. The server applies them; a client must not.
---@field files? pilcrow.FileDiff[] The undecided hunks, by file.
---@field hunks pilcrow.HunkId[]
---@field input pilcrow.Input|integer The prompt, if there is one.
---@field job pilcrow.Job
---@field kind pilcrow.ApprovalKind
---@field message string
---@field name string
---@field ok boolean
---@field output string|integer
---@field reason pilcrow.EndReason
---@field seq integer Rises by one within a session, from 1 each time a server opens it. 0 in history.
---@field sessionId pilcrow.SessionId
---@field severity pilcrow.Severity
---@field state pilcrow.SessionState
---@field summary string
---@field text string
---@field title string The call in one line, such as `read_file src/main.rs`.
---@field to pilcrow.SessionId
---@field turnId? pilcrow.TurnId `null` between turns.
---@field type "turnStarted"|"text"|"thinking"|"retry"|"toolStarted"|"toolOutput"|"toolEnded"|"approval"|"approvalClosed"|"usage"|"steered"|"state"|"job"|"compacted"|"undone"|"switched"|"notice"|"turnEnded"
---@field undoId pilcrow.TurnId
---@field undoneTurnId pilcrow.TurnId
---@field waitMs integer

--- A format for a session outside the store.
---@alias pilcrow.ExportFormat "markdown"|"jsonl"

--- The parameters of `pilcrow/session/export`.
---@class pilcrow.ExportParams
---@field format pilcrow.ExportFormat
---@field sessionId pilcrow.SessionId

--- The hunks of one file.
---@class pilcrow.FileDiff
---@field diff string A unified diff, with `a/` and `b/` prefixes.
---@field hunks pilcrow.Hunk[]
---@field operation pilcrow.Operation
---@field path string The name to show: relative to the workspace where possible.
---@field uri string
---@field version? integer The version of the open document that the ranges refer to.

--- The parameters of `pilcrow/file/find`.
---@class pilcrow.FileFindParams
---@field query string Letters that the path holds, in order.

--- The result of `pilcrow/file/find`: the 50 best matches, best first.
---@class pilcrow.FileFindResponse
---@field files pilcrow.FoundFile[]

--- An LSP resource operation.
---@class pilcrow.FileOperation
---@field kind "create"|"delete"
---@field uri string

--- The parameters of `pilcrow/editor/focus`.
---@class pilcrow.FocusParams
---@field selection? pilcrow.Range The selection; an empty range is the cursor.
---@field uri? string The active document, if there is one.

--- The parameters of `pilcrow/session/fork`.
---@class pilcrow.ForkParams
---@field sessionId pilcrow.SessionId
---@field turnId? pilcrow.TurnId The last turn to keep. Without it, all are kept.

--- A file or folder that can be attached.
---@class pilcrow.FoundFile
---@field folder boolean
---@field path string
---@field uri string

--- The parameters of `pilcrow/session/history`.
---@class pilcrow.HistoryParams
---@field before integer The `earlier` of a later page.
---@field sessionId pilcrow.SessionId

--- A page of history.
---@class pilcrow.HistoryResponse
---@field earlier? integer Present if there is more: pass it to `pilcrow/session/history`.
---@field history pilcrow.Event[] Past events, oldest first, to be drawn like live ones.

--- A run of whole lines that is replaced.
---@class pilcrow.Hunk
---@field conflict? boolean The user has changed these lines, so accepting or undoing the hunk would leave them as they are.
---@field id pilcrow.HunkId Hunks of several files that share an id are decided together.
---@field newText string
---@field oldText string
---@field range pilcrow.Range Where the hunk is in today's text: it covers `oldText` in a proposal, and `newText` in a turn's changes.
---@field words? pilcrow.ChangedWords The words that differ, for highlighting. Absent where whole lines differ.

--- Names a hunk, while it is proposed and after it has landed.
---@alias pilcrow.HunkId string

--- A prompt, as it is shown.
---@class pilcrow.Input
---@field attachments? string[] A label for each attachment.
---@field role pilcrow.Role
---@field text string

--- A background job.
---@class pilcrow.Job
---@field command string
---@field elapsedMs integer
---@field exitCode? integer
---@field jobId pilcrow.JobId
---@field moved boolean It began in the foreground and ran too long, so a headless run waits for it. Its end starts a turn, whose `turnStarted` comes before the `job` event that reports the end.
---@field state pilcrow.JobState

--- Names a background job, such as `bg-1`.
---@alias pilcrow.JobId string

--- The result of `pilcrow/job/list`: running jobs first, then the newest.
---@class pilcrow.JobListResponse
---@field jobs pilcrow.Job[]

--- The result of `pilcrow/job/output`.
---@class pilcrow.JobOutputResponse
---@field job pilcrow.Job
---@field output string The head and tail of the output so far.

--- The parameters of a request about one job.
---@class pilcrow.JobParams
---@field jobId pilcrow.JobId
---@field sessionId pilcrow.SessionId

--- Where a job stands.
---@alias pilcrow.JobState "running"|"exited"|"killed"|"timedOut"

--- The parameters of `pilcrow/session/list`.
---@class pilcrow.ListParams
---@field allWorkspaces? boolean Lists the sessions of other workspaces too.
---@field limit? integer Without it, all are listed.
---@field query? string Keeps the sessions whose name, prompts or replies hold this text.

--- The result of `pilcrow/session/list`, newest first.
---@class pilcrow.ListResponse
---@field sessions pilcrow.SessionSummary[]

--- A place in a file.
---@class pilcrow.Location
---@field name? string A symbol's kind and name.
---@field range pilcrow.Range
---@field uri string

--- How much the agent may do without asking.
---@alias pilcrow.Mode "plan"|"ask"|"auto"

--- A model on offer. Pass `provider` and `model` to `pilcrow/session/configure` to use it.
---@class pilcrow.ModelInfo
---@field contextWindow? integer
---@field inputPrice? number US dollars for a million input tokens.
---@field model string
---@field outputPrice? number US dollars for a million output tokens.
---@field provider string

--- The parameters of `pilcrow/model/list`.
---@class pilcrow.ModelListParams
---@field provider? string Lists only this provider. Without it, every provider that is set up.

--- The result of `pilcrow/model/list`.
---@class pilcrow.ModelListResponse
---@field models pilcrow.ModelInfo[]
---@field problems string[] One line for each provider that could not be asked.

--- The parameters of `pilcrow/editor/navigate`.
---@class pilcrow.NavigateParams
---@field kind pilcrow.Navigation
---@field position? pilcrow.Position Present for all kinds but `symbols`.
---@field query? string What to look for among the workspace's symbols.
---@field uri? string The document. Absent for a search of the workspace's symbols.

--- The result of `pilcrow/editor/navigate`.
---@class pilcrow.NavigateResponse
---@field locations? pilcrow.Location[]
---@field text? string The hover text.

--- What to look up.
---@alias pilcrow.Navigation "definition"|"references"|"hover"|"symbols"

--- The parameters of `pilcrow/session/new`.
---@class pilcrow.NewParams
---@field mode? pilcrow.Mode
---@field name? string Unique within the workspace.
---@field unsaved? boolean Keeps the session in memory only.

--- The parameters of a request that takes none.
---@alias pilcrow.NoParams table<string, any>

--- What happens to a file as a whole. A move is a `delete` and a `create` whose hunks have the same id.
---@alias pilcrow.Operation "modify"|"create"|"delete"

--- The result of `pilcrow/permission/list` and `pilcrow/permission/revoke`.
---@class pilcrow.PermissionListResponse
---@field commands string[] The command prefixes that the user has answered `always` to in this workspace.

--- An LSP position: zero-based, with `character` in the encoding agreed at `initialize`.
---@class pilcrow.Position
---@field character integer
---@field line integer

--- An LSP range; `end` is exclusive.
---@class pilcrow.Range
---@field end pilcrow.Position
---@field start pilcrow.Position

--- The parameters of `pilcrow/session/rename`.
---@class pilcrow.RenameParams
---@field name string
---@field sessionId pilcrow.SessionId

--- The parameters of `pilcrow/session/resume`.
---@class pilcrow.ResumeParams
---@field mode? pilcrow.Mode
---@field sessionId pilcrow.SessionId An id, or the name of a session of this workspace.

--- The parameters of `pilcrow/permission/revoke`.
---@class pilcrow.RevokeParams
---@field command string

--- The result of `pilcrow/session/rewind`.
---@class pilcrow.RewindResponse
---@field approvals pilcrow.Approval[]
---@field conflicts pilcrow.HunkId[] Hunks that stayed, because the user has changed their lines.
---@field earlier? integer Present if there is more: pass it to `pilcrow/session/history`.
---@field history pilcrow.Event[] Past events, oldest first, to be drawn like live ones.
---@field interrupted boolean The last turn stopped short, so `pilcrow/turn/continue` is worth offering.
---@field jobs pilcrow.Job[]
---@field running? pilcrow.TurnId The turn that is running now.
---@field seq integer The last event that this response covers. Skip live events up to it.
---@field sessionId pilcrow.SessionId
---@field state pilcrow.SessionState
---@field text string The turn's prompt, to be reworded.
---@field waiting boolean The last turn's server ended while a call waited for the user. `pilcrow/turn/continue` with `askAgain` brings the approval back.

--- Who speaks.
---@alias pilcrow.Role "user"|"developer"

--- The parameters of `pilcrow/turn/send` and `pilcrow/turn/steer`.
---@class pilcrow.SendParams
---@field attachments? pilcrow.Attachment[]
---@field role? pilcrow.Role
---@field sessionId pilcrow.SessionId
---@field text string The prompt, or a slash command. Each `@path` in it that names a file or folder is attached.

--- The server's `capabilities.experimental.pilcrow`.
---@class pilcrow.ServerFacts
---@field notSecrets string[] Globs of the ordinary files among those.
---@field secrets string[] Globs of the files that are never read. A client need not open them.

--- Names a conversation.
---@alias pilcrow.SessionId string

--- The parameters of a request that names only a session.
---@class pilcrow.SessionParams
---@field sessionId pilcrow.SessionId

--- An open session, with all that a client needs to draw it.
---@class pilcrow.SessionResponse
---@field approvals pilcrow.Approval[]
---@field earlier? integer Present if there is more: pass it to `pilcrow/session/history`.
---@field history pilcrow.Event[] Past events, oldest first, to be drawn like live ones.
---@field interrupted boolean The last turn stopped short, so `pilcrow/turn/continue` is worth offering.
---@field jobs pilcrow.Job[]
---@field running? pilcrow.TurnId The turn that is running now.
---@field seq integer The last event that this response covers. Skip live events up to it.
---@field sessionId pilcrow.SessionId
---@field state pilcrow.SessionState
---@field waiting boolean The last turn's server ended while a call waited for the user. `pilcrow/turn/continue` with `askAgain` brings the approval back.

--- What a status line shows.
---@class pilcrow.SessionState
---@field contextTokens integer About how many tokens the next request holds.
---@field contextWindow? integer Absent until it is known.
---@field mode pilcrow.Mode
---@field model? string Absent until it is known.
---@field name? string
---@field provider? string Absent until it is known.
---@field thinking pilcrow.Thinking
---@field todo pilcrow.TodoItem[]
---@field turnUsage pilcrow.Usage The total of the latest turn.
---@field usage pilcrow.Usage The total of the session.

--- A stored session.
---@class pilcrow.SessionSummary
---@field name? string
---@field sessionId pilcrow.SessionId
---@field title string The start of its first prompt.
---@field updatedAt integer Milliseconds since 1970.
---@field workspace string The path of its first workspace folder.

--- How serious a diagnostic or a notice is.
---@alias pilcrow.Severity "error"|"warning"|"info"|"hint"

--- A slash command. To run it, send `/name arguments` as a turn's text.
---@class pilcrow.SlashCommand
---@field arguments string What follows the name, such as `[NAME]`. May be empty.
---@field description string
---@field name string Without the slash.

--- The result of `pilcrow/status`: what a new session would use.
---@class pilcrow.StatusResponse
---@field model? string
---@field problem? string Why no turn can run, and how to fix it.
---@field provider? string
---@field warnings string[] Faults in the settings that do not stop a turn.

--- The parameters of `pilcrow/editor/sync`.
---@class pilcrow.SyncParams
---@field save string[] The buffers to save, without format-on-save.

--- An LSP text edit.
---@class pilcrow.TextEdit
---@field newText string
---@field range pilcrow.Range

--- How hard the model thinks.
---@alias pilcrow.Thinking "unset"|"off"|"minimal"|"low"|"medium"|"high"|"xhigh"|"max"

--- A step of the model's plan.
---@class pilcrow.TodoItem
---@field status pilcrow.TodoStatus
---@field text string

--- How far a step has come.
---@alias pilcrow.TodoStatus "pending"|"active"|"done"

--- The result of `pilcrow/session/export`, and the parameters of `pilcrow/session/import`.
---@class pilcrow.Transcript
---@field text string

--- What began a turn.
---@alias pilcrow.TurnCause "user"|"continue"|"job"|"command"

--- Names a turn, or an undo.
---@alias pilcrow.TurnId string

--- The parameters of a request about one turn.
---@class pilcrow.TurnParams
---@field sessionId pilcrow.SessionId
---@field turnId pilcrow.TurnId

--- The result of a request that starts a turn.
---@class pilcrow.TurnResponse
---@field turnId pilcrow.TurnId

--- The parameters of `pilcrow/turn/undo`.
---@class pilcrow.UndoParams
---@field hunks? pilcrow.HunkId[] Takes back only these hunks.
---@field sessionId pilcrow.SessionId
---@field turnId pilcrow.TurnId A turn, or an earlier undo's `undoId`.

--- The result of `pilcrow/turn/undo`, sent once it has been applied.
---@class pilcrow.UndoResponse
---@field conflicts pilcrow.HunkId[] Hunks that stayed, because the user has changed their lines.
---@field undoId pilcrow.TurnId Pass it as `turnId` to undo the undo.

--- Tokens used, and their cost.
---@class pilcrow.Usage
---@field cacheRead integer Input tokens read from the provider's cache.
---@field cacheWrite integer Input tokens written to the provider's cache.
---@field costUsd? number US dollars. Absent if the model's prices are unknown.
---@field input integer Input tokens that were neither read from the cache nor written to it.
---@field output integer Output tokens, reasoning included.

--- An LSP workspace edit. Exactly one of the two fields is present.
---@class pilcrow.WorkspaceEdit
---@field changes? table<string, pilcrow.TextEdit[]>
---@field documentChanges? pilcrow.DocumentChange[]
