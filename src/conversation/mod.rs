//! The conversation: an append-only log of entries, and the state that follows from it.
//!
//! The same fold serves a live session and one that is read back, so both send the model the same bytes. It refuses
//! any entry that would leave a tool call without exactly one result, in call order.

mod entry;
mod history;
mod message;

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::{Result, ensure};
pub use entry::{Choices, Compaction, Entry, Queued, Record};
pub use history::events_of;
pub use message::*;

use crate::protocol::{EndReason, TodoItem, Usage};

#[derive(Clone, Debug, Default)]
pub struct Conversation {
    prefix: Option<Arc<Prefix>>,
    messages: Vec<Arc<Message>>,
    /// The calls of the last reply that have no result yet.
    unanswered: VecDeque<ToolCall>,
    asking: Asking,
    queue: Vec<Queued>,
    /// What the user has asked for in the latest turn that had input.
    prompts: Vec<Arc<Message>>,
    has_reply: bool,
    /// The files that compacted messages named.
    pub files: Vec<String>,
    /// The estimated size of the prefix and the messages.
    estimated: u64,
    /// The provider's count at its last reply, plus an estimate of what came after.
    counted: Option<u64>,
    pub choices: Choices,
    pub todo: Vec<TodoItem>,
    pub usage: Usage,
    pub turn_usage: Usage,
    /// The last turn was cut short, by a crash, a cancel, a guard or an error.
    pub interrupted: bool,
}

/// Whether the first unanswered call has been put to the user.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Asking {
    #[default]
    No,
    Waiting,
    Answered,
}

impl Conversation {
    /// Fails if the entry cannot come next.
    pub fn check(&self, entry: &Entry) -> Result<()> {
        let is_plain = |message: &Message| !matches!(message, Message::Assistant(_) | Message::Result(_));
        match entry {
            Entry::Message(message) if let Message::Result(result) = &**message => {
                let awaited = self.unanswered.front().is_some_and(|call| call.id == result.call_id);
                ensure!(awaited, "a result for {}, which is not the call that waits", result.call_id);
            }
            Entry::Message(_) | Entry::Dequeued | Entry::Compaction(_) => {
                ensure!(self.unanswered.is_empty(), "a tool call has no result");
            }
            Entry::Queued(queued) => ensure!(is_plain(&queued.message), "a reply or result cannot be queued"),
            _ => {}
        }
        if let Entry::Compaction(Compaction { dropped, pinned, .. }) = entry {
            let splits_a_pair = matches!(self.messages.get(*dropped).map(|it| &**it), Some(Message::Result(_)));
            ensure!(*dropped <= self.messages.len() && !splits_a_pair, "a compaction cuts in the wrong place");
            ensure!(
                pinned.iter().all(|&at| at < *dropped && is_plain(&self.messages[at])),
                "a compaction keeps a stray message"
            );
        }
        Ok(())
    }

    /// Takes in an entry that has passed [`Conversation::check`].
    pub fn apply(&mut self, entry: &Entry) {
        match entry {
            Entry::Prefix(prefix) => {
                self.prefix = Some(prefix.clone());
                self.restart(self.messages.clone());
            }
            Entry::TurnStarted { input, .. } => {
                (self.turn_usage, self.interrupted) = (Usage::default(), true);
                self.prompts.retain(|_| input.is_none());
            }
            Entry::TurnEnded { reason, .. } => self.interrupted = *reason != EndReason::Done,
            Entry::Message(message) => self.push(message.clone()),
            Entry::Queued(queued) => self.queue.push(queued.clone()),
            Entry::Dequeued => std::mem::take(&mut self.queue).into_iter().for_each(|queued| self.push(queued.message)),
            Entry::Compaction(Compaction { summary, dropped, pinned, files }) => {
                self.files = files.clone();
                let kept = pinned.iter().map(|&at| &self.messages[at]).chain(&self.messages[*dropped..]).cloned();
                self.restart([Arc::new(Message::note(summary))].into_iter().chain(kept).collect());
            }
            Entry::Asked if self.asking == Asking::No => self.asking = Asking::Waiting,
            Entry::Answered => self.asking = Asking::Answered,
            Entry::Spent(usage) => self.spend(*usage),
            Entry::Choices(choices) => self.choices = choices.clone(),
            Entry::Todo(todo) => self.todo = todo.clone(),
            Entry::Asked | Entry::Undone { .. } => {}
        }
    }

    pub fn prefix(&self) -> Option<&Arc<Prefix>> {
        self.prefix.as_ref()
    }

    /// What the model is sent next.
    pub fn messages(&self) -> &[Arc<Message>] {
        &self.messages
    }

    /// Whether a message is part of what the user is asking for now.
    pub fn is_current_prompt(&self, message: &Arc<Message>) -> bool {
        self.prompts.iter().any(|prompt| Arc::ptr_eq(prompt, message))
    }

    /// Whether the model has ever answered.
    pub fn has_reply(&self) -> bool {
        self.has_reply
    }

    pub fn last_reply(&self) -> Option<&Reply> {
        self.messages
            .iter()
            .rev()
            .find_map(|message| if let Message::Assistant(reply) = &**message { Some(reply) } else { None })
    }

    pub fn unanswered(&self) -> &VecDeque<ToolCall> {
        &self.unanswered
    }

    /// Whether the first unanswered call is known not to have run, because the user never answered its approval.
    pub fn is_waiting(&self) -> bool {
        self.asking == Asking::Waiting && !self.unanswered.is_empty()
    }

    /// What joins the conversation at the next step.
    pub fn queue(&self) -> &[Queued] {
        &self.queue
    }

    /// About how large the next request is. A count far below the estimate is not believed: some servers report only
    /// what they did not have cached, or what they did not cut.
    pub fn tokens(&self) -> u64 {
        self.counted.map_or(self.estimated, |counted| counted.max(self.estimated * 3 / 4))
    }

    fn push(&mut self, message: Arc<Message>) {
        let size = message.estimated_tokens();
        self.estimated += size;
        self.counted = self.counted.map(|counted| counted.saturating_add(size));
        self.asking = Asking::No;
        match &*message {
            Message::Assistant(reply) => {
                self.unanswered.extend(reply.calls().cloned());
                self.spend(reply.usage);
                self.has_reply = true;
                if reply.usage.prompt() > 0 {
                    self.counted = Some(reply.usage.total());
                }
            }
            Message::Result(_) => drop(self.unanswered.pop_front()),
            Message::User(_) | Message::Developer(_) => self.prompts.push(message.clone()),
            Message::Note(_) => {}
        }
        self.messages.push(message);
    }

    fn spend(&mut self, usage: Usage) {
        self.usage += usage;
        self.turn_usage += usage;
    }

    /// Begins a new request prefix. Reasoning is bound to all that came before it, so none survives.
    fn restart(&mut self, mut messages: Vec<Arc<Message>>) {
        for message in &mut messages {
            if let Message::Assistant(reply) = &**message {
                *message = Arc::new(Message::Assistant(reply.portable()));
            }
        }
        let prefix = self.prefix.as_ref().map_or(0, |prefix| prefix.estimated_tokens());
        self.estimated = prefix + messages.iter().map(|message| message.estimated_tokens()).sum::<u64>();
        self.counted = None;
        self.messages = messages;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn calls(ids: &[&str]) -> Entry {
        let call = |id: &&str| {
            Part::Call(ToolCall { id: (*id).into(), name: "t".into(), arguments: "{}".into(), cut_off: false })
        };
        Message::Assistant(Reply::new(ids.iter().map(call))).into()
    }

    fn result(id: &str) -> Entry {
        Message::Result(ToolResult { call_id: id.into(), name: "t".into(), ok: true, content: "".into() }).into()
    }

    #[test]
    fn every_call_gets_one_result_in_order() {
        let user = || Entry::from(Message::User("hi".into()));
        let cut =
            |dropped| Entry::Compaction(Compaction { summary: "s".into(), dropped, pinned: vec![], files: vec![] });
        let is_valid = |entries: &[Entry]| {
            let mut conversation = Conversation::default();
            entries.iter().all(|entry| conversation.check(entry).map(|()| conversation.apply(entry)).is_ok())
        };
        assert!(is_valid(&[user(), calls(&["a", "b"]), result("a"), result("b"), cut(1), user()]));
        assert!(!is_valid(&[calls(&["a", "b"]), result("b")]));
        assert!(!is_valid(&[calls(&["a"]), result("a"), result("a")]));
        assert!(!is_valid(&[calls(&["a"]), user()]));
        assert!(!is_valid(&[calls(&["a"]), result("a"), cut(1)]));
    }
}
