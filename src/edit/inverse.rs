//! A turn's steps, composed and inverted.
//!
//! Hunks keep the ids that they were proposed with. Those that a turn made on top of each other become one.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use ropey::Rope;

use super::hunk::{self, Body, Hunk, Lines, Whole};
use super::ledger::{Author, Made, Step};
use super::rebase;
use crate::protocol::{HunkId, TurnId};
use crate::text::{FileContent, Splice, apply};

/// The hunks that take back what a turn did to one file, given all the steps that landed in it.
pub(super) fn invert_file(path: Arc<Path>, steps: &[(Author, Step)], turn: &TurnId) -> Vec<Hunk> {
    let mut hunks: Vec<Hunk> = Vec::new();
    // The user wrote in a file between two of the turn's changes to it as a whole.
    let mut spoiled = false;
    // Where the hunks were before each later turn. Undoing that turn brings them back there, even if it overwrote them.
    let mut places: Vec<(&TurnId, &FileContent, Vec<Hunk>)> = Vec::new();
    for (author, step) in steps {
        let is_ours = author.turn == *turn;
        if is_ours {
            places.clear();
        } else if !hunks.is_empty() && places.last().is_none_or(|(later, ..)| **later != author.turn) {
            places.push((&author.turn, &step.before, hunks.clone()));
        }
        if let Some(index) = places.iter().position(|(_, before, _)| rebase::is_same(before, &step.after)) {
            hunks = places.drain(index..).next().map(|(.., hunks)| hunks).unwrap_or_default();
            continue;
        }
        match (hunks.as_mut_slice(), &step.made, step.before.text().zip(step.after.text())) {
            ([Hunk { body: Body::Whole(whole), ids, .. }], ..) if is_ours => {
                spoiled |= !rebase::is_same(&whole.from, &step.before);
                ids.extend(step.ids().into_iter().cloned());
                whole.from = step.after.clone();
            }
            (_, Made::Lines(made), Some((before, after))) if is_ours => absorb(&mut hunks, &path, before, made, after),
            (_, Made::Lines(made), Some((before, after))) => {
                let splices: Vec<_> = made.iter().map(|(_, splice)| splice.clone()).collect();
                rebase::carry(&mut hunks, before, &splices, after);
            }
            _ if is_ours => hunks = vec![swallow(hunks, &path, step)],
            _ => {}
        }
    }
    let undone = undone(steps, turn);
    hunks.retain(|hunk| !undone.contains(hunk.id()));
    if let [Hunk { body: Body::Whole(whole), .. }] = hunks.as_mut_slice()
        && spoiled
    {
        // No file on disk is ever read as this, so the hunk is always a conflict.
        whole.from = FileContent::Bytes([].into());
    }
    hunks
}

/// Gives all the files of a chain of moves the same ids, so that they are chosen, and conflict, together. Otherwise an
/// undo could delete a file's new copy without bringing back the old.
pub(super) fn join_moves(hunks: &mut [Hunk]) {
    let mut owners: HashMap<HunkId, usize> = HashMap::new();
    let mut groups: Vec<Vec<HunkId>> = Vec::new();
    for hunk in hunks.iter().filter(|hunk| hunk.lines().is_none()) {
        let mut joined = Vec::new();
        for id in &hunk.ids {
            joined.extend(owners.get(id).map_or_else(|| vec![id.clone()], |&owner| std::mem::take(&mut groups[owner])));
        }
        owners.extend(joined.iter().map(|id| (id.clone(), groups.len())));
        groups.push(joined);
    }
    for hunk in hunks.iter_mut().filter(|hunk| hunk.lines().is_none()) {
        hunk.ids = groups[owners[hunk.id()]].clone();
    }
}

/// The ids of a turn's hunks that an undo has taken back, where that undo still stands.
fn undone<'a>(steps: &'a [(Author, Step)], turn: &TurnId) -> HashSet<&'a HunkId> {
    let undos = steps.iter().filter(|(author, _)| author.undoes.as_ref() == Some(turn));
    let standing = |(author, step): &'a (Author, Step)| {
        let redone = undone(steps, &author.turn);
        step.ids().into_iter().filter(move |id| !redone.contains(id))
    };
    undos.flat_map(standing).collect()
}

/// One hunk for a change to a whole file, which also takes back the line changes before it.
fn swallow(mut earlier: Vec<Hunk>, path: &Arc<Path>, step: &Step) -> Hunk {
    let mut to = step.before.clone();
    if let Some(text) = step.before.text() {
        rebase::onto(&mut earlier, text, None);
        to = to.with_text(apply(text, &hunk::splices(&earlier)));
    }
    let ids = step.ids().into_iter().chain(earlier.iter().flat_map(|hunk| &hunk.ids)).cloned().collect();
    Hunk {
        ids,
        path: path.clone(),
        conflict: false,
        body: Body::Whole(Whole { from: step.after.clone(), to, mode: step.mode() }),
    }
}

/// A range of `before` that an earlier hunk of the turn wrote, or that this step replaces.
struct Piece<'a> {
    ids: &'a [HunkId],
    splice: &'a Splice,
    is_earlier: bool,
}

/// Adds a step's inverse to `hunks`, and anchors all that fit at the text after it.
fn absorb(hunks: &mut Vec<Hunk>, path: &Arc<Path>, before: &Rope, made: &[(Vec<HunkId>, Splice)], after: &Rope) {
    rebase::onto(hunks, before, None);
    let earlier: Vec<_> = hunks.extract_if(.., |hunk| !hunk.conflict).collect();
    let earlier = earlier
        .iter()
        .filter_map(|hunk| Some(Piece { ids: &hunk.ids, splice: &hunk.lines()?.splice, is_earlier: true }));
    let mut pieces: Vec<_> =
        earlier.chain(made.iter().map(|(ids, splice)| Piece { ids, splice, is_earlier: false })).collect();
    pieces.sort_by_key(|piece| (piece.splice.range.start, piece.splice.range.end));

    // Pieces are one hunk if they overlap, or if they meet and one is empty before or after, and so has no side.
    let (mut end, mut is_open) = (0, false);
    let mut groups: Vec<Vec<Piece<'_>>> = Vec::new();
    for piece in pieces {
        let Splice { range, text } = piece.splice;
        let is_empty = range.is_empty() || text.is_empty();
        match groups.last_mut() {
            Some(group) if range.start < end || (range.start == end && (is_open || is_empty)) => {
                is_open |= is_empty;
                group.push(piece);
            }
            _ => {
                is_open = is_empty;
                groups.push(vec![piece]);
            }
        }
        end = end.max(range.end);
    }

    let (mut added, mut removed) = (0, 0);
    for group in groups {
        let span = group[0].splice.range.start..group.iter().map(|piece| piece.splice.range.end).max().unwrap_or(0);
        let (old, new): (Vec<_>, Vec<_>) = group.iter().partition(|piece| piece.is_earlier);
        let start = span.start + added - removed;
        added += new.iter().map(|piece| piece.splice.text.len()).sum::<usize>();
        removed += new.iter().map(|piece| piece.splice.range.len()).sum::<usize>();
        let range = start..span.end + added - removed;

        let mut text = String::new();
        let mut at = span.start;
        for Piece { splice, .. } in &old {
            text.extend(before.byte_slice(at..splice.range.start).chunks().chain([splice.text.as_str()]));
            at = splice.range.end;
        }
        text.extend(before.byte_slice(at..span.end).chunks());
        if after.byte_slice(range.clone()) != text {
            let ids = old.iter().chain(&new).flat_map(|piece| piece.ids).cloned().collect();
            hunks.push(Hunk {
                ids,
                path: path.clone(),
                conflict: false,
                body: Body::Lines(Lines::new(after, Splice { range, text })),
            });
        }
    }
}
