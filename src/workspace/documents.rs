//! The buffers that the editor has open.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use dashmap::DashMap;
use parking_lot::Mutex;
use ropey::Rope;
use serde::Deserialize;
use tokio::sync::watch;

use super::document::Document;
use super::writes::Writes;
use super::{Buffer, paths};
use crate::protocol::{FocusParams, Range};
use crate::text::Encoding;

/// Every open buffer. The front end feeds it, in the order in which the editor spoke.
#[derive(Default)]
pub struct Documents {
    pub encoding: Encoding,
    /// Held while a change lands, so that two sessions never have edits in flight at once.
    pub editing: tokio::sync::Mutex<()>,
    by_uri: DashMap<String, Document>,
    /// A file can be open under several names, through links.
    by_path: DashMap<PathBuf, Vec<Document>>,
    changed: watch::Sender<()>,
    focus: Mutex<FocusParams>,
    pub(super) writes: Arc<Writes>,
}

/// An LSP content change. Without a range it replaces everything.
#[derive(Debug, Deserialize)]
pub struct Change {
    pub range: Option<Range>,
    pub text: String,
}

impl Documents {
    pub fn new(encoding: Encoding) -> Self {
        Self { encoding, ..Self::default() }
    }

    pub fn open(&self, uri: &str, version: i32, text: &str) {
        self.close(uri);
        let path = path_of(uri);
        let document = Document::open(path.clone(), uri.to_owned(), version, text.into(), self.writes.clone());
        self.by_path.entry(path).or_default().push(document.clone());
        self.by_uri.insert(uri.to_owned(), document);
        self.changed.send_replace(());
    }

    /// A change to a document that was never opened leaves it open but stale: its text cannot be known.
    pub fn change(&self, uri: &str, version: i32, changes: Vec<Change>) {
        if self.named(uri).is_none() {
            self.lose(uri);
        }
        self.update(uri, |document| document.change(version, changes, self.encoding));
    }

    pub fn save(&self, uri: &str) {
        self.update(uri, Document::save);
    }

    pub fn close(&self, uri: &str) {
        if let Some((_, closed)) = self.by_uri.remove(uri) {
            self.by_path.remove_if_mut(&closed.path(), |_, documents| {
                documents.retain(|document| !document.is(&closed));
                documents.is_empty()
            });
            self.changed.send_replace(());
        }
    }

    /// Marks a document as stale, because a message about it could not be read.
    pub fn lose(&self, uri: &str) {
        if self.named(uri).is_none() {
            self.open(uri, 0, "");
        }
        self.update(uri, Document::lose);
    }

    /// Marks every document as stale, because a message about one of them could not be read.
    pub fn lose_all(&self) {
        self.by_uri.iter().for_each(|document| document.lose());
    }

    /// Is told of every open, change, save and close from now on.
    pub fn subscribe(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    /// The buffer that the editor calls `uri`, unless it is closed or stale.
    pub fn buffer(&self, uri: &str) -> Option<Buffer> {
        self.named(uri)?.buffer().ok()
    }

    pub fn is_open(&self, path: &Path) -> bool {
        self.by_path.contains_key(path)
    }

    /// Where the user is.
    pub fn focus(&self) -> FocusParams {
        self.focus.lock().clone()
    }

    pub fn set_focus(&self, focus: FocusParams) {
        *self.focus.lock() = focus;
    }

    pub(super) fn uri(&self, path: &Path) -> Option<String> {
        self.get(path).map(|document| document.uri())
    }

    /// The buffer of a file; of several, the one with unsaved changes.
    pub(super) fn get(&self, path: &Path) -> Option<Document> {
        match self.by_path.get(path)?.as_slice() {
            [only] => Some(only.clone()),
            several => several.iter().find(|document| document.unsaved().is_some()).or(several.first()).cloned(),
        }
    }

    pub(super) fn unsaved(&self) -> Vec<(PathBuf, Rope)> {
        let text = |file: &[Document]| file.iter().find_map(Document::unsaved);
        self.by_path.iter().filter_map(|file| text(&file).map(|text| (file.key().clone(), text))).collect()
    }

    fn named(&self, uri: &str) -> Option<Document> {
        self.by_uri.get(uri).map(|document| document.clone()).or_else(|| self.get(&path_of(uri)))
    }

    fn update(&self, uri: &str, update: impl FnOnce(&Document)) {
        if let Some(document) = self.named(uri) {
            update(&document);
            self.changed.send_replace(());
        }
    }
}

fn path_of(uri: &str) -> PathBuf {
    paths::from_uri(uri).map_or_else(|| uri.into(), |path| paths::follow_links(&path).unwrap_or(path))
}
