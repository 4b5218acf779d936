//! A session's log, cut into steps: one for each request to the model.
//!
//! It is folded by the same [`Conversation`] as a live session, so a step shows exactly what was sent. Each message is
//! held once, however many requests it was part of.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use crate::conversation::{Conversation, Entry, Message, Prefix, Record};
use crate::edit::diffs;
use crate::permission::rules::Mask;
use crate::protocol::{EndReason, SessionSummary, TurnCause, Usage};
use crate::store::StoredChange;
use crate::store::transcript::Transcript;

#[derive(Default, Serialize)]
pub(super) struct Timeline {
    title: String,
    workspace: String,
    /// With that of summaries and sub-agents.
    usage: Usage,
    messages: Vec<Arc<Message>>,
    contexts: Vec<Context>,
    turns: Vec<String>,
    steps: Vec<Step>,
}

/// Requests that each extend the one before. A new prefix or a compaction starts another.
#[derive(Serialize)]
struct Context {
    prefix: Option<Arc<Prefix>>,
    messages: Vec<usize>,
}

#[derive(Default, Serialize)]
struct Step {
    turn: usize,
    /// When the request began, in milliseconds since 1970.
    at: i64,
    /// How long its reply took, in milliseconds.
    took: i64,
    context: usize,
    /// How many of the context's messages were sent.
    sent: usize,
    /// Absent if the request failed, was never made or is still running.
    reply: Option<usize>,
    results: Vec<usize>,
    diffs: Vec<Diff>,
    /// What else happened before the next request.
    remarks: Vec<String>,
}

#[derive(Serialize)]
struct Diff {
    path: String,
    undo: bool,
    text: String,
}

impl Timeline {
    pub fn of(session: &SessionSummary, transcript: &Transcript, mask: &Mask) -> Result<Self> {
        let title = session.name.clone().unwrap_or_else(|| session.title.clone());
        let timeline = Self { title, workspace: session.workspace.clone(), ..Self::default() };
        let mut fold = Fold { timeline, ..Fold::default() };
        transcript.records.iter().try_for_each(|record| fold.take(record))?;
        fold.close();
        for (change, text) in transcript.changes.iter().zip(diffs(&transcript.changes)?) {
            if change.landed {
                fold.timeline.add_diff(change, mask.apply(text));
            }
        }
        Ok(Self { usage: fold.conversation.usage, ..fold.timeline })
    }

    /// A change belongs to the last reply that came before it.
    fn add_diff(&mut self, change: &StoredChange, text: String) {
        let path = change.path.strip_prefix(&self.workspace).unwrap_or(&change.path).display().to_string();
        let answered = self.steps.partition_point(|step| step.at + step.took <= change.at);
        if let Some(step) = self.steps[..answered].iter_mut().rfind(|step| step.reply.is_some()) {
            step.diffs.push(Diff { path, undo: change.undoes.is_some(), text });
        }
    }
}

#[derive(Default)]
struct Fold {
    timeline: Timeline,
    conversation: Conversation,
    /// The place of each message in the timeline, which keeps its address in use.
    places: HashMap<*const Message, usize>,
    /// The time of the previous record.
    at: i64,
    /// A request is due that has no step yet.
    awaiting: bool,
}

impl Fold {
    fn take(&mut self, Record { entry, at, .. }: &Record) -> Result<()> {
        self.conversation.check(entry)?;
        match entry {
            Entry::TurnStarted { cause, input } => {
                self.close();
                let unprompted = if *cause == TurnCause::Job { "(a job finished)" } else { "(continued)" };
                self.timeline.turns.push(input.as_ref().map_or(unprompted.into(), |input| input.text.clone()));
                self.awaiting = true;
            }
            Entry::Message(message) if matches!(**message, Message::Assistant(_)) => {
                let step = Step { reply: Some(self.place(message)), took: at - self.at, ..self.request() };
                self.timeline.steps.push(step);
            }
            Entry::Message(message) if matches!(**message, Message::Result(_)) => {
                let result = self.place(message);
                self.timeline.steps.last_mut().into_iter().for_each(|step| step.results.push(result));
            }
            Entry::TurnEnded { reason, message, .. } => {
                // An error after a reply is that of the next request.
                self.awaiting |= *reason == EndReason::Error;
                self.close();
                let ending = match reason {
                    EndReason::Done => "The turn ended",
                    EndReason::Cancelled => "The turn was cancelled",
                    EndReason::Guard => "A guard stopped the turn",
                    EndReason::Error => "The turn failed",
                };
                self.remark(message.as_ref().map_or(format!("{ending}."), |why| format!("{ending}: {why}")));
            }
            Entry::Compaction(compaction) => {
                self.remark(format!("The oldest {} messages were replaced by a summary.", compaction.dropped));
            }
            Entry::Asked => self.remark("The user was asked for approval.".into()),
            _ => {}
        }
        self.conversation.apply(entry);
        if matches!(entry, Entry::Prefix(_) | Entry::Compaction(_)) {
            self.start_context();
        }
        self.at = *at;
        Ok(())
    }

    /// A step that sends the conversation as it stands.
    fn request(&mut self) -> Step {
        if self.timeline.contexts.is_empty() {
            self.start_context();
        }
        let context = self.timeline.contexts.len() - 1;
        let unplaced = self.conversation.messages()[self.timeline.contexts[context].messages.len()..].to_vec();
        let places: Vec<_> = unplaced.iter().map(|message| self.place(message)).collect();
        self.timeline.contexts[context].messages.extend(places);
        self.awaiting = false;
        let (turn, sent) = (self.timeline.turns.len().saturating_sub(1), self.conversation.messages().len());
        Step { turn, at: self.at, context, sent, ..Step::default() }
    }

    /// Gives a request that got no reply its step.
    fn close(&mut self) {
        if self.awaiting {
            let step = self.request();
            self.timeline.steps.push(step);
        }
    }

    fn start_context(&mut self) {
        self.timeline.contexts.push(Context { prefix: self.conversation.prefix().cloned(), messages: Vec::new() });
    }

    fn place(&mut self, message: &Arc<Message>) -> usize {
        *self.places.entry(Arc::as_ptr(message)).or_insert_with(|| {
            self.timeline.messages.push(message.clone());
            self.timeline.messages.len() - 1
        })
    }

    fn remark(&mut self, remark: String) {
        if let Some(step) = self.timeline.steps.last_mut().filter(|step| step.remarks.last() != Some(&remark)) {
            step.remarks.push(remark);
        }
    }
}
