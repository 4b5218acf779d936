//! A turn that has not started, and the two ways to run it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use futures::future::BoxFuture;
use tokio::sync::mpsc;

use super::{Answer, Error, Event, EventStream, Supervisor};
use crate::conversation::Message;

const COLLECTING_DEADLINE: Duration = Duration::from_secs(120);
const MAX_PROMPT_BYTES: usize = 8 << 20;

/// A turn that has not started. Await it for the [`Answer`], or [`stream`](Turn::stream) it.
///
/// Either way it runs in a task of its own, and dropping the future or the stream cancels it.
#[must_use = "a turn does nothing until it is awaited or streamed"]
pub struct Turn {
    supervisor: Arc<Supervisor>,
    prompt: Option<Message>,
    deadline: Option<Duration>,
}

impl Turn {
    pub(super) fn new(supervisor: Arc<Supervisor>, prompt: Option<Message>) -> Self {
        Self { supervisor, prompt, deadline: None }
    }

    /// Cancels the request and the tool calls that are running after this long. The default is 120 s for a turn that
    /// is awaited, and none for one that is streamed. `Duration::MAX` is none.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> anyhow::Result<()> {
    /// use pilcrow::{Agent, Error, Model, Reply};
    ///
    /// let silent = Model::from_fn(|_| std::future::pending::<anyhow::Result<Reply>>());
    /// let agent = Agent::builder(silent).build()?;
    /// let limit = std::time::Duration::from_millis(10);
    /// assert_eq!(agent.send("Hello?").deadline(limit).await, Err(Error::Deadline(limit)));
    /// # Ok(()) }
    /// ```
    pub fn deadline(self, limit: Duration) -> Self {
        Self { deadline: Some(limit), ..self }
    }

    /// Starts the turn, and returns its events.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> anyhow::Result<()> {
    /// # let agent = pilcrow::Agent::builder(pilcrow::Model::from_fn(async |_| Ok("Once upon a time"))).build()?;
    /// let mut events = agent.send("Tell me a story").stream()?;
    /// while let Some(event) = events.next().await {
    ///     match event? {
    ///         pilcrow::Event::Text(piece) => print!("{piece}"),
    ///         pilcrow::Event::Done(answer) => println!("\n{} tokens", answer.usage.total()),
    ///         _ => {}
    ///     }
    /// }
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime.
    pub fn stream(self) -> Result<EventStream, Error> {
        self.check().map_err(Error::invalid)?;
        let (listener, events) = mpsc::unbounded_channel();
        let cancel = self.supervisor.start(self.prompt, self.deadline.unwrap_or(Duration::MAX), listener)?;
        Ok(EventStream { events, running: Some(cancel.drop_guard()) })
    }

    fn check(&self) -> anyhow::Result<()> {
        let (text, has_pictures) = match &self.prompt {
            Some(Message::User(content)) => (&content.text, !content.images.is_empty()),
            Some(Message::Developer(text)) => (text, false),
            _ => return Ok(()),
        };
        ensure!(!text.trim().is_empty() || has_pictures, "the prompt is empty");
        ensure!(text.len() <= MAX_PROMPT_BYTES, "the prompt is over the limit of {} MiB", MAX_PROMPT_BYTES >> 20);
        Ok(())
    }
}

impl IntoFuture for Turn {
    type Output = Result<Answer, Error>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(mut self) -> Self::IntoFuture {
        self.deadline.get_or_insert(COLLECTING_DEADLINE);
        Box::pin(async move {
            let mut events = self.stream()?;
            loop {
                match events.next().await.ok_or(Error::Cancelled)?? {
                    Event::Done(answer) => return Ok(answer),
                    Event::Notice(notice) => tracing::warn!("{notice}"),
                    _ => {}
                }
            }
        })
    }
}
