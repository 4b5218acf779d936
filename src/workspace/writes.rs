//! The latest writes by the editor and by pilcrow, so that they are not taken for those of a command that ran meanwhile.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::Instant;

use parking_lot::Mutex;

use crate::text::FileContent;

const MAX_BYTES: usize = 16 << 20;
const MAX_FILES: usize = 1000;

#[derive(Default)]
pub(super) struct Writes(Mutex<VecDeque<(Instant, PathBuf, FileContent)>>);

impl Writes {
    pub fn note(&self, path: &Path, content: FileContent) {
        let mut writes = self.0.lock();
        writes.retain(|(_, earlier, _)| earlier != path);
        while writes.len() >= MAX_FILES || writes.iter().map(|(.., content)| content.size()).sum::<usize>() > MAX_BYTES
        {
            writes.pop_front();
        }
        writes.push_back((Instant::now(), path.to_owned(), content));
    }

    pub fn since(&self, since: Instant) -> Vec<(PathBuf, FileContent)> {
        let writes = self.0.lock();
        writes
            .iter()
            .filter(|(at, ..)| *at >= since)
            .map(|(_, path, content)| (path.clone(), content.clone()))
            .collect()
    }
}
