//! Prints a session line by line, as it happens: replies to stdout, and progress to stderr.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};

use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::view::render::{self, Look};
use super::view::text::{colours, paint, prose};
use super::view::{Entry, Tool, ToolState, View, ends_reply, markdown};
use crate::protocol::*;

/// A line of a command's output is broken here, so that one without end is not held for ever.
const MAX_LINE_BYTES: usize = 4096;

/// Where replies go.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Output {
    Replies,
    /// Stdout gets every event as a line of JSON.
    Json,
    /// Stdout is kept for a patch, so replies join the progress.
    Patch,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Reply,
    Progress,
}

pub struct Printer {
    output: Output,
    stdout: BufWriter<Stdout>,
    /// Replies are shown as they come. A pipe gets only whole ones, since a retry takes text back.
    streaming: bool,
    colour: bool,
    /// The reply that is not yet whole.
    reply: String,
    /// A streamed reply has left the cursor inside a line.
    inside_line: bool,
    /// What was printed last. On a terminal, a blank line sets a reply apart from progress.
    last: Option<Kind>,
    /// The call whose title or output was printed last, and its unfinished line.
    call: Option<CallId>,
    partial: String,
    todo: Vec<TodoItem>,
    /// The turn is a slash command, whose Markdown comes whole.
    command: bool,
}

impl Printer {
    pub fn new(output: Output) -> Self {
        Self {
            output,
            stdout: BufWriter::new(io::stdout()),
            streaming: output == Output::Replies && io::stdout().is_terminal(),
            colour: colours(&io::stderr()),
            reply: String::new(),
            inside_line: false,
            last: None,
            call: None,
            partial: String::new(),
            todo: Vec::new(),
            command: false,
        }
    }

    /// The width to wrap progress to.
    pub fn width(&self) -> usize {
        let size = rustix::termios::tcgetwinsize(io::stderr()).ok().filter(|size| size.ws_col > 0);
        size.map_or(usize::MAX, |size| size.ws_col.into())
    }

    fn look(&self, details: bool) -> Look {
        Look { width: self.width(), thinking: false, details }
    }

    /// Prints an event that `view` has just taken in, changing its entries from `changed` on.
    pub fn event(&mut self, event: &Event, view: &View, changed: usize) -> io::Result<()> {
        if self.output == Output::Json {
            // JSON lets these stand raw, but a terminal would obey them.
            let escape = |it: char| if it.is_control() { format!("\\u{:04x}", it as u32) } else { it.into() };
            let line = serde_json::to_string(event)?;
            let line = if line.contains(char::is_control) { line.chars().map(escape).collect() } else { line };
            writeln!(self.stdout, "{line}")?;
        }
        // What a failed request streamed is void.
        if matches!(event.kind, EventKind::TurnEnded { reason: EndReason::Error, .. }) && !self.command {
            self.reply.clear();
        }
        if ends_reply(&event.kind) {
            self.end_reply()?;
        }
        match (&event.kind, view.entries.get(changed)) {
            (EventKind::TurnEnded { reason, .. }, Some(end)) if *reason != EndReason::Done => {
                self.rows(&render::entry(end, self.look(false)))
            }
            _ if self.output == Output::Json => Ok(()),
            (EventKind::TurnStarted { cause, .. }, _) => {
                self.command = *cause == TurnCause::Command;
                Ok(())
            }
            (EventKind::Text { text }, _) if self.streaming && self.command => {
                self.stdout.write_all(paint(&markdown::render(text, self.width()), self.colour).as_bytes())
            }
            (EventKind::Text { text }, _) if self.streaming => {
                let text = prose(if self.reply.is_empty() { text.trim_start_matches('\n') } else { text });
                if self.reply.is_empty() && !text.is_empty() {
                    self.begin(Kind::Reply)?;
                }
                self.reply += &text;
                self.inside_line = !self.reply.is_empty() && !self.reply.ends_with('\n');
                self.stdout.write_all(text.as_bytes())
            }
            (EventKind::Text { text }, _) => {
                self.reply += text;
                Ok(())
            }
            (EventKind::Thinking { text }, Some(Entry::Thinking(all))) if all.len() == text.len() => {
                self.rows(&["∴ Thinking".dim().into()])
            }
            (EventKind::Retry { .. }, _) => {
                self.reply.clear();
                view.entries.last().map_or(Ok(()), |notice| self.rows(&render::entry(notice, self.look(false))))
            }
            (EventKind::ToolStarted { .. }, Some(Entry::Tool(tool))) => self.title(tool),
            (EventKind::ToolOutput { text, .. }, Some(Entry::Tool(tool))) => self.tool_output(tool, text),
            (EventKind::ToolEnded { .. }, Some(Entry::Tool(tool))) => self.tool_end(tool),
            (EventKind::State { state }, _) if state.todo != self.todo => {
                self.todo.clone_from(&state.todo);
                self.rows(&render::todo(&state.todo, self.width()))
            }
            (_, Some(entry @ (Entry::Notice(..) | Entry::End(_)))) => {
                // In auto mode nobody has seen the edits yet.
                self.rows(&render::entry(entry, self.look(view.state.mode == Mode::Auto)))
            }
            _ => Ok(()),
        }
    }

    /// `text` as it would be printed, with no line break.
    pub fn prompt(&self, text: Span) -> String {
        paint(&[text.into()], self.colour).trim_end_matches('\n').into()
    }

    /// Prints past entries.
    pub fn history(&mut self, entries: &[Entry]) -> io::Result<()> {
        let look = self.look(false);
        entries.iter().try_for_each(|entry| self.rows(&render::entry(entry, look)))
    }

    /// Prints a message of the client's own.
    pub fn notice(&mut self, severity: Severity, message: &str) -> io::Result<()> {
        self.rows(&render::notice(severity, message, self.width()))
    }

    /// Prints progress. Only a failure of stdout is an error: a run goes on without its progress.
    pub fn rows(&mut self, rows: &[Line]) -> io::Result<()> {
        self.end_line()?;
        if rows.first().is_some_and(|row| row.width() > 0) {
            self.begin(Kind::Progress)?;
        }
        if rows.last().is_some_and(|row| row.width() == 0) {
            self.last = None;
        }
        self.flush()?;
        let _ = io::stderr().write_all(paint(rows, self.colour).as_bytes());
        Ok(())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.stdout.flush()
    }

    fn begin(&mut self, kind: Kind) -> io::Result<()> {
        if self.streaming && self.last.replace(kind).is_some_and(|last| last != kind) {
            writeln!(self.stdout)
        } else {
            Ok(())
        }
    }

    fn end_line(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.inside_line) { writeln!(self.stdout) } else { Ok(()) }
    }

    fn end_reply(&mut self) -> io::Result<()> {
        let reply = std::mem::take(&mut self.reply);
        if self.streaming || reply.trim().is_empty() {
            return self.end_line();
        }
        let reply = prose(reply.trim_matches('\n'));
        match self.output {
            Output::Patch => self.rows(&reply.lines().map(Line::from).collect::<Vec<_>>()),
            Output::Replies | Output::Json => writeln!(self.stdout, "{reply}"),
        }
    }

    fn title(&mut self, tool: &Tool) -> io::Result<()> {
        self.call = Some(tool.call_id.clone());
        self.rows(&render::tool_title(tool, self.width()))
    }

    fn tool_output(&mut self, tool: &Tool, text: &str) -> io::Result<()> {
        if self.call.as_ref() != Some(&tool.call_id) {
            self.title(tool)?;
        }
        self.partial += text;
        let whole = self.partial.rfind('\n').map_or(0, |end| end + 1);
        let whole = if self.partial.len() - whole > MAX_LINE_BYTES { self.partial.len() } else { whole };
        let (text, width): (String, _) = (self.partial.drain(..whole).collect(), self.width());
        self.rows(&text.lines().flat_map(|line| render::output_rows(line, width)).collect::<Vec<_>>())
    }

    fn tool_end(&mut self, tool: &Tool) -> io::Result<()> {
        if tool.streamed && !self.partial.is_empty() {
            self.tool_output(tool, "\n")?;
        }
        if tool.state == ToolState::Failed {
            self.title(tool)?;
        }
        match tool.output.trim_end().lines().last() {
            // The output has been shown. Its last line says how the command ended.
            Some(last) if tool.streamed && tool.state == ToolState::Failed => {
                self.rows(&render::output_rows(last, self.width()))
            }
            _ if tool.streamed => Ok(()),
            _ => self.rows(&render::tool_output(tool, self.look(false))),
        }
    }
}
