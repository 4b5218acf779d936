//! Unified diffs, from splices that are already known.

use std::borrow::Cow;
use std::fmt::Write;

use ropey::Rope;

use super::{Splice, lines};

const CONTEXT: usize = 3;

/// The `@@` sections for whole-line splices of `text`.
pub fn unified(text: &Rope, splices: &[Splice]) -> String {
    let line_at = |offset: usize| text.byte_to_line(offset);
    let slice = |from: usize, to: usize| Cow::from(text.byte_slice(from..to));
    let mut diff = String::new();
    let mut growth = 0;
    for group in splices.chunk_by(|a, b| line_at(b.range.start) - line_at(a.range.end) <= 2 * CONTEXT) {
        let first_line = line_at(group[0].range.start).saturating_sub(CONTEXT);
        let mut section = Section::default();
        let mut at = text.line_to_byte(first_line);
        for splice in group {
            section.add(' ', &slice(at, splice.range.start));
            section.add('-', &slice(splice.range.start, splice.range.end));
            section.add('+', &splice.text);
            at = splice.range.end;
        }
        section.add(' ', &slice(at, text.line_to_byte((line_at(at) + CONTEXT).min(text.len_lines()))));
        let Section { body, old, new } = section;
        let start = |line: isize, count: isize| line + isize::from(count > 0);
        let (old_start, new_start) = (start(first_line as isize, old), start(first_line as isize + growth, new));
        let _ = write!(diff, "@@ -{old_start},{old} +{new_start},{new} @@\n{body}");
        growth += new - old;
    }
    diff
}

#[derive(Default)]
struct Section {
    body: String,
    old: isize,
    new: isize,
}

impl Section {
    fn add(&mut self, sign: char, text: &str) {
        for line in lines(text) {
            self.old += isize::from(sign != '+');
            self.new += isize::from(sign != '-');
            self.body.push(sign);
            self.body.push_str(line);
            match line.chars().next_back() {
                Some('\n') => {}
                Some('\r') => self.body.push('\n'),
                _ => self.body.push_str("\n\\ No newline at end of file\n"),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::diff;

    #[test]
    fn agrees_with_the_diff_library() {
        let numbered: String = (1..=30).map(|line| format!("{line}\n")).collect();
        let changed = numbered.replace("\n2\n", "\ntwo\n2b\n").replace("\n7\n", "\n").replace("30\n", "30");
        for (old, new) in [(numbered.as_str(), changed.as_str()), ("", "a\nb\n"), ("a\nb", "")] {
            let expected = similar::TextDiff::from_lines(old, new).unified_diff().to_string();
            assert_eq!(unified(&old.into(), &diff(&old.into(), &new.into())), expected);
        }
    }
}
