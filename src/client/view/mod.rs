//! The view model that `run`, `chat` and `chat --tui` share: events in, a transcript and a status out.
//!
//! The model holds text as it arrived. The other files here turn it into styled lines, and make it harmless.

pub mod diff;
pub mod markdown;
pub mod render;
pub mod text;

use std::time::Instant;

use crate::protocol::*;

/// How much of a running command's output is kept.
const LIVE_OUTPUT_BYTES: usize = 16 << 10;

/// What is known of a session.
#[derive(Debug, Default)]
pub struct View {
    pub session_id: SessionId,
    pub entries: Vec<Entry>,
    pub state: SessionState,
    /// Each job, and when it was last reported.
    pub jobs: Vec<(Job, Instant)>,
    /// The open approvals, oldest first.
    pub approvals: Vec<Approval>,
    pub running: Option<TurnId>,
    /// The last turn stopped short.
    pub interrupted: bool,
    /// Where the history before `entries` begins.
    pub earlier: Option<u64>,
    /// The last event that has been taken in.
    pub seq: u64,
    /// The entries before this one belong to requests that have ended, so no retry discards them.
    settled: usize,
    turn_usage: Usage,
    /// The latest answer. Copies of its approval that were sent before it may still be on their way.
    answered: Option<AnswerParams>,
}

/// A block of the transcript.
#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    Prompt(Input),
    Reply(String),
    Thinking(String),
    Tool(Tool),
    Notice(Severity, String),
    End(End),
}

/// A tool call.
#[derive(Clone, Debug, PartialEq)]
pub struct Tool {
    pub call_id: CallId,
    pub name: String,
    pub title: String,
    pub state: ToolState,
    /// The latest output while it runs, and then its result.
    pub output: String,
    pub streamed: bool,
}

/// How far a tool call has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ToolState {
    Running,
    Done,
    Failed,
}

/// How a turn ended.
#[derive(Clone, Debug, PartialEq)]
pub struct End {
    pub turn_id: TurnId,
    pub reason: EndReason,
    pub message: Option<String>,
    pub usage: Usage,
    pub changed: Vec<String>,
    /// The hunks of `changed`, once a front end has fetched them.
    pub files: Vec<FileDiff>,
}

impl View {
    /// The view of a session that has just been opened.
    pub fn new(session: SessionResponse) -> Self {
        let entries = Self::entries_of(session.page.history);
        Self {
            session_id: session.session_id,
            settled: entries.len(),
            entries,
            state: session.state,
            jobs: session.jobs.into_iter().map(|job| (job, Instant::now())).collect(),
            approvals: session.approvals,
            running: session.running,
            interrupted: session.interrupted,
            earlier: session.page.earlier,
            seq: session.seq,
            ..Self::default()
        }
    }

    /// Puts an earlier page before the entries. Returns how many it added.
    pub fn prepend(&mut self, page: HistoryResponse) -> usize {
        let entries = Self::entries_of(page.history);
        let count = entries.len();
        self.entries.splice(..0, entries);
        self.settled += count;
        self.earlier = page.earlier;
        count
    }

    fn entries_of(history: Vec<Event>) -> Vec<Entry> {
        let mut past = Self::default();
        for event in &history {
            past.apply(event);
        }
        past.entries
    }

    /// Whether a live event is news for this view.
    pub fn wants(&self, event: &Event) -> bool {
        event.session_id == self.session_id && event.seq > self.seq
    }

    /// The jobs that still run.
    pub fn running_jobs(&self) -> impl Iterator<Item = &(Job, Instant)> {
        self.jobs.iter().filter(|(job, _)| job.state == JobState::Running)
    }

    /// Hides an approval that has been answered, until the server sends what remains of it.
    pub fn answered(&mut self, answer: AnswerParams) {
        self.approvals.retain(|open| open.approval_id != answer.approval_id);
        self.answered = Some(answer);
    }

    fn is_stale(&self, approval: &Approval) -> bool {
        let offers = |id: &HunkId| approval.files.iter().flat_map(|file| &file.hunks).any(|hunk| hunk.id == *id);
        let answer = self.answered.as_ref().filter(|answer| answer.approval_id == approval.approval_id);
        answer.is_some_and(|answer| answer.hunks.as_ref().is_none_or(|decided| decided.iter().any(offers)))
    }

    /// Adds a notice of the front end's own.
    pub fn notice(&mut self, severity: Severity, message: impl Into<String>) {
        self.entries.push(Entry::Notice(severity, message.into()));
    }

    /// Takes in an event. Returns the index of the first entry that it changed, added or removed.
    pub fn apply(&mut self, event: &Event) -> usize {
        self.seq = event.seq;
        let (count, open) = (self.entries.len(), self.entries.len() > self.settled);
        match &event.kind {
            EventKind::Text { text } | EventKind::Thinking { text } => {
                let thinking = matches!(event.kind, EventKind::Thinking { .. });
                match (self.entries.last_mut().filter(|_| open), thinking) {
                    (Some(Entry::Reply(so_far)), false) | (Some(Entry::Thinking(so_far)), true) => *so_far += text,
                    (_, false) => self.entries.push(Entry::Reply(text.clone())),
                    (_, true) => self.entries.push(Entry::Thinking(text.clone())),
                }
                return self.entries.len() - 1;
            }
            EventKind::Retry { message, wait_ms } => {
                let failed = |entry: &mut Entry| matches!(entry, Entry::Reply(_) | Entry::Thinking(_));
                self.entries.extract_if(self.settled.., failed).for_each(drop);
                let wait = text::duration(wait_ms.div_ceil(1000));
                self.notice(Severity::Warning, format!("{}; trying again in {wait}", message.trim_end_matches('.')));
                return std::mem::replace(&mut self.settled, self.entries.len());
            }
            EventKind::ToolOutput { call_id, text } => {
                return self.update_tool(call_id, |tool| {
                    tool.output += text;
                    tool.output
                        .drain(..tool.output.floor_char_boundary(tool.output.len().saturating_sub(LIVE_OUTPUT_BYTES)));
                    tool.streamed = true;
                });
            }
            EventKind::ToolEnded { call_id, ok, output } => {
                return self.update_tool(call_id, |tool| {
                    tool.state = if *ok { ToolState::Done } else { ToolState::Failed };
                    tool.output.clone_from(output);
                });
            }
            EventKind::TurnStarted { cause, input } => {
                // A turn that was sent since stays the one to wait for, even if a job's turn is heard of first.
                self.running = self.running.take().or_else(|| event.turn_id.clone());
                self.turn_usage = Usage::default();
                self.interrupted &= *cause == TurnCause::Command;
                self.entries.extend(input.clone().map(Entry::Prompt));
            }
            EventKind::Steered { input } => self.entries.push(Entry::Prompt(input.clone())),
            EventKind::ToolStarted { call_id, name, title, .. } => self.entries.push(Entry::Tool(Tool {
                call_id: call_id.clone(),
                name: name.clone(),
                title: title.clone(),
                state: ToolState::Running,
                output: String::new(),
                streamed: false,
            })),
            EventKind::Approval(approval) if self.is_stale(approval) => {}
            EventKind::Approval(approval) => {
                match self.approvals.iter_mut().find(|open| open.approval_id == approval.approval_id) {
                    Some(open) => open.clone_from(approval),
                    None => self.approvals.push(approval.clone()),
                }
            }
            EventKind::ApprovalClosed { approval_id } => self.approvals.retain(|open| open.approval_id != *approval_id),
            EventKind::Usage(usage) => self.turn_usage += *usage,
            EventKind::State { state } => self.state.clone_from(state),
            EventKind::Job { job } => {
                self.jobs.retain(|(known, _)| known.job_id != job.job_id);
                self.jobs.push((job.clone(), Instant::now()));
                if job.moved || job.state != JobState::Running {
                    self.notice(Severity::Info, job_news(job));
                }
            }
            EventKind::Compacted { .. } => self.notice(Severity::Info, "Older messages were summarised."),
            EventKind::Undone { .. } | EventKind::Switched { .. } => {}
            EventKind::Notice { severity, message } => self.notice(*severity, message),
            EventKind::TurnEnded { reason, message, changed } => {
                self.running.take_if(|running| Some(&*running) == event.turn_id.as_ref());
                self.interrupted |= *reason != EndReason::Done;
                self.entries.push(Entry::End(End {
                    turn_id: event.turn_id.clone().unwrap_or_default(),
                    reason: *reason,
                    message: message.clone(),
                    usage: self.turn_usage,
                    changed: changed.clone(),
                    files: Vec::new(),
                }));
            }
        }
        if ends_reply(&event.kind) {
            self.settled = self.entries.len();
        }
        count
    }

    fn update_tool(&mut self, call_id: &CallId, update: impl FnOnce(&mut Tool)) -> usize {
        for (index, entry) in self.entries.iter_mut().enumerate().rev() {
            if let Entry::Tool(tool) = entry
                && tool.call_id == *call_id
            {
                update(tool);
                return index;
            }
        }
        self.entries.len()
    }
}

/// Whether the text that streamed before this event is final. A job or a notice can come in the middle of a reply.
pub fn ends_reply(event: &EventKind) -> bool {
    matches!(
        event,
        EventKind::Usage(_) | EventKind::ToolStarted { .. } | EventKind::Steered { .. } | EventKind::TurnEnded { .. }
    )
}

fn job_news(job: &Job) -> String {
    let news = match (job.state, job.exit_code) {
        (JobState::Running, _) => "goes on in the background".into(),
        (JobState::Exited, Some(code)) => format!("exited with {code}"),
        (JobState::Exited, None) => "ended".into(),
        (JobState::Killed, _) => "was stopped".into(),
        (JobState::TimedOut, _) => "timed out".into(),
    };
    format!("{} {news}: {}", job.job_id, text::one_line(&job.command))
}
