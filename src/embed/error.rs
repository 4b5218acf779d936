//! What can go wrong, by what a caller would do about it.

use std::time::Duration;

/// Why there is no agent, or no answer. A turn that began keeps its finished steps, and
/// [`Agent::resume`](crate::Agent::resume) goes on from them.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Another turn is running. Nothing was added to the conversation.
    #[error("the agent is busy with another turn; wait for it, or cancel it")]
    Busy,
    /// Another agent, in this process or another, has the stored conversation of this name open.
    #[error("the conversation {0:?} is open in another agent")]
    InUse(String),
    /// A setting, tool or prompt cannot be used. Nothing was changed.
    #[error("{0}")]
    Invalid(String),
    /// The turn took longer than this, and its request and tool calls were cancelled.
    #[error("the turn was stopped at its deadline of {0:?}")]
    Deadline(Duration),
    /// [`Agent::cancel`](crate::Agent::cancel) stopped the turn.
    #[error("the turn was cancelled")]
    Cancelled,
    /// The turn reached its limit of steps, tokens or cost, or the model went round in a circle.
    #[error("{0}")]
    Limit(String),
    /// The agent crashed, and had no restart left.
    #[error("the agent crashed, and was given up after {restarts} restarts: {cause}")]
    Crashed {
        /// How often it was restarted in this turn.
        restarts: u32,
        /// The last crash, with its panic's message.
        cause: String,
    },
    /// The provider or the store failed.
    #[error("{0}")]
    Failed(String),
}

impl Error {
    pub(super) fn failed(error: anyhow::Error) -> Self {
        Self::Failed(format!("{error:#}"))
    }

    pub(super) fn invalid(error: anyhow::Error) -> Self {
        Self::Invalid(format!("{error:#}"))
    }
}
