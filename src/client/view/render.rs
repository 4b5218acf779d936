//! Entries, approvals and the status as styled lines.

use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::text::{count, hang, lines, one_line, output_line, prose};
use super::{End, Entry, Tool, ToolState, diff, markdown};
use crate::protocol::*;

/// How many lines of a tool's output a folded row shows.
const FOLDED_LINES: usize = 4;
/// The sign before a call that has not ended.
pub const RUNNING: &str = "• ";

/// How much to show.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Look {
    pub width: usize,
    pub thinking: bool,
    /// All of each tool's output, and each turn's diff.
    pub details: bool,
}

/// The rows of an entry.
pub fn entry(entry: &Entry, look: Look) -> Vec<Line<'static>> {
    let (width, dim) = (look.width, Style::new().dim());
    match entry {
        Entry::Prompt(input) => {
            let attachments = input.attachments.iter().map(|name| format!("+ {}", one_line(name)).dim().into());
            hang("› ".cyan().bold(), lines(&prose(&input.text), Style::new().bold()).chain(attachments), width)
        }
        Entry::Reply(text) => hang("  ".into(), markdown::render(text, width.saturating_sub(2)), width),
        Entry::Thinking(text) if look.thinking => hang("∴ ".dim(), lines(prose(text).trim(), dim.italic()), width),
        Entry::Thinking(text) => {
            vec![format!("∴ Thinking, {} words (Ctrl+T)", text.split_whitespace().count()).dim().into()]
        }
        Entry::Tool(tool) => [tool_title(tool, width), tool_output(tool, look)].concat(),
        Entry::Notice(severity, message) => notice(*severity, message, width),
        Entry::End(end) => turn_end(end, look),
    }
}

/// A tool call's state and title.
pub fn tool_title(tool: &Tool, width: usize) -> Vec<Line<'static>> {
    let sign = match tool.state {
        ToolState::Running => RUNNING.cyan(),
        ToolState::Done => "✓ ".green(),
        ToolState::Failed => "✗ ".red(),
    };
    let title = one_line(&tool.title);
    let (name, rest) = title.split_at(title.find(' ').unwrap_or(title.len()));
    hang(sign, [Line::from(vec![name.to_owned().bold(), rest.to_owned().into()])], width)
}

/// Folded, this is the end of a command's output or the start of an error, and nothing for other calls.
pub fn tool_output(tool: &Tool, look: Look) -> Vec<Line<'static>> {
    let all: Vec<_> = tool.output.trim_end().lines().collect();
    let hidden = if look.details { 0 } else { all.len().saturating_sub(FOLDED_LINES) };
    let shown = match tool.state {
        _ if look.details || tool.streamed || tool.name == "run_command" => &all[hidden..],
        ToolState::Failed => &all[..all.len() - hidden],
        ToolState::Running | ToolState::Done => return Vec::new(),
    };
    let rows = |line: &&str| output_rows(line, look.width).into_iter().take(if look.details { usize::MAX } else { 3 });
    let mut rows: Vec<_> = shown.iter().flat_map(rows).collect();
    if hidden > 0 {
        let at = if tool.streamed || tool.name == "run_command" { 0 } else { rows.len() };
        rows.insert(at, format!("  … {hidden} more").dim().into());
    }
    rows
}

/// One line of a tool's output.
pub fn output_rows(line: &str, width: usize) -> Vec<Line<'static>> {
    hang("  ".into(), [output_line(line).dim().into()], width)
}

/// A message that is not part of the reply.
pub fn notice(severity: Severity, message: &str, width: usize) -> Vec<Line<'static>> {
    let (sign, style) = match severity {
        Severity::Error => ("error: ", Style::new().red()),
        Severity::Warning => ("warning: ", Style::new().yellow()),
        Severity::Info | Severity::Hint => ("", Style::new().dim()),
    };
    hang(Span::styled(sign, style.bold()), lines(&prose(message), style), width)
}

fn turn_end(end: &End, look: Look) -> Vec<Line<'static>> {
    let mut rows = match (end.reason, end.message.as_deref()) {
        (EndReason::Done, None) => Vec::new(),
        (EndReason::Done, Some(message)) => notice(Severity::Info, message, look.width),
        (EndReason::Cancelled, _) => vec!["Cancelled.".yellow().into()],
        (EndReason::Guard, message) => {
            hang("stopped: ".yellow().bold(), lines(message.unwrap_or_default(), Style::new().yellow()), look.width)
        }
        (EndReason::Error, message) => notice(Severity::Error, message.unwrap_or("the turn failed"), look.width),
    };
    for file in &end.files {
        rows.extend(hang("± ".magenta(), [diff::heading(file)], look.width));
        rows.extend(file.hunks.iter().filter(|_| look.details).flat_map(|hunk| diff::changed(hunk, look.width)));
    }
    if end.files.is_empty() {
        rows.extend(end.changed.iter().flat_map(|path| hang("± ".magenta(), [one_line(path).into()], look.width)));
    }
    rows.extend((end.usage.total() > 0).then(|| usage(&end.usage).dim().into()));
    rows
}

/// What an approval asks, without its hunks.
pub fn question(approval: &Approval, width: usize) -> Vec<Line<'static>> {
    let mut rows = hang("? ".yellow().bold(), [one_line(&approval.title).bold().into()], width);
    rows.extend(hang("  $ ".dim(), lines(approval.command.as_deref().unwrap_or_default(), Style::new().cyan()), width));
    rows.extend(hang("  ".into(), lines(approval.detail.as_deref().unwrap_or_default(), Style::new()), width));
    rows
}

/// The model's to-do list.
pub fn todo(items: &[TodoItem], width: usize) -> Vec<Line<'static>> {
    let rows = |item: &TodoItem| match item.status {
        TodoStatus::Pending => hang("  [ ] ".into(), [one_line(&item.text).into()], width),
        TodoStatus::Active => hang("  [>] ".cyan(), [one_line(&item.text).bold().into()], width),
        TodoStatus::Done => hang("  [x] ".green(), [one_line(&item.text).dim().into()], width),
    };
    items.iter().flat_map(rows).collect()
}

/// Tokens and cost, such as `12.0k in (80% cached) · 310 out · $0.02`.
pub fn usage(usage: &Usage) -> String {
    let cached = (usage.cache_read > 0)
        .then(|| format!(" ({:.0}% cached)", usage.cache_read as f64 * 100.0 / usage.prompt() as f64));
    let cost = usage.cost_usd.map(|cost| format!(" · ${cost:.*}", if cost < 0.1 { 4 } else { 2 }));
    format!(
        "{} in{} · {} out{}",
        count(usage.prompt()),
        cached.unwrap_or_default(),
        count(usage.output),
        cost.unwrap_or_default()
    )
}

/// The mode, the model and the session's name.
pub fn status(state: &SessionState) -> String {
    let mode = format!("{:?} mode", state.mode).to_lowercase();
    let parts: Vec<_> =
        [Some(&mode), state.model.as_ref(), state.name.as_ref()].into_iter().flatten().map(|it| one_line(it)).collect();
    parts.join(" · ")
}
