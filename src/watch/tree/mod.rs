//! What the workspace held at the last look.

mod look;

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use look::Look;
use rustix::fs::FileType;

use super::copies::{Copies, Copy};
use super::file::{Content, Gap, Stamp, is_surely_before};
use super::notify::{Notifier, Watch};
use super::{Caps, git};
use crate::workspace::Workspace;

/// After the first look, starting git is worth it only for this many files, or bytes, of one repository.
const WORTH_GIT: (usize, u64) = (200, 4 << 20);

pub(super) struct Tree {
    workspace: Arc<Workspace>,
    caps: Caps,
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
        let (roots, entries, copies, notifier, looked) = Default::default();
        Self { workspace, caps, roots, entries, copies, notifier, looked }
    }

    pub fn is_wasteful(&self) -> bool {
        self.copies.is_wasteful()
    }

    /// Brings the tree up to date. The first look reports no differences.
    pub fn look(&mut self) -> Result<Vec<Difference>> {
        let now = SystemTime::now();
        let previous = self.looked.replace(now);
        let stirred = self.notifier.as_mut().and_then(Notifier::stirred);
        self.roots.resize_with(self.workspace.roots().len(), Folder::default);
        let mut look = Look::new(&self.workspace, self.caps, now, self.entries, &mut self.notifier, stirred);
        for (index, folder) in self.roots.iter_mut().enumerate() {
            look.root(index, folder);
        }
        let (mut differences, unkept) = (look.differences, look.unkept);
        self.entries = look.entries;
        ensure!(
            self.entries <= self.caps.entries,
            "the workspace has over {} files that are not ignored",
            self.caps.entries
        );
        self.keep(unkept, previous.is_none());
        let Some(previous) = previous else { return Ok(Vec::new()) };
        find_origins(&mut differences, previous);
        Ok(differences)
    }

    /// Finds a place for the bytes of each new version: git if it has them, else a copy.
    fn keep(&mut self, unkept: Unkept, is_first: bool) {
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
            if let Some(repository) = repository
                && ((is_first && !files.is_empty()) || files.len() >= WORTH_GIT.0 || bytes >= WORTH_GIT.1)
            {
                let stamps = Vec::from_iter(files.iter().map(|(path, version)| (path.as_path(), version.stamp)));
                for (blob, (_, version)) in git::find(&repository, &stamps).into_iter().flatten().zip(&files) {
                    _ = blob.map(|blob| version.content.set(Content::InGit(blob)));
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
