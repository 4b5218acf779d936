//! What the workspace held at the last look.

mod look;
mod skips;
mod unwatched;

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use look::Look;
use rustix::fs::FileType;
use skips::Skips;

use super::Caps;
use super::copies::{Copies, Copy};
use super::file::{Content, Gap, Stamp, is_surely_before};
use super::git::Index;
use super::notify::{Notifier, Watch};
use crate::search::is_in_repository;
use crate::workspace::Workspace;

/// After the first look, starting git is worth it only for this many files, or bytes, of one repository.
const WORTH_GIT: (usize, u64) = (200, 4 << 20);

pub(super) struct Tree {
    workspace: Arc<Workspace>,
    caps: Caps,
    pub left_out: Vec<PathBuf>,
    /// One for each workspace folder.
    roots: Vec<Folder>,
    entries: usize,
    copies: Copies,
    notifier: Option<Notifier>,
    looked: Option<SystemTime>,
}

#[derive(Default)]
struct Folder {
    /// As it was when it was listed, if no later change can have left it so.
    listed: Option<Stamp>,
    inode: u64,
    /// Its `.gitignore`, and whether that was settled.
    rules: Option<(Stamp, bool)>,
    is_repository: bool,
    /// While this is set and the kernel reports nothing for it, its files need no look.
    watch: Option<Watch>,
    files: BTreeMap<Box<OsStr>, Seen>,
    folders: BTreeMap<Box<OsStr>, Folder>,
    /// The entries that are ignored or secret.
    skipped: HashSet<Box<OsStr>>,
}

struct Seen {
    version: Arc<Version>,
    /// Whether an equal stamp proves equal content.
    is_settled: bool,
}

/// A file or link at one look.
pub(super) struct Version {
    pub stamp: Stamp,
    /// Set before the look ends.
    content: OnceLock<Content>,
}

/// A file that is not as it was at the last look. Its bytes may be the same.
pub(super) struct Difference {
    pub path: PathBuf,
    pub before: Option<Arc<Version>>,
    pub after: Option<Arc<Version>>,
    pub origin: Origin,
}

/// Where a file that was not known has come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// It is new, or was known under another name.
    Known,
    /// It was there, but ignored.
    Uncovered,
    /// It was moved from somewhere that is not followed, so this may be its only copy.
    Elsewhere,
}

impl Version {
    pub fn content(&self) -> &Content {
        self.content.get().unwrap_or(&Content::NotKept(Gap::Unreadable))
    }
}

impl Tree {
    pub fn new(workspace: Arc<Workspace>, caps: Caps) -> Self {
        let (left_out, roots, entries, copies, notifier, looked) = Default::default();
        Self { workspace, caps, left_out, roots, entries, copies, notifier, looked }
    }

    pub fn is_new(&self) -> bool {
        self.looked.is_none()
    }

    /// Forgets everything if the copies take up far more room than they need.
    pub fn tidy(&mut self) {
        if self.copies.is_wasteful() {
            let left_out = std::mem::take(&mut self.left_out);
            *self = Self { left_out, ..Self::new(self.workspace.clone(), self.caps) };
        }
    }

    /// Brings the tree up to date. The first look reports no differences.
    pub fn look(&mut self) -> Result<Vec<Difference>> {
        let now = SystemTime::now();
        let previous = self.looked.replace(now);
        let workspace = self.workspace.clone();
        let (found, indexes) = std::thread::scope(|scope| {
            // At the first look git has about as much to do as the walk, so the two run side by side.
            let roots = workspace.roots().iter().filter(|root| previous.is_none() && is_in_repository(root));
            let reading = Vec::from_iter(roots.map(|root| (root, scope.spawn(|| Index::read(root, &|_| true)))));
            let found = self.walk(now);
            (found, reading.into_iter().map(|(root, index)| (root.as_path(), index.join().ok().flatten())).collect())
        });
        let (mut differences, unkept) = found?;
        self.keep(unkept, indexes, previous.is_none());
        let Some(previous) = previous else { return Ok(Vec::new()) };
        find_origins(&mut differences, previous);
        Ok(differences)
    }

    fn walk(&mut self, now: SystemTime) -> Result<(Vec<Difference>, Unkept)> {
        self.roots.resize_with(self.workspace.roots().len(), Folder::default);
        let (roots, skips) = (self.workspace.roots(), Skips::new(&self.workspace, &self.left_out));
        let mut look = Look::new(skips, self.caps, now, self.entries, &mut self.notifier);
        look.unchanged = unwatched::unchanged(roots, &self.roots);
        for (index, folder) in self.roots.iter_mut().enumerate() {
            if !roots[..index].contains(&roots[index]) {
                look.root(&roots[index], folder);
            }
        }
        self.entries = look.entries;
        ensure!(
            self.entries <= self.caps.entries,
            "the workspace has over {} files and folders that are not ignored",
            self.caps.entries
        );
        Ok((look.differences, look.unkept))
    }

    /// Finds a place for the bytes of each new version: git if it has them, else a copy. `indexes` were read ahead.
    fn keep(&mut self, unkept: Unkept, mut indexes: BTreeMap<&Path, Option<Index>>, is_first: bool) {
        let mut to_copy = Vec::new();
        for (repository, mut files) in unkept {
            for (_, version) in &files {
                if version.stamp.kind() != FileType::RegularFile {
                    _ = version.content.set(Content::NotKept(Gap::Link));
                } else if version.stamp.size > self.caps.file_bytes {
                    _ = version.content.set(Content::NotKept(Gap::TooBig));
                }
            }
            files.retain(|(_, version)| version.content.get().is_none());
            let bytes: u64 = files.iter().map(|(_, version)| version.stamp.size).sum();
            let is_worth_git = (is_first && !files.is_empty()) || files.len() >= WORTH_GIT.0 || bytes >= WORTH_GIT.1;
            if let Some(repository) = repository.filter(|_| is_worth_git)
                && let Some(mut index) = indexes.remove(&*repository).unwrap_or_else(|| {
                    let names = files.iter().filter_map(|(path, _)| path.strip_prefix(&repository).ok());
                    let names: HashSet<_> = names.map(Path::as_os_str).collect();
                    Index::read(&repository, &|name| names.contains(name))
                })
            {
                for (path, version) in &files {
                    _ = index.take(path, version.stamp).map(|blob| version.content.set(Content::InGit(blob)));
                }
            }
            to_copy.extend(files.into_iter().filter(|(_, version)| version.content.get().is_none()));
        }
        // If there is not room for all, source files matter more than data.
        to_copy.sort_by_key(|(_, version)| version.stamp.size);
        // The first look leaves room for what commands will write.
        let room = self.caps.copied_bytes + if is_first { 0 } else { self.caps.changed_bytes };
        for (path, version) in to_copy {
            let copy = self.copy(&path, version.stamp, room);
            _ = version.content.set(copy.map_or_else(Content::NotKept, Content::Copied));
        }
    }

    fn copy(&mut self, path: &Path, stamp: Stamp, room: u64) -> Result<Copy, Gap> {
        if self.copies.in_use() + stamp.size > room {
            return Err(Gap::NoRoom);
        }
        self.copies.add(&stamp.read(path).map_err(|_| Gap::Unreadable)?).map_err(|_| Gap::NoRoom)
    }
}

/// New versions, by the folder from which git would know them.
type Unkept = BTreeMap<Option<Arc<Path>>, Vec<(PathBuf, Arc<Version>)>>;

/// Marks the files that seem new but are older than the last look, and were not followed under another name.
fn find_origins(differences: &mut [Difference], last_look: SystemTime) {
    let kept = differences.iter().filter_map(|difference| difference.before.as_deref());
    let kept: HashSet<u64> =
        kept.filter(|it| !matches!(it.content(), Content::NotKept(_))).map(|it| it.stamp.inode).collect();
    for difference in differences {
        if let (None, Some(after), Origin::Known) = (&difference.before, &difference.after, difference.origin)
            && !kept.contains(&after.stamp.inode)
            && let Ok(metadata) = difference.path.symlink_metadata()
            && metadata.created().or(metadata.modified()).is_ok_and(|born| is_surely_before(born, last_look))
        {
            difference.origin = Origin::Elsewhere;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, UNIX_EPOCH};

    use super::*;
    use crate::seam::NoEditor;

    /// Some kernels stamp every write differently, so the stamps are made equal by hand.
    #[test]
    fn an_equal_stamp_is_believed_only_once_its_tick_is_over() {
        for (is_settled, differences) in [(false, 1), (true, 0)] {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("a");
            let workspace = Workspace::new(&[folder.path().into()], &[], Arc::default(), Arc::new(NoEditor));
            let mut tree = Tree::new(Arc::new(workspace.unwrap()), Caps::default());
            std::fs::write(&path, "1").unwrap();
            tree.look().unwrap();

            std::fs::write(&path, "2").unwrap();
            let seen = tree.roots[0].files.values_mut().next().unwrap();
            Arc::get_mut(&mut seen.version).unwrap().stamp = Stamp::of(&rustix::fs::stat(&path).unwrap());
            seen.is_settled = is_settled;
            assert_eq!(tree.look().unwrap().len(), differences);
        }
    }

    #[test]
    fn a_tick_lasts_two_seconds_where_stamps_have_no_fraction() {
        let at = |milliseconds| UNIX_EPOCH + Duration::from_millis(milliseconds);
        assert!(!is_surely_before(at(5001), at(5011)) && is_surely_before(at(5001), at(5101)));
        assert!(!is_surely_before(at(5000), at(7000)) && is_surely_before(at(5000), at(7100)));
        assert!(!is_surely_before(at(9001), at(5000)));
    }
}
