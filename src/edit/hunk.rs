//! A hunk: the unit that is reviewed, landed and undone. In a list, the hunks of one file stand together.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use ropey::Rope;

use super::Draft;
use crate::protocol::HunkId;
use crate::text::{FileContent, Splice, diff};
use crate::workspace::{Revision, disk};

/// In a file with more changes than this, neighbours share a hunk.
const MAX_HUNKS: usize = 10_000;

#[derive(Clone)]
pub(super) struct Hunk {
    /// Its id, then those of later hunks that have become part of it.
    pub ids: Vec<HunkId>,
    pub path: Arc<Path>,
    /// It does not fit the content that it was last rebased on.
    pub conflict: bool,
    pub body: Body,
}

#[derive(Clone)]
pub(super) enum Body {
    Lines(Lines),
    /// A file that is created, deleted, or not text. It is the file's only hunk.
    Whole(Whole),
}

#[derive(Clone)]
pub(super) struct Lines {
    /// The last text that the hunk fitted. A hunk in conflict keeps it, and so fits again if the user goes back.
    pub anchor: Rope,
    /// The buffer's revision at that text, if it came from one.
    pub revision: Option<Revision>,
    /// Whole lines of the anchor.
    pub splice: Splice,
    /// What has become of those lines in the text that the hunk was last rebased on.
    pub near: Range<usize>,
}

#[derive(Clone)]
pub(super) struct Whole {
    pub from: FileContent,
    pub to: FileContent,
    /// The permissions of the file that is deleted, or for the one that is created.
    pub mode: Option<u32>,
}

impl Hunk {
    /// The hunks of a draft, without ids.
    pub fn split(draft: Draft) -> Vec<Self> {
        Self::at_most(MAX_HUNKS, draft)
    }

    /// The same, as one hunk or none.
    pub fn one_for(draft: Draft) -> Vec<Self> {
        Self::at_most(1, draft)
    }

    fn at_most(count: usize, Draft { path, base, new }: Draft) -> Vec<Self> {
        let hunk = |body| Self { ids: Vec::new(), path: path.as_path().into(), conflict: false, body };
        match (&base, &new) {
            (FileContent::Text(old, format), FileContent::Text(text, same)) if format == same => {
                let splices = coarsen(old, diff(old, text), count);
                splices.into_iter().map(|splice| hunk(Body::Lines(Lines::new(old, splice)))).collect()
            }
            _ if base == new => Vec::new(),
            _ => vec![hunk(Body::Whole(Whole { from: base, to: new, mode: disk::mode(&path) }))],
        }
    }

    pub fn id(&self) -> &HunkId {
        &self.ids[0]
    }

    pub fn lines(&self) -> Option<&Lines> {
        if let Body::Lines(lines) = &self.body { Some(lines) } else { None }
    }

    /// How many bytes of text it removes and adds.
    pub fn size(&self) -> usize {
        match &self.body {
            Body::Lines(Lines { splice, .. }) => splice.range.len() + splice.text.len(),
            Body::Whole(Whole { from, to, .. }) => {
                [from, to].iter().filter_map(|it| it.text()).map(Rope::len_bytes).sum()
            }
        }
    }

    /// The text that it removes, and the text that it adds.
    pub fn texts(&self) -> (String, String) {
        let text = |content: &FileContent| content.text().map(String::from).unwrap_or_default();
        match &self.body {
            Body::Lines(Lines { anchor, splice, .. }) => {
                (anchor.byte_slice(splice.range.clone()).into(), splice.text.clone())
            }
            Body::Whole(Whole { from, to, .. }) => (text(from), text(to)),
        }
    }
}

impl Lines {
    pub fn new(anchor: &Rope, splice: Splice) -> Self {
        Self { anchor: anchor.clone(), revision: None, near: splice.range.clone(), splice }
    }
}

/// At most `count` splices that do the same. Those that lie closest together are joined.
fn coarsen(old: &Rope, splices: Vec<Splice>, count: usize) -> Vec<Splice> {
    let mut by_gap: Vec<_> = (1..splices.len()).collect();
    by_gap.sort_by_key(|&index| splices[index].range.start - splices[index - 1].range.end);
    let to_join: HashSet<_> = by_gap.into_iter().take(splices.len().saturating_sub(count)).collect();
    let mut coarse: Vec<Splice> = Vec::new();
    for (index, splice) in splices.into_iter().enumerate() {
        match coarse.last_mut().filter(|_| to_join.contains(&index)) {
            Some(last) => {
                last.text.extend(old.byte_slice(last.range.end..splice.range.start).chunks().chain([&*splice.text]));
                last.range.end = splice.range.end;
            }
            None => coarse.push(splice),
        }
    }
    coarse
}

/// Makes the deletion of `from` and the creation of `to` one decision, and hands the permissions over.
pub(super) fn link(hunks: &mut [Hunk], from: &Path, to: &Path) {
    let Some(ids) = hunks.iter().find(|hunk| *hunk.path == *from).map(|hunk| hunk.ids.clone()) else { return };
    for hunk in hunks.iter_mut().filter(|hunk| *hunk.path == *to) {
        hunk.ids = ids.clone();
        if let Body::Whole(whole) = &mut hunk.body {
            whole.mode = disk::mode(from);
        }
    }
}

pub(super) fn same_file(a: &Hunk, b: &Hunk) -> bool {
    a.path == b.path
}

/// The splices of the hunks that fit.
pub(super) fn splices(hunks: &[Hunk]) -> Vec<Splice> {
    hunks.iter().filter(|hunk| !hunk.conflict).filter_map(|hunk| Some(hunk.lines()?.splice.clone())).collect()
}

/// The hunks' ids, each once.
pub(super) fn ids<'a>(hunks: impl IntoIterator<Item = &'a Hunk>) -> Vec<HunkId> {
    let mut listed = HashSet::new();
    hunks.into_iter().map(Hunk::id).filter(|id| listed.insert(*id)).cloned().collect()
}
