//! The model, as the agent sees it.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;

use crate::conversation::{Message, Prefix, Reply};
use crate::protocol::Thinking;

/// Something that answers a conversation.
#[async_trait]
pub trait Provider: Send + Sync {
    /// Sends the request, reports pieces of the reply as they come, and returns it whole.
    ///
    /// Dropping the future cancels the request. Retries happen in here.
    async fn stream(&self, request: Request<'_>, on_delta: OnDelta<'_>) -> Result<Reply, ProviderError>;
}

/// Receives the pieces of a reply.
pub type OnDelta<'a> = &'a mut (dyn FnMut(Delta<'_>) + Send);

/// One request to a model.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// The system prompt and the tools.
    pub prefix: &'a Prefix,
    /// Every call in them is followed by its result. A message stays at its address for as long as it is unchanged,
    /// so a provider that holds the `Arc` can reuse its encoding.
    pub messages: &'a [Arc<Message>],
    /// How hard to think.
    pub thinking: Thinking,
    /// The same for all requests that share a prefix.
    pub cache_key: &'a str,
}

/// A piece of a reply, or news about the request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Delta<'a> {
    /// Words for the user.
    Text(&'a str),
    /// Reasoning.
    Thinking(&'a str),
    /// The attempt failed, and all that it streamed is void.
    Retry {
        /// What went wrong.
        message: &'a str,
        /// How long until the next attempt.
        wait: Duration,
    },
    /// Something that the user should know, such as a thinking level that the model lacks. Sent before any text.
    Notice(&'a str),
}

/// Why a request has no reply. The text is one line that names the cause and the fix.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ProviderError {
    /// The conversation does not fit the model's window; a compaction may help.
    #[error("{0}")]
    Overflow(String),
    /// Anything else, after any retries.
    #[error("{0}")]
    Failed(String),
}
