//! What a turn gives back: an answer, and events on the way to it.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures::{Stream, StreamExt};
use serde_json::Value;
use tokio::sync::mpsc;
use tokio_util::sync::DropGuard;

use super::Error;
use crate::conversation::Stop;
use crate::protocol::{CallId, EventKind, Usage};

/// The outcome of a turn that ran to its end.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Answer {
    /// The text of the model's last reply.
    pub text: String,
    /// Why that reply ended. After [`Stop::Length`] the text is incomplete.
    pub stop: Stop,
    /// What all the turn's requests used.
    pub usage: Usage,
}

/// Something that happened in a streamed turn.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// The next piece of a reply.
    Text(String),
    /// The next piece of the model's reasoning.
    Thinking(String),
    /// A request failed for this reason. Discard the text and thinking since the last event of another kind.
    Retry(String),
    /// A tool call began.
    ToolStarted {
        /// The id that its handler sees.
        id: CallId,
        /// The tool's name.
        name: String,
        /// An object, or the raw text if the model's JSON was broken.
        arguments: Value,
    },
    /// A running tool reported progress.
    ToolOutput {
        /// The call's id.
        id: CallId,
        /// The next piece.
        text: String,
    },
    /// A tool call ended.
    ToolEnded {
        /// The call's id.
        id: CallId,
        /// Whether the tool did what was asked.
        ok: bool,
        /// What the model is told.
        output: String,
    },
    /// What one request used.
    Usage(Usage),
    /// Old messages were replaced by this summary in what the model is sent.
    Compacted(String),
    /// Something that does not end the turn, such as a hook that failed.
    Notice(String),
    /// The agent crashed with this message, and goes on from its store.
    Restarted(String),
    /// The turn ran to its end.
    Done(Answer),
}

impl Event {
    pub(super) fn of(kind: EventKind) -> Option<Self> {
        Some(match kind {
            EventKind::Text { text } => Self::Text(text),
            EventKind::Thinking { text } => Self::Thinking(text),
            EventKind::Retry { message, .. } => Self::Retry(message),
            EventKind::ToolStarted { call_id, name, arguments, .. } => {
                Self::ToolStarted { id: call_id, name, arguments }
            }
            EventKind::ToolOutput { call_id, text } => Self::ToolOutput { id: call_id, text },
            EventKind::ToolEnded { call_id, ok, output } => Self::ToolEnded { id: call_id, ok, output },
            EventKind::Usage(usage) => Self::Usage(usage),
            EventKind::Compacted { summary } => Self::Compacted(summary),
            EventKind::Notice { message, .. } => Self::Notice(message),
            _ => return None,
        })
    }
}

/// A running turn's events. The last is [`Event::Done`] or an error. Dropping the stream cancels the turn.
///
/// The turn does not wait for its events to be read.
#[must_use = "dropping the stream cancels the turn"]
pub struct EventStream {
    pub(super) events: mpsc::UnboundedReceiver<Result<Event, Error>>,
    /// `None` once the last event has been given out.
    pub(super) running: Option<DropGuard>,
}

impl EventStream {
    /// The next event, or `None` after the last.
    pub async fn next(&mut self) -> Option<Result<Event, Error>> {
        StreamExt::next(self).await
    }
}

impl Stream for EventStream {
    type Item = Result<Event, Error>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        if self.running.is_none() {
            return Poll::Ready(None);
        }
        // The channel only closes early if the turn's runtime has shut down.
        let event = ready!(self.events.poll_recv(context)).unwrap_or(Err(Error::Cancelled));
        if matches!(event, Ok(Event::Done(_)) | Err(_)) {
            self.running = None;
        }
        Poll::Ready(Some(event))
    }
}
