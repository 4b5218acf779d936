//! Document sync. It bypasses the router, which would respell URIs, and drop a change that it cannot parse in silence.

use anyhow::Result;
use serde::Deserialize;
use tower_lsp::lsp_types::notification::Notification;

use crate::protocol::method::FocusNotification;
use crate::session::Host;
use crate::workspace::{Change, Documents};

const OPEN: &str = "textDocument/didOpen";
const CHANGE: &str = "textDocument/didChange";
const SAVE: &str = "textDocument/didSave";
const CLOSE: &str = "textDocument/didClose";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Params {
    text_document: Document,
    content_changes: Option<Vec<Change>>,
}

#[derive(Deserialize)]
struct Document {
    uri: String,
    version: Option<i32>,
    text: Option<String>,
}

/// Applies a notification about a document. Returns `false` if the method is another.
pub(super) fn apply(host: &Host, method: &str, params: &str) -> Result<bool> {
    let documents = &host.place.documents;
    if method == FocusNotification::METHOD {
        documents.set_focus(serde_json::from_str::<Option<_>>(params)?.unwrap_or_default());
        return Ok(true);
    }
    if ![OPEN, CHANGE, SAVE, CLOSE].contains(&method) {
        return Ok(false);
    }
    let Params { text_document: Document { uri, version, text }, content_changes } = serde_json::from_str(params)?;
    match (method, text, content_changes) {
        (OPEN, Some(text), _) => documents.open(&uri, version.unwrap_or(0), &text),
        (CHANGE, _, Some(changes)) => documents.change(&uri, version.unwrap_or(0), changes),
        (SAVE, ..) => documents.save(&uri),
        (CLOSE, ..) => documents.close(&uri),
        _ => anyhow::bail!("its text is missing"),
    }
    Ok(true)
}

/// If what could not be read was an open or a change, marks its document as stale; or all, if it cannot be told which.
pub(super) fn note_lost(documents: &Documents, message: &str) {
    if !message.contains("didOpen") && !message.contains("didChange\"") && !message.contains("contentChanges") {
        return;
    }
    let value = message.split_once("\"uri\"").and_then(|(_, rest)| rest.trim_start().strip_prefix(':'));
    match value.and_then(|value| serde_json::Deserializer::from_str(value).into_iter::<String>().next()?.ok()) {
        Some(uri) => documents.lose(&uri),
        None => documents.lose_all(),
    }
}
