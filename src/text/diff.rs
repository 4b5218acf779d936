//! Line diffs.

use std::borrow::Cow;
use std::collections::HashMap;
use std::time::{Duration, Instant};

use ropey::{Rope, RopeSlice};
use similar::{Algorithm, DiffTag};

use super::common::{Part, differing_parts};
use super::{MAX_LINES, Splice, line_end, lines, without_line_end};

/// Past this, the rest of a diff is one coarse hunk. It is still right.
const DEADLINE: Duration = Duration::from_secs(2);

/// The runs of whole lines to replace in `old` to get `new`.
pub fn diff(old: &Rope, new: &Rope) -> Vec<Splice> {
    let deadline = Instant::now() + DEADLINE;
    let in_part = |(from, to): Part| diff_part(from.start, old.byte_slice(from), new.byte_slice(to), deadline);
    differing_parts(old, new).into_iter().flat_map(in_part).collect()
}

/// `old` begins at `start` in its text.
fn diff_part(start: usize, old: RopeSlice<'_>, new: RopeSlice<'_>, deadline: Instant) -> Vec<Splice> {
    let is_tall = old.len_lines().max(new.len_lines()) - 1 > MAX_LINES;
    if is_tall || (old.len_bytes() == 0) != (new.len_bytes() == 0) {
        return vec![Splice { range: start..start + old.len_bytes(), text: new.into() }];
    }
    let (old, new) = (Cow::from(old), Cow::from(new));
    let (old_lines, new_lines): (Vec<_>, Vec<_>) = (lines(&old).collect(), lines(&new).collect());
    let (mut offset, mut line) = (start, 0);
    let mut offset_of = |wanted: usize| {
        offset += old_lines[line..wanted].iter().map(|line| line.len()).sum::<usize>();
        line = wanted;
        offset
    };
    changed_runs_until(&old_lines, &new_lines, deadline)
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
pub(super) fn changed_runs(old: &[&str], new: &[&str]) -> Vec<Part> {
    changed_runs_until(old, new, Instant::now() + DEADLINE)
}

fn changed_runs_until<'a>(old: &[&'a str], new: &[&'a str], deadline: Instant) -> Vec<Part> {
    let mut numbers = HashMap::with_capacity(old.len());
    let [old, new] = [old, new].map(|items| {
        let number = |item: &&'a str| {
            let next = numbers.len() as u32;
            *numbers.entry(*item).or_insert(next)
        };
        items.iter().map(number).collect::<Vec<_>>()
    });
    let operations = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline));
    let mut runs: Vec<Part> = Vec::new();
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::{apply, invert, is_line_start};

    fn random_text(random: &mut fastrand::Rng, length: usize) -> String {
        (0..random.usize(..length))
            .map(|_| random.choice(["a", "b", "é", "è", "😀", "\n", "\n", "\r\n", "\r"]).unwrap())
            .collect()
    }

    #[track_caller]
    fn check(old: &Rope, new: &Rope) {
        let splices = diff(old, new);
        assert_eq!(apply(old, &splices), *new);
        assert_eq!(apply(new, &invert(old, &splices)), *old);
        assert!(splices.is_sorted_by(|a, b| a.range.end < b.range.start));
        for (text, splices) in [(new, invert(old, &splices)), (old, splices)] {
            let mut edges = splices.iter().flat_map(|splice| [splice.range.start, splice.range.end]);
            assert!(edges.all(|at| at == text.len_bytes() || is_line_start(text, at)), "{old:?} {new:?}");
        }
    }

    #[test]
    fn a_diff_is_whole_lines_that_turn_one_text_into_the_other_and_back() {
        let random = &mut fastrand::Rng::with_seed(1);
        for case in 0..3000 {
            let around = if case % 100 == 0 { 3000 } else { 6 };
            let (head, tail) = (random_text(random, around), random_text(random, around));
            let [old, new] = [(); 2].map(|()| Rope::from(format!("{head}{}{tail}", random_text(random, 14))));
            check(&old, &new);
        }
    }

    #[test]
    fn so_is_one_between_a_long_text_and_an_edited_copy() {
        let random = &mut fastrand::Rng::with_seed(2);
        for case in 0..100 {
            let piece = |random: &mut fastrand::Rng| match case % 4 {
                0 => random_text(random, 9) + &"x".repeat(random.usize(..2000)),
                _ => random_text(random, 1500),
            };
            let old = Rope::from((0..16).map(|_| piece(random)).collect::<String>());
            let mut new = old.clone();
            for _ in 0..random.usize(1..6) {
                let at = random.usize(..new.len_chars());
                if random.u8(..5) == 0 {
                    let mut rotated = new.split_off(at);
                    rotated.append(new);
                    new = rotated;
                } else {
                    new.remove(at..(at + random.usize(..4)).min(new.len_chars()));
                    new.insert(at, &random_text(random, 4));
                }
            }
            check(&old, &new);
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
