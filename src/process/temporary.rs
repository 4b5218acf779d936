//! Private folders that do not outlast the server.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::{fs, io};

use super::watchdog;
use crate::config::Folders;

/// A folder whose name is known before it exists. It is removed on drop, or by the watchdog if the server is killed.
pub struct TemporaryFolder(PathBuf);

impl TemporaryFolder {
    pub fn new(purpose: &str) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(1);
        Self(watchdog::folder().join(format!("{purpose}-{}", COUNT.fetch_add(1, Ordering::Relaxed))))
    }

    /// The folder that holds all of them.
    pub fn parent() -> &'static Path {
        watchdog::folder()
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Creates the folder, if it is not there yet.
    pub fn create(&self) -> io::Result<&Path> {
        watchdog::start()?;
        Folders::create_private(&self.0)?;
        Ok(&self.0)
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        if !self.0.exists() {
            return;
        }
        let folder = std::mem::take(&mut self.0);
        let remove = move || drop(fs::remove_dir_all(folder));
        match tokio::runtime::Handle::try_current() {
            Ok(runtime) => drop(runtime.spawn_blocking(remove)),
            Err(_) => remove(),
        }
    }
}
