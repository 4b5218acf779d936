//! What two texts are seen to have in common without a diff, so that a diff's cost follows the change, not the file.

use std::collections::HashMap;
use std::ops::Range;

use ropey::Rope;

/// A range of the old text, and the one that stands for it in the new.
pub(super) type Part = (Range<usize>, Range<usize>);

/// The parts, of whole lines, outside which the texts are the same. Between two parts there is at least one line.
pub(super) fn differing_parts(old: &Rope, new: &Rope) -> Vec<Part> {
    if old.is_instance(new) {
        return Vec::new();
    }
    let (head, tail) = common_lines(old, new);
    let (old_end, new_end) = (old.len_bytes() - tail, new.len_bytes() - tail);
    let (mut parts, mut at) = (Vec::new(), (head, head));
    for (from, to) in shared_runs(old, new, (head..old_end, head..new_end)) {
        // Whether a line starts at a run's very edge depends on bytes outside it.
        let (first, last) = (old.byte_to_line(from.start) + 1, old.byte_to_line(from.end - 1));
        if first < last {
            let [start, end] = [first, last].map(|line| old.line_to_byte(line) - from.start);
            parts.push((at.0..from.start + start, at.1..to.start + start));
            at = (from.start + end, to.start + end);
        }
    }
    parts.push((at.0..old_end, at.1..new_end));
    parts
}

/// The runs within a part that are the very same memory in both ropes. An edit copies only the chunks that it touches.
fn shared_runs(old: &Rope, new: &Rope, (from, to): Part) -> Vec<Part> {
    let in_old: HashMap<_, _> = chunks(old, from).collect();
    let mut runs: Vec<Part> = Vec::new();
    for (from, to) in chunks(new, to).filter_map(|(chunk, to)| Some((in_old.get(&chunk)?.clone(), to))) {
        match runs.last_mut() {
            Some((old, new)) if (old.end, new.end) == (from.start, to.start) => (old.end, new.end) = (from.end, to.end),
            Some((old, _)) if from.start < old.end => {}
            _ => runs.push((from, to)),
        }
    }
    runs
}

/// Each chunk's address and length, and its place in the text.
fn chunks(text: &Rope, range: Range<usize>) -> impl Iterator<Item = (*const str, Range<usize>)> {
    let mut end = range.start;
    text.byte_slice(range).chunks().filter(|chunk| !chunk.is_empty()).map(move |chunk| {
        end += chunk.len();
        (std::ptr::from_ref(chunk), end - chunk.len()..end)
    })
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

    #[test]
    fn only_the_surroundings_of_edits_are_left_to_compare() {
        let old = Rope::from((0..100_000).map(|line| format!("line {line}\n")).collect::<String>());
        let mut new = old.clone();
        for line in [10, 50_000, 99_990] {
            new.insert(new.line_to_char(line), "x");
        }
        let sizes: Vec<_> = differing_parts(&old, &new).into_iter().map(|(from, _)| from.len()).collect();
        assert!(sizes.len() == 3 && sizes.iter().all(|size| *size < 4096), "{sizes:?}");
    }
}
