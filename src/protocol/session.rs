//! Requests about whole sessions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Approval, Event, HunkId, Job, SessionId, TurnId, Usage};

/// How much the agent may do without asking.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Mode {
    /// Only reads and searches.
    Plan,
    /// Edits and commands wait for the user.
    #[default]
    Ask,
    /// Edits land at once, and commands run in the sandbox.
    Auto,
}

impl Mode {
    /// What the model is told about it.
    pub(crate) fn explained(self) -> &'static str {
        match self {
            Self::Plan => {
                "The mode is plan: read and search, change nothing, and end with a plan for the user to approve."
            }
            Self::Ask => {
                "The mode is ask: the user reviews each edit and command, so make the call rather than ask first."
            }
            Self::Auto => "The mode is auto: edits land at once, and the user can undo them.",
        }
    }
}

/// How hard the model thinks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Thinking {
    /// The provider's default.
    #[default]
    Unset,
    /// No reasoning.
    Off,
    /// The least reasoning.
    Minimal,
    /// Little reasoning.
    Low,
    /// Some reasoning.
    Medium,
    /// Much reasoning.
    High,
    /// More than `high`.
    Xhigh,
    /// The most that the model offers.
    Max,
}

/// What a status line shows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionState {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub mode: Mode,
    /// Absent until it is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    /// Absent until it is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    pub thinking: Thinking,
    /// The total of the session.
    pub usage: Usage,
    /// The total of the latest turn.
    pub turn_usage: Usage,
    /// About how many tokens the next request holds.
    pub context_tokens: u64,
    /// Absent until it is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context_window: Option<u64>,
    pub todo: Vec<TodoItem>,
}

/// A step of the model's plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TodoItem {
    pub text: String,
    pub status: TodoStatus,
}

/// How far a step has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum TodoStatus {
    Pending,
    Active,
    Done,
}

/// The parameters of a request that names only a session.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionParams {
    pub session_id: SessionId,
}

/// The parameters of `pilcrow/session/new`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct NewParams {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    /// Unique within the workspace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Keeps the session in memory only.
    pub unsaved: bool,
}

/// The parameters of `pilcrow/session/resume`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ResumeParams {
    /// An id, or the name of a session of this workspace.
    pub session_id: SessionId,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
}

/// An open session, with all that a client needs to draw it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionResponse {
    pub session_id: SessionId,
    pub state: SessionState,
    #[serde(flatten)]
    pub page: HistoryResponse,
    /// The last event that this response covers. Skip live events up to it.
    pub seq: u64,
    /// The turn that is running now.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub running: Option<TurnId>,
    /// The last turn stopped short, so `pilcrow/turn/continue` is worth offering.
    pub interrupted: bool,
    /// The last turn's server ended while a call waited for the user. `pilcrow/turn/continue` with `askAgain` brings
    /// the approval back.
    pub waiting: bool,
    pub approvals: Vec<Approval>,
    pub jobs: Vec<Job>,
}

/// The parameters of `pilcrow/session/history`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HistoryParams {
    pub session_id: SessionId,
    /// The `earlier` of a later page.
    pub before: u64,
}

/// A page of history.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct HistoryResponse {
    /// Past events, oldest first, to be drawn like live ones.
    pub history: Vec<Event>,
    /// Present if there is more: pass it to `pilcrow/session/history`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub earlier: Option<u64>,
}

/// The parameters of `pilcrow/session/list`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ListParams {
    /// Keeps the sessions whose name, prompts or replies hold this text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
    /// Lists the sessions of other workspaces too.
    pub all_workspaces: bool,
    /// Without it, all are listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<u32>,
}

/// The result of `pilcrow/session/list`, newest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListResponse {
    pub sessions: Vec<SessionSummary>,
}

/// A stored session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionSummary {
    pub session_id: SessionId,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The start of its first prompt.
    pub title: String,
    /// The path of its first workspace folder.
    pub workspace: String,
    /// Milliseconds since 1970.
    pub updated_at: i64,
}

/// The parameters of `pilcrow/session/configure`. What is absent stays as it is.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConfigureParams {
    pub session_id: SessionId,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    /// Without `model`, the provider's default model is used.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thinking: Option<Thinking>,
}

/// The parameters of `pilcrow/session/rename`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RenameParams {
    pub session_id: SessionId,
    pub name: String,
}

/// The parameters of `pilcrow/session/fork`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ForkParams {
    pub session_id: SessionId,
    /// The last turn to keep. Without it, all are kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn_id: Option<TurnId>,
}

/// The result of `pilcrow/session/rewind`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RewindResponse {
    /// The fork, which ends just before the turn.
    #[serde(flatten)]
    pub session: SessionResponse,
    /// The turn's prompt, to be reworded.
    pub text: String,
    /// Hunks that stayed, because the user has changed their lines.
    pub conflicts: Vec<HunkId>,
}

/// The parameters of `pilcrow/session/export`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExportParams {
    pub session_id: SessionId,
    pub format: ExportFormat,
}

/// A format for a session outside the store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ExportFormat {
    /// For people.
    Markdown,
    /// For `pilcrow/session/import`.
    Jsonl,
}

/// The result of `pilcrow/session/export`, and the parameters of `pilcrow/session/import`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Transcript {
    pub text: String,
}
