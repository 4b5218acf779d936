//! Reading and replacing files on disk.
//!
//! A replacement has two steps, so that a change to several files can fail before any is touched: [`stage`] does all
//! that is likely to go wrong, and [`Staged::commit`] checks the file once more and swaps it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustix::fs::{Access, OFlags};
use tempfile::NamedTempFile;

use super::{Journal, offload, paths};
use crate::text::{FileContent, MAX_FILE_BYTES};

/// Enough of a file's metadata to notice that it was written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Stamp([i64; 4]);

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        let file = path.is_absolute().then(|| path.metadata().ok())??;
        Some(Self([file.ino() as i64, file.len() as i64, file.mtime(), file.mtime_nsec()]))
    }
}

/// Opens a regular file, or returns `None` if there is none at the path. Never waits on a pipe or a device.
pub fn open(path: &Path) -> Result<Option<(File, Metadata)>> {
    let metadata = match path.symlink_metadata() {
        _ if path.is_relative() => return Ok(None),
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        metadata => metadata?,
    };
    ensure!(!metadata.is_dir(), "it is a folder, not a file");
    ensure!(!metadata.is_symlink(), "it has been replaced by a link");
    ensure!(metadata.is_file(), "it is a FIFO, socket or device, not a regular file");
    let flags = OFlags::NONBLOCK | OFlags::NOFOLLOW;
    Ok(Some((File::options().read(true).custom_flags(flags.bits() as i32).open(path)?, metadata)))
}

pub fn read(path: &Path) -> Result<FileContent> {
    Ok(read_bytes(path)?.map_or(FileContent::Missing, FileContent::decode))
}

/// [`read`], off the runtime's thread if the file is large.
pub(super) async fn load(path: &Path) -> Result<FileContent> {
    let path = path.to_owned();
    offload(path.metadata().map_or(0, |file| file.len() as usize), move || read(&path)).await
}

fn read_bytes(path: &Path) -> Result<Option<Vec<u8>>> {
    let Some((file, metadata)) = open(path)? else { return Ok(None) };
    let too_large = || format!("it is too large: over the limit of {} MiB", MAX_FILE_BYTES >> 20);
    ensure!(metadata.len() <= MAX_FILE_BYTES, too_large());
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    ensure!(file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 <= MAX_FILE_BYTES, too_large());
    Ok(Some(bytes))
}

/// Fails if the file exists and is read-only. That holds for the superuser too: the mode shows what its owner wants.
pub fn check_writable(path: &Path) -> Result<()> {
    if let Ok(file) = path.metadata() {
        ensure!(
            !file.permissions().readonly() && rustix::fs::access(path, Access::WRITE_OK).is_ok(),
            "it is read-only"
        );
    }
    Ok(())
}

/// The permission bits of a file.
pub fn mode(path: &Path) -> Option<u32> {
    path.metadata().ok().map(|file| file.mode() & 0o7777)
}

/// A replacement that is ready to be made.
pub struct Staged {
    path: PathBuf,
    old: FileContent,
    action: Action,
}

enum Action {
    Remove,
    Swap(NamedTempFile),
    /// For a file that a new one cannot stand in for: it has other hard links, attributes, another owner, or a closed
    /// folder.
    Overwrite(Vec<u8>),
}

/// Prepares to turn `old` into `new`. `mode` is for a file that does not exist yet.
pub fn stage(path: &Path, old: &FileContent, new: &FileContent, mode: Option<u32>) -> Result<Staged> {
    ensure!(paths::follow_links(path)? == path, "a folder on its path has been replaced by a link");
    check_writable(path)?;
    let folder = path.parent().context("it has no folder")?;
    let action = match (new.encode(), path.metadata()) {
        (None, _) => {
            rustix::fs::access(folder, Access::WRITE_OK).context("its folder is read-only")?;
            Action::Remove
        }
        (Some(bytes), Ok(existing)) => match stand_in(path, folder, &existing) {
            Some(file) => Action::Swap(fill(file, &bytes)?),
            None => Action::Overwrite(bytes),
        },
        (Some(bytes), Err(_)) => {
            // Missing folders are made at the commit, so that a change that is given up leaves none behind.
            let nearest = folder.ancestors().find(|folder| folder.exists()).unwrap_or(folder);
            let file = temporary(nearest, mode.unwrap_or(0o666))?;
            mode.map(|mode| file.as_file().set_permissions(Permissions::from_mode(mode))).transpose()?;
            Action::Swap(fill(file, &bytes)?)
        }
    };
    Ok(Staged { path: path.to_owned(), old: old.clone(), action })
}

impl Staged {
    /// Makes the replacement. Returns `false`, and changes nothing, if the file no longer holds the old content.
    pub fn commit(self, journal: &Journal) -> Result<bool> {
        let old = self.old.encode();
        if read_bytes(&self.path)? != old {
            return Ok(false);
        }
        match (self.action, old) {
            (Action::Remove, _) => fs::remove_file(&self.path)?,
            (Action::Swap(file), Some(_)) => drop(file.persist(&self.path)?),
            (Action::Swap(file), None) => {
                self.path.parent().map(fs::create_dir_all).transpose().context("cannot create its folder")?;
                file.persist_noclobber(&self.path)?;
            }
            (Action::Overwrite(new), old) => journal.overwrite(&self.path, &old.unwrap_or_default(), &new)?,
        }
        Ok(true)
    }
}

fn temporary(folder: &Path, mode: u32) -> std::io::Result<NamedTempFile> {
    tempfile::Builder::new().prefix(".pilcrow-").permissions(Permissions::from_mode(mode)).tempfile_in(folder)
}

fn stand_in(path: &Path, folder: &Path, existing: &Metadata) -> Option<NamedTempFile> {
    let file = (existing.nlink() == 1).then(|| temporary(folder, 0o600).ok())??;
    fchown(&file, Some(existing.uid()), Some(existing.gid())).ok()?;
    file.as_file().set_permissions(existing.permissions()).ok()?;
    (attributes(path) == attributes(file.path())).then_some(file)
}

/// A file's extended attributes, which on Linux include its access control list.
fn attributes(path: &Path) -> BTreeMap<OsString, Option<Vec<u8>>> {
    let names = xattr::list(path).into_iter().flatten();
    names.map(|name| (name.clone(), xattr::get(path, name).unwrap_or_default())).collect()
}

/// The bytes reach the disk before the name does, so that a power cut leaves the old file or the new one.
fn fill(mut file: NamedTempFile, bytes: &[u8]) -> std::io::Result<NamedTempFile> {
    file.as_file_mut().write_all(bytes)?;
    file.as_file().sync_data()?;
    Ok(file)
}
