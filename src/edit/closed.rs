//! Replacing closed files: all of them, or none.

use anyhow::{Context, Result};

use super::Draft;
use crate::workspace::Journal;
use crate::workspace::disk::{self, Staged};

/// What one closed file is to become.
pub(super) struct Write {
    pub draft: Draft,
    /// The permissions, if the file has to be created.
    pub mode: Option<u32>,
    pub name: String,
}

/// Writes that are ready to be made.
#[derive(Default)]
pub(super) struct Batch(Vec<(Write, Staged)>);

impl Batch {
    pub fn stage(writes: Vec<Write>) -> Result<Self> {
        let stage = |write: Write| {
            let Draft { path, base, new } = &write.draft;
            let staged = disk::stage(path, base, new, write.mode).with_context(|| write.failure())?;
            Ok((write, staged))
        };
        writes.into_iter().map(stage).collect::<Result<_>>().map(Self)
    }

    /// Makes all the writes or none. `false` means that a file has changed since it was read.
    pub fn commit(self, journal: &Journal) -> Result<bool> {
        let mut done: Vec<Write> = Vec::new();
        for (write, staged) in self.0 {
            let outcome = staged.commit(journal).with_context(|| write.failure());
            if !matches!(outcome, Ok(true)) {
                done.iter().rev().try_for_each(|write| write.take_back(journal))?;
                return outcome;
            }
            done.push(write);
        }
        Ok(true)
    }
}

impl Write {
    fn take_back(&self, journal: &Journal) -> Result<()> {
        let Draft { path, base, new } = &self.draft;
        let restored = disk::stage(path, new, base, self.mode).and_then(|staged| staged.commit(journal));
        restored.map(drop).with_context(|| format!("a write failed, and {} could not be put back as it was", self.name))
    }

    fn failure(&self) -> String {
        format!("cannot write {}", self.name)
    }
}
