//! A stand-in editor: it holds buffers, reports changes to them, and answers the server's requests.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, bail};
use parking_lot::Mutex;
use serde_json::{Value, from_value, json};
use tower_lsp::lsp_types::request::Request;
use url::Url;

use super::buffer::{Buffer, Encoding};
use super::connection::{Connection, Incoming, Link, RpcError, ServerRequest};
use crate::protocol::method::{ApplyEdit, EditorDiagnostics, EditorNavigate, EditorSync, code};
use crate::protocol::*;

const METHOD_NOT_FOUND: i64 = -32601;

/// The `file:` URI of an absolute path.
pub fn uri_of(path: &Path) -> String {
    Url::from_file_path(path).map_or_else(|()| path.display().to_string(), String::from)
}

/// The parameters of `initialize` for an editor that checks versions and has these services.
pub fn initialize_params(root: &Path, encoding: Encoding, services: EditorServices, options: &Value) -> Value {
    json!({
        "processId": std::process::id(),
        "clientInfo": {"name": "pilcrow"},
        "rootUri": uri_of(root),
        "capabilities": {
            "general": {"positionEncodings": [if encoding == Encoding::Utf8 { "utf-8" } else { "utf-16" }]},
            "workspace": {"applyEdit": true, "workspaceEdit": {"documentChanges": true}},
            "experimental": {"pilcrow": services},
        },
        "initializationOptions": options,
    })
}

/// Starts a server with an editor attached. `forward` gets every message that the editor does not answer.
pub fn connect(
    command: &mut Command,
    root: &Path,
    encoding: Encoding,
    mut forward: impl FnMut(Incoming) + Send + 'static,
) -> io::Result<(Connection, Arc<Mutex<Editor>>)> {
    let attached = Arc::new(OnceLock::<Arc<Mutex<Editor>>>::new());
    let editor = attached.clone();
    let connection = Connection::spawn(command, move |incoming| match incoming {
        Incoming::Request(request) if editor.wait().lock().answers(&request) => {}
        other => forward(other),
    })?;
    let editor = attached.get_or_init(|| Arc::new(Mutex::new(Editor::new(connection.link.clone(), root, encoding))));
    Ok((connection, editor.clone()))
}

/// Buffers, named by absolute path or by path from the root.
pub struct Editor {
    link: Link,
    root: PathBuf,
    encoding: Encoding,
    buffers: BTreeMap<PathBuf, Buffer>,
    /// What `pilcrow/editor/diagnostics` is answered from.
    pub diagnostics: Vec<Diagnostic>,
    /// The answer to `pilcrow/editor/navigate`.
    pub navigation: NavigateResponse,
    /// The methods that are left for the owner to answer.
    pub taken_over: BTreeSet<String>,
    /// Every request that the server has sent.
    pub asked: Vec<ServerRequest>,
}

impl Editor {
    fn new(link: Link, root: &Path, encoding: Encoding) -> Self {
        Self {
            link,
            root: root.into(),
            encoding,
            buffers: BTreeMap::new(),
            diagnostics: Vec::new(),
            navigation: NavigateResponse::default(),
            taken_over: BTreeSet::new(),
            asked: Vec::new(),
        }
    }

    /// Opens a file, which need not exist.
    pub fn open(&mut self, path: impl AsRef<Path>) -> Result<()> {
        self.open_as(&path, &uri_of(&self.root.join(&path)))
    }

    /// Opens a file under a URI that is spelled just so.
    pub fn open_as(&mut self, path: impl AsRef<Path>, uri: &str) -> Result<()> {
        let path = self.root.join(path);
        let buffer =
            Buffer::load(&path, uri, self.encoding).with_context(|| format!("cannot open {}", path.display()))?;
        let document = json!({"uri": uri, "languageId": "plaintext", "version": 1, "text": buffer.text.to_string()});
        self.link.notify("textDocument/didOpen", json!({"textDocument": document}));
        self.buffers.insert(path, buffer);
        Ok(())
    }

    /// An open file.
    pub fn buffer(&mut self, path: impl AsRef<Path>) -> Result<&mut Buffer> {
        let path = path.as_ref();
        self.buffers.get_mut(&self.root.join(path)).with_context(|| format!("{} is not open", path.display()))
    }

    /// The range of the first `needle` in an open file.
    pub fn find(&mut self, path: impl AsRef<Path>, needle: &str) -> Result<Range> {
        let found = self.buffer(&path)?.find(needle);
        found.with_context(|| format!("{} does not hold {needle:?}", path.as_ref().display()))
    }

    /// Replaces a range, as one incremental change.
    pub fn change(&mut self, path: impl AsRef<Path>, range: Range, text: &str) -> Result<()> {
        let link = self.link.clone();
        let buffer = self.buffer(path)?;
        let changes = buffer.edit(&[TextEdit { range, new_text: text.into() }]).map_err(|why| anyhow!(why))?;
        report(&link, buffer, &changes);
        Ok(())
    }

    /// Types `text` after the first `anchor`, one change for each key. An empty anchor is the start of the file.
    pub fn type_after(&mut self, path: impl AsRef<Path>, anchor: &str, text: &str) -> Result<()> {
        let mut at = self.find(&path, anchor)?.end;
        let mut rest = text;
        while let Some(first) = rest.chars().next() {
            let key;
            (key, rest) = rest.split_at(if rest.starts_with("\r\n") { 2 } else { first.len_utf8() });
            self.change(&path, Range { start: at, end: at }, key)?;
            match (first, self.encoding) {
                ('\r' | '\n', _) => at = Position { line: at.line + 1, character: 0 },
                (_, Encoding::Utf8) => at.character += first.len_utf8() as u32,
                (_, Encoding::Utf16) => at.character += first.len_utf16() as u32,
            }
        }
        Ok(())
    }

    /// Writes a buffer to its file.
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let buffer = self.buffer(path)?;
        buffer.save().with_context(|| format!("cannot save {}", buffer.path.display()))?;
        let params = json!({"textDocument": {"uri": buffer.uri}});
        self.link.notify("textDocument/didSave", params);
        Ok(())
    }

    /// Closes a buffer without saving it.
    pub fn close(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let params = json!({"textDocument": {"uri": self.buffer(&path)?.uri}});
        self.link.notify("textDocument/didClose", params);
        self.buffers.remove(&self.root.join(path));
        Ok(())
    }

    /// Answers a request unless its method has been taken over. Returns whether it did.
    fn answers(&mut self, request: &ServerRequest) -> bool {
        self.asked.push(request.clone());
        let ours = !self.taken_over.contains(&request.method);
        if ours {
            self.serve(request);
        }
        ours
    }

    /// Carries out a request and answers it.
    pub fn serve(&mut self, request: &ServerRequest) {
        let params = request.params.clone();
        let mut carry_out = || -> Result<Option<Value>> {
            Ok(Some(match request.method.as_str() {
                ApplyEdit::METHOD => {
                    let failure = self.apply(&from_value::<ApplyEditParams>(params.clone())?.edit).err();
                    json!(ApplyEditResponse {
                        applied: failure.is_none(),
                        failure_reason: failure.map(|it| it.to_string())
                    })
                }
                EditorSync::METHOD => json!(self.sync(&from_value(params.clone())?)?),
                EditorDiagnostics::METHOD => {
                    let DiagnosticsParams { uris, .. } = from_value(params.clone())?;
                    let asked = self.diagnostics.iter().filter(|it| uris.is_empty() || uris.contains(&it.uri));
                    json!(DiagnosticsResponse { diagnostics: asked.cloned().collect() })
                }
                EditorNavigate::METHOD => json!(self.navigation),
                _ => return Ok(None),
            }))
        };
        let answer = match carry_out() {
            Ok(Some(result)) => Ok(result),
            Ok(None) => Err(RpcError { code: METHOD_NOT_FOUND, message: format!("no method {}", request.method) }),
            Err(error) => Err(RpcError { code: code::FAILED, message: format!("{error:#}") }),
        };
        self.link.respond(request, answer);
    }

    /// Applies all of an edit to open buffers and reports the changes, or applies none of it.
    pub fn apply(&mut self, edit: &WorkspaceEdit) -> Result<()> {
        let unversioned = edit.changes.iter().flatten().map(|(uri, edits)| {
            let text_document = DocumentVersion { uri: uri.clone(), version: None };
            DocumentChange::Edit(DocumentEdit { text_document, edits: edits.clone() })
        });
        let (mut buffers, mut reports) = (self.buffers.clone(), Vec::new());
        for step in edit.document_changes.iter().flatten().cloned().chain(unversioned) {
            let (DocumentChange::Edit(DocumentEdit { text_document: DocumentVersion { uri, .. }, .. })
            | DocumentChange::Operation(FileOperation::Create { uri } | FileOperation::Delete { uri })) = &step;
            let buffer =
                buffers.values_mut().find(|it| it.uri == *uri).with_context(|| format!("{uri} is not open"))?;
            buffer.deleted = matches!(step, DocumentChange::Operation(FileOperation::Delete { .. }));
            let edits = match &step {
                DocumentChange::Edit(edit) if edit.text_document.version.is_some_and(|it| it != buffer.version) => {
                    bail!("{uri} is at version {}", buffer.version)
                }
                DocumentChange::Edit(edit) => edit.edits.clone(),
                DocumentChange::Operation(_) => vec![TextEdit { range: buffer.whole(), new_text: String::new() }],
            };
            let changes = buffer.edit(&edits).map_err(|why| anyhow!(why))?;
            reports.push((buffer.clone(), changes));
        }
        self.buffers = buffers;
        reports.iter().for_each(|(buffer, changes)| report(&self.link, buffer, changes));
        Ok(())
    }

    /// Reloads a buffer from its file, if they differ.
    pub fn reload(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let buffer = self.buffer(&path)?;
        let disk = Buffer::load(&buffer.path, &buffer.uri, buffer.encoding)?.text;
        buffer.saved = disk.clone();
        if buffer.text != disk {
            let whole = buffer.whole();
            self.change(path, whole, &disk.to_string())?;
        }
        Ok(())
    }

    fn sync(&mut self, params: &SyncParams) -> Result<()> {
        for buffer in self.buffers.clone().values() {
            if buffer.text == buffer.saved && buffer.path.exists() {
                self.reload(&buffer.path)?;
            } else if params.save.contains(&buffer.uri) {
                self.save(&buffer.path)?;
            }
        }
        Ok(())
    }
}

fn report(link: &Link, buffer: &Buffer, changes: &[TextEdit]) {
    let changes: Value = changes.iter().map(|it| json!({"range": it.range, "text": it.new_text})).collect();
    let document = json!({"uri": buffer.uri, "version": buffer.version});
    link.notify("textDocument/didChange", json!({"textDocument": document, "contentChanges": changes}));
}
