//! The changes that belong to one command.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use rustix::fs::FileType;

use super::file::{Content, Gap};
use super::git::{self, Blobs};
use super::tree::{Difference, Origin, Version};
use super::{Caps, Change, Changes};
use crate::text::FileContent;
use crate::workspace::Workspace;

/// How many files a note names for each reason.
const NAMED: usize = 5;

pub(super) struct Claims {
    caps: Caps,
    began: Instant,
    steps: BTreeMap<PathBuf, Vec<Step>>,
    gaps: BTreeMap<Gap, Vec<PathBuf>>,
}

/// An unbroken run of one command's changes to one file.
struct Step {
    before: Option<Arc<Version>>,
    /// What the user or an edit wrote after `before`. The command's change starts from this.
    saved: Option<FileContent>,
    after: Option<Arc<Version>>,
}

impl Claims {
    pub fn new(caps: Caps) -> Self {
        Self { caps, began: Instant::now(), steps: BTreeMap::new(), gaps: BTreeMap::new() }
    }

    /// Takes what changed between two looks, less what others are known to have `saved` in that time.
    pub fn add(&mut self, differences: Vec<Difference>, saved: Vec<(PathBuf, FileContent)>) {
        let mut saved: HashMap<_, _> = saved.into_iter().collect();
        let is_late = self.began.elapsed() > self.caps.command_time;
        for Difference { path, before, after, origin } in differences {
            let saved = saved.remove(&path);
            match origin {
                Origin::Uncovered => {}
                _ if is_late && saved.is_some() => {}
                _ if is_late => self.gaps.entry(Gap::TooLate).or_default().push(path),
                Origin::Elsewhere if saved.is_none() => self.gaps.entry(Gap::Arrived).or_default().push(path),
                _ => {
                    let steps = self.steps.entry(path).or_default();
                    let pointer = |version: &Option<Arc<Version>>| version.as_ref().map(Arc::as_ptr);
                    match steps.last_mut() {
                        Some(last) if saved.is_none() && pointer(&last.after) == pointer(&before) => last.after = after,
                        _ => steps.push(Step { before, saved, after }),
                    }
                }
            }
        }
    }

    /// Reads the content of what is claimed, up to the caps.
    pub fn settle(&mut self, workspace: &Workspace) -> Changes {
        for (path, _) in self.steps.iter().filter(|(_, steps)| steps.iter().any(Step::changes_permissions)) {
            self.gaps.entry(Gap::Mode).or_default().push(path.clone());
        }
        let steps = std::mem::take(&mut self.steps).into_iter();
        let steps = steps.flat_map(|(path, steps)| steps.into_iter().map(move |step| (path.clone(), step)));
        let (mut count, mut bytes) = (0, 0);
        let mut checked = Vec::new();
        for (path, step) in steps.filter(|(_, step)| step.may_differ()) {
            let size: u64 = step.versions().map(|version| version.stamp.size).sum();
            let is_over = count == self.caps.changed_files || bytes + size > self.caps.changed_bytes;
            let gap = step.gap().or(is_over.then_some(Gap::TooMany));
            if gap.is_none() {
                (count, bytes) = (count + 1, bytes + size);
            }
            checked.push((path, step, gap));
        }
        let wanted = checked.iter().filter(|(.., gap)| gap.is_none()).flat_map(|(_, step, _)| step.versions());
        let blobs = git::read(wanted.filter_map(|version| match version.content() {
            Content::InGit(blob) => Some(blob),
            _ => None,
        }));

        let mut files = Vec::new();
        let mut has_lost_a_file = false;
        for (path, step, gap) in checked {
            match gap.map_or_else(|| step.contents(&blobs), Err) {
                Ok(Some((before, after))) => {
                    let mode = step.before.map(|version| version.stamp.permissions());
                    files.push(Change { path, before, after, mode });
                }
                Ok(None) => {}
                Err(gap) => {
                    has_lost_a_file |= gap != Gap::Link && step.after.is_none();
                    self.gaps.entry(gap).or_default().push(path);
                }
            }
        }
        if has_lost_a_file {
            // After `gzip big.log`, deleting the new file would destroy the data.
            for created in files.extract_if(.., |change| matches!(change.before, FileContent::Missing)) {
                self.gaps.entry(Gap::MayReplace).or_default().push(created.path);
            }
        }
        Changes { files, note: self.note(workspace) }
    }

    fn note(&mut self, workspace: &Workspace) -> Option<String> {
        let caps = self.caps;
        let groups = self.gaps.iter_mut().map(|(gap, paths)| {
            paths.sort();
            paths.dedup();
            let mut names = Vec::from_iter(paths.iter().take(NAMED).map(|path| workspace.display(path))).join(", ");
            if paths.len() > NAMED {
                names += &format!(" and {} more", paths.len() - NAMED);
            }
            format!("{names} ({})", explain(*gap, &caps))
        });
        let groups = Vec::from_iter(groups);
        (!groups.is_empty()).then(|| format!("Undo does not cover the changes to {}.", groups.join("; ")))
    }
}

impl Step {
    fn versions(&self) -> impl Iterator<Item = &Version> {
        self.before.as_deref().into_iter().chain(self.after.as_deref())
    }

    fn gap(&self) -> Option<Gap> {
        self.versions().find_map(|version| match version.content() {
            Content::NotKept(gap) => Some(*gap),
            _ => None,
        })
    }

    fn changes_permissions(&self) -> bool {
        let of_file = |version: &Option<Arc<Version>>| {
            let stamp = version.as_ref()?.stamp;
            (stamp.kind() == FileType::RegularFile).then(|| stamp.permissions())
        };
        self.saved.is_none() && of_file(&self.before).zip(of_file(&self.after)).is_some_and(|(old, new)| old != new)
    }

    /// With no content to compare, a file that only got a new mode or another name is taken to be the same.
    fn may_differ(&self) -> bool {
        let outline = |version: &Version| (version.stamp.inode, version.stamp.size, version.stamp.modified);
        self.gap().is_none() || self.before.as_deref().map(outline) != self.after.as_deref().map(outline)
    }

    /// The file before and after, unless they are the same.
    fn contents(&self, blobs: &Blobs) -> Result<Option<(FileContent, FileContent)>, Gap> {
        let bytes = |version: &Option<Arc<Version>>| {
            let read = |version: &Version| match version.content() {
                Content::Copied(copy) => copy.read().map_err(|_| Gap::Unreadable),
                Content::InGit(blob) => blobs.get(blob).ok_or(Gap::Lost),
                Content::NotKept(gap) => Err(*gap),
            };
            version.as_deref().map(read).transpose()
        };
        let before = match &self.saved {
            Some(saved) => saved.encode(),
            None => bytes(&self.before)?,
        };
        let after = bytes(&self.after)?;
        let decode = |bytes: Option<Vec<u8>>| bytes.map_or(FileContent::Missing, FileContent::decode);
        Ok((before != after).then(|| (decode(before), decode(after))))
    }
}

fn explain(gap: Gap, caps: &Caps) -> String {
    let size = |bytes: u64| if bytes < 1 << 20 { format!("{bytes} bytes") } else { format!("{} MiB", bytes >> 20) };
    match gap {
        Gap::TooBig => format!("over {}", size(caps.file_bytes)),
        Gap::NoRoom => format!("no room for a copy: the cap is {}, and the disk may be full", size(caps.copied_bytes)),
        Gap::TooMany => {
            format!("over the cap of {} files or {} a command", caps.changed_files, size(caps.changed_bytes))
        }
        Gap::TooLate => {
            format!("the command ran for over {} s, so the user may have made them", caps.command_time.as_secs())
        }
        Gap::Unreadable => "could not be read".to_owned(),
        Gap::Link => "symbolic link".to_owned(),
        Gap::Mode => "the permissions only".to_owned(),
        Gap::Lost => "git no longer holds the old content".to_owned(),
        Gap::Arrived => "moved in from an ignored or outside place".to_owned(),
        Gap::MayReplace => "new, and may hold what a deleted file held".to_owned(),
    }
}
