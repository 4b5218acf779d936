//! The private copies that an edit script works on.
//!
//! They mirror the files' whole paths, so that `../other/file` reaches another workspace folder. Text is copied as
//! plain UTF-8, and gets its own encoding and line ends back afterwards.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::edit::Draft;
use crate::process::TemporaryFolder;
use crate::text::{FileContent, Format, rewrite};
use crate::workspace::{disk, paths};

/// For all the files, before the script and again after it. Proposing them takes several times as much memory.
pub(super) const MAX_TOTAL_BYTES: usize = 64 << 20;
const MAX_UNLISTED: usize = 10;

/// A file as the model named it, where that leads, and its current content.
pub(super) struct Original {
    pub name: String,
    pub path: PathBuf,
    pub content: FileContent,
}

pub(super) struct Copies {
    folder: TemporaryFolder,
    /// Stands for the workspace's root.
    pub root: PathBuf,
    /// Apart from the copies, so that none of them can shadow a module that it imports.
    pub script: PathBuf,
    originals: BTreeMap<PathBuf, Original>,
}

impl Copies {
    pub fn write(root: &Path, originals: Vec<Original>, script_name: &str, code: &str) -> Result<Self> {
        let folder = TemporaryFolder::new("script");
        let (script, files) = (folder.path().join(script_name), folder.path().join("files"));
        let mirror = |path: &Path| files.join(path.strip_prefix("/").unwrap_or(path));
        let mut copies = Self { folder, root: mirror(root), script, originals: BTreeMap::new() };
        let prepared = copies.folder.create().and_then(|_| fs::create_dir_all(&copies.root));
        prepared.and_then(|()| fs::write(&copies.script, code)).context("cannot create a temporary folder")?;

        let mut placed = HashMap::new();
        for original in originals {
            // A link is copied under the name that the script will use.
            let name = Path::new(&original.name);
            let is_simple = name.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
            let is_uri = original.name.starts_with("file:");
            let copy = if is_simple && !is_uri { copies.root.join(name) } else { mirror(&original.path) };
            let first = placed.entry(original.path.clone()).or_insert_with(|| copy.clone());
            ensure!(*first == copy, "{} is another name for a file that is already in `paths`.", original.name);
            write(&copy, &original.content).with_context(|| format!("cannot copy {}", original.name))?;
            copies.originals.insert(copy, original);
        }
        Ok(copies)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// What the script changed, and the names of some files that it made but had not announced.
    pub fn compare(self) -> Result<(Vec<Draft>, Vec<String>)> {
        let made = ignore::WalkBuilder::new(&self.root).standard_filters(false).build().flatten();
        let unlisted = made
            .filter(|entry| !entry.path().is_dir() && !self.originals.contains_key(entry.path()))
            .filter_map(|entry| Some(entry.path().strip_prefix(&self.root).ok()?.display().to_string()))
            .take(MAX_UNLISTED)
            .collect();
        let (mut drafts, mut bytes) = (Vec::new(), 0);
        for (copy, Original { name, path, content }) in self.originals {
            // A link could lead to a file that the sandbox hid from the script.
            ensure!(paths::follow_links(&copy)? == copy, "The script made {name} a link, so nothing is proposed.");
            let new = restore(&content, disk::read(&copy).with_context(|| format!("cannot read back {name}"))?);
            bytes += new.size();
            ensure!(
                bytes <= MAX_TOTAL_BYTES,
                "The script left over {} MiB, so nothing is proposed.",
                MAX_TOTAL_BYTES >> 20
            );
            if new != content {
                drafts.push(Draft { path, base: content, new });
            }
        }
        Ok((drafts, unlisted))
    }
}

fn write(copy: &Path, content: &FileContent) -> std::io::Result<()> {
    copy.parent().map(fs::create_dir_all).transpose()?;
    match content {
        FileContent::Missing => Ok(()),
        FileContent::Text(text, _) => fs::write(copy, text.to_string()),
        FileContent::Bytes(bytes) => fs::write(copy, bytes),
    }
}

/// Gives changed text the format of the original. Python's text mode turns every CRLF into LF, unasked.
fn restore(original: &FileContent, changed: FileContent) -> FileContent {
    match (original, &changed) {
        (FileContent::Text(old, _), FileContent::Text(new, Format::Utf8)) => {
            original.with_text(if old == new { old.clone() } else { rewrite(old, &new.to_string()) })
        }
        _ => changed,
    }
}
