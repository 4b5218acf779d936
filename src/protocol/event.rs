//! Everything that the server tells a client, as one ordered stream for each session.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Approval, ApprovalId, CallId, HunkId, Job, Role, SessionId, SessionState, Severity, TurnId};

/// The parameters of `pilcrow/event`, and an item of a session's history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    pub session_id: SessionId,
    /// `null` between turns.
    pub turn_id: Option<TurnId>,
    /// Rises by one within a session, from 1 each time a server opens it. 0 in history.
    pub seq: u64,
    #[serde(flatten)]
    pub kind: EventKind,
}

/// What happened. Clients skip types that they do not know.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum EventKind {
    /// A turn began.
    TurnStarted {
        cause: TurnCause,
        /// The prompt, if there is one.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        input: Option<Input>,
    },
    /// The next piece of the reply.
    Text { text: String },
    /// The next piece of the model's reasoning.
    Thinking { text: String },
    /// A request failed and will be sent again. Discard the text and thinking since the last event of another type.
    Retry { message: String, wait_ms: u64 },
    /// A tool call began.
    ToolStarted {
        call_id: CallId,
        name: String,
        /// An object, or the raw text if the model's JSON was broken.
        arguments: Value,
        /// The call in one line, such as `read_file src/main.rs`.
        title: String,
    },
    /// The next piece of a running command's output.
    ToolOutput { call_id: CallId, text: String },
    /// A tool call ended; `output` is what the model is given.
    ToolEnded { call_id: CallId, ok: bool, output: String },
    /// The user is asked something. Sent again, whole, whenever it changes.
    Approval(Approval),
    /// An approval was answered or withdrawn.
    ApprovalClosed { approval_id: ApprovalId },
    /// What one model request used.
    Usage(Usage),
    /// A message from `pilcrow/turn/steer` joined the conversation.
    Steered { input: Input },
    /// The mode, model, totals or to-do list changed.
    State { state: SessionState },
    /// A background job started or ended.
    Job { job: Job },
    /// Older messages were replaced by a summary in what the model is sent.
    Compacted { summary: String },
    /// A turn's changes were taken back. Undoing `undoId` puts them back.
    Undone { undone_turn_id: TurnId, undo_id: TurnId, hunks: Vec<HunkId>, conflicts: Vec<HunkId> },
    /// `/new` or `/load` asks the client to resume and show another session.
    Switched { to: SessionId },
    /// Something for the user that is not part of the reply.
    Notice { severity: Severity, message: String },
    /// A turn ended. There is exactly one for each turn, and it is the turn's last event.
    TurnEnded {
        reason: EndReason,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        message: Option<String>,
        /// The paths that the turn changed; `pilcrow/turn/changes` gives the hunks.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        changed: Vec<String>,
    },
}

/// What began a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum TurnCause {
    /// A prompt.
    User,
    /// `pilcrow/turn/continue`.
    Continue,
    /// A background job finished.
    Job,
    /// A slash command or a compaction. Such a turn is not stored.
    Command,
}

/// A prompt, as it is shown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Input {
    pub role: Role,
    pub text: String,
    /// A label for each attachment.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<String>,
}

/// Why a turn ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum EndReason {
    Done,
    Cancelled,
    Guard,
    Error,
}

/// Tokens used, and their cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    /// Input tokens that were neither read from the cache nor written to it.
    pub input: u64,
    /// Input tokens read from the provider's cache.
    pub cache_read: u64,
    /// Input tokens written to the provider's cache.
    pub cache_write: u64,
    /// Output tokens, reasoning included.
    pub output: u64,
    /// US dollars. Absent if the model's prices are unknown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
}

impl Usage {
    /// All input tokens, cached or not.
    pub fn prompt(&self) -> u64 {
        self.input.saturating_add(self.cache_read).saturating_add(self.cache_write)
    }

    /// All tokens, in and out.
    pub fn total(&self) -> u64 {
        self.prompt().saturating_add(self.output)
    }
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
        self.output = self.output.saturating_add(other.output);
        if let Some(cost) = other.cost_usd {
            *self.cost_usd.get_or_insert(0.0) += cost;
        }
    }
}
