//! The agent loop. It knows no vendor, editor or wire: only a [`Provider`], some [`Tool`]s and a [`Memory`].

mod calls;
mod compaction;
mod ending;
mod guards;
mod memory;
mod request;
mod summary;

use std::sync::Arc;

use anyhow::{Result, bail};
pub use calls::Filter;
pub use ending::{Ending, describe_panic};
use futures::FutureExt;
use guards::Guards;
pub use guards::Limits;
pub use memory::Memory;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::conversation::{Message, Stop};
use crate::hooks::Hook;
use crate::protocol::{EndReason, Severity, Thinking, TurnId};
use crate::seam::{Provider, ProviderError, Tool};

/// How often in one turn hooks may send the model back to work.
const MAX_HOOK_RETURNS: u32 = 8;

/// All that a turn needs. The memory must hold a prefix that offers these tools.
#[derive(Clone)]
pub struct Agent {
    pub memory: Arc<Memory>,
    pub provider: Arc<dyn Provider>,
    pub tools: Vec<Arc<dyn Tool>>,
    pub hooks: Vec<Arc<dyn Hook>>,
    /// What every tool's text passes through before anything else sees it.
    pub filter: Option<Filter>,
    pub limits: Limits,
    /// The level for a session that has not chosen one.
    pub thinking: Thinking,
    pub context_window: u64,
}

/// One turn's own state.
struct Turn<'a> {
    agent: &'a Agent,
    id: &'a TurnId,
    cancel: CancellationToken,
    guards: Guards<'a>,
    /// The size below which no compaction is tried again, after one that did not make room.
    compact_above: u64,
}

impl Agent {
    /// Runs a turn whose input is already in the memory. `time_up` ends it, with its text as the reason.
    ///
    /// Whatever happens, every call that the model made has a result afterwards, unless the store fails.
    pub async fn run(&self, id: &TurnId, cancel: &CancellationToken, time_up: impl Future<Output = String>) -> Ending {
        let stop = cancel.child_token();
        let mut turn =
            Turn { agent: self, id, cancel: stop.clone(), guards: Guards::new(&self.limits), compact_above: 0 };
        let span = tracing::info_span!("turn", %id, reason = tracing::field::Empty);
        let mut steps =
            std::pin::pin!(std::panic::AssertUnwindSafe(turn.steps()).catch_unwind().instrument(span.clone()));
        let (outcome, late) = tokio::select! {
            outcome = &mut steps => (outcome, None),
            message = time_up => {
                stop.cancel();
                (steps.await, Some(message))
            }
        };
        let ending = match (outcome.unwrap_or_else(|panic| Err(describe_panic(panic))), late) {
            (Ok(Ending { reason: EndReason::Cancelled, .. }), Some(late)) if !cancel.is_cancelled() => {
                Ending::guard(&late)
            }
            (Ok(ending), _) => ending,
            (Err(error), _) => Ending::error(&error),
        };
        span.record("reason", tracing::field::debug(ending.reason));
        ending
    }
}

impl Turn<'_> {
    async fn steps(&mut self) -> Result<Ending> {
        let memory = &self.agent.memory;
        let mut hook_returns = 0;
        let mut overflowed = false;
        loop {
            let results = self.run_calls().await?;
            if self.cancel.is_cancelled() {
                return Ok(Ending::CANCELLED);
            }
            if let Some(why) = self.guards.check(&results, memory.read(|it| it.turn_usage)) {
                return Ok(Ending::guard(&why));
            }
            memory.dequeue()?;
            self.make_room().await;

            let reply = match self.request().await? {
                Ok(reply) => reply,
                Err(ProviderError::Overflow(why)) if !overflowed => {
                    overflowed = true;
                    self.compact_after_overflow(&why).await?;
                    continue;
                }
                Err(ProviderError::Overflow(why)) => bail!("{why} (even after a compaction; start a new session)"),
                Err(error) => bail!(error),
            };
            overflowed = false;

            if reply.stop == Stop::Cancelled {
                return Ok(Ending::CANCELLED);
            }
            if reply.calls().next().is_some() || reply.stop == Stop::Pause || memory.is_steered() {
                continue;
            }
            if self.notes_from_hooks(|hook| hook.turn_end(&reply)).await? {
                hook_returns += 1;
                if hook_returns <= MAX_HOOK_RETURNS {
                    continue;
                }
                let message = format!("A hook still objects after sending the model back {MAX_HOOK_RETURNS} times.");
                memory.events.notice(Severity::Warning, message);
            }
            return Ok(if self.cancel.is_cancelled() { Ending::CANCELLED } else { Ending::after(&reply) });
        }
    }

    /// Asks each hook, and adds the notes that they give. Returns whether there were any.
    async fn notes_from_hooks<'h, F>(&'h self, ask: impl Fn(&'h dyn Hook) -> F) -> Result<bool>
    where
        F: Future<Output = Result<Option<String>>>,
    {
        let notes = self.ask_hooks(ask).await;
        if !notes.is_empty() {
            self.agent.memory.append([Message::note(&self.agent.filtered(notes.join("\n\n")).await).into()])?;
        }
        Ok(!notes.is_empty())
    }

    /// What the hooks answer. One that fails is reported, and a cancel skips the rest.
    async fn ask_hooks<'h, T, F>(&'h self, ask: impl Fn(&'h dyn Hook) -> F) -> Vec<T>
    where
        F: Future<Output = Result<Option<T>>>,
    {
        let mut answers = Vec::new();
        for hook in &self.agent.hooks {
            match self.cancel.run_until_cancelled(ask(&**hook)).await {
                Some(Ok(answer)) => answers.extend(answer),
                Some(Err(error)) => {
                    self.agent.memory.events.notice(Severity::Warning, format!("A hook failed: {error:#}"))
                }
                None => break,
            }
        }
        answers
    }
}
