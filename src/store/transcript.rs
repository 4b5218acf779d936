//! A session outside the store: for forks, and as JSONL and Markdown.

use std::fmt::Write;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::StoredChange;
use super::schema::VERSION;
use crate::conversation::{Conversation, Entry, Record, events_of};
use crate::protocol::{EndReason, EventKind, Input, Role, TurnId};
use crate::text::fenced;

#[derive(Clone, Debug, Default)]
pub struct Transcript {
    pub records: Vec<Record>,
    pub changes: Vec<StoredChange>,
}

/// The first line of the JSONL form.
#[derive(Serialize, Deserialize)]
struct Header {
    pilcrow: i64,
}

impl Transcript {
    /// The indexes of a turn's first and last records.
    pub fn span(&self, turn: &TurnId) -> Result<(usize, usize)> {
        let is_of_turn = |record: &Record| record.turn.as_ref() == Some(turn);
        let span = self.records.iter().position(is_of_turn).zip(self.records.iter().rposition(is_of_turn));
        span.with_context(|| format!("unknown turn {turn}"))
    }

    /// The conversation, as one record a line. What undo needs is left out: it holds whole files, and belongs to one
    /// machine.
    pub fn to_jsonl(&self) -> Result<String> {
        let mut text = serde_json::to_string(&Header { pilcrow: VERSION })? + "\n";
        for record in &self.records {
            writeln!(text, "{}", serde_json::to_string(record)?)?;
        }
        Ok(text)
    }

    /// Reads [`Transcript::to_jsonl`]'s output. A last line that was cut short is dropped; any other fault is an error.
    pub fn from_jsonl(text: &str) -> Result<Self> {
        let mut lines =
            text.trim_start_matches('\u{feff}').lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()).peekable();
        let header = lines.next().and_then(|(line, _)| serde_json::from_str::<Header>(line).ok());
        let version = header.context("line 1: this is not a session that pilcrow exported as JSONL")?.pilcrow;
        ensure!(version <= VERSION, "the session was exported by a newer pilcrow (format {version}); upgrade pilcrow");
        let (mut records, mut conversation) = (Vec::new(), Conversation::default());
        while let Some((line, number)) = lines.next() {
            let record: Record = match serde_json::from_str(line.trim_end_matches('\u{fffd}')) {
                Ok(record) => record,
                Err(error) if error.is_eof() && lines.peek().is_none() => break,
                Err(error) => bail!("line {number}: {error}"),
            };
            conversation.check(&record.entry).with_context(|| format!("line {number}"))?;
            conversation.apply(&record.entry);
            records.push(record);
        }
        // A file from elsewhere brings its conversation, but no permission and no choice of endpoint.
        records.retain(|record| !matches!(record.entry, Entry::Choices(_) | Entry::Asked));
        Ok(Self { records, changes: Vec::new() })
    }

    pub fn to_markdown(&self, title: &str) -> String {
        let prompt = |Input { role, text, attachments }: &Input| {
            let attached: String = attachments.iter().map(|label| format!("\n- Attached: {label}")).collect();
            format!("## {}\n\n{text}{attached}\n\n## Assistant", if *role == Role::User { "User" } else { "Developer" })
        };
        let mut parts = vec![format!("# {title}")];
        for (_, event) in events_of(self.records.iter().map(|record| &record.entry)) {
            parts.push(match event {
                EventKind::TurnStarted { input: Some(input), .. } | EventKind::Steered { input } => prompt(&input),
                EventKind::Text { text } => text,
                EventKind::ToolStarted { name, arguments, .. } => {
                    format!("Call of {name}:\n\n{}", fenced(&arguments.to_string()))
                }
                EventKind::ToolEnded { ok, output, .. } => {
                    format!("{}:\n\n{}", if ok { "Result" } else { "Error" }, fenced(&output))
                }
                EventKind::Compacted { summary } => format!("Compacted to:\n\n{}", fenced(&summary)),
                EventKind::Undone { hunks, .. } => format!("*The user undid {} hunks.*", hunks.len()),
                EventKind::TurnEnded { reason: EndReason::Cancelled, .. } => "*Cancelled.*".to_owned(),
                EventKind::TurnEnded { message: Some(message), .. } => format!("Stopped:\n\n{}", fenced(&message)),
                _ => continue,
            });
        }
        parts.join("\n\n") + "\n"
    }
}
