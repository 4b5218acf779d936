//! The user's files: what is in the editor's buffers, what is on disk, and which of the two counts.
//!
//! A file is named by its resolved path. A buffer with no file is named by its URI, such as `untitled:Untitled-1`,
//! which as a path is relative and so never collides with a real one.

pub mod disk;
mod document;
mod documents;
mod journal;
mod offload;
pub mod paths;
mod secrets;
mod writes;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
pub use document::{Buffer, Revision};
pub use documents::{Change, Documents};
pub use journal::Journal;
pub use offload::{in_thread, offload};
use parking_lot::RwLock;
use ropey::Rope;
use secrets::Secrets;
pub use secrets::{NOT_SECRETS, SECRETS};

use crate::seam::Editor;
use crate::text::{FileContent, clip, looks_the_same};

/// One set of workspace folders, seen through one editor.
pub struct Workspace {
    roots: Vec<PathBuf>,
    /// The roots as the editor names them, which may be through links.
    spelled: Vec<PathBuf>,
    outside: RwLock<Vec<(PathBuf, Access)>>,
    secrets: Secrets,
    pub documents: Arc<Documents>,
    pub editor: Arc<dyn Editor>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    Write,
}

/// A file at one moment.
#[derive(Clone)]
pub struct Snapshot {
    /// The current text: the buffer's if that has unsaved changes, else what the disk holds.
    pub content: FileContent,
    /// The file on disk, unless a buffer with unsaved changes hides it.
    pub disk: Option<FileContent>,
    pub buffer: Option<Buffer>,
}

impl Snapshot {
    /// Whether the file is open, and another program has changed it behind the buffer.
    pub fn is_stale(&self) -> bool {
        self.buffer
            .as_ref()
            .is_some_and(|buffer| self.content.text().is_none_or(|text| !text.is_instance(&buffer.text)))
    }

    /// Whether the buffer differs from the file only in that the editor has made its line ends uniform. Positions are
    /// the same in both, but a save would change every other line.
    pub fn is_normalised(&self) -> bool {
        self.is_stale()
            && self.content.text().zip(self.shown()).is_some_and(|(file, shown)| looks_the_same(file, shown))
    }

    /// The text that the editor's positions refer to: the buffer's, even if that is stale.
    pub fn shown(&self) -> Option<&Rope> {
        self.buffer.as_ref().map(|buffer| &buffer.text).or(self.content.text())
    }

    /// What a move or a deletion acts on: the file's own bytes, unless unsaved changes hide them.
    pub fn whole(&self) -> &FileContent {
        self.disk.as_ref().unwrap_or(&self.content)
    }
}

impl Workspace {
    /// `deny` holds more patterns of secret files, in `.gitignore` syntax.
    pub fn new(
        folders: &[PathBuf],
        deny: &[String],
        documents: Arc<Documents>,
        editor: Arc<dyn Editor>,
    ) -> Result<Self> {
        ensure!(!folders.is_empty(), "no workspace folder is open; open a folder in the editor");
        let resolve = |folder: &PathBuf| {
            folder.canonicalize().with_context(|| format!("cannot open the workspace folder {}", folder.display()))
        };
        let roots: Vec<_> = folders.iter().map(resolve).collect::<Result<_>>()?;
        Ok(Self {
            spelled: folders.iter().map(std::path::absolute).collect::<Result<_, _>>()?,
            outside: RwLock::default(),
            secrets: Secrets::new(deny, &roots)?,
            roots,
            documents,
            editor,
        })
    }

    /// The first folder: where commands run and relative paths start.
    pub fn root(&self) -> &Path {
        &self.roots[0]
    }

    pub fn roots(&self) -> &[PathBuf] {
        &self.roots
    }

    /// Opens a folder of pilcrow's own, such as the user's skills, to the file tools.
    pub fn allow_outside(&self, folder: &Path, access: Access) {
        let entry = (paths::follow_links(folder).unwrap_or_else(|_| folder.to_owned()), access);
        let mut outside = self.outside.write();
        if !outside.contains(&entry) {
            outside.push(entry);
        }
    }

    /// The file that a model's path or an editor's URI names, if it may be used. It need not exist.
    pub fn resolve(&self, name: &str, access: Access) -> Result<PathBuf> {
        ensure!(!name.contains('\0'), "a path cannot hold a NUL character");
        let named = paths::from_uri(name).unwrap_or_else(|| name.into());
        if paths::is_untitled(name) {
            ensure!(self.documents.is_open(&named), "{name} is not open in the editor");
            return Ok(named);
        }
        let named = self.root().join(named);
        let path = paths::follow_links(&named).with_context(|| format!("cannot resolve {}", clip(name, 500)))?;
        let allowed = |(folder, most): &(PathBuf, Access)| path.starts_with(folder) && access <= *most;
        if self.locate(&path).is_none() && !self.outside.read().iter().any(allowed) {
            bail!("{name} is outside the workspace ({})", self.root().display());
        }
        if self.is_secret(&path) || (named != path && self.is_secret(&named)) {
            bail!("{name} is denied: it is on the deny list of files that may hold secrets");
        }
        Ok(path)
    }

    /// Whether an absolute path is on the deny list. Links are not followed.
    pub fn is_secret(&self, path: &Path) -> bool {
        self.secrets.contains(path, || self.locate(path).map(|(_, relative)| relative))
    }

    /// The name that the model and the user are shown, and that [`Workspace::resolve`] takes.
    pub fn display(&self, path: &Path) -> String {
        match path.strip_prefix(self.root()) {
            Ok(relative) if relative.as_os_str().is_empty() => ".".to_owned(),
            Ok(relative) => relative.to_string_lossy().into_owned(),
            Err(_) => path.to_string_lossy().into_owned(),
        }
    }

    /// The URI that the editor knows a file by.
    pub fn uri(&self, path: &Path) -> String {
        self.documents.uri(path).unwrap_or_else(|| match self.locate(path) {
            Some((index, relative)) => paths::to_uri(&self.spelled[index].join(relative)),
            None => paths::to_uri(path),
        })
    }

    /// The buffers of workspace files that have unsaved changes, secrets left out.
    pub fn unsaved(&self) -> Vec<(PathBuf, Rope)> {
        self.visible(self.documents.unsaved())
    }

    /// The buffers that have never been given a file.
    pub fn untitled(&self) -> Vec<(PathBuf, Rope)> {
        let mut all = self.documents.unsaved();
        all.retain(|(path, _)| path.to_str().is_some_and(paths::is_untitled));
        all
    }

    /// What the user has saved from the editor since then, and what pilcrow has written: each file's latest content.
    pub fn written_since(&self, since: Instant) -> Vec<(PathBuf, FileContent)> {
        // Looking at the unsaved buffers notices a save that the editor has not reported yet.
        self.documents.unsaved();
        self.visible(self.documents.writes.since(since))
    }

    pub fn note_written(&self, path: &Path, content: FileContent) {
        self.documents.writes.note(path, content);
    }

    /// Has the editor send its pending changes, save those of `save` that need it, and reload stale buffers. An editor
    /// that cannot, or does not in time, only leaves things as they are.
    pub async fn sync(&self, save: &[PathBuf]) {
        if !self.editor.services().sync {
            return;
        }
        let open = save.iter().filter_map(|path| self.documents.get(path));
        let unsaved = open.filter(|document| document.unsaved().is_some() && !document.is_lossy());
        let synced = self.editor.sync(unsaved.map(|document| document.uri()).collect());
        if let Err(error) =
            tokio::time::timeout(Duration::from_secs(5), synced).await.unwrap_or_else(|late| Err(late.into()))
        {
            tracing::warn!("the editor did not sync: {error:#}");
        }
    }

    /// The file as it is now.
    pub async fn read(&self, path: &Path) -> Result<Snapshot> {
        self.editor.pull(path).await;
        let name = || self.display(path);
        let document = self.documents.get(path);
        if let Some(document) = &document
            && let Some(snapshot) = document.unsaved_snapshot().with_context(name)?
        {
            return Ok(snapshot);
        }
        let on_disk = disk::load(path).await.with_context(name)?;
        // The file may have been opened, typed in or closed while it was being read.
        match self.documents.get(path) {
            Some(document) => document.snapshot(on_disk).with_context(name),
            None => Ok(Snapshot { content: on_disk.clone(), disk: Some(on_disk), buffer: None }),
        }
    }

    /// The index of the folder that holds `path`, and the path within it.
    fn locate<'a>(&self, path: &'a Path) -> Option<(usize, &'a Path)> {
        self.roots.iter().enumerate().find_map(|(index, root)| Some((index, path.strip_prefix(root).ok()?)))
    }

    fn visible<T>(&self, mut files: Vec<(PathBuf, T)>) -> Vec<(PathBuf, T)> {
        files.retain(|(path, _)| self.locate(path).is_some() && !self.is_secret(path));
        files.sort_by(|(a, _), (b, _)| a.cmp(b));
        files
    }
}
