//! One writer for each session. The system lifts the lock when its process ends, however it ends.

use std::fs::{File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::StoreError;
use crate::config::Folders;
use crate::protocol::SessionId;

pub(super) struct Lock {
    path: PathBuf,
    file: File,
}

impl Lock {
    /// `id` is one that the store made, so it is safe as a file name.
    pub fn take(folder: &Path, id: &SessionId) -> Result<Self> {
        let path = folder.join(id.as_str());
        let cannot = || format!("cannot lock {}", path.display());
        Folders::create_private(folder).with_context(cannot)?;
        loop {
            let file = File::create(&path).with_context(cannot)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => return Err(StoreError::InUse(id.clone()).into()),
                locked => locked.with_context(cannot)?,
            }
            // The last holder may have removed the file between the two calls above.
            if path.metadata().is_ok_and(|named| file.metadata().is_ok_and(|held| held.ino() == named.ino())) {
                return Ok(Self { path, file });
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.path);
        let _ = self.file.unlock();
    }
}
