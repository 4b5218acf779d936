//! A skill's folder as a whole, for moving or deleting it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::Skill;
use crate::text::MAX_FILE_BYTES;

const MAX_FILES: usize = 200;
/// A move removes and adds every byte, and one proposal holds no more than the largest file.
const MAX_BYTES: u64 = MAX_FILE_BYTES / 2;

impl Skill {
    /// Every file, relative to the folder. A link is refused, since what it leads to is not the skill's to take along.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let by_hand = "so the user must move or delete the skill";
        ensure!(self.links.is_empty(), "{} is reached through a link, {by_hand}", self.name);
        let (mut files, mut bytes) = (Vec::new(), 0);
        for entry in walk(&self.folder) {
            let entry = entry?;
            ensure!(!entry.path_is_symlink(), "{} is a link, {by_hand}", entry.path().display());
            if !entry.path().is_dir() {
                ensure!(files.len() < MAX_FILES, "{} has more than {MAX_FILES} files, {by_hand}", self.name);
                bytes += entry.metadata()?.len();
                ensure!(bytes <= MAX_BYTES, "{} holds more than {} MiB, {by_hand}", self.name, MAX_BYTES >> 20);
                files.push(entry.path().strip_prefix(&self.folder)?.to_owned());
            }
        }
        Ok(files)
    }

    /// Once the skill is gone, removes the folders and categories that it leaves empty.
    pub fn remove_empty_folders(&self) {
        if self.file().exists() {
            return;
        }
        let within: Vec<_> = walk(&self.folder).flatten().map(ignore::DirEntry::into_path).collect();
        let above = self.folder.ancestors().take_while(|folder| *folder != self.shelf.path);
        for folder in within.iter().rev().map(PathBuf::as_path).chain(above) {
            // This fails for all but an empty folder.
            let _ = fs::remove_dir(folder);
        }
    }
}

fn walk(folder: &Path) -> ignore::Walk {
    ignore::WalkBuilder::new(folder).standard_filters(false).sort_by_file_name(Ord::cmp).build()
}
