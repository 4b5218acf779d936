//! One open buffer.
//!
//! LSP has no dirty flag, so a buffer is clean when it equals what was last loaded or saved. Nor does LSP announce a
//! reload: one is recognised when the file has changed on disk and the buffer comes to equal it.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Result, ensure};
use parking_lot::Mutex;
use ropey::Rope;

use super::disk::{self, Stamp};
use super::writes::Writes;
use super::{Change, Snapshot};
use crate::text::{Encoding, FileContent, Format, Shift, Splice, has_odd_ends, looks_the_same};

/// How many changes are remembered. A proposal that falls further behind is moved by a diff instead.
const REMEMBERED_CHANGES: usize = 4096;

#[derive(Clone)]
pub(super) struct Document(Arc<Mutex<State>>);

struct State {
    path: PathBuf,
    /// Exactly as the editor spelled it.
    uri: String,
    version: i32,
    text: Rope,
    /// The text that was last loaded or saved; `None` if the buffer has had no file.
    saved: Option<Rope>,
    writes: Arc<Writes>,
    /// The file as it was when last looked at.
    stamp: Option<Stamp>,
    /// What the disk has held since another program wrote it.
    rewritten: Option<Rope>,
    /// A change did not arrive whole, so `text` is not what the user sees.
    lost: bool,
    revision: Revision,
    shifts: VecDeque<Shift>,
    trails: Vec<Trail>,
}

/// A point in the life of one opening of a document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Revision {
    opening: u64,
    changes: usize,
}

/// An open buffer at one moment.
#[derive(Clone)]
pub struct Buffer {
    pub uri: String,
    pub version: i32,
    pub text: Rope,
    pub revision: Revision,
    document: Document,
}

/// The texts that a buffer has held since the trail began; after a flood of changes, the latest.
#[derive(Clone)]
pub struct Trail {
    texts: Arc<Mutex<VecDeque<Rope>>>,
    limit: usize,
}

impl Document {
    pub fn open(path: PathBuf, uri: String, version: i32, text: Rope, writes: Arc<Writes>) -> Self {
        let stamp = Stamp::of(&path);
        let saved = stamp.and_then(|_| match disk::read(&path) {
            Ok(FileContent::Text(on_disk, _)) if !looks_the_same(&on_disk, &text) => Some(on_disk),
            Ok(FileContent::Missing) => None,
            // That includes a file in an encoding that only the editor knows, which cannot be compared.
            _ => Some(text.clone()),
        });
        Self(Arc::new(Mutex::new(State {
            path,
            uri,
            version,
            text,
            saved,
            writes,
            stamp,
            rewritten: None,
            lost: false,
            revision: Revision::first(),
            shifts: VecDeque::new(),
            trails: Vec::new(),
        })))
    }

    pub fn change(&self, version: i32, changes: Vec<Change>, encoding: Encoding) {
        let mut state = self.0.lock();
        state.notice_disk();
        state.version = version;
        for Change { range, text } in changes {
            let span = match range {
                None => Some(0..state.text.len_bytes()),
                Some(range) if range.start.line as usize > state.text.len_lines() => None,
                Some(range) => encoding.span(&state.text, range),
            };
            state.lost = span.is_none() || (state.lost && range.is_some());
            if let Some(range) = span {
                state.splice(&Splice { range, text });
            }
        }
        if state.rewritten.as_ref() == Some(&state.text) {
            state.mark_clean();
        }
    }

    pub fn save(&self) {
        let mut state = self.0.lock();
        state.stamp = Stamp::of(&state.path);
        let on_disk = disk::read(&state.path).unwrap_or(FileContent::Missing);
        if state.lost {
            let Some(text) = on_disk.text() else { return };
            let all = Splice { range: 0..state.text.len_bytes(), text: text.into() };
            state.splice(&all);
            state.lost = false;
        }
        // Another program may have written the file since the editor did.
        let is_as_saved = on_disk.text().is_none_or(|text| looks_the_same(text, &state.text));
        state.writes.note(&state.path, if is_as_saved { on_disk } else { on_disk.with_text(state.text.clone()) });
        state.mark_clean();
    }

    pub fn lose(&self) {
        self.0.lock().lost = true;
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn uri(&self) -> String {
        self.0.lock().uri.clone()
    }

    pub fn path(&self) -> PathBuf {
        self.0.lock().path.clone()
    }

    /// The text, if it has unsaved changes.
    pub fn unsaved(&self) -> Option<Rope> {
        let mut state = self.0.lock();
        (!state.lost && state.is_unsaved()).then(|| state.text.clone())
    }

    /// Whether the editor could not read some of the file's bytes, so that a save would destroy them.
    pub fn is_lossy(&self) -> bool {
        let state = self.0.lock();
        has_unreadable(&state.text) && matches!(disk::read(&state.path), Ok(FileContent::Bytes(_)))
    }

    pub fn buffer(&self) -> Result<Buffer> {
        let state = self.0.lock();
        ensure!(
            !state.lost,
            "a change from the editor was unreadable, so the server's copy of this buffer is stale; \
             the user must save it as UTF-8 or reopen it"
        );
        let (uri, text) = (state.uri.clone(), state.text.clone());
        Ok(Buffer { uri, version: state.version, text, revision: state.revision, document: self.clone() })
    }

    /// The snapshot, if the disk has no part in it.
    pub fn unsaved_snapshot(&self) -> Result<Option<Snapshot>> {
        let buffer = self.buffer()?;
        let mut state = self.0.lock();
        if !state.is_unsaved() {
            return Ok(None);
        }
        // A blank buffer for a path with no file is only the place where one could be.
        let (content, disk) = if buffer.is_blank() && state.stamp.is_none() && state.path.is_absolute() {
            (FileContent::Missing, Some(FileContent::Missing))
        } else {
            (FileContent::Text(buffer.text.clone(), Format::Utf8), None)
        };
        Ok(Some(Snapshot { content, disk, buffer: Some(buffer) }))
    }

    pub fn snapshot(&self, on_disk: FileContent) -> Result<Snapshot> {
        if let Some(snapshot) = self.unsaved_snapshot()? {
            return Ok(snapshot);
        }
        let buffer = self.buffer()?;
        let content = match &on_disk {
            FileContent::Text(text, _) if !looks_the_same(text, &buffer.text) => on_disk.clone(),
            FileContent::Text(text, _) if has_odd_ends(text) && !has_odd_ends(&buffer.text) => on_disk.clone(),
            FileContent::Missing => FileContent::Missing,
            FileContent::Bytes(_) if has_unreadable(&buffer.text) => on_disk.clone(),
            // Neither can be compared with the other, so only the stamp can tell that the buffer is out of date.
            FileContent::Bytes(_) if self.0.lock().has_moved_on_disk() => on_disk.clone(),
            _ => on_disk.with_text(buffer.text.clone()),
        };
        Ok(Snapshot { content, disk: Some(on_disk), buffer: Some(buffer) })
    }
}

impl State {
    fn splice(&mut self, splice: &Splice) {
        splice.apply_to(&mut self.text);
        self.revision.changes += 1;
        remember(&mut self.shifts, splice.shift(), REMEMBERED_CHANGES);
        self.trails.retain(|trail| Arc::strong_count(&trail.texts) > 1);
        self.trails.iter().for_each(|trail| remember(&mut trail.texts.lock(), self.text.clone(), trail.limit));
    }

    fn has_moved_on_disk(&self) -> bool {
        self.stamp != Stamp::of(&self.path)
    }

    fn notice_disk(&mut self) {
        let stamp = Stamp::of(&self.path);
        if stamp != std::mem::replace(&mut self.stamp, stamp) {
            let on_disk = disk::read(&self.path).unwrap_or(FileContent::Missing);
            self.rewritten = on_disk.text().cloned();
            // A file that has come to equal its buffer was saved, whether or not the editor has said so.
            if self.notice_reload() {
                self.writes.note(&self.path, on_disk);
            }
        }
    }

    fn notice_reload(&mut self) -> bool {
        let is_equal = self.rewritten.as_ref().is_some_and(|on_disk| looks_the_same(on_disk, &self.text));
        if is_equal {
            self.mark_clean();
        }
        is_equal
    }

    fn mark_clean(&mut self) {
        self.saved = Some(self.text.clone());
        self.rewritten = None;
    }

    fn is_unsaved(&mut self) -> bool {
        let differs =
            |state: &Self| state.saved.as_ref().is_none_or(|it| !it.is_instance(&state.text) && *it != state.text);
        if differs(self) {
            self.notice_disk();
            self.notice_reload();
        }
        differs(self)
    }
}

impl Revision {
    fn first() -> Self {
        static OPENINGS: AtomicU64 = AtomicU64::new(0);
        Self { opening: OPENINGS.fetch_add(1, Ordering::Relaxed), changes: 0 }
    }
}

impl Buffer {
    /// The changes that led from `earlier` to this moment, one after another, if they are all remembered.
    pub fn shifts_since(&self, earlier: Revision) -> Option<Vec<Shift>> {
        let state = self.document.0.lock();
        let forgotten = state.revision.changes - state.shifts.len();
        let wanted = earlier.changes.checked_sub(forgotten)?..self.revision.changes.checked_sub(forgotten)?;
        (earlier.opening == self.revision.opening && wanted.start <= wanted.end)
            .then(|| state.shifts.range(wanted).cloned().collect())
    }

    /// Starts to follow the buffer through `expected` changes and the user's, unless it has changed since this moment.
    pub fn trail(&self, expected: usize) -> Option<Trail> {
        let mut state = self.document.0.lock();
        (state.revision == self.revision && !state.lost).then(|| {
            let trail = Trail { texts: Arc::default(), limit: expected + REMEMBERED_CHANGES };
            state.trails.push(trail.clone());
            trail
        })
    }

    /// Whether it holds at most the line end that some editors give an empty file.
    pub fn is_blank(&self) -> bool {
        self.text.len_bytes() <= 2 && looks_the_same(&self.text, &Rope::new())
    }

    /// Whether the editor has reported a later version.
    pub fn has_moved(&self) -> bool {
        self.document.0.lock().version != self.version
    }
}

impl Trail {
    /// The texts so far, oldest first.
    pub fn texts(&self) -> Vec<Rope> {
        self.texts.lock().iter().cloned().collect()
    }
}

fn remember<T>(latest: &mut VecDeque<T>, item: T, limit: usize) {
    if latest.len() == limit {
        latest.pop_front();
    }
    latest.push_back(item);
}

fn has_unreadable(text: &Rope) -> bool {
    text.chunks().any(|chunk| chunk.contains(char::REPLACEMENT_CHARACTER))
}
