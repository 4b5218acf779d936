//! A session as a client draws it.

use anyhow::Result;

use super::Session;
use crate::agent::Memory;
use crate::conversation::{Entry, Message, Part, events_of};
use crate::protocol::{Event, EventKind, HistoryResponse, SessionResponse, TurnId};
use crate::text::clip;

const PAGE_ENTRIES: u32 = 1000;
/// History is for drawing; the export has every result in full.
const MAX_OUTPUT_BYTES: usize = 4000;

impl Session {
    /// Everything as of this moment.
    pub fn describe(&self) -> Result<SessionResponse> {
        let seq = self.memory.events.flush();
        let running = self.running_turn();
        let mut page = self.history(u64::MAX)?;
        let unfinished = self.memory.unfinished_turn();
        let closing = match &running {
            Some(_) => self.memory.streamed().into_iter().filter_map(event_of_part).collect(),
            None => Vec::from_iter(unfinished.as_ref().and(Memory::interruption().event())),
        };
        page.history.extend(closing.into_iter().map(|kind| self.past_event(unfinished.clone(), kind)));
        let (interrupted, waiting) = self.memory.read(|it| (it.interrupted, it.is_waiting()));
        Ok(SessionResponse {
            session_id: self.id.clone(),
            state: self.state(),
            page,
            seq,
            interrupted: interrupted && running.is_none(),
            waiting: waiting && running.is_none(),
            running,
            approvals: self.approvals(),
            jobs: self.jobs(),
        })
    }

    /// The page of history that ends just before a position.
    pub fn history(&self, before: u64) -> Result<HistoryResponse> {
        let mut records = self.log.page(before, PAGE_ENTRIES)?;
        let mut earlier = None;
        if records.len() == PAGE_ENTRIES as usize {
            // A page starts with a turn or a reply, so that calls and their results stay together.
            let is_start = |entry: &Entry| match entry {
                Entry::Message(message) => matches!(**message, Message::Assistant(_)),
                other => matches!(other, Entry::TurnStarted { .. }),
            };
            records.drain(..records.iter().position(|(_, record)| is_start(&record.entry)).unwrap_or(0));
            earlier = records.first().map(|(position, _)| *position);
        }
        let mut events = events_of(records.iter().map(|(_, record)| &record.entry));
        for (_, event) in &mut events {
            if let EventKind::ToolEnded { output, .. } = event {
                *output = clip(output, MAX_OUTPUT_BYTES);
            }
        }
        let history =
            events.into_iter().map(|(index, kind)| self.past_event(records[index].1.turn.clone(), kind)).collect();
        Ok(HistoryResponse { history, earlier })
    }

    fn past_event(&self, turn_id: Option<TurnId>, kind: EventKind) -> Event {
        Event { session_id: self.id.clone(), turn_id, seq: 0, kind }
    }
}

fn event_of_part(part: Part) -> Option<EventKind> {
    match part {
        Part::Text(text) => Some(EventKind::Text { text }),
        Part::Thinking(text) => Some(EventKind::Thinking { text }),
        Part::Call(_) => None,
    }
}
