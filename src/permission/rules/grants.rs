//! The command prefixes that the user has answered "always" to, kept for each workspace and outside it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::config::Folders;

/// A file with one prefix on each line. It is read at each use, so every window sees a change at once.
pub struct Grants {
    folder: PathBuf,
}

impl Grants {
    pub fn of(folders: &Folders, root: &Path) -> Self {
        Self { folder: folders.workspace_data(root) }
    }

    /// The prefixes, oldest first.
    pub fn list(&self) -> Result<Vec<String>> {
        match fs::read_to_string(self.file()) {
            Ok(text) => Ok(text.lines().filter(|line| !line.is_empty()).map(str::to_owned).collect()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            Err(error) => Err(error).with_context(|| format!("cannot read {}", self.file().display())),
        }
    }

    pub fn add(&self, prefixes: &[String]) -> Result<()> {
        self.change(|all| {
            for prefix in prefixes {
                if !all.contains(prefix) {
                    all.push(prefix.clone());
                }
            }
            Ok(())
        })
    }

    /// Takes back a prefix, spelled as [`Grants::list`] gives it.
    pub fn revoke(&self, prefix: &str) -> Result<()> {
        self.change(|all| {
            ensure!(all.iter().any(|granted| granted == prefix), "`{prefix}` is not among the stored permissions");
            all.retain(|granted| granted != prefix);
            Ok(())
        })
    }

    fn change(&self, change: impl FnOnce(&mut Vec<String>) -> Result<()>) -> Result<()> {
        let failed = || format!("cannot write {}", self.file().display());
        Folders::create_private(&self.folder).with_context(failed)?;
        // Without the lock, another window could write back a prefix that was just revoked.
        let lock = File::open(&self.folder).with_context(failed)?;
        lock.lock().with_context(failed)?;
        let mut all = self.list()?;
        change(&mut all)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder).with_context(failed)?;
        all.iter().try_for_each(|prefix| writeln!(file, "{prefix}")).with_context(failed)?;
        file.persist(self.file()).with_context(failed)?;
        Ok(())
    }

    fn file(&self) -> PathBuf {
        self.folder.join("allowed-commands")
    }
}
