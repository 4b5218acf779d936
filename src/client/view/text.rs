//! Text on its way to a terminal: made harmless, wrapped and coloured.

use std::io::IsTerminal;

use crossterm::style::ContentStyle;
use ratatui::prelude::IntoCrossterm;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::text::visible;

/// What a model or a person wrote, without its carriage returns.
pub fn prose(text: &str) -> String {
    visible(&text.replace('\r', ""))
}

/// A line of a command's output, without its colours, and as a progress bar left it.
pub fn output_line(line: &str) -> String {
    let last = line.trim_end_matches('\r').rsplit('\r').next().unwrap_or_default();
    visible(&strip_ansi_escapes::strip_str(last.replace('\t', "    ")))
}

/// Text for a place that has room for one line.
pub fn one_line(text: &str) -> String {
    prose(text.trim()).replace('\n', " ⏎ ").replace('\t', " ")
}

/// One line of untrusted text, in a style.
pub fn span(text: &str, style: Style) -> Span<'static> {
    Span::styled(visible(text).replace('\t', "    ").replace('\n', "␊"), style)
}

/// Untrusted text, in a style.
pub fn lines(text: &str, style: Style) -> impl Iterator<Item = Line<'static>> {
    text.lines().map(move |line| span(line, style).into())
}

/// Wraps a line at spaces. The first row starts with `first`, and the others with `rest`, which is as wide.
pub fn wrap(line: &Line, first: &[Span<'static>], rest: &[Span<'static>], width: usize) -> Vec<Line<'static>> {
    let room = width.saturating_sub(first.iter().map(Span::width).sum()).max(2);
    if line.width() <= room {
        let spans = line.iter().map(|span| Span::styled(span.content.to_string(), line.style.patch(span.style)));
        return vec![first.iter().cloned().chain(spans).collect()];
    }
    let cells: Vec<_> = line.styled_graphemes(Style::new()).collect();
    let (mut left, mut rows) = (&cells[..], Vec::new());
    while !left.is_empty() {
        let mut used = 0;
        let overflow = left.iter().position(|cell| {
            used += Span::raw(cell.symbol).width();
            used > room
        });
        let after_space = |end: usize| left[..end].iter().rposition(|cell| cell.symbol == " ").map(|space| space + 1);
        let end = overflow.map_or(left.len(), |end| after_space(end).filter(|at| *at > end / 2).unwrap_or(end.max(1)));
        let runs = left[..end].chunk_by(|a, b| a.style == b.style);
        let spans = runs.map(|run| Span::styled(run.iter().map(|cell| cell.symbol).collect::<String>(), run[0].style));
        rows.push(if rows.is_empty() { first } else { rest }.iter().cloned().chain(spans).collect());
        left = &left[end..];
    }
    rows
}

/// Wraps lines behind a sign, which only the first row has.
pub fn hang(sign: Span<'static>, lines: impl IntoIterator<Item = Line<'static>>, width: usize) -> Vec<Line<'static>> {
    let blank = [Span::raw(" ".repeat(sign.width()))];
    let mut sign = Some([sign]);
    lines.into_iter().flat_map(|line| wrap(&line, sign.take().as_ref().unwrap_or(&blank), &blank, width)).collect()
}

/// Whether to colour what is written to `stream`.
pub fn colours(stream: &impl IsTerminal) -> bool {
    let variable = |name| std::env::var_os(name).unwrap_or_default();
    stream.is_terminal() && variable("NO_COLOR").is_empty() && variable("TERM") != "dumb"
}

/// Lines as text, with escape codes for their styles if `colour` is set.
pub fn paint(lines: &[Line], colour: bool) -> String {
    let mut text = String::new();
    for line in lines {
        for span in line {
            let style: ContentStyle = if colour { line.style.patch(span.style) } else { Style::new() }.into_crossterm();
            text += &style.apply(&span.content).to_string();
        }
        text.push('\n');
    }
    text
}

/// A count such as `950`, `1.2k` or `3.4M`.
pub fn count(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        1000..999_950 => format!("{:.1}k", number as f64 / 1e3),
        _ => format!("{:.1}M", number as f64 / 1e6),
    }
}

/// A time such as `12s` or `3m 05s`.
pub fn duration(seconds: u64) -> String {
    match seconds {
        0..60 => format!("{seconds}s"),
        60..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        _ => format!("{}h {:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_shown_and_not_obeyed() {
        assert_eq!(visible("a\x1b]0;t\x07\rb\u{9b}\u{202e}\té\n"), "a␛]0;t␇␍b\\u{9b}\\u{202e}\té\n");
    }

    #[test]
    fn output_loses_its_colours_and_keeps_the_last_state_of_a_progress_bar() {
        assert_eq!(output_line("10%\r\x1b[32m100%\x1b[0m\tok\r"), "100%    ok");
    }

    #[test]
    fn wrapping_breaks_at_spaces_and_counts_wide_characters() {
        let rows = hang("> ".into(), [Line::from("one two 日本語日本語")], 10);
        assert_eq!(paint(&rows, false), "> one two \n  日本語日\n  本語\n");
    }
}
