//! What an editor can do for the server, and what it tells the server about the user.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Position, Range};

/// The client's `capabilities.experimental.pilcrow`.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct EditorServices {
    /// Answers `pilcrow/editor/sync`.
    pub sync: bool,
    /// Answers `pilcrow/editor/diagnostics`.
    pub diagnostics: bool,
    /// Answers `pilcrow/editor/navigate`.
    pub navigation: bool,
    /// Takes the deletion of an open file as a `delete` operation in `workspace/applyEdit`, and the server leaves the
    /// disk alone. For a client whose buffers stand in for the disk.
    pub deletes: bool,
}

/// The server's `capabilities.experimental.pilcrow`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServerFacts {
    /// Globs of the files that are never read. A client need not open them.
    pub secrets: Vec<String>,
    /// Globs of the ordinary files among those.
    pub not_secrets: Vec<String>,
}

/// The parameters of `pilcrow/editor/focus`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FocusParams {
    /// The active document, if there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uri: Option<String>,
    /// The selection; an empty range is the cursor.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selection: Option<Range>,
}

/// The parameters of `pilcrow/editor/sync`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct SyncParams {
    /// The buffers to save, without format-on-save.
    pub save: Vec<String>,
}

/// The parameters of `pilcrow/editor/diagnostics`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DiagnosticsParams {
    /// The files to report on. Empty means all.
    pub uris: Vec<String>,
    /// The files have just changed: if another language server covers them and has not reported since, wait up to
    /// this long for it.
    #[serde(default)]
    pub wait_ms: u64,
    /// If no other language server has looked at a file yet, as when it is closed, have one do so and wait up to this
    /// long for its report.
    #[serde(default)]
    pub first_wait_ms: u64,
}

/// The result of `pilcrow/editor/diagnostics`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct DiagnosticsResponse {
    pub diagnostics: Vec<Diagnostic>,
}

/// A problem that another language server reported.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Diagnostic {
    pub uri: String,
    pub range: Range,
    pub severity: Severity,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

/// How serious a diagnostic or a notice is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Severity {
    Error,
    Warning,
    Info,
    Hint,
}

/// The parameters of `pilcrow/editor/navigate`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct NavigateParams {
    pub kind: Navigation,
    /// The document. Absent for a search of the workspace's symbols.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uri: Option<String>,
    /// Present for all kinds but `symbols`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub position: Option<Position>,
    /// What to look for among the workspace's symbols.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
}

/// What to look up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Navigation {
    Definition,
    References,
    Hover,
    Symbols,
}

/// The result of `pilcrow/editor/navigate`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct NavigateResponse {
    pub locations: Vec<Location>,
    /// The hover text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    pub uri: String,
    pub range: Range,
    /// A symbol's kind and name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}
