//! Which words of a hunk differ, so that editors need no diff of their own.

use super::diff::changed_runs;
use super::{Encoding, line_end, lines, without_line_end};
use crate::protocol::{ChangedWords, Position, Range};

/// Nobody compares a larger hunk word by word.
const MAX_BYTES: usize = 4096;

/// The words that differ, or `None` if most do.
pub fn changed_words(old: &str, new: &str, encoding: Encoding) -> Option<ChangedWords> {
    if old.is_empty() || new.is_empty() || old.len() + new.len() > MAX_BYTES {
        return None;
    }
    let ((old_words, old_ranges), (new_words, new_ranges)) = (split(old, encoding), split(new, encoding));
    let mut changed = ChangedWords::default();
    let mut changed_bytes = 0;
    for (old, new) in changed_runs(&old_words, &new_words) {
        changed_bytes +=
            old_words[old.clone()].iter().chain(&new_words[new.clone()]).map(|word| word.len()).sum::<usize>();
        changed.old.extend(by_line(&old_ranges[old]));
        changed.new.extend(by_line(&new_ranges[new]));
    }
    (changed_bytes * 4 < (old.len() + new.len()) * 3).then_some(changed)
}

/// Words, single other characters and line ends, with their places. A line end's range is empty.
fn split(text: &str, encoding: Encoding) -> (Vec<&str>, Vec<Range>) {
    let mut words = Vec::new();
    for (whole, line) in lines(text).zip(0..) {
        let mut rest = without_line_end(whole);
        let mut start = Position { line, character: 0 };
        while let Some(first) = rest.chars().next() {
            let length = rest.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(rest.len());
            let word;
            (word, rest) = rest.split_at(length.max(first.len_utf8()));
            let end = Position { line, character: start.character + encoding.measure(word) };
            words.push((word, Range { start, end }));
            start = end;
        }
        words.push((line_end(whole), Range { start, end: start }));
    }
    words.into_iter().unzip()
}

fn by_line(words: &[Range]) -> impl Iterator<Item = Range> {
    let joined = |words: &[Range]| Range { start: words[0].start, end: words[words.len() - 1].end };
    words.chunk_by(|a, b| a.start.line == b.start.line).map(joined).filter(|range| range.start != range.end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_only_the_words_that_differ() {
        let words = changed_words("f(\"😀\", a)\n", "f(\"😀\", bc)\n", Encoding::Utf16).unwrap();
        let columns =
            |ranges: &[Range]| ranges.iter().map(|it| (it.start.character, it.end.character)).collect::<Vec<_>>();
        assert_eq!((columns(&words.old), columns(&words.new)), (vec![(8, 9)], vec![(8, 10)]));
        assert_eq!(changed_words("alpha\n", "omega\n", Encoding::Utf8), None);
    }
}
