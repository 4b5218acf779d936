//! Moves hunks onto a later text: the three-way merge.
//!
//! Where the editor's changes are known and all miss a hunk, it is moved by arithmetic, whatever the file's size.
//! Otherwise a line diff from the hunk's anchor decides, so that a change that rewrote its lines to the same text is
//! no conflict.

use std::cell::OnceCell;
use std::ops::Range;

use ropey::Rope;

use super::hunk::{Body, Hunk, Lines};
use crate::text::{FileContent, Shift, Splice, diff, is_line_start};
use crate::workspace::{Buffer, Snapshot};

/// Rebases one file's hunks on its current content.
pub(super) fn onto_snapshot(hunks: &mut [Hunk], now: &Snapshot) {
    match (hunks, now.content.text()) {
        ([Hunk { body: Body::Whole(whole), conflict, .. }], _) => *conflict = !is_same(&whole.from, now.whole()),
        (hunks, Some(text)) => onto(hunks, text, now.buffer.as_ref().filter(|_| !now.is_stale())),
        (hunks, None) => {
            for hunk in hunks {
                hunk.conflict = true;
                if let Body::Lines(lines) = &mut hunk.body {
                    lines.near = 0..0;
                }
            }
        }
    }
}

/// Whether a file is untouched. A buffer does not know its file's encoding, so that is not compared.
pub(super) fn is_same(a: &FileContent, b: &FileContent) -> bool {
    a.text().zip(b.text()).map_or_else(|| a == b, |(a, b)| a == b)
}

/// Rebases one file's hunks on `text`, which is `buffer`'s if one is given.
pub(super) fn onto(hunks: &mut [Hunk], text: &Rope, buffer: Option<&Buffer>) {
    let mut routes: Vec<Route> = Vec::new();
    for hunk in hunks.iter_mut() {
        let Body::Lines(lines) = &mut hunk.body else { continue };
        if !routes.iter().any(|route| route.starts_at(lines)) {
            let shifts = buffer.zip(lines.revision).and_then(|(buffer, revision)| buffer.shifts_since(revision));
            routes.push(Route { from: lines.clone(), shifts, diff: OnceCell::new() });
        }
        let route = routes.iter().find(|route| route.starts_at(lines)).expect("just added");
        let exact = route.shifts.as_ref().and_then(|shifts| follow(&lines.splice.range, shifts));
        let (near, missed) = match exact.filter(|range| fits(lines, range, text)) {
            Some(range) => (range, true),
            None => route.diff.get_or_init(|| Moves::new(&diff(&lines.anchor, text))).map(&lines.splice.range),
        };
        hunk.conflict = !(missed && fits(lines, &near, text));
        lines.near = near;
    }
    hunks.sort_by_key(|hunk| hunk.lines().map(|lines| (lines.near.start, lines.near.end)));
    let mut end = 0;
    for hunk in hunks.iter_mut().filter(|hunk| !hunk.conflict) {
        let Body::Lines(lines) = &mut hunk.body else { continue };
        // Hunks with different anchors can come to claim the same lines.
        hunk.conflict = lines.near.start < end;
        if !hunk.conflict {
            end = lines.near.end;
            (lines.anchor, lines.splice.range) = (text.clone(), lines.near.clone());
            lines.revision = buffer.map(|buffer| buffer.revision);
        }
    }
}

/// Moves the hunks that fit `before` over splices that are known exactly, where a diff could be misled by equal lines.
pub(super) fn carry(hunks: &mut [Hunk], before: &Rope, splices: &[Splice], after: &Rope) {
    let moves = Moves::new(splices);
    // A hunk in conflict is left for the final rebase, or each step would cost it a diff.
    hunks.sort_by_key(|hunk| hunk.conflict);
    let fitting = hunks.partition_point(|hunk| !hunk.conflict);
    onto(&mut hunks[..fitting], before, None);
    for hunk in hunks.iter_mut().filter(|hunk| !hunk.conflict) {
        let Body::Lines(lines) = &mut hunk.body else { continue };
        let (range, missed) = moves.map(&lines.splice.range);
        hunk.conflict = !(missed && fits(lines, &range, after));
        if !hunk.conflict {
            *lines = Lines::new(after, Splice { range, text: std::mem::take(&mut lines.splice.text) });
        }
    }
}

/// The way from one anchor to the new text, shared by the hunks that have that anchor.
struct Route {
    from: Lines,
    shifts: Option<Vec<Shift>>,
    diff: OnceCell<Moves>,
}

impl Route {
    fn starts_at(&self, lines: &Lines) -> bool {
        self.from.anchor.is_instance(&lines.anchor) && self.from.revision == lines.revision
    }
}

/// Whether a change lies wholly before a range. Two insertions at one point have no order, so they touch.
fn is_before(change: &Range<usize>, range: &Range<usize>) -> bool {
    change.end <= range.start && change != range
}

/// Where a range is after changes that were made one after another, if they all missed it.
fn follow(range: &Range<usize>, shifts: &[Shift]) -> Option<Range<usize>> {
    shifts.iter().try_fold(range.clone(), |range, shift| {
        if is_before(&shift.range, &range) {
            let start = range.start - shift.range.len() + shift.len;
            return Some(start..start + range.len());
        }
        is_before(&range, &shift.range).then_some(range)
    })
}

/// Changes that were made side by side: each one's range in the old text and in the new.
struct Moves(Vec<(Range<usize>, Range<usize>)>);

impl Moves {
    fn new(splices: &[Splice]) -> Self {
        let mut last = (0, 0);
        let place = |splice: &Splice| {
            let start = last.1 + splice.range.start - last.0;
            last = (splice.range.end, start + splice.text.len());
            (splice.range.clone(), start..last.1)
        };
        Self(splices.iter().map(place).collect())
    }

    /// Where a range is now, grown by the changes that touch it, and whether they all missed it.
    fn map(&self, range: &Range<usize>) -> (Range<usize>, bool) {
        let first = self.0.partition_point(|(old, _)| is_before(old, range));
        let last = first + self.0[first..].partition_point(|(old, _)| !is_before(range, old));
        let moved = |offset: usize, changes: usize| {
            self.0[..changes].last().map_or(offset, |(old, new)| new.end + offset.saturating_sub(old.end))
        };
        let start = self.0[first..last].first().map_or(range.start, |(old, _)| old.start.min(range.start));
        (moved(start, first)..moved(range.end, last), first == last)
    }
}

/// The last word on whether a hunk may replace `range` of `text`: those are its own old lines, still whole.
fn fits(lines: &Lines, range: &Range<usize>, text: &Rope) -> bool {
    let leaves_line_open = !lines.splice.text.is_empty() && !lines.splice.text.ends_with(['\n', '\r']);
    text.get_byte_slice(range.clone()).is_some_and(|found| found == lines.anchor.byte_slice(lines.splice.range.clone()))
        && is_line_start(text, range.start)
        && (range.end == text.len_bytes() || (is_line_start(text, range.end) && !leaves_line_open))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::edit::{Draft, hunk};
    use crate::text::apply;

    /// Merges the change from `base` to `ours` into `theirs`. Each letter is a line; `!` marks a conflict.
    #[track_caller]
    fn check(base: &str, ours: &str, theirs: &str, expected: &str) {
        let text = |letters: &str| letters.chars().flat_map(|letter| [letter, '\n']).collect::<String>();
        let [base, new] = [base, ours].map(|letters| FileContent::utf8(&text(letters)));
        let (mut hunks, theirs) = (Hunk::split(Draft { path: "a".into(), base, new }), Rope::from(text(theirs)));
        onto(&mut hunks, &theirs, None);
        let conflicts = "!".repeat(hunks.iter().filter(|hunk| hunk.conflict).count());
        assert_eq!(apply(&theirs, &hunk::splices(&hunks)).to_string().replace('\n', "") + &conflicts, expected);
    }

    #[test]
    fn changes_beside_a_hunk_move_it() {
        check("abc", "aBc", "xyabc", "xyaBc");
        check("abc", "aBc", "axbyc", "axByc");
        check("abc", "aBc", "XbY", "XBY");
        check("abc", "abxc", "bC", "bxC");
    }

    #[test]
    fn changes_within_a_hunk_win() {
        check("abcde", "aBcDe", "aXcde", "aXcDe!");
        check("abcd", "aBCd", "abxcd", "abxcd!");
        check("abc", "ac", "aXc", "aXc!");
        check("ab", "axb", "ayb", "ayb!");
        check("abc", "aBc", "", "!");
    }
}
