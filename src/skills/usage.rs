//! How often each skill has been used. It only orders the index, so a lost count is no error.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use crate::config::Folders;

const FILE: &str = "skill-uses.json";

/// The counts on disk, shared by all workspaces.
pub struct Usage {
    folder: PathBuf,
}

impl Usage {
    pub fn of(folders: &Folders) -> Self {
        Self { folder: folders.data.clone() }
    }

    /// The number of uses, by name.
    pub fn counts(&self) -> BTreeMap<String, u64> {
        let stored = std::fs::read(self.folder.join(FILE)).ok();
        stored.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    /// Adds one use.
    pub fn count(&self, name: &str) {
        let mut counts = self.counts();
        *counts.entry(name.to_owned()).or_default() += 1;
        if let Err(error) = self.save(&counts) {
            tracing::warn!(%error, "cannot count the use of a skill");
        }
    }

    fn save(&self, counts: &BTreeMap<String, u64>) -> Result<()> {
        Folders::create_private(&self.folder)?;
        let file = tempfile::NamedTempFile::new_in(&self.folder)?;
        std::fs::write(&file, serde_json::to_vec(counts)?)?;
        file.persist(self.folder.join(FILE))?;
        Ok(())
    }
}
