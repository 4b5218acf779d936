//! Finds the workspace's denied files, and keeps the list fresh by reading again only the folders that changed.
//!
//! `.gitignore` is no guide here, since secrets are just what it leaves out.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::secret_values::read_start;
use crate::search::parallel;
use crate::watch::file::Stamp;
use crate::watch::notify::{Interest, Notifier, Watch};
use crate::workspace::Workspace;

const MAX_FOLDERS: usize = 50_000;
/// How many folders, nearest the root first, are checked before every tool result.
const NEAR_FOLDERS: usize = 24;
/// Once commands run, the kernel is asked to report on the folders beyond this many.
const UNWATCHED_FOLDERS: usize = 200;
/// Folders of packages and build output, by their own name and by a file that marks them.
const GENERATED: &[&str] = &["node_modules", "__pycache__"];
const MARKERS: &[&str] = &["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"];
/// Folders under `.git` that hold no settings.
const GIT_DATA: &[&str] = &["objects", "refs", "logs", "hooks", "info", "branches", "lfs", "worktrees", "rr-cache"];

/// When a file or folder last changed, unless that was so recent that another change could leave the same stamp.
pub(super) fn stamp(path: &Path) -> Option<Stamp> {
    let now = SystemTime::now();
    Some(stamp_now(path)).filter(|stamp| stamp.is_settled(now))
}

pub(super) fn holds(stamp: Option<Stamp>, path: &Path) -> bool {
    stamp.is_some_and(|stamp| stamp == stamp_now(path))
}

/// All that is missing has one stamp.
fn stamp_now(path: &Path) -> Stamp {
    rustix::fs::stat(path).map(|stat| Stamp::of(&stat)).unwrap_or_default()
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    Near,
    All,
    /// All, and from now on the depths of generated folders too. Those are large, and only a command can print a
    /// denied file, so a session that runs none does without them.
    Generated,
}

#[derive(Default)]
pub(super) struct Survey {
    /// Nearest the root first, and then in the same way those within generated folders.
    folders: Vec<(PathBuf, Folder)>,
    /// Where the second part begins, once it has been asked for.
    generated_from: Option<usize>,
    notifier: Option<Notifier>,
}

#[derive(Default)]
struct Folder {
    stamp: Option<Stamp>,
    inode: u64,
    /// While this is set and the kernel reports nothing for it, it needs no look.
    watch: Option<Watch>,
    subfolders: Vec<PathBuf>,
    denied_files: Vec<PathBuf>,
    /// Whether any file in it would be denied, whatever its name.
    is_denied: bool,
    is_generated: bool,
}

impl Survey {
    /// Reads again the folders within `reach` that changed, and any new ones that they lead to.
    pub fn update(&mut self, workspace: &Workspace, reach: Reach) {
        let mut is_reshaped = self.folders.is_empty();
        if reach == Reach::Generated && !self.covers_generated() {
            (self.generated_from, is_reshaped) = (Some(self.folders.len()), true);
        }
        loop {
            let changed = self.changed(reach);
            let read = parallel::map(&changed, |&index| Folder::read(&self.folders[index].0, workspace));
            let mut is_replaced = false;
            for (index, new) in changed.into_iter().zip(read) {
                let old = &mut self.folders[index].1;
                is_reshaped |= (&old.subfolders, old.is_generated) != (&new.subfolders, new.is_generated);
                is_replaced |= old.inode != new.inode && !new.subfolders.is_empty();
                *old = Folder { watch: old.watch, ..new };
            }
            // The watches below a folder that was replaced have gone with the old one.
            if !is_replaced || self.notifier.take().is_none() {
                break;
            }
            self.folders.iter_mut().for_each(|(_, folder)| folder.watch = None);
        }
        if is_reshaped {
            self.reshape(workspace);
        }
    }

    /// The indexes of the folders that are not as they were read.
    fn changed(&mut self, reach: Reach) -> Vec<usize> {
        let mut doubtful = Vec::new();
        if reach == Reach::Near {
            doubtful.extend(0..self.folders.len().min(NEAR_FOLDERS));
        } else {
            let stirred = self.notifier.as_mut().and_then(Notifier::stirred);
            for index in 0..self.folders.len() {
                let (path, folder) = &self.folders[index];
                let is_quiet = folder.watch.zip(stirred.as_ref()).is_some_and(|(watch, all)| !all.contains(&watch));
                if !is_quiet || index < UNWATCHED_FOLDERS {
                    self.folders[index].1.watch = self.watch(index, &path.clone());
                    doubtful.push(index);
                }
            }
        }
        let is_same = |&index: &usize| holds(self.folders[index].1.stamp, &self.folders[index].0);
        let mut verdicts = parallel::map(&doubtful, is_same).into_iter();
        doubtful.retain(|_| verdicts.next() == Some(false));
        doubtful
    }

    /// Lists the folders anew, a level at a time, and reads those that were not known.
    fn reshape(&mut self, workspace: &Workspace) {
        let mut known: HashMap<_, _> = self.folders.drain(..).map(|(path, it)| (path.into_os_string(), it)).collect();
        let (mut level, mut put_off) = (workspace.roots().to_vec(), Some(Vec::new()));
        while self.folders.len() < MAX_FOLDERS {
            if level.is_empty() {
                let Some(generated) = put_off.take().filter(|_| self.covers_generated()) else { return };
                (level, self.generated_from) = (generated, Some(self.folders.len()));
            }
            level.truncate(MAX_FOLDERS - self.folders.len());
            let mut new = Vec::new();
            for (offset, path) in level.iter().enumerate().filter(|(_, path)| !known.contains_key(path.as_os_str())) {
                new.push((path, self.watch(self.folders.len() + offset, path)));
            }
            let read = parallel::map(&new, |&(path, watch)| Folder { watch, ..Folder::read(path, workspace) });
            known.extend(new.into_iter().map(|(path, _)| path.into()).zip(read));
            for path in std::mem::take(&mut level) {
                // Workspace folders can overlap.
                let Some(folder) = known.remove(path.as_os_str()) else { continue };
                let waiting = put_off.as_mut().filter(|_| folder.is_generated).unwrap_or(&mut level);
                waiting.extend(folder.subfolders.iter().cloned());
                self.folders.push((path, folder));
            }
        }
        if put_off.is_some() {
            self.generated_from = self.generated_from.map(|_| MAX_FOLDERS);
        }
    }

    fn watch(&mut self, index: usize, folder: &Path) -> Option<Watch> {
        if index < UNWATCHED_FOLDERS || !self.covers_generated() {
            return None;
        }
        if self.notifier.is_none() && index == UNWATCHED_FOLDERS {
            self.notifier = Notifier::new(Interest::Names);
        }
        self.notifier.as_mut()?.watch(folder)
    }

    pub fn covers_generated(&self) -> bool {
        self.generated_from.is_some()
    }

    /// Whether the folders near the root are as they were.
    pub fn holds_nearby(&self) -> bool {
        self.folders.iter().take(NEAR_FOLDERS).all(|(path, folder)| holds(folder.stamp, path))
    }

    /// Whether all folders are near the root.
    pub fn is_small(&self) -> bool {
        self.folders.len() <= NEAR_FOLDERS
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.folders.iter().flat_map(|(_, folder)| &folder.denied_files)
    }

    /// The fewest files and folders that cover all that is denied, but for what packages need.
    pub fn cover(&self) -> Vec<PathBuf> {
        let mut cover: Vec<PathBuf> = Vec::new();
        for (index, (path, folder)) in self.folders.iter().enumerate() {
            if !folder.is_denied {
                let is_generated = self.generated_from.is_some_and(|from| index >= from);
                cover.extend(folder.denied_files.iter().filter(|file| !(is_generated && is_harmless(file))).cloned());
            } else if !cover.iter().any(|outer| path.starts_with(outer)) {
                cover.push(path.clone());
            }
        }
        cover
    }
}

/// The denied files that lie directly in a workspace folder.
pub(super) fn top_files(workspace: &Workspace) -> Vec<PathBuf> {
    workspace.roots().iter().flat_map(|root| Folder::read(root, workspace).denied_files).collect()
}

impl Folder {
    fn read(path: &Path, workspace: &Workspace) -> Self {
        let is_denied = workspace.is_secret(&path.join("\u{1}"));
        let (now, stamp) = (SystemTime::now(), stamp_now(path));
        let mut folder =
            Self { stamp: stamp.is_settled(now).then_some(stamp), inode: stamp.inode, is_denied, ..Self::default() };
        let in_git = path.iter().any(|part| part == ".git");
        let is_among = |names: &[&str], name: &OsStr| names.iter().any(|listed| name == *listed);
        folder.is_generated = is_among(GENERATED, path.file_name().unwrap_or_default());
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            let (name, path) = (entry.file_name(), entry.path());
            folder.is_generated |= is_among(MARKERS, &name);
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if workspace.is_secret(&path) && path.is_file() {
                    folder.denied_files.push(path);
                }
            } else if !(in_git && is_among(GIT_DATA, &name)) {
                folder.subfolders.push(path);
            }
        }
        folder.is_generated &= !workspace.roots().iter().any(|root| root == path);
        folder
    }
}

/// Packages ship certificates that their programs read, and empty `.env` files that would stop their removal.
fn is_harmless(file: &Path) -> bool {
    let text = read_start(file);
    text.trim().is_empty() || (text.contains("-----BEGIN CERTIFICATE") && !text.contains("PRIVATE KEY"))
}
