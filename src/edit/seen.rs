//! Each file as the model believes it to be: the lines that it was shown, with its own edits since.
//!
//! That is the base of a rewrite, so whatever the model has not seen counts as the user's, and is kept.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use ropey::Rope;

use super::hunk::{self, Hunk};
use super::rebase;
use super::texts::Texts;
use crate::text::{Splice, apply, diff, invert};
use crate::workspace::offload;

#[derive(Default)]
pub struct Seen {
    /// The files that the model has seen whole.
    known: Texts,
    /// What it has seen so far of other files.
    partly: Texts,
    /// What it has read since its last request. It cannot have acted on that yet.
    pending: Mutex<HashMap<PathBuf, Belief>>,
    /// Each read builds on the one before.
    reading: tokio::sync::Mutex<()>,
}

/// The part of a file that the model is shown.
pub struct Excerpt {
    pub path: PathBuf,
    pub text: Rope,
    /// The bytes of whole lines.
    pub lines: Range<usize>,
}

#[derive(Clone, Default)]
struct Belief {
    text: Rope,
    is_whole: bool,
}

impl Seen {
    /// Notes that an excerpt is on its way to the model. If this is dropped, nothing is noted.
    pub async fn read(&self, Excerpt { path, text, lines }: Excerpt) {
        let _in_turn = self.reading.lock().await;
        let stored = |texts: &Texts, is_whole| texts.get(&path).map(|text| Belief { text, is_whole });
        let pending = self.pending.lock().get(&path).cloned();
        let earlier = pending.or_else(|| stored(&self.known, true)).or_else(|| stored(&self.partly, false));
        let Belief { text: earlier, is_whole } = earlier.unwrap_or_default();
        let belief = offload(text.len_bytes(), move || {
            let believed =
                if lines.len() == text.len_bytes() { text.clone() } else { updated(&earlier, &text, &lines) };
            Belief { is_whole: is_whole || believed == text, text: believed }
        })
        .await;
        self.pending.lock().insert(path, belief);
    }

    /// Notes that the model is being sent all that it has read.
    pub fn deliver(&self) {
        for (path, Belief { text, is_whole }) in self.pending.lock().drain() {
            self.partly.remove(&path);
            if is_whole { &self.known } else { &self.partly }.insert(&path, text);
        }
    }

    /// The file, if the model has seen all of it.
    pub fn whole(&self, path: &Path) -> Option<Rope> {
        self.known.get(path)
    }

    /// The model knows its own edit, but not what the user has done since it read the file.
    pub(super) fn edited(&self, path: &Path, hunks: &[Hunk]) {
        let with_edit = |text: &Rope| {
            let mut hunks = hunks.to_vec();
            rebase::onto(&mut hunks, text, None);
            apply(text, &hunk::splices(&hunks))
        };
        self.pending.lock().get_mut(path).into_iter().for_each(|belief| belief.text = with_edit(&belief.text));
        self.known.get(path).into_iter().for_each(|text| self.known.insert(path, with_edit(&text)));
    }

    /// Starts again from `text`, or from nothing.
    pub fn reset(&self, path: &Path, text: Option<&Rope>) {
        self.pending.lock().remove(path);
        self.partly.remove(path);
        match text {
            Some(text) => self.known.insert(path, text.clone()),
            None => self.known.remove(path),
        }
    }
}

/// `earlier`, with those of its differences from `text` that lie in the lines `shown`.
fn updated(earlier: &Rope, text: &Rope, shown: &Range<usize>) -> Rope {
    let splices = diff(earlier, text);
    let places = invert(earlier, &splices);
    let within = |(splice, Splice { range: new, .. }): (Splice, Splice)| {
        let part = new.start.max(shown.start)..new.end.min(shown.end);
        let is_shown = part == new || (splice.range.is_empty() && !part.is_empty());
        is_shown.then(|| Splice { range: splice.range, text: text.byte_slice(part).into() })
    };
    apply(earlier, &splices.into_iter().zip(places).filter_map(within).collect::<Vec<_>>())
}
