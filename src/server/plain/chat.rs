//! The chat document: the transcript, then a marker, then whatever the user is typing.
//!
//! The buffer is the user's. The server only adds to it, above the marker, and moves its own marker down past a
//! message that is sent. So no keystroke can be lost, and the cursor stays in the draft while a reply streams.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::ops::Range as Span;
use std::sync::{Arc, Once};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use parking_lot::Mutex;
use ropey::Rope;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tower_lsp::lsp_types::request::ShowDocument;
use tower_lsp::lsp_types::{self as lsp, ShowDocumentParams};

use super::Plain;
use super::transcript::{Transcript, USER_HEADING};
use crate::config::Folders;
use crate::edit::{Applied, edit_buffer};
use crate::protocol::{EventKind, HistoryResponse, Position, Severity};
use crate::server::editor::ask;
use crate::text::{Splice, apply, diff, with_lf};
use crate::workspace::{Buffer, Workspace, paths};

/// A document of this name is a chat, wherever it is.
const FILE_NAME: &str = "pilcrow-chat.md";
const MARKER: &str = "## ¶ Type below, and send with a code action";
/// Each write is a step in the editor's undo, and a redraw. The first is at once; what follows it is gathered.
const WRITE_INTERVAL: Duration = Duration::from_millis(50);
const OPEN_WAIT: Duration = Duration::from_secs(5);
/// How often a message is tried again while the user's typing overtakes it.
const ATTEMPTS: usize = 20;

pub(super) struct Chat {
    uri: watch::Sender<Option<String>>,
    transcript: Mutex<Transcript>,
    has_news: Notify,
    writer: Once,
    /// Held while the document is edited.
    writing: tokio::sync::Mutex<()>,
}

impl Default for Chat {
    fn default() -> Self {
        let (uri, transcript, has_news, writing) = Default::default();
        Self { uri, transcript, has_news, writer: Once::new(), writing }
    }
}

impl Chat {
    pub fn record(&self, event: &EventKind) {
        self.change(|transcript| transcript.add(event));
    }

    pub fn replay(&self, page: HistoryResponse) {
        self.change(|transcript| {
            page.earlier.inspect(|_| transcript.aside("Earlier messages are left out."));
            page.history.iter().for_each(|event| transcript.add(&event.kind));
        });
    }

    pub fn note_new_session(&self) {
        self.transcript.lock().is_new_session = true;
    }

    /// Notes that a prompt is in the document already.
    pub fn note_typed(&self, message: &str) {
        self.transcript.lock().typed.push(message.to_owned());
    }

    /// Says why a message that the user typed went nowhere.
    pub fn refuse(&self, message: &str, why: &anyhow::Error) {
        self.change(|transcript| {
            transcript.typed.retain(|typed| typed != message);
            transcript.aside(&format!("Not sent: {why:#}"));
        });
    }

    /// The first line of the latest reply.
    pub fn last_words(&self) -> Option<String> {
        self.transcript
            .lock()
            .last_words
            .lines()
            .find(|line| !line.trim().is_empty() && !line.starts_with("```"))
            .map(str::to_owned)
    }

    fn change(&self, change: impl FnOnce(&mut Transcript)) {
        let mut transcript = self.transcript.lock();
        change(&mut transcript);
        if !transcript.unwritten.is_empty() {
            self.has_news.notify_one();
        }
    }
}

pub(super) fn is_chat(uri: &str) -> bool {
    uri.rsplit('/').next() == Some(FILE_NAME)
}

/// What the user has typed at the end.
pub(super) fn draft(text: &Rope) -> String {
    let marker = marker(text);
    let typed = with_lf(String::from(text.byte_slice(marker.as_ref().map_or(0, |it| it.end)..)).trim()).into_owned();
    match typed.rsplit_once("\n\n") {
        // The user has deleted the marker, so the last paragraph stands in.
        Some((_, last)) if marker.is_none() => last.to_owned(),
        _ => typed,
    }
}

impl Plain {
    /// Makes this document the chat.
    pub(super) fn adopt_chat(self: &Arc<Self>, uri: &str) {
        self.chat.uri.send_if_modified(|known| known.replace(uri.to_owned()).as_deref() != Some(uri));
        self.chat.writer.call_once(|| drop(tokio::spawn(self.clone().keep_writing())));
    }

    /// Shows the chat, with the cursor in the draft.
    pub(super) async fn open_chat(self: &Arc<Self>) -> Result<()> {
        let known = self.chat.uri.borrow().clone();
        let uri = known.map_or_else(|| self.create_chat(), Ok)?;
        self.adopt_chat(&uri);
        if self.chat_buffer().is_none() {
            let shown = self.show(&uri, None, !self.splits_without_focus).await;
            let path = paths::from_uri(&uri).unwrap_or_default();
            shown.with_context(|| format!("open {} to chat", path.display()))?;
            let opened = timeout(OPEN_WAIT, self.opened_chat()).await;
            opened.ok().context("the chat is not connected: make pilcrow a language server for Markdown too")?;
        }
        let _alone = self.chat.writing.lock().await;
        self.write(&*self.workspace()?).await?;
        self.show_draft().await
    }

    /// Turns the draft into a part of the transcript, and returns it.
    pub(super) async fn take_draft(&self) -> Result<String> {
        let (_alone, workspace) = (self.chat.writing.lock().await, self.workspace()?);
        for _ in 0..ATTEMPTS {
            let buffer = self.chat_buffer().context("the chat is not open")?;
            let (text, message) = (&buffer.text, draft(&buffer.text));
            ensure!(!message.is_empty(), "there is nothing to send: type at the end of the chat");
            // What has been said so far belongs above the message.
            let unwritten = self.chat.transcript.lock().unwritten.clone();
            let end = end_of_words(text);
            let mut splices = Vec::new();
            if let Some(marker) = marker(text) {
                let above = end_of_transcript(text, marker.start);
                let gap = String::from(text.byte_slice(above..marker.start));
                let below =
                    if text.get_byte(marker.end).is_some_and(|byte| b"\r\n".contains(&byte)) { "" } else { "\n\n" };
                splices
                    .push(Splice { range: above..marker.end, text: format!("{unwritten}{gap}{USER_HEADING}{below}") });
            }
            let written = if splices.is_empty() { 0 } else { unwritten.len() };
            splices.push(Splice { range: end..end, text: format!("\n\n{MARKER}\n\n") });
            if self.splice(&workspace, &buffer, &splices).await? {
                let mut transcript = self.chat.transcript.lock();
                transcript.unwritten.drain(..written);
                transcript.follow_prompt();
                return Ok(message);
            }
        }
        bail!("the chat kept changing, so nothing was sent")
    }

    /// Puts the cursor at the end of the chat.
    pub(super) async fn show_draft(&self) -> Result<()> {
        let Buffer { uri, text, .. } = self.chat_buffer().context("the chat is not open")?;
        let end = text.len_bytes() - usize::from(text.bytes_at(text.len_bytes()).prev() == Some(b'\n'));
        self.show(&uri, Some(self.host.place.documents.encoding.position(&text, end)), true).await
    }

    pub(super) async fn show(&self, uri: &str, cursor: Option<Position>, take_focus: bool) -> Result<()> {
        let cursor = cursor.map(|at| lsp::Position::new(at.line, at.character));
        let selection = cursor.map(|at| lsp::Range::new(at, at));
        let params = ShowDocumentParams { uri: uri.parse()?, external: None, take_focus: Some(take_focus), selection };
        let shown = ask::<ShowDocument>(&self.client, params).await.is_ok_and(|answer| answer.success);
        ensure!(shown, "the editor does not show documents on request");
        Ok(())
    }

    /// The file is outside the workspace, so that neither the tools nor version control see it. One that the user has
    /// saved is left as it is.
    fn create_chat(&self) -> Result<String> {
        let folder = Folders::find(&self.host.place.environment)?.workspace_data(self.workspace()?.root());
        let path = folder.join(FILE_NAME);
        let created = Folders::create_private(&folder).and_then(|()| match File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
            file => write!(file?, "# Chat\n\n{MARKER}\n\n\n"),
        });
        created.with_context(|| format!("cannot create {}", path.display()))?;
        Ok(paths::to_uri(&path))
    }

    fn chat_buffer(&self) -> Option<Buffer> {
        self.host.place.documents.buffer(self.chat.uri.borrow().as_ref()?)
    }

    async fn opened_chat(&self) {
        let (mut changes, mut moves) = (self.host.place.documents.subscribe(), self.chat.uri.subscribe());
        while self.chat_buffer().is_none() {
            tokio::select! {
                _ = changes.changed() => {}
                _ = moves.changed() => {}
            }
        }
    }

    async fn keep_writing(self: Arc<Self>) {
        let mut workspace = None;
        let mut has_failed = false;
        loop {
            self.chat.has_news.notified().await;
            self.opened_chat().await;
            let started = Instant::now();
            let written = async {
                let _alone = self.chat.writing.lock().await;
                let known = workspace.take().map_or_else(|| self.workspace(), Ok)?;
                self.write(workspace.insert(known)).await
            };
            // What could not be written waits for the next event.
            let failure = written.await.err();
            if let (false, Some(error)) = (std::mem::replace(&mut has_failed, failure.is_some()), failure) {
                self.tell(Severity::Error, &format!("{error:#}"));
            }
            sleep(WRITE_INTERVAL.max(started.elapsed())).await;
        }
    }

    /// Adds what is unwritten to the transcript, and a marker if the document has lost its own.
    async fn write(&self, workspace: &Workspace) -> Result<()> {
        let unwritten = self.chat.transcript.lock().unwritten.clone();
        let Some(buffer) = self.chat_buffer() else {
            self.chat.has_news.notify_one();
            return Ok(());
        };
        let (at, text) = match marker(&buffer.text) {
            Some(_) if unwritten.is_empty() => return Ok(()),
            Some(marker) if marker.start == 0 => (0, format!("{unwritten}\n\n")),
            Some(marker) => (end_of_transcript(&buffer.text, marker.start), unwritten.clone()),
            None => (end_of_words(&buffer.text), format!("{unwritten}\n\n{MARKER}\n\n")),
        };
        if self.splice(workspace, &buffer, &[Splice { range: at..at, text }]).await? {
            self.chat.transcript.lock().unwritten.drain(..unwritten.len());
        } else {
            self.chat.has_news.notify_one();
        }
        Ok(())
    }

    /// `false` if the user typed first, and nothing was changed.
    async fn splice(&self, workspace: &Workspace, buffer: &Buffer, splices: &[Splice]) -> Result<bool> {
        // Where the editor may not check the version, an edit is traced afterwards, and that needs whole lines.
        let is_checked = workspace.editor.takes_versions() && buffer.version != 0;
        let lines = (!is_checked).then(|| diff(&buffer.text, &apply(&buffer.text, splices)));
        match edit_buffer(workspace, buffer, lines.as_deref().unwrap_or(splices), &CancellationToken::new()).await {
            // To write it twice would be worse than to miss it, since the session has it all.
            Applied::Landed | Applied::Unconfirmed => Ok(true),
            Applied::Moved => Ok(false),
            Applied::Refused(reason) => bail!("the editor refused to edit the chat: {reason}"),
        }
    }
}

/// The last marker. One that a reply quotes is always above it.
fn marker(text: &Rope) -> Option<Span<usize>> {
    let mut start = text.len_bytes();
    text.lines_at(text.len_lines()).reversed().find_map(|line| {
        start -= line.len_bytes();
        line.bytes().take(MARKER.len()).eq(MARKER.bytes()).then_some(start..start + MARKER.len())
    })
}

/// The place before the blank line above the marker.
fn end_of_transcript(text: &Rope, marker: usize) -> usize {
    let mut end = marker;
    for byte in *b"\n\r\n\r" {
        end -= usize::from(end > 0 && text.byte(end - 1) == byte);
    }
    end
}

/// The place after the last character that is not white space.
fn end_of_words(text: &Rope) -> usize {
    text.len_bytes() - text.bytes_at(text.len_bytes()).reversed().take_while(u8::is_ascii_whitespace).count()
}
