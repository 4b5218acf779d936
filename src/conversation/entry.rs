//! The entries of a session's log. Their JSON is the store's format and the JSONL export's.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Message, Prefix};
use crate::protocol::{EndReason, HunkId, Input, Mode, Thinking, TodoItem, TurnCause, TurnId, Usage};

/// An entry, with where and when it was made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The turn that was running, if any.
    pub turn: Option<TurnId>,
    /// Milliseconds since 1970.
    pub at: i64,
    pub entry: Entry,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    /// Later requests start with this.
    Prefix(Arc<Prefix>),
    TurnStarted {
        cause: TurnCause,
        input: Option<Input>,
    },
    TurnEnded {
        reason: EndReason,
        message: Option<String>,
        changed: Vec<String>,
    },
    Message(Arc<Message>),
    /// A message that waits for the next step.
    Queued(Queued),
    /// All the queued messages join the conversation here.
    Dequeued,
    Compaction(Compaction),
    /// The first unanswered call was put to the user.
    Asked,
    /// The user answered, so from here on the call may have had effects.
    Answered,
    /// What a request outside the conversation used: a summary, or a sub-agent's step.
    Spent(Usage),
    Choices(Choices),
    Todo(Vec<TodoItem>),
    Undone {
        turn: TurnId,
        undo: TurnId,
        hunks: Vec<HunkId>,
        conflicts: Vec<HunkId>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Queued {
    pub message: Arc<Message>,
    /// How it is shown, if it is a prompt rather than a note.
    pub input: Option<Input>,
}

/// Replaces the oldest messages with a summary in what the model is sent. The log keeps them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Compaction {
    pub summary: String,
    /// How many of the messages that were being sent it stands for.
    pub dropped: usize,
    /// Those of them that stay word for word, by index.
    pub pinned: Vec<usize>,
    /// The files that they, and those of earlier compactions, named.
    pub files: Vec<String>,
}

/// What the user has chosen for one session, in place of the settings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Choices {
    pub mode: Option<Mode>,
    pub provider: Option<String>,
    pub model: Option<String>,
    pub thinking: Option<Thinking>,
}

impl Record {
    pub fn now(turn: Option<TurnId>, entry: Entry) -> Self {
        Self { turn, at: jiff::Timestamp::now().as_millisecond(), entry }
    }
}

impl From<Message> for Entry {
    fn from(message: Message) -> Self {
        Self::Message(Arc::new(message))
    }
}
