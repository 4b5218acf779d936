//! Hunks as numbered, coloured lines.

use std::collections::HashMap;

use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::text::{span, wrap};
use crate::protocol::{FileDiff, Hunk, Operation, Range};

const CONTEXT_LINES: u32 = 3;

/// A file's name, what happens to it, and how many lines come and go.
pub fn heading(file: &FileDiff) -> Line<'static> {
    let count = |text: fn(&Hunk) -> &str| file.hunks.iter().map(|hunk| text(hunk).lines().count()).sum::<usize>();
    let operation = match file.operation {
        Operation::Modify => "",
        Operation::Create => " (new)",
        Operation::Delete => " (deleted)",
    };
    Line::from(vec![
        span(&file.path, Style::new().bold()),
        operation.into(),
        format!(" +{}", count(|hunk| &hunk.new_text)).green(),
        format!(" -{}", count(|hunk| &hunk.old_text)).red(),
    ])
}

/// The rows of each hunk of a proposal, with the lines around it.
pub fn proposed(file: &FileDiff, width: usize) -> impl Iterator<Item = (&Hunk, Vec<Line<'static>>)> {
    let unchanged = unchanged_lines(&file.diff);
    file.hunks.iter().map(move |hunk| {
        let known = |number: &u32| unchanged.contains_key(number);
        let context = |number: u32| row(Some(number), ' ', unchanged[&number], &[], width);
        let (start, length) = (hunk.range.start.line, hunk.old_text.lines().count() as u32);
        let before = (start.saturating_sub(CONTEXT_LINES)..start).rev().take_while(known).count() as u32;
        let after = (start + length..start + length + CONTEXT_LINES).take_while(known);
        let rows = (start - before..start).flat_map(context).chain(changed(hunk, width)).chain(after.flat_map(context));
        (hunk, rows.collect())
    })
}

/// What stands between two hunks of a file.
pub fn gap() -> Line<'static> {
    "  ┈┈┈".dim().into()
}

/// The lines that a hunk removes and adds.
pub fn changed(hunk: &Hunk, width: usize) -> Vec<Line<'static>> {
    let words = hunk.words.clone().unwrap_or_default();
    let mut rows = Vec::new();
    for (sign, text, words) in [('-', &hunk.old_text, &words.old), ('+', &hunk.new_text, &words.new)] {
        for (index, line) in (0..).zip(text.lines()) {
            let words = &words[words.partition_point(|word| word.start.line < index)..];
            let words = &words[..words.partition_point(|word| word.start.line == index)];
            rows.extend(row(Some(hunk.range.start.line + index), sign, line, words, width));
        }
        if !text.is_empty() && !text.ends_with(['\n', '\r']) {
            rows.extend(row(None, '\\', "no newline at the end", &[], width));
        }
    }
    if hunk.conflict {
        rows.push("These lines have changed since, so this hunk will be left out.".yellow().into());
    }
    rows
}

/// `words` count UTF-8 bytes, as this client asks at `initialize`.
fn row(number: Option<u32>, sign: char, text: &str, words: &[Range], width: usize) -> Vec<Line<'static>> {
    let style = match sign {
        '-' => Style::new().red(),
        '+' => Style::new().green(),
        _ => Style::new().dim(),
    };
    let (mut line, mut at) = (Line::default(), 0);
    for word in words {
        let [start, end] = [word.start, word.end].map(|it| text.floor_char_boundary(it.character as usize).max(at));
        line.extend([span(&text[at..start], style), span(&text[start..end], style.reversed())]);
        at = end;
    }
    line.push_span(span(&text[at..], style));
    let number = format!("{:>4} ", number.map(|number| (number + 1).to_string()).unwrap_or_default());
    let blank = Span::raw(" ".repeat(number.len() + 2));
    wrap(&line, &[number.dim(), Span::styled(format!("{sign} "), style)], &[blank], width)
}

/// The context lines of a unified diff, by their zero-based number in the old text.
fn unchanged_lines(diff: &str) -> HashMap<u32, &str> {
    let (mut lines, mut next) = (HashMap::new(), None);
    for line in diff.lines() {
        if let Some(header) = line.strip_prefix("@@ -") {
            next = header.split([',', ' ']).next().and_then(|start| start.parse::<u32>().ok()?.checked_sub(1));
        } else if let Some(number) = next.filter(|_| line.starts_with([' ', '-'])) {
            lines.extend(line.strip_prefix(' ').map(|text| (number, text)));
            next = Some(number + 1);
        }
    }
    lines
}
