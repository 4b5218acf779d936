//! Finds, on every core, which of the folders that the kernel does not watch are just as they were.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::Folder;
use crate::search::parallel;
use crate::watch::file::{Stamp, open_folder};

/// The paths of folders whose own entries need no look. With few to check, that is left to the look itself.
pub(super) fn unchanged(roots: &[PathBuf], folders: &[Folder]) -> HashSet<OsString> {
    let mut unwatched = Vec::new();
    for (root, folder) in roots.iter().zip(folders) {
        collect(&mut root.clone(), folder, &mut unwatched);
    }
    if unwatched.len() < 2 * parallel::SHARE {
        return HashSet::new();
    }
    let verdicts = parallel::map(&unwatched, |(path, folder)| holds(path, folder));
    unwatched.into_iter().zip(verdicts).filter_map(|((path, _), holds)| holds.then(|| path.into())).collect()
}

fn collect<'a>(path: &mut PathBuf, folder: &'a Folder, unwatched: &mut Vec<(PathBuf, &'a Folder)>) {
    if folder.watch.is_none() {
        unwatched.push((path.clone(), folder));
    }
    for (name, inner) in folder.folders.iter().filter(|(_, it)| it.watch.is_none() || !it.folders.is_empty()) {
        path.push(&**name);
        collect(path, inner, unwatched);
        path.pop();
    }
}

fn holds(path: &Path, folder: &Folder) -> bool {
    let Ok((open, stamp)) = open_folder(path) else { return false };
    let is_same = |name, stamp, is_settled| is_settled && Stamp::at(&open, name) == Ok(stamp);
    folder.listed == Some(stamp)
        && folder.rules.is_none_or(|(stamp, is_settled)| is_same(".gitignore".as_ref(), stamp, is_settled))
        && folder.files.iter().all(|(name, seen)| is_same(name, seen.version.stamp, seen.is_settled))
}
