//! Finds the workspace's denied files, and keeps the list fresh by reading again only the folders that changed.
//!
//! `.gitignore` is no guide here, since secrets are just what it leaves out.

use std::collections::{HashMap, VecDeque};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::workspace::Workspace;

const MAX_FOLDERS: usize = 50_000;
/// How many folders, nearest the root first, are checked before every tool result.
const NEAR_FOLDERS: usize = 24;
/// A file that marks its folder as a cache or a Python environment. Those are large, and hold certificates that
/// programs need.
const GENERATED: &[&str] = &["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"];

/// When a file or folder last changed.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stamp(u64, i64, i64);

impl Stamp {
    /// `None` if it changed so recently that another change could leave the same stamp.
    pub fn of(path: &Path) -> Option<Self> {
        let Ok(file) = fs::metadata(path) else { return Some(Self(0, 0, 0)) };
        let tick = if file.ctime_nsec() == 0 { Duration::from_secs(2) } else { Duration::from_millis(12) };
        let changed = SystemTime::UNIX_EPOCH + Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
        let is_recent = changed.elapsed().is_ok_and(|age| age < tick);
        (!is_recent).then_some(Self(file.ino(), file.ctime(), file.ctime_nsec()))
    }

    pub fn holds(stamp: Option<Self>, path: &Path) -> bool {
        stamp.is_some() && stamp == Self::of(path)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    Near,
    All,
}

#[derive(Default)]
pub(super) struct Survey {
    /// Nearest the root first.
    folders: Vec<(PathBuf, Folder)>,
}

#[derive(Default)]
struct Folder {
    stamp: Option<Stamp>,
    subfolders: Vec<PathBuf>,
    denied_files: Vec<PathBuf>,
    /// Whether any file in it would be denied, whatever its name.
    is_denied: bool,
}

impl Survey {
    /// Reads again the folders within `reach` that changed, and any new ones that they lead to.
    pub fn update(&mut self, workspace: &Workspace, reach: Reach) {
        let mut is_reshaped = self.folders.is_empty();
        let count = if reach == Reach::Near { NEAR_FOLDERS } else { MAX_FOLDERS };
        for (path, folder) in self.folders.iter_mut().take(count).filter(|(path, it)| !Stamp::holds(it.stamp, path)) {
            let old = std::mem::replace(folder, Folder::read(path, workspace));
            is_reshaped |= old.subfolders != folder.subfolders;
        }
        if !is_reshaped {
            return;
        }
        let mut known: HashMap<_, _> = self.folders.drain(..).map(|(path, it)| (path.into_os_string(), it)).collect();
        let mut waiting: VecDeque<_> = workspace.roots().iter().cloned().collect();
        while self.folders.len() < MAX_FOLDERS
            && let Some(path) = waiting.pop_front()
        {
            let folder = known.remove(path.as_os_str()).unwrap_or_else(|| Folder::read(&path, workspace));
            waiting.extend(folder.subfolders.iter().cloned());
            self.folders.push((path, folder));
        }
    }

    /// Whether the folders near the root are as they were.
    pub fn holds_nearby(&self) -> bool {
        self.folders.iter().take(NEAR_FOLDERS).all(|(path, folder)| Stamp::holds(folder.stamp, path))
    }

    /// Whether all folders are near the root.
    pub fn is_small(&self) -> bool {
        self.folders.len() <= NEAR_FOLDERS
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.folders.iter().flat_map(|(_, folder)| &folder.denied_files)
    }

    /// The fewest files and folders that cover all that is denied.
    pub fn cover(&self) -> Vec<PathBuf> {
        let mut cover: Vec<PathBuf> = Vec::new();
        for (path, folder) in &self.folders {
            if !folder.is_denied {
                cover.extend(folder.denied_files.iter().cloned());
            } else if !cover.iter().any(|outer| path.starts_with(outer)) {
                cover.push(path.clone());
            }
        }
        cover
    }
}

impl Folder {
    fn read(path: &Path, workspace: &Workspace) -> Self {
        let is_denied = workspace.is_secret(&path.join("\u{1}"));
        let mut folder = Self { stamp: Stamp::of(path), is_denied, ..Self::default() };
        let entries: Vec<_> = fs::read_dir(path).into_iter().flatten().flatten().collect();
        let is_root = workspace.roots().iter().any(|root| root == path);
        if !is_root && entries.iter().any(|entry| GENERATED.iter().any(|marker| entry.file_name() == *marker)) {
            return folder;
        }
        let in_git = path.iter().any(|part| part == ".git");
        for entry in entries {
            let path = entry.path();
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if workspace.is_secret(&path) && path.is_file() {
                    folder.denied_files.push(path);
                }
            } else if !is_bulk(&entry.file_name().to_string_lossy(), in_git) {
                folder.subfolders.push(path);
            }
        }
        folder
    }
}

fn is_bulk(name: &str, in_git: bool) -> bool {
    let of_git = ["objects", "refs", "logs", "hooks", "info", "branches", "lfs", "worktrees", "rr-cache"];
    ["node_modules", "__pycache__"].contains(&name) || (in_git && of_git.contains(&name))
}
