//! The events that show stored entries, so that a client draws history and live turns with one piece of code.

use serde_json::Value;

use super::{Entry, Message, Part, ToolCall, ToolResult};
use crate::protocol::EventKind;
use crate::text::clip;

/// The events for a run of entries, each with the index of the entry that it comes from.
pub fn events_of<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Vec<(usize, EventKind)> {
    let mut events = Vec::new();
    let mut queued = Vec::new();
    for (index, entry) in entries.into_iter().enumerate() {
        let mut add = |event| events.push((index, event));
        match entry {
            Entry::Message(message) => match &**message {
                Message::Assistant(reply) => {
                    for block in &reply.blocks {
                        match &block.part {
                            Part::Text(text) | Part::Thinking(text) if text.is_empty() => {}
                            Part::Text(text) => add(EventKind::Text { text: text.clone() }),
                            Part::Thinking(text) => add(EventKind::Thinking { text: text.clone() }),
                            Part::Call(call) => add(call.started()),
                        }
                    }
                    add(EventKind::Usage(reply.usage));
                }
                Message::Result(result) => add(result.ended()),
                Message::User(_) | Message::Developer(_) | Message::Note(_) => {}
            },
            Entry::Queued(message) => queued.extend(message.input.clone()),
            Entry::Dequeued => queued.drain(..).for_each(|input| add(EventKind::Steered { input })),
            other => other.event().into_iter().for_each(add),
        }
    }
    events
}

impl Entry {
    /// The one event that shows this entry, live or in history, if it is of such a kind.
    pub fn event(&self) -> Option<EventKind> {
        Some(match self {
            Self::TurnStarted { cause, input } => EventKind::TurnStarted { cause: *cause, input: input.clone() },
            Self::TurnEnded { reason, message, changed } => {
                EventKind::TurnEnded { reason: *reason, message: message.clone(), changed: changed.clone() }
            }
            Self::Message(message) => match &**message {
                Message::Assistant(reply) if reply.stop != super::Stop::Cancelled => EventKind::Usage(reply.usage),
                Message::Result(result) => result.ended(),
                _ => return None,
            },
            Self::Spent(usage) => EventKind::Usage(*usage),
            Self::Compaction(compaction) => EventKind::Compacted { summary: compaction.summary.clone() },
            Self::Undone { turn, undo, hunks, conflicts } => EventKind::Undone {
                undone_turn_id: turn.clone(),
                undo_id: undo.clone(),
                hunks: hunks.clone(),
                conflicts: conflicts.clone(),
            },
            _ => return None,
        })
    }
}

impl ToolCall {
    pub(crate) fn started(&self) -> EventKind {
        let arguments = serde_json::from_str(&self.arguments).unwrap_or_else(|_| Value::from(self.arguments.as_str()));
        let subject = ["command", "pattern", "path", "url", "name", "id", "prompt"]
            .iter()
            .find_map(|key| arguments[key].as_str());
        let subject = subject.and_then(|subject| subject.lines().next()).map(str::to_owned);
        let subject = clip(&subject.unwrap_or_else(|| super::paths_in(&arguments).join(" ")), 160);
        let title = format!("{} {subject}", clip(&self.name, 80)).trim_end().to_owned();
        EventKind::ToolStarted { call_id: self.id.clone(), name: self.name.clone(), arguments, title }
    }
}

impl ToolResult {
    fn ended(&self) -> EventKind {
        EventKind::ToolEnded { call_id: self.call_id.clone(), ok: self.ok, output: self.content.text.clone() }
    }
}
