//! A function as a provider.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, resume_unwind};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures::FutureExt;
use serde_json::Value;
use tokio::sync::mpsc;

use crate::conversation::{Message, Part, Prefix, Reply, ToolCall};
use crate::protocol::{CallId, Thinking};
use crate::seam::{Delta, OnDelta, Provider, ProviderError, Request};

/// One request to a [`Model::from_fn`](crate::Model::from_fn).
#[derive(Debug)]
pub struct ModelCall {
    /// The system prompt and the tools.
    pub prefix: Prefix,
    /// The conversation. Every call in it is followed by its result.
    pub messages: Vec<Arc<Message>>,
    /// How hard to think.
    pub thinking: Thinking,
    pieces: mpsc::UnboundedSender<String>,
}

impl ModelCall {
    /// Shows the next piece of the reply's text ahead of the reply, which must still hold all of it. If this is never
    /// called, the text is shown when the reply is returned.
    pub fn stream_text(&self, piece: impl Into<String>) {
        let _ = self.pieces.send(piece.into());
    }
}

pub(super) struct Function<F>(pub F);

#[async_trait]
impl<F, Fut, T> Provider for Function<F>
where
    F: Fn(ModelCall) -> Fut + Send + Sync,
    Fut: Future<Output = anyhow::Result<T>> + Send,
    T: Into<Reply>,
{
    async fn stream(&self, request: Request<'_>, on_delta: OnDelta<'_>) -> Result<Reply, ProviderError> {
        let (pieces, mut streamed) = mpsc::unbounded_channel();
        let Request { prefix, messages, thinking, .. } = request;
        let call = ModelCall { prefix: prefix.clone(), messages: messages.to_vec(), thinking, pieces };
        let answer = async { (self.0)(call).await.map(Into::<Reply>::into) };
        let mut answer = std::pin::pin!(AssertUnwindSafe(answer).catch_unwind());
        let mut has_streamed = false;
        let mut show = |piece: String| {
            has_streamed = true;
            on_delta(Delta::Text(&piece));
        };
        let outcome = loop {
            tokio::select! {
                biased;
                Some(piece) = streamed.recv() => show(piece),
                outcome = &mut answer => break outcome,
            }
        };
        std::iter::from_fn(|| streamed.try_recv().ok()).for_each(show);

        let outcome = outcome.unwrap_or_else(|panic| {
            if has_streamed {
                on_delta(Delta::Retry { message: "the model's function panicked", wait: Duration::ZERO });
            }
            resume_unwind(panic)
        });
        let mut reply = outcome
            .map_err(|error| error.downcast().unwrap_or_else(|error| ProviderError::Failed(format!("{error:#}"))))?;
        let mut ids = HashSet::new();
        for block in &mut reply.blocks {
            match &mut block.part {
                Part::Text(text) if !has_streamed => on_delta(Delta::Text(text)),
                Part::Thinking(text) if !has_streamed => on_delta(Delta::Thinking(text)),
                Part::Text(_) | Part::Thinking(_) => {}
                Part::Call(call) => {
                    if call.id.as_str().is_empty() || !ids.insert(call.id.clone()) {
                        call.id = CallId::random();
                    }
                }
            }
        }
        Ok(reply)
    }
}

impl ToolCall {
    /// A call with a new id.
    pub fn new(name: &str, arguments: Value) -> Self {
        Self { id: CallId::random(), name: name.to_owned(), arguments: arguments.to_string(), cut_off: false }
    }
}

impl From<ToolCall> for Reply {
    fn from(call: ToolCall) -> Self {
        Self::new([Part::Call(call)])
    }
}

impl From<String> for Reply {
    fn from(text: String) -> Self {
        Self::new([Part::Text(text)])
    }
}

impl From<&str> for Reply {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}
