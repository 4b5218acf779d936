//! Writing a file in place, such that a crash halfway can be repaired.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use crate::config::Folders;

/// A folder with one record for each write in progress: the path, the old bytes and the new, each after its length.
#[derive(Clone, Debug)]
pub struct Journal(PathBuf);

impl Journal {
    pub fn new(folders: &Folders) -> Self {
        Self(folders.data.join("journal"))
    }

    pub(super) fn overwrite(&self, path: &Path, old: &[u8], new: &[u8]) -> io::Result<()> {
        let record = self.record(path, old, new)?;
        write_in_place(path, new).inspect_err(|_| {
            if write_in_place(path, old).is_err() {
                // The record is now the only whole copy.
                let _ = record.keep();
            }
        })
    }

    /// Restores each file that a crash left half written. One that has been written again since is left alone.
    pub fn recover(&self) {
        for record in fs::read_dir(&self.0).into_iter().flatten().flatten() {
            if let Err(error) = recover_one(&record.path()) {
                tracing::warn!("cannot repair the write recorded in {}: {error}", record.path().display());
            }
        }
    }

    fn record(&self, path: &Path, old: &[u8], new: &[u8]) -> io::Result<tempfile::NamedTempFile> {
        Folders::create_private(&self.0)?;
        let mut record = tempfile::NamedTempFile::new_in(&self.0)?;
        record.as_file().lock()?;
        for field in [path.as_os_str().as_bytes(), old, new] {
            record.write_all(&(field.len() as u64).to_le_bytes())?;
            record.write_all(field)?;
        }
        record.as_file().sync_all()?;
        Ok(record)
    }
}

fn recover_one(record: &Path) -> io::Result<()> {
    let mut file = File::open(record)?;
    // A locked record belongs to a server that is still writing.
    if file.try_lock().is_err() {
        return Ok(());
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    let mut rest = bytes.as_slice();
    let mut field = || {
        let (length, after) = rest.split_first_chunk()?;
        rest = after;
        rest.split_off(..usize::try_from(u64::from_le_bytes(*length)).ok()?)
    };
    if let (Some(path), Some(old), Some(new)) = (field(), field(), field())
        && let Ok(now) = fs::read(OsStr::from_bytes(path))
        && now != new
        && now.len() >= old.len().min(new.len())
        && now.iter().enumerate().all(|(at, byte)| old.get(at) == Some(byte) || new.get(at) == Some(byte))
    {
        write_in_place(OsStr::from_bytes(path).as_ref(), old)?;
    }
    fs::remove_file(record)
}

fn write_in_place(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let file = File::options().write(true).open(path)?;
    file.write_all_at(bytes, 0)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_data()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a file holds after a crash left it as `found`, while `old text` was becoming `NEW`.
    fn recovered(found: &str) -> String {
        let folder = tempfile::tempdir().unwrap();
        let (journal, path) = (Journal(folder.path().join("journal")), folder.path().join("a"));
        let (record, _) = journal.record(&path, b"old text", b"NEW").unwrap().keep().unwrap();
        record.unlock().unwrap();
        fs::write(&path, found).unwrap();
        journal.recover();
        assert_eq!(fs::read_dir(&journal.0).unwrap().count(), 0);
        fs::read_to_string(path).unwrap()
    }

    #[test]
    fn only_a_half_written_file_is_restored() {
        assert_eq!(recovered("NEd text"), "old text");
        assert_eq!(recovered("NEW"), "NEW");
        assert_eq!(recovered("the user's"), "the user's");
    }
}
