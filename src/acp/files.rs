//! The client's file methods, as an [`Editor`].
//!
//! ACP does not say which files are open, or when they change. So a file's text is asked for whenever it is about to
//! be used, and is kept as if it were an open buffer.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use agent_client_protocol::v1::schema as acp;
use anyhow::{Context, Result, anyhow, ensure};
use async_trait::async_trait;
use ropey::Rope;
use tokio::sync::Mutex;
use tokio_util::task::AbortOnDropHandle;

use super::Connection;
use crate::protocol::{ApplyEditResponse, DocumentEdit, EditorServices, TextEdit};
use crate::seam::Editor;
use crate::text::{FileContent, Format, MAX_FILE_BYTES, Splice, apply, looks_the_same};
use crate::workspace::{Change, Documents, disk, offload, paths};

/// A client may ask the user before it reads. After this long the disk is used.
const READ_WAIT: Duration = Duration::from_secs(60);

pub(super) struct ClientFiles {
    pub documents: Arc<Documents>,
    client: Connection,
    /// The workspace folders, as the client names them.
    folders: Vec<PathBuf>,
    can_read: bool,
    can_write: bool,
    session: OnceLock<acp::SessionId>,
    /// The files that are kept as buffers. Locked while the client is asked, so that an older text never replaces a
    /// newer one.
    held: Mutex<HashSet<PathBuf>>,
    /// Those of them whose text was not the disk's.
    unsaved: parking_lot::Mutex<HashSet<PathBuf>>,
    /// A read that timed out. An edit reads many times, so none waits again until this is answered or a prompt comes.
    overdue: parking_lot::Mutex<Option<AbortOnDropHandle<Option<String>>>>,
}

/// How the client's text stands to the file on disk.
enum Standing {
    Saved(Rope),
    Unsaved(Rope),
    /// It is only a rendering of the file, so writing it back would change bytes outside the edit.
    Lossy,
}

impl ClientFiles {
    pub fn new(client: Connection, folders: Vec<PathBuf>, capabilities: &acp::FileSystemCapabilities) -> Self {
        Self {
            documents: Arc::default(),
            client,
            folders,
            can_read: capabilities.read_text_file,
            can_write: capabilities.write_text_file,
            session: OnceLock::new(),
            held: Mutex::default(),
            unsaved: Default::default(),
            overdue: Default::default(),
        }
    }

    pub fn belong_to(&self, session: acp::SessionId) {
        let _ = self.session.set(session);
    }

    /// Lets go of the saved texts, and asks again for the unsaved ones, which searches use without asking.
    pub async fn refresh(&self) {
        let mut held = self.held.lock().await;
        *self.overdue.lock() = None;
        let saved = held.extract_if(|path| !self.unsaved.lock().contains(path));
        saved.filter_map(|path| self.spelled(&path)).for_each(|path| self.documents.close(&paths::to_uri(&path)));
        drop(held);
        self.pull_unsaved().await;
    }

    async fn pull_unsaved(&self) {
        let unsaved = self.unsaved.lock().clone();
        for path in unsaved {
            self.pull(&path).await;
        }
    }

    /// The client's name for a file of the workspace, which may lead through links.
    fn spelled(&self, path: &Path) -> Option<PathBuf> {
        self.folders.iter().find_map(|folder| Some(folder.join(path.strip_prefix(folder.canonicalize().ok()?).ok()?)))
    }

    async fn read(&self, path: &Path) -> Option<Standing> {
        if self.overdue.lock().as_ref().is_some_and(|read| !read.is_finished()) {
            return None;
        }
        let request = acp::ReadTextFileRequest::new(self.session.get()?.clone(), self.spelled(path)?);
        let answer = self.client.send_request(request).block_task();
        let mut read = AbortOnDropHandle::new(tokio::spawn(async { Some(answer.await.ok()?.content) }));
        let Ok(text) = tokio::time::timeout(READ_WAIT, &mut read).await else {
            *self.overdue.lock() = Some(read);
            return None;
        };
        let (text, path) = (text.ok()??, path.to_owned());
        Some(offload(text.len(), move || standing(&path, text.into())).await)
    }

    /// Tells the workspace of a text, unless it is the one that it has.
    fn keep(&self, uri: &str, text: &Rope) {
        match self.documents.buffer(uri) {
            Some(buffer) if buffer.text == *text => {}
            Some(buffer) => {
                self.documents.change(uri, buffer.version + 1, vec![Change { range: None, text: text.into() }])
            }
            None => self.documents.open(uri, 0, &String::from(text)),
        }
    }
}

#[async_trait]
impl Editor for ClientFiles {
    fn services(&self) -> EditorServices {
        EditorServices { sync: self.can_read, ..EditorServices::default() }
    }

    async fn pull(&self, path: &Path) {
        if !self.can_read || path.metadata().is_ok_and(|file| !file.is_file() || file.len() > MAX_FILE_BYTES) {
            return;
        }
        let Some(uri) = self.spelled(path).map(|path| paths::to_uri(&path)) else { return };
        let mut held = self.held.lock().await;
        let standing = self.read(path).await;
        self.unsaved.lock().remove(path);
        let text = match standing {
            Some(Standing::Unsaved(text)) => {
                self.unsaved.lock().insert(path.to_owned());
                text
            }
            Some(Standing::Saved(text)) if self.can_write => text,
            _ => {
                held.remove(path);
                return self.documents.close(&uri);
            }
        };
        held.insert(path.to_owned());
        self.keep(&uri, &text);
    }

    async fn apply(&self, edit: DocumentEdit) -> Result<ApplyEditResponse> {
        ensure!(self.can_write, "it has unsaved changes, and this editor takes no edits; the user must save it first");
        let _alone = self.held.lock().await;
        let uri = edit.text_document.uri;
        let buffer = self.documents.buffer(&uri).filter(|buffer| Some(buffer.version) == edit.text_document.version);
        let old = buffer.context("it has changed")?.text;
        let splice = |TextEdit { range, new_text }| {
            Some(Splice { range: self.documents.encoding.span(&old, range)?, text: new_text })
        };
        let splices = edit.edits.into_iter().map(splice).collect::<Option<Vec<_>>>().context("a range does not fit")?;
        let new = apply(&old, &splices);
        let (session, path) = self.session.get().cloned().zip(paths::from_uri(&uri)).context("it has no path")?;
        let request = acp::WriteTextFileRequest::new(session, path, &new);
        self.client.send_request(request).block_task().await.map_err(|error| anyhow!("{error}"))?;
        self.keep(&uri, &new);
        Ok(ApplyEditResponse { applied: true, failure_reason: None })
    }

    /// The client saves what it is given to write, so there is nothing to ask but whether the user has saved too.
    async fn sync(&self, _save: Vec<String>) -> Result<()> {
        self.pull_unsaved().await;
        Ok(())
    }
}

fn standing(path: &Path, text: Rope) -> Standing {
    match disk::read(path) {
        Ok(FileContent::Text(on_disk, Format::Utf8)) if on_disk == text => Standing::Saved(text),
        Ok(FileContent::Text(on_disk, Format::Utf8 | Format::Utf8Bom)) if !looks_the_same(&on_disk, &text) => {
            Standing::Unsaved(text)
        }
        Ok(FileContent::Missing) if text.len_bytes() > 0 => Standing::Unsaved(text),
        _ => Standing::Lossy,
    }
}
