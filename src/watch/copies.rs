//! Copies of files, in one temporary file that has no name: no one else can open it, and it ends with the process.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// The file only grows; with this much in it that is no longer needed, it is worth starting again.
const MAX_WASTE: u64 = 128 << 20;

#[derive(Default)]
pub(super) struct Copies {
    store: Option<Arc<Store>>,
    end: u64,
}

struct Store {
    file: File,
    in_use: AtomicU64,
}

pub(super) struct Copy {
    store: Arc<Store>,
    offset: u64,
    size: usize,
}

impl Copies {
    pub fn add(&mut self, bytes: &[u8]) -> io::Result<Copy> {
        let store = match &self.store {
            Some(store) => store,
            None => self.store.insert(Arc::new(Store { file: tempfile::tempfile()?, in_use: 0.into() })),
        };
        store.file.write_all_at(bytes, self.end)?;
        store.in_use.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        let copy = Copy { store: store.clone(), offset: self.end, size: bytes.len() };
        self.end += bytes.len() as u64;
        Ok(copy)
    }

    /// The bytes of all copies that are still needed.
    pub fn in_use(&self) -> u64 {
        self.store.as_ref().map_or(0, |store| store.in_use.load(Ordering::Relaxed))
    }

    pub fn is_wasteful(&self) -> bool {
        self.end - self.in_use() > MAX_WASTE
    }
}

impl Copy {
    pub fn read(&self) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.size];
        self.store.file.read_exact_at(&mut bytes, self.offset)?;
        Ok(bytes)
    }
}

impl Drop for Copy {
    fn drop(&mut self) {
        self.store.in_use.fetch_sub(self.size as u64, Ordering::Relaxed);
    }
}
