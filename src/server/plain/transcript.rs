//! Events as Markdown that only ever grows at its end.

use std::collections::HashMap;

use super::wording::{self, one_line, visible};
use crate::protocol::{Approval, CallId, EndReason, EventKind, Input, JobState, TodoItem, TodoStatus};
use crate::text::{clip, fenced};

pub(super) const USER_HEADING: &str = "## You";
const MAX_DIFF_BYTES: usize = 8 << 10;
const MAX_OUTPUT_LINES: usize = 15;

#[derive(Default)]
pub(super) struct Transcript {
    /// What is not in the document yet.
    pub unwritten: String,
    /// A prompt that is in the document already, because the user typed it there.
    pub typed: Vec<String>,
    pub is_new_session: bool,
    /// The start of the latest run of text.
    pub last_words: String,
    last: Block,
    /// How many line ends the text so far finishes with.
    line_ends: usize,
    /// The title of each running call, and whether it has printed anything.
    calls: HashMap<CallId, (String, bool)>,
    todo: Vec<TodoItem>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Block {
    #[default]
    Prompt,
    Text,
    Call,
    Other,
}

impl Transcript {
    pub fn add(&mut self, event: &EventKind) {
        match event {
            EventKind::TurnStarted { input, .. } => {
                self.last_words.clear();
                input.iter().for_each(|input| self.prompt(input));
            }
            EventKind::Steered { input } => self.prompt(input),
            EventKind::Text { text } => self.text(text),
            EventKind::ToolStarted { call_id, title, .. } => {
                let title = one_line(title, 200);
                self.block(Block::Call, &format!("- {}", code(&title)));
                self.calls.insert(call_id.clone(), (title, false));
            }
            EventKind::ToolOutput { call_id, .. } => self.calls.entry(call_id.clone()).or_default().1 = true,
            EventKind::ToolEnded { call_id, ok, output } => match self.calls.remove(call_id).unwrap_or_default() {
                (_, true) => self.block(Block::Other, &fenced(&tail(output))),
                (title, _) if !ok => self.block(Block::Call, &format!("- {}: {}", code(&title), one_line(output, 300))),
                _ => {}
            },
            EventKind::Approval(approval) => self.approval(approval),
            EventKind::State { state } if state.todo != self.todo => {
                self.todo = state.todo.clone();
                self.block(Block::Other, &state.todo.iter().map(step).collect::<Vec<_>>().join("\n"));
            }
            EventKind::Job { job } if job.state != JobState::Running => {
                self.aside(&format!("Job {} has ended: {}", job.job_id, code(&one_line(&job.command, 200))));
            }
            EventKind::Retry { message, .. } => self.aside(&format!("Trying again: {message}")),
            EventKind::Compacted { .. } => self.aside("Older messages were summarised."),
            EventKind::Undone { hunks, .. } => self.aside(&format!("Undid {}.", wording::hunks(hunks.len()))),
            EventKind::Notice { message, .. } | EventKind::TurnEnded { message: Some(message), .. } => {
                self.aside(message)
            }
            EventKind::TurnEnded { reason: EndReason::Cancelled, .. } => self.aside("Cancelled."),
            _ => {}
        }
    }

    /// The user's own words now end the document's transcript, so what is unwritten goes under a new heading.
    pub fn follow_prompt(&mut self) {
        let (late, block) = (std::mem::take(&mut self.unwritten), self.last);
        (self.last, self.line_ends) = (Block::Prompt, 0);
        self.block(block, late.trim_start_matches('\n'));
    }

    /// A remark that is not the model's.
    pub fn aside(&mut self, text: &str) {
        self.block(Block::Other, &format!("> {}", text.trim().replace('\n', "\n> ")));
    }

    fn prompt(&mut self, input: &Input) {
        match self.typed.iter().position(|typed| *typed == input.text) {
            Some(index) => drop(self.typed.remove(index)),
            None => self.block(Block::Prompt, &format!("{USER_HEADING}\n\n{}", input.text.trim())),
        }
    }

    fn text(&mut self, text: &str) {
        if self.last == Block::Text {
            self.push(text);
        } else if !text.trim().is_empty() {
            self.last_words.clear();
            self.block(Block::Text, text.trim_start_matches('\n'));
        }
        if self.last_words.len() < wording::MAX_MESSAGE_BYTES {
            self.last_words += &clip(text, wording::MAX_MESSAGE_BYTES);
        }
    }

    fn approval(&mut self, approval: &Approval) {
        let shown = match &approval.files[..] {
            [] => fenced(&wording::question(approval)),
            files => {
                wording::fenced_diff(&clip(&files.iter().map(|file| &*file.diff).collect::<String>(), MAX_DIFF_BYTES))
            }
        };
        self.block(Block::Other, &format!("**To approve**, with a code action:\n\n{shown}"));
    }

    fn block(&mut self, block: Block, text: &str) {
        if text.is_empty() {
            return;
        }
        if self.last == Block::Prompt && block != Block::Prompt {
            let heading =
                if std::mem::take(&mut self.is_new_session) { "## pilcrow (new session)" } else { "## pilcrow" };
            self.separate(2);
            self.push(heading);
        }
        self.separate(if (self.last, block) == (Block::Call, Block::Call) { 1 } else { 2 });
        self.push(text);
        self.last = block;
    }

    fn separate(&mut self, line_ends: usize) {
        self.push(&"\n".repeat(line_ends.saturating_sub(self.line_ends)));
    }

    fn push(&mut self, text: &str) {
        let text = visible(text);
        let kept = text.trim_end_matches('\n').len();
        self.line_ends = text.len() - kept + if kept == 0 { self.line_ends } else { 0 };
        self.unwritten += &text;
    }
}

fn step(TodoItem { text, status }: &TodoItem) -> String {
    let mark = match status {
        TodoStatus::Pending => ' ',
        TodoStatus::Active => '>',
        TodoStatus::Done => 'x',
    };
    format!("- [{mark}] {}", one_line(text, 200))
}

/// Inline code.
fn code(line: &str) -> String {
    format!("`{}`", line.replace('`', "'"))
}

fn tail(output: &str) -> String {
    let mut lines: Vec<_> = output.lines().rev().take(MAX_OUTPUT_LINES + 1).map(|line| clip(line, 300)).collect();
    lines.iter_mut().skip(MAX_OUTPUT_LINES).for_each(|line| *line = "…".into());
    lines.reverse();
    lines.join("\n")
}
