//! A conversation, kept in step with its log and its events.
//!
//! An entry is checked, then stored, then applied, then shown. So nothing that the model or the user has seen can be
//! missing from the store, and a store that fails changes nothing.

use std::sync::Arc;

use anyhow::{Context, Result};
use parking_lot::Mutex;

use super::Ending;
use crate::conversation::{Conversation, Entry, Message, Part, Prefix, Queued, Record, ToolResult};
use crate::events::Events;
use crate::protocol::{EndReason, EventKind, Input, SessionId, TurnCause, TurnId};
use crate::seam::Tool;
use crate::store::Log;

pub struct Memory {
    pub events: Events,
    log: Option<Arc<Log>>,
    /// What a provider knows the conversation's cache by.
    pub(super) cache_key: SessionId,
    state: Mutex<State>,
    /// What the running request has streamed so far.
    pub(super) streamed: Mutex<Vec<Part>>,
}

#[derive(Default)]
struct State {
    conversation: Conversation,
    /// The turn that has started and not ended. After a crash, that is one that no longer runs.
    turn: Option<TurnId>,
}

impl Memory {
    /// Takes up where the log ends. With no log, nothing is kept.
    pub fn open(log: Option<Arc<Log>>, events: Events) -> Result<Self> {
        let mut state = State::default();
        if let Some(log) = &log {
            log.each_record(|Record { turn, entry, .. }| {
                state.conversation.check(&entry).context("the session is damaged")?;
                state.apply(turn.as_ref(), &entry);
                Ok(())
            })?;
        }
        let cache_key = log.as_ref().map_or_else(SessionId::random, |log| log.id().clone());
        Ok(Self { events, log, cache_key, state: Mutex::new(state), streamed: Mutex::default() })
    }

    pub fn read<T>(&self, read: impl FnOnce(&Conversation) -> T) -> T {
        read(&self.state.lock().conversation)
    }

    /// Stores entries together, and shows them. None may depend on one before it in the same call.
    pub fn append<const N: usize>(&self, entries: [Entry; N]) -> Result<()> {
        self.store(None, &entries)?;
        entries.iter().filter_map(Entry::event).for_each(|event| self.events.emit(event));
        Ok(())
    }

    /// Stores the start of a turn with its input, after closing what a crash left open. Returns the events that show
    /// it, for the caller to send.
    ///
    /// `ask_again` keeps a call that only ever waited for the user, so that it is put to them again.
    pub fn begin(
        &self,
        id: &TurnId,
        cause: TurnCause,
        prompt: Option<(Input, Vec<Message>)>,
        ask_again: bool,
    ) -> Result<Vec<EventKind>> {
        self.close_interrupted(ask_again && prompt.is_none())?;
        let (input, messages) = prompt.unzip();
        let mut entries = vec![Entry::TurnStarted { cause, input }];
        let mut events = Vec::from_iter(entries[0].event());
        if let Some(messages) = messages {
            let steering = self.steering();
            entries.extend(steering.is_some().then_some(Entry::Dequeued));
            events.extend(steering.unwrap_or_default());
            entries.extend(messages.into_iter().map(Entry::from));
        }
        self.store(Some(id), &entries)?;
        Ok(events)
    }

    /// Answers the calls that a crash left without a result, and ends their turn.
    pub fn close_interrupted(&self, ask_again: bool) -> Result<()> {
        let keeps_calls = ask_again && self.read(Conversation::is_waiting);
        let mut is_first = true;
        while let Some(call) = self.read(|it| it.unanswered().front().cloned()).filter(|_| !keeps_calls) {
            // Calls with effects run one at a time, so only the first without a result can have begun.
            let text = if std::mem::take(&mut is_first) {
                "This call was interrupted, may have run in whole or in part, and was not run again. Check before repeating it."
            } else {
                "This call was interrupted before it ran."
            };
            let result = ToolResult { call_id: call.id, name: call.name, ok: false, content: text.into() };
            self.store(None, &[Message::Result(result).into()])?;
        }
        if self.unfinished_turn().is_some() {
            self.store(None, &[Self::interruption()])?;
        }
        Ok(())
    }

    /// Ends the turn. The event is sent even if the store fails, and then says so.
    pub fn end(&self, Ending { reason, message, .. }: Ending, changed: Vec<String>) {
        if let Err(error) =
            self.append([Entry::TurnEnded { reason, message: message.clone(), changed: changed.clone() }])
        {
            let message = message.filter(|_| reason == EndReason::Error).unwrap_or_else(|| format!("{error:#}"));
            self.events.emit(EventKind::TurnEnded { reason: EndReason::Error, message: Some(message), changed });
        }
    }

    /// Whether requests already start with these tools, for this model. The system prompt is not compared, since it is
    /// never changed on its own.
    pub fn has_prefix(&self, tools: &[Arc<dyn Tool>], model: &str) -> bool {
        let specs = tools.iter().map(|tool| tool.spec());
        self.read(|it| it.prefix().is_some_and(|prefix| prefix.tools.iter().eq(specs) && prefix.model == model))
    }

    pub fn set_prefix(&self, tools: &[Arc<dyn Tool>], model: String, system: String) -> Result<()> {
        let tools = tools.iter().map(|tool| tool.spec().clone()).collect();
        self.append([Entry::Prefix(Arc::new(Prefix { system, tools, model }))])
    }

    /// Stores a message that joins the conversation at the next step.
    pub fn queue(&self, message: Message, input: Option<Input>) -> Result<()> {
        self.append([Entry::Queued(Queued { message: Arc::new(message), input })])
    }

    /// Whether a prompt waits in the queue.
    pub fn is_steered(&self) -> bool {
        self.read(|it| it.queue().iter().any(|queued| queued.input.is_some()))
    }

    pub fn unfinished_turn(&self) -> Option<TurnId> {
        self.state.lock().turn.clone()
    }

    /// The end of a turn whose server stopped.
    pub fn interruption() -> Entry {
        let message = Some("The turn was interrupted when pilcrow stopped.".to_owned());
        Entry::TurnEnded { reason: EndReason::Error, message, changed: Vec::new() }
    }

    /// What the running request has streamed, and the log does not hold yet.
    pub fn streamed(&self) -> Vec<Part> {
        self.streamed.lock().clone()
    }

    pub(super) fn dequeue(&self) -> Result<()> {
        if let Some(events) = self.steering() {
            self.append([Entry::Dequeued])?;
            events.into_iter().for_each(|event| self.events.emit(event));
        }
        Ok(())
    }

    /// The events for the queued prompts, or `None` if nothing at all is queued.
    fn steering(&self) -> Option<Vec<EventKind>> {
        self.read(|it| {
            let prompts = it.queue().iter().filter_map(|queued| queued.input.clone());
            (!it.queue().is_empty()).then(|| prompts.map(|input| EventKind::Steered { input }).collect())
        })
    }

    fn store(&self, turn: Option<&TurnId>, entries: &[Entry]) -> Result<()> {
        let mut state = self.state.lock();
        let turn = turn.or(state.turn.as_ref()).cloned();
        entries.iter().try_for_each(|entry| state.conversation.check(entry))?;
        self.log.as_ref().map(|log| log.append(turn.as_ref(), entries)).transpose()?;
        entries.iter().for_each(|entry| state.apply(turn.as_ref(), entry));
        Ok(())
    }
}

impl State {
    fn apply(&mut self, turn: Option<&TurnId>, entry: &Entry) {
        self.conversation.apply(entry);
        match entry {
            Entry::TurnStarted { .. } => self.turn = turn.cloned(),
            Entry::TurnEnded { .. } => self.turn = None,
            _ => {}
        }
    }
}
