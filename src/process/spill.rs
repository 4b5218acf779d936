//! Keeps long output out of the conversation: the model gets its head and tail, and a private file holds the rest.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result};
use parking_lot::Mutex;

use super::TemporaryFolder;

const HEAD: usize = 10_000;
const TAIL: usize = 20_000;
const MAX_FILE_BYTES: usize = 32 << 20;
const MAX_FOLDER_BYTES: u64 = 256 << 20;
const MAX_FILES: usize = 200;

/// One session's spill files. They go when it is dropped, or when the server ends.
pub struct Spill(Arc<Shelf>);

struct Shelf {
    folder: TemporaryFolder,
    count: AtomicU64,
    /// Oldest first.
    files: Mutex<VecDeque<PathBuf>>,
}

impl Spill {
    /// The longest text, in bytes, that [`Spill::bound`] leaves whole.
    pub const LIMIT: usize = 50_000;

    pub fn new() -> Self {
        Self(Arc::new(Shelf { folder: TemporaryFolder::new("output"), count: 1.into(), files: Mutex::default() }))
    }

    /// Where the files are. It is not created until one is needed.
    pub fn folder(&self) -> &Path {
        self.0.folder.path()
    }

    /// Whether a line names a spill file, of any session.
    pub fn is_named_in(line: &str) -> bool {
        line.contains("/output-") && TemporaryFolder::parent().to_str().is_some_and(|folder| line.contains(folder))
    }

    /// The text itself if it is short, else its head and tail around a marker that names the file with all of it.
    pub fn bound(&self, text: String) -> String {
        if text.len() <= Self::LIMIT {
            return text;
        }
        let mut bounded = self.stream();
        bounded.push(&text);
        bounded.text()
    }

    /// Writes text to a new file, as far as a file may hold it.
    pub fn keep(&self, text: &str) -> Result<PathBuf> {
        let mut file = self.0.create().context("cannot create a spill file")?;
        file.append(text).context("cannot write a spill file")?;
        Ok(file.path)
    }

    /// Holds text that arrives in pieces.
    pub fn stream(&self) -> Bounded {
        Bounded { shelf: self.0.clone(), head: String::new(), tail: String::new(), total: 0, file: None }
    }
}

impl Default for Spill {
    fn default() -> Self {
        Self::new()
    }
}

impl Shelf {
    /// Makes a new file, and room for it by removing the oldest.
    fn create(&self) -> io::Result<SpillFile> {
        let folder = self.folder.create()?;
        let mut files = self.files.lock();
        let size = |path: &PathBuf| fs::metadata(path).map_or(0, |file| file.len());
        let mut used = files.iter().map(size).sum::<u64>() + MAX_FILE_BYTES as u64;
        while (used > MAX_FOLDER_BYTES || files.len() >= MAX_FILES)
            && let Some(oldest) = files.pop_front()
        {
            used = used.saturating_sub(size(&oldest));
            let _ = fs::remove_file(oldest);
        }
        let path = folder.join(format!("{}.txt", self.count.fetch_add(1, Ordering::Relaxed)));
        let file = File::options().write(true).create_new(true).mode(0o600).open(&path)?;
        files.push_back(path.clone());
        Ok(SpillFile { path, file: Some(file), written: 0 })
    }
}

struct SpillFile {
    path: PathBuf,
    /// `None` once it takes no more.
    file: Option<File>,
    written: usize,
}

impl SpillFile {
    fn append(&mut self, text: &str) -> io::Result<()> {
        let Some(mut file) = self.file.take() else { return Ok(()) };
        let fitting = text.floor_char_boundary(MAX_FILE_BYTES - self.written);
        file.write_all(&text.as_bytes()[..fitting])?;
        self.written += fitting;
        self.file = (fitting == text.len()).then_some(file);
        Ok(())
    }
}

/// A text of any length, in constant memory.
pub struct Bounded {
    shelf: Arc<Shelf>,
    /// All of the text, until there is a file.
    head: String,
    tail: String,
    total: u64,
    file: Option<io::Result<SpillFile>>,
}

impl Bounded {
    pub fn push(&mut self, text: &str) {
        self.total += text.len() as u64;
        if self.file.is_none() {
            let (fitting, rest) = text.split_at(text.floor_char_boundary(HEAD + TAIL - self.head.len()));
            self.head.push_str(fitting);
            if !rest.is_empty() {
                self.file = Some(self.shelf.create());
                self.overflow(&self.head.clone());
                self.overflow(rest);
                self.head.truncate(self.head.floor_char_boundary(HEAD));
            }
        } else {
            self.overflow(text);
        }
    }

    fn overflow(&mut self, text: &str) {
        if let Some(Ok(file)) = &mut self.file {
            // After a failed write, the marker says how much the file holds.
            let _ = file.append(text);
        }
        self.tail.push_str(last(text, TAIL));
        self.tail.drain(..self.tail.len() - last(&self.tail, TAIL).len());
    }

    /// Whether more text would change only the tail.
    pub fn is_full(&self) -> bool {
        matches!(self.file, Some(Err(_) | Ok(SpillFile { file: None, .. })))
    }

    /// Counts bytes that were dropped, unread, because it was full.
    pub fn skip(&mut self, bytes: u64) {
        self.total += bytes;
        self.tail.clear();
    }

    /// Says that no more text will come, which frees the file's descriptor.
    pub fn close(&mut self) {
        if let Some(Ok(file)) = &mut self.file {
            file.file = None;
        }
    }

    /// The text so far, or its head and tail around a marker.
    pub fn text(&self) -> String {
        let place = match &self.file {
            None => return self.head.clone(),
            Some(Ok(file)) if file.written as u64 == self.total => {
                format!("The full text is in {}", file.path.display())
            }
            Some(Ok(file)) => format!("The first {} bytes are in {}", file.written, file.path.display()),
            Some(Err(error)) => format!("They could not be saved: {error}"),
        };
        // Cut at line ends, unless the lines are so long that little would be left.
        let head =
            self.head.rsplit_once('\n').filter(|(_, rest)| rest.len() < HEAD / 4).map_or(&*self.head, |cut| cut.0);
        let tail =
            self.tail.split_once('\n').filter(|(rest, _)| rest.len() < TAIL / 4).map_or(&*self.tail, |cut| cut.1);
        let cut = self.total - (head.len() + tail.len()) as u64;
        format!("{head}\n[Truncated: {cut} of {} bytes were cut here. {place} ]\n{tail}", self.total)
    }
}

/// The end of `text`, at most `bytes` long.
fn last(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_files_make_room_for_new_ones_and_all_go_with_the_session() {
        let spill = Spill::new();
        let files: Vec<_> = (0..=MAX_FILES).map(|_| spill.keep("text").unwrap()).collect();
        assert!(!files[0].exists() && files[1].exists());
        drop(spill);
        assert!(!files[1].exists());
    }

    #[test]
    fn a_cut_splits_no_character_and_the_file_has_it_all() {
        let (spill, text) = (Spill::new(), "😀".repeat(20_000));
        let cut = spill.bound(text.clone());
        assert!(cut.len() < 31_000 && cut.starts_with('😀') && cut.ends_with('😀'));
        assert_eq!(fs::read_to_string(spill.folder().join("1.txt")).unwrap(), text);
    }
}
