//! Line diffs.

use std::collections::HashMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use ropey::Rope;
use similar::{Algorithm, DiffTag};

use super::{MAX_LINES, Splice, line_end, lines, without_line_end};

/// Past this, the rest of a diff is one coarse hunk. It is still right.
const DEADLINE: Duration = Duration::from_secs(2);

/// The runs of whole lines to replace in `old` to get `new`.
pub fn diff(old: &Rope, new: &Rope) -> Vec<Splice> {
    if old.is_instance(new) {
        return Vec::new();
    }
    let (head, tail) = common_lines(old, new);
    let middle = |text: &Rope| String::from(text.byte_slice(head..text.len_bytes() - tail));
    let is_tall = |text: &Rope| text.byte_to_line(text.len_bytes() - tail) - text.byte_to_line(head) > MAX_LINES;
    let (is_tall, old, new) = (is_tall(old) || is_tall(new), middle(old), middle(new));
    if is_tall || old.is_empty() != new.is_empty() {
        return vec![Splice { range: head..head + old.len(), text: new }];
    }
    let (old_lines, new_lines): (Vec<_>, Vec<_>) = (lines(&old).collect(), lines(&new).collect());
    let (mut offset, mut line) = (head, 0);
    let mut offset_of = |wanted: usize| {
        offset += old_lines[line..wanted].iter().map(|line| line.len()).sum::<usize>();
        line = wanted;
        offset
    };
    changed_runs(&old_lines, &new_lines)
        .into_iter()
        .map(|(old, new)| Splice { range: offset_of(old.start)..offset_of(old.end), text: new_lines[new].concat() })
        .collect()
}

/// `new` with the line ends of `old`: a line that stays keeps its own, and a changed one takes its neighbour's.
///
/// `usual` is for when `old` has no line end to go by. If `new` differs in nothing but line ends, and holds a
/// carriage return, that is taken to be the point of the change.
pub(super) fn conform(old: &str, new: &str, usual: &str) -> String {
    if !old.contains('\r') && !new.contains('\r') && usual == "\n" {
        return new.to_owned();
    }
    let (old_lines, new_lines): (Vec<_>, Vec<_>) = (lines(old).collect(), lines(new).collect());
    let [old_bare, new_bare] = [old, new].map(|text| lines(text).map(without_line_end).collect::<Vec<_>>());
    if old_bare == new_bare && new.contains('\r') {
        return new.to_owned();
    }
    // The line of `old` that each line of `new` takes its end from.
    let mut models = Vec::with_capacity(new_lines.len());
    let mut next = 0;
    for (old, new) in changed_runs(&old_bare, &new_bare) {
        models.extend(next..old.start);
        models.extend((0..new.len()).map(|index| (old.start + index).min(old.end.saturating_sub(1))));
        next = old.end;
    }
    models.extend(next..old_lines.len());
    let end_of = |model: usize| {
        let mut ends = old_lines.iter().take(model + 1).rev().map(|line| line_end(line));
        ends.find(|end| !end.is_empty()).unwrap_or(usual)
    };
    let mut conformed = String::with_capacity(new.len());
    for (line, model) in new_lines.iter().zip(models) {
        conformed.push_str(without_line_end(line));
        conformed.push_str(match end_of(model) {
            _ if line_end(line).is_empty() => "",
            // After a lone CR, an empty line's LF would read as part of that line end.
            "\n" if conformed.ends_with('\r') => "\r\n",
            end => end,
        });
    }
    conformed
}

/// The pairs of runs that differ. Between two pairs there is at least one equal item.
pub(super) fn changed_runs<'a>(old: &[&'a str], new: &[&'a str]) -> Vec<(Range<usize>, Range<usize>)> {
    let mut numbers = HashMap::with_capacity(old.len());
    let [old, new] = [old, new].map(|items| {
        let number = |item: &&'a str| {
            let next = numbers.len() as u32;
            *numbers.entry(*item).or_insert(next)
        };
        items.iter().map(number).collect::<Vec<_>>()
    });
    let operations =
        similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(Instant::now() + DEADLINE));
    let mut runs: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    let mut at = (0, 0);
    for operation in operations {
        let end = (at.0 + operation.old_range().len(), at.1 + operation.new_range().len());
        match runs.last_mut() {
            _ if operation.tag() == DiffTag::Equal => {}
            Some((old, new)) if (old.end, new.end) == at => (old.end, new.end) = end,
            _ => runs.push((at.0..end.0, at.1..end.1)),
        }
        at = end;
    }
    runs
}

/// How many bytes of whole lines the texts share at their start, and then at their end.
fn common_lines(old: &Rope, new: &Rope) -> (usize, usize) {
    let same = common_bytes(old.chunks(), new.chunks(), End::Front);
    // Where one text has CR and the other CRLF, they disagree about where the line starts.
    let line_start = |text: &Rope| text.line_to_byte(text.byte_to_line(same));
    let head = line_start(old).min(line_start(new));

    let backwards = |text| Rope::chunks_at_byte(text, text.len_bytes()).0.reversed();
    let same = common_bytes(backwards(old), backwards(new), End::Back).min(old.len_bytes().min(new.len_bytes()) - head);
    let whole_lines = |text: &Rope| {
        let from = text.len_bytes() - same;
        let line = text.byte_to_line(from);
        text.len_bytes() - text.line_to_byte(if text.line_to_byte(line) == from { line } else { line + 1 })
    };
    (head, whole_lines(old).min(whole_lines(new)))
}

#[derive(Clone, Copy)]
enum End {
    Front,
    Back,
}

fn common_bytes<'a>(mut old: impl Iterator<Item = &'a str>, mut new: impl Iterator<Item = &'a str>, end: End) -> usize {
    let (mut left, mut right, mut same): (&[u8], &[u8], usize) = (&[], &[], 0);
    loop {
        if left.is_empty() {
            left = old.find(|chunk| !chunk.is_empty()).unwrap_or_default().as_bytes();
        }
        if right.is_empty() {
            right = new.find(|chunk| !chunk.is_empty()).unwrap_or_default().as_bytes();
        }
        let length = left.len().min(right.len());
        let take = |bytes: &mut &'a [u8]| match end {
            End::Front => bytes.split_off(..length).unwrap_or_default(),
            End::Back => bytes.split_off(bytes.len() - length..).unwrap_or_default(),
        };
        let (a, b) = (take(&mut left), take(&mut right));
        // A rope shares most of its chunks with its earlier selves.
        if length == 0 || !(std::ptr::eq(a, b) || a == b) {
            let pairs = a.iter().zip(b);
            return same
                + match end {
                    End::Front => pairs.take_while(|(a, b)| a == b).count(),
                    End::Back => pairs.rev().take_while(|(a, b)| a == b).count(),
                };
        }
        same += length;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::{apply, invert, is_line_start};

    fn random_text(random: &mut fastrand::Rng, length: usize) -> String {
        (0..random.usize(..length))
            .map(|_| random.choice(["a", "b", "é", "è", "😀", "\n", "\n", "\r\n", "\r"]).unwrap())
            .collect()
    }

    #[test]
    fn a_diff_is_whole_lines_that_turn_one_text_into_the_other_and_back() {
        let random = &mut fastrand::Rng::with_seed(1);
        for case in 0..3000 {
            let around = if case % 100 == 0 { 3000 } else { 6 };
            let (head, tail) = (random_text(random, around), random_text(random, around));
            let [old, new] = [(); 2].map(|()| Rope::from(format!("{head}{}{tail}", random_text(random, 14))));
            let splices = diff(&old, &new);
            assert_eq!(apply(&old, &splices), new);
            assert_eq!(apply(&new, &invert(&old, &splices)), old);
            let mut edges = splices.iter().flat_map(|splice| [splice.range.start, splice.range.end]);
            assert!(edges.all(|at| at == old.len_bytes() || is_line_start(&old, at)), "{old:?} {new:?}");
        }
    }

    #[test]
    fn new_lines_take_the_ends_of_their_neighbours() {
        assert_eq!(conform("a\r\nb\nc\r\n", "a\nx\nb\ny\nC\nd", "\n"), "a\r\nx\r\nb\ny\r\nC\r\nd");
        assert_eq!(conform("a", "a\nb\n", "\r\n"), "a\r\nb\r\n");
        assert_eq!(conform("a\nb\n", "a\r\nc\r\n", "\n"), "a\nc\n");
        assert_eq!(conform("a\nb\n", "a\r\nb\r\n", "\n"), "a\r\nb\r\n");
    }
}
