//! One request to the model.

use std::sync::Arc;

use anyhow::{Context, Result};
use tracing::Instrument;
use tracing::field::Empty;

use super::{Agent, Turn};
use crate::conversation::{Message, Part, Prefix, Reply, Stop};
use crate::protocol::{EventKind, Severity, Thinking};
use crate::seam::{Delta, OnDelta, ProviderError, Request};

/// What a request borrows, taken out of the memory so that no lock is held meanwhile.
struct Sendable {
    prefix: Arc<Prefix>,
    messages: Vec<Arc<Message>>,
    thinking: Thinking,
}

impl Turn<'_> {
    /// Streams a reply and stores it. After a cancel, that is the text so far. The outer error is the store's.
    pub(super) async fn request(&mut self) -> Result<Result<Reply, ProviderError>> {
        let Turn { agent, .. } = *self;
        let memory = &agent.memory;
        if memory.read(|it| !it.has_reply()) {
            self.notes_from_hooks(|hook| hook.session_start()).await?;
        }
        let mut sendable = agent.sendable()?;
        if self.notes_from_hooks(|hook| hook.before_request(sendable.request(agent))).await? {
            sendable = agent.sendable()?;
        }

        self.guards.count_step();
        let on_delta = &mut |delta: Delta<'_>| agent.show(delta);
        let answer = self.cancel.run_until_cancelled(agent.send(sendable.request(agent), on_delta)).await;
        let streamed = std::mem::take(&mut *memory.streamed.lock());
        let reply = match answer {
            Some(Ok(reply)) => reply,
            Some(Err(error)) => return Ok(Err(error)),
            None => Reply { stop: Stop::Cancelled, ..Reply::new(streamed).portable() },
        };
        if reply.stop != Stop::Cancelled || !reply.text().trim().is_empty() {
            memory.append([Message::Assistant(reply.clone()).into()])?;
        }
        let is_unpriced = reply.usage.cost_usd.is_none() && reply.stop != Stop::Cancelled;
        if agent.limits.cost_usd.is_some() && is_unpriced && self.guards.is_first_step() {
            memory.events.notice(
                Severity::Warning,
                "cost_budget cannot be kept: this model has no prices. Give them under `models`.",
            );
        }
        self.ask_hooks(async |hook| hook.after_request(&reply).await.map(Some)).await;
        Ok(Ok(reply))
    }
}

impl Agent {
    pub(super) async fn send(&self, request: Request<'_>, on_delta: OnDelta<'_>) -> Result<Reply, ProviderError> {
        let (model, thinking) = (&request.prefix.model, request.thinking);
        let span = tracing::info_span!(
            "request",
            model,
            ?thinking,
            input = Empty,
            cache_read = Empty,
            cache_write = Empty,
            output = Empty
        );
        let reply = self.provider.stream(request, on_delta).instrument(span.clone()).await?;
        span.record("input", reply.usage.input).record("output", reply.usage.output);
        span.record("cache_read", reply.usage.cache_read).record("cache_write", reply.usage.cache_write);
        Ok(reply)
    }

    pub(super) fn show(&self, delta: Delta<'_>) {
        let mut streamed = self.memory.streamed.lock();
        match (streamed.last_mut(), delta) {
            (_, Delta::Text("") | Delta::Thinking("")) => return,
            (Some(Part::Text(so_far)), Delta::Text(text)) | (Some(Part::Thinking(so_far)), Delta::Thinking(text)) => {
                so_far.push_str(text)
            }
            (_, Delta::Text(text)) => streamed.push(Part::Text(text.to_owned())),
            (_, Delta::Thinking(text)) => streamed.push(Part::Thinking(text.to_owned())),
            (_, Delta::Retry { .. }) => streamed.clear(),
            (_, Delta::Notice(_)) => {}
        }
        self.memory.events.emit(match delta {
            Delta::Text(text) => EventKind::Text { text: text.to_owned() },
            Delta::Thinking(text) => EventKind::Thinking { text: text.to_owned() },
            Delta::Retry { message, wait } => {
                EventKind::Retry { message: message.to_owned(), wait_ms: wait.as_millis() as u64 }
            }
            Delta::Notice(message) => EventKind::Notice { severity: Severity::Info, message: message.to_owned() },
        });
    }

    fn sendable(&self) -> Result<Sendable> {
        self.memory.read(|it| {
            let prefix = it.prefix().context("the conversation has no system prompt")?.clone();
            Ok(Sendable {
                prefix,
                messages: it.messages().to_vec(),
                thinking: it.choices.thinking.unwrap_or(self.thinking),
            })
        })
    }
}

impl Sendable {
    fn request<'a>(&'a self, agent: &'a Agent) -> Request<'a> {
        Request {
            prefix: &self.prefix,
            messages: &self.messages,
            thinking: self.thinking,
            cache_key: agent.memory.cache_key.as_str(),
        }
    }
}
