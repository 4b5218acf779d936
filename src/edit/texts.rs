//! A text for each of some files, within a bound on memory. The oldest are forgotten first.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use ropey::Rope;

const MAX_BYTES: usize = 32 << 20;

#[derive(Default)]
pub(super) struct Texts(Mutex<Inner>);

#[derive(Default)]
struct Inner {
    texts: HashMap<PathBuf, (u64, Rope)>,
    bytes: usize,
    clock: u64,
}

impl Texts {
    pub fn get(&self, path: &Path) -> Option<Rope> {
        self.0.lock().texts.get(path).map(|(_, text)| text.clone())
    }

    pub fn insert(&self, path: &Path, text: Rope) {
        let inner = &mut *self.0.lock();
        inner.remove(path);
        while inner.bytes + text.len_bytes() > MAX_BYTES
            && let Some((oldest, _)) = inner.texts.iter().min_by_key(|(_, (age, _))| age)
        {
            inner.remove(&oldest.clone());
        }
        inner.clock += 1;
        inner.bytes += text.len_bytes();
        inner.texts.insert(path.to_owned(), (inner.clock, text));
    }

    pub fn remove(&self, path: &Path) {
        self.0.lock().remove(path);
    }
}

impl Inner {
    fn remove(&mut self, path: &Path) {
        self.bytes -= self.texts.remove(path).map_or(0, |(_, text)| text.len_bytes());
    }
}
