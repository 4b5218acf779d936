//! One pass over the workspace. It lists a folder only if its names may have changed, and reads a file only if its
//! stamp cannot be relied on.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use rustix::fs::{Dir, FileType};
use rustix::io::{Errno, Result};

use super::skips::Skips;
use super::{Difference, Folder, Origin, Seen, Unkept, Version};
use crate::search::is_in_repository;
use crate::watch::Caps;
use crate::watch::file::{Content, Stamp, open_folder};
use crate::watch::notify::{Interest, Notifier, Watch};

pub(super) struct Look<'a> {
    skips: Skips<'a>,
    caps: Caps,
    began: SystemTime,
    notifier: &'a mut Option<Notifier>,
    /// The notifier could not be had, so it is not asked for again in this look.
    no_notifier: bool,
    stirred: Option<HashSet<Watch>>,
    /// Folders that have no watch, and were just found to be as they were.
    pub unchanged: HashSet<OsString>,
    pub entries: usize,
    pub differences: Vec<Difference>,
    pub unkept: Unkept,
}

/// What a folder inherits from those above it.
#[derive(Clone)]
struct Above {
    repository: Option<Arc<Path>>,
    /// An ignore file has changed, or a folder has been replaced, so nothing that was decided before holds.
    is_stale: bool,
    origin: Origin,
}

impl<'a> Look<'a> {
    pub fn new(
        skips: Skips<'a>,
        caps: Caps,
        began: SystemTime,
        entries: usize,
        notifier: &'a mut Option<Notifier>,
    ) -> Self {
        let stirred = notifier.as_mut().and_then(Notifier::stirred);
        let (no_notifier, unchanged, differences, unkept) = Default::default();
        Self { skips, caps, began, notifier, no_notifier, stirred, unchanged, entries, differences, unkept }
    }

    pub fn root(&mut self, root: &'a Path, folder: &mut Folder) {
        self.skips.enter(root);
        let above = Above {
            repository: is_in_repository(root).then(|| root.into()),
            // No watch reports that a folder above the root has moved.
            is_stale: rustix::fs::stat(root).is_ok_and(|stat| Stamp::of(&stat).inode != folder.inode),
            origin: Origin::Known,
        };
        self.folder(&mut root.to_owned(), folder, above);
    }

    fn folder(&mut self, path: &mut PathBuf, folder: &mut Folder, mut above: Above) {
        if self.entries > self.caps.entries {
            return;
        }
        let is_quiet = match folder.watch {
            Some(watch) => self.stirred.as_ref().is_some_and(|all| !all.contains(&watch)),
            None => self.unchanged.contains(path.as_os_str()),
        };
        let mut uncovered = HashSet::new();
        if is_quiet && !above.is_stale {
            above.enter(path, folder);
        } else {
            match self.refresh(path, folder, &mut above) {
                Ok(names) => uncovered = names,
                Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => {
                    return self.forget(path, std::mem::take(folder), true);
                }
                // A folder that cannot be read has not lost its files.
                Err(_) => return (folder.watch, folder.listed) = (None, None),
            }
        }
        for (name, inner) in &mut folder.folders {
            let origin = if uncovered.contains(name) { Origin::Uncovered } else { above.origin };
            path.push(&**name);
            self.folder(path, inner, Above { origin, ..above.clone() });
            path.pop();
        }
    }

    /// Brings a folder's own entries up to date. Returns the names that are no longer ignored.
    fn refresh(&mut self, path: &Path, folder: &mut Folder, above: &mut Above) -> Result<HashSet<Box<OsStr>>> {
        // Watched before it is read, so that no change falls between the two.
        folder.watch = self.watch(path);
        let (open, stamp) = open_folder(path)?;
        let rules = Stamp::at(&open, ".gitignore".as_ref()).ok();
        let is_repository = Stamp::at(&open, ".git".as_ref()).is_ok();
        above.is_stale |= stamp.inode != folder.inode
            || is_repository != folder.is_repository
            || folder.rules != rules.map(|rules| (rules, true));
        (folder.inode, folder.is_repository) = (stamp.inode, is_repository);
        folder.rules = rules.map(|rules| (rules, rules.is_settled(self.began)));
        above.enter(path, folder);

        let mut uncovered = HashSet::new();
        let mut new_files = Vec::new();
        if above.is_stale || folder.listed != Some(stamp) {
            let names = names(&open)?;
            let skipped = std::mem::take(&mut folder.skipped);
            for (name, kind) in self.relist(path, names, folder, above.is_stale) {
                if skipped.contains(&name) {
                    uncovered.insert(name.clone());
                }
                if kind == FileType::Directory {
                    self.entries += 1;
                    folder.folders.insert(name, Folder::default());
                } else {
                    new_files.push(name);
                }
            }
            folder.listed = stamp.is_settled(self.began).then_some(stamp);
        }

        folder.files.retain(|name, seen| self.recheck(&open, path, name, seen, above));
        for name in new_files {
            if let Ok(stamp) = Stamp::at(&open, &name) {
                let origin = if uncovered.contains(&name) { Origin::Uncovered } else { above.origin };
                self.entries += 1;
                let seen = self.note(path.join(&*name), None, stamp, Above { origin, ..above.clone() });
                folder.files.insert(name, seen);
            }
        }
        if folder.files.values().any(|seen| seen.version.stamp.is_shared) {
            folder.watch = None;
        }
        Ok(uncovered)
    }

    /// Drops the entries that are gone or now ignored, and returns the new ones.
    fn relist(
        &mut self,
        path: &Path,
        mut names: HashMap<Box<OsStr>, FileType>,
        folder: &mut Folder,
        is_stale: bool,
    ) -> HashMap<Box<OsStr>, FileType> {
        names.retain(|name, kind| {
            let is_folder = *kind == FileType::Directory;
            let known = if is_folder { folder.folders.contains_key(name) } else { folder.files.contains_key(name) };
            let skip = (is_stale || !known) && self.skips.contains(&path.join(&**name), is_folder);
            if skip {
                folder.skipped.insert(name.clone());
            }
            !skip
        });
        let is_folder = |name: &OsStr| names.get(name).map(|kind| *kind == FileType::Directory);
        for (name, gone) in folder.folders.extract_if(.., |name, _| is_folder(name) != Some(true)) {
            self.entries -= 1;
            let path = path.join(&*name);
            self.forget(&path, gone, !path.symlink_metadata().is_ok_and(|it| it.is_dir()));
        }
        for (name, gone) in folder.files.extract_if(.., |name, _| is_folder(name) != Some(false)) {
            self.lose(path.join(&*name), gone.version, !folder.skipped.contains(&name));
        }
        names.retain(|name, _| !folder.files.contains_key(name) && !folder.folders.contains_key(name));
        names
    }

    /// Returns whether the file is still there.
    fn recheck(&mut self, open: &OwnedFd, folder: &Path, name: &OsStr, seen: &mut Seen, above: &Above) -> bool {
        let stamp = match Stamp::at(open, name) {
            Ok(stamp) => stamp,
            Err(Errno::NOENT) => {
                self.lose(folder.join(name), seen.version.clone(), true);
                return false;
            }
            Err(_) => return true,
        };
        let is_same = || match seen.version.content() {
            Content::Copied(copy) => copy.read().ok() == stamp.read(&folder.join(name)).ok(),
            // The index has proved the stamp settled, and of the rest there is nothing to compare.
            Content::InGit(_) | Content::NotKept(_) => true,
        };
        if stamp == seen.version.stamp && (seen.is_settled || is_same()) {
            seen.is_settled = seen.is_settled || stamp.is_settled(self.began);
        } else {
            let above = Above { origin: Origin::Known, ..above.clone() };
            *seen = self.note(folder.join(name), Some(seen.version.clone()), stamp, above);
        }
        true
    }

    fn note(&mut self, path: PathBuf, before: Option<Arc<Version>>, stamp: Stamp, above: Above) -> Seen {
        let version = Arc::new(Version { stamp, content: OnceLock::new() });
        self.unkept.entry(above.repository).or_default().push((path.clone(), version.clone()));
        self.differences.push(Difference { path, before, after: Some(version.clone()), origin: above.origin });
        Seen { version, is_settled: stamp.is_settled(self.began) }
    }

    /// Stops following what a folder held. It is `deleted`, or else only ignored from now on.
    fn forget(&mut self, path: &Path, folder: Folder, deleted: bool) {
        for (name, seen) in folder.files {
            self.lose(path.join(&*name), seen.version, deleted);
        }
        for (name, inner) in folder.folders {
            self.entries -= 1;
            self.forget(&path.join(&*name), inner, deleted);
        }
    }

    fn lose(&mut self, path: PathBuf, version: Arc<Version>, deleted: bool) {
        self.entries -= 1;
        if deleted {
            self.differences.push(Difference { path, before: Some(version), after: None, origin: Origin::Known });
        }
    }

    fn watch(&mut self, folder: &Path) -> Option<Watch> {
        if self.notifier.is_none() && !self.no_notifier && self.entries >= self.caps.notify_from {
            *self.notifier = Notifier::new(Interest::Contents);
            self.no_notifier = self.notifier.is_none();
        }
        self.notifier.as_mut()?.watch(folder)
    }
}

impl Above {
    fn enter(&mut self, path: &Path, folder: &Folder) {
        if folder.is_repository {
            self.repository = Some(path.into());
        }
    }
}

/// The files, links and folders in a folder.
fn names(folder: &OwnedFd) -> Result<HashMap<Box<OsStr>, FileType>> {
    let mut names = HashMap::new();
    for entry in Dir::read_from(folder)? {
        let entry = entry?;
        let name = OsStr::from_bytes(entry.file_name().to_bytes());
        let kind = match entry.file_type() {
            FileType::Unknown => Stamp::at(folder, name).map_or(FileType::Unknown, |stamp| stamp.kind()),
            kind => kind,
        };
        if matches!(kind, FileType::RegularFile | FileType::Symlink | FileType::Directory)
            && name != "."
            && name != ".."
        {
            names.insert(name.into(), kind);
        }
    }
    Ok(names)
}
