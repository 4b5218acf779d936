//! Which entries are not followed.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use ignore::IncrementalIgnore;

use crate::search::{ignore_rules, is_version_control};
use crate::workspace::Workspace;

pub(super) struct Skips<'a> {
    workspace: &'a Workspace,
    left_out: &'a [PathBuf],
    root: &'a Path,
    /// The ignore rules of `root`, read when they are first needed.
    rules: Option<IncrementalIgnore>,
}

impl<'a> Skips<'a> {
    pub fn new(workspace: &'a Workspace, left_out: &'a [PathBuf]) -> Self {
        Self { workspace, left_out, root: workspace.root(), rules: None }
    }

    /// Turns to the entries of one workspace folder.
    pub fn enter(&mut self, root: &'a Path) {
        (self.root, self.rules) = (root, None);
    }

    pub fn contains(&mut self, path: &Path, is_folder: bool) -> bool {
        let name = path.file_name().unwrap_or_default();
        let is_apart = if is_folder {
            // Another workspace folder is looked at by itself.
            self.workspace.roots().iter().chain(self.left_out).any(|folder| folder == path)
        } else {
            is_swap_file(name.as_bytes()) || self.workspace.is_secret(path)
        };
        is_apart || is_version_control(name) || self.is_ignored(path, is_folder)
    }

    fn is_ignored(&mut self, path: &Path, is_folder: bool) -> bool {
        // `.ignore` files hide things from searches, but those are still the user's work.
        let rules = self.rules.get_or_insert_with(|| ignore_rules(self.root).ignore(false).build_matchers().remove(0));
        rules.matched(path.strip_prefix(self.root).unwrap_or(path), is_folder).is_ignore()
    }
}

/// Vim and Emacs write these as the user types, whatever command is running.
fn is_swap_file(name: &[u8]) -> bool {
    matches!(name, [b'.', .., b'.', b's', b'w', b'a'..=b'p'] | [b'#', .., b'#'] | [b'.', b'#', ..])
}
