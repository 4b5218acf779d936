//! A quote that differs from the file in whitespace alone. All text here has LF line ends.
//!
//! Only the lines that the model changes are replaced, so the others keep the whitespace that they really have.

use std::cell::OnceCell;
use std::ops::Range;

use anyhow::{Context, Result};

use super::Splice;
use super::diff::changed_runs;
use super::hints::{excerpt, line_number};
use super::indent::{Indents, alignment, indentation};
use super::quote::{Edges, MAX_MATCHES, starts};

/// A text, and what is worked out about it at most once, however many quotes and matches there are.
pub(super) struct Loose<'a> {
    text: &'a str,
    squeezed: OnceCell<(String, Vec<(usize, usize)>)>,
    alignment: OnceCell<usize>,
}

impl<'a> Loose<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, squeezed: OnceCell::new(), alignment: OnceCell::new() }
    }

    /// Where the words of `old` stand in the text, on the same lines apart from blank ones.
    pub fn find(&self, old: &str, edges: Edges) -> Vec<Range<usize>> {
        let ((squeezed, origins), (needle, _)) = (self.squeezed.get_or_init(|| squeeze(self.text)), squeeze(old));
        if needle.is_empty() {
            return Vec::new();
        }
        let origin = |offset: usize| {
            let (squeezed, real) = origins[origins.partition_point(|&(start, _)| start <= offset) - 1];
            real + offset - squeezed
        };
        let lead = &old[..old.len() - old.trim_start_matches(is_space).len()];
        let trail = &old[old.trim_end_matches(is_space).len()..];
        let from_line_start = edges == Edges::WholeLines || lead.contains(char::is_whitespace);
        let to_line_end = edges == Edges::WholeLines || trail.contains('\n');
        let is_good = |&start: &usize| {
            let next = squeezed[start + needle.len()..].chars().next().unwrap_or('\n');
            (!from_line_start || start == 0 || squeezed[..start].ends_with('\n'))
                && (!to_line_end || next == '\n')
                && (!trail.contains(char::is_whitespace) || next.is_whitespace())
        };
        let found = starts(squeezed, &needle).filter(is_good).take(MAX_MATCHES + 1);
        found.map(|at| origin(at)..origin(at + needle.len() - 1) + 1).collect()
    }

    /// The splices that make the model's change at a place that [`Loose::find`] gave.
    pub fn splices(&self, found: &Range<usize>, old: &str, new: &str) -> Result<Vec<Splice>> {
        let text = self.text;
        let start = text[..found.start].rfind(['\n', '\u{feff}']).map_or(0, |at| text.ceil_char_boundary(at + 1));
        let end = text[found.end..].find('\n').map_or(text.len(), |at| found.end + at);
        let (head, tail) = (&text[start..found.start], &text[found.end..end]);
        let real: Vec<_> = text[start..end].split('\n').collect();
        let learn = |old: &str| Indents::learn(words_only(old.lines()).zip(words_only(real.iter().copied())));

        // From here on both texts are whole lines. A quote may have left out its first line's indentation alone.
        let tail = if is_blank(tail) {
            ""
        } else if old.ends_with(' ') {
            tail.trim_start()
        } else {
            tail
        };
        let whole = |text: &str| if old.ends_with('\n') { text.to_owned() } else { format!("{text}{tail}\n") };
        let (mut old, mut new) = (whole(old), whole(new));
        if !is_blank(head) || (!old.starts_with(char::is_whitespace) && !learn(&old).is_regular()) {
            (old, new) = (format!("{head}{old}"), format!("{head}{new}"));
        }
        let indents = learn(&old);
        // Spaces that are read as tabs, in a file that also aligns with spaces, could mean either.
        let is_lossy =
            indents.tab_width().is_some_and(|width| width <= *self.alignment.get_or_init(|| alignment(text)));

        let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
        let spans = line_spans(text, start, &old);
        let mut splices = Vec::new();
        for (removed, added) in changed_runs(&old, &new) {
            let from = if removed.is_empty() && removed.start > 0 {
                spans[removed.start - 1].end
            } else {
                spans[removed.start].start
            };
            let range = from..removed.last().map_or(from, |last| spans[last].end);
            let mut lines = String::new();
            for line in &new[added] {
                let line = indents.apply(line).filter(|_| !is_lossy || !line.starts_with(' ')).with_context(|| {
                let excerpt = excerpt(&real, line_number(text, start), real.len());
                format!("The quote's indentation is not the file's, so the new lines' is unclear. Quote it exactly, as {excerpt}")
            })?;
                lines.extend([&line, "\n"]);
            }
            if range.end == text.len() && !text.ends_with('\n') && lines.pop().is_some() && range.is_empty() {
                lines.insert(0, '\n');
            }
            splices.push(Splice { range, text: lines });
        }
        Ok(splices)
    }
}

/// The words of `text` with one space or LF between them. With it come the offsets, in that and in `text`, of each word
/// at which the two fall further out of step.
fn squeeze(text: &str) -> (String, Vec<(usize, usize)>) {
    let (mut squeezed, mut origins) = (String::with_capacity(text.len()), Vec::<(usize, usize)>::new());
    let mut end = 0;
    for word in text.split(is_space).filter(|word| !word.is_empty()) {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        if end > 0 {
            squeezed.push(if text[end..start].contains('\n') { '\n' } else { ' ' });
        }
        if origins.last().is_none_or(|(at, origin)| origin - at != start - squeezed.len()) {
            origins.push((squeezed.len(), start));
        }
        squeezed.push_str(word);
        end = start + word.len();
    }
    (squeezed, origins)
}

fn is_space(character: char) -> bool {
    character.is_whitespace() || character == '\u{feff}'
}

fn is_blank(line: &str) -> bool {
    line.chars().all(is_space)
}

/// The indentation of each line that is not blank.
fn words_only<'a>(lines: impl Iterator<Item = &'a str>) -> impl Iterator<Item = &'a str> {
    lines.filter(|line| !is_blank(line)).map(indentation)
}

/// The line of `text` that each quoted line stands for, given where the first with words in it starts. A blank line
/// that the file lacks gets an empty span.
fn line_spans(text: &str, start: usize, quoted: &[&str]) -> Vec<Range<usize>> {
    let mut at = start;
    for _ in quoted.iter().take_while(|line| is_blank(line)) {
        let above = text[..at].split_inclusive('\n').next_back().unwrap_or_default();
        at -= if is_blank(above) && above.ends_with('\n') { above.len() } else { 0 };
    }
    let mut lines = text[at..].split_inclusive('\n').peekable();
    let span_of = |quoted: &&str| {
        while let Some(skipped) = lines.next_if(|line| is_blank(line) && !is_blank(quoted)) {
            at += skipped.len();
        }
        let start = at;
        at += lines.next_if(|line| is_blank(line) == is_blank(quoted)).map_or(0, str::len);
        start..at
    };
    quoted.iter().map(span_of).collect()
}
