//! Questions to the user, and the hunks that an edit is reviewed by.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ApprovalId, CallId, HunkId, Range, WorkspaceEdit};

/// An open question. The server owns it, and any front end may answer it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Approval {
    pub approval_id: ApprovalId,
    /// The tool call that waits. Empty for `trust`.
    pub call_id: CallId,
    pub kind: ApprovalKind,
    /// One line that says what is asked.
    pub title: String,
    /// The exact command line or script.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// More to read before deciding: why it asks, a tool's arguments, the settings to be trusted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// What `always` would allow from now on. Absent if it would be the same as `accept`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub always: Option<String>,
    /// The undecided hunks that have no conflict, for preview. The server applies them; a client must not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edit: Option<WorkspaceEdit>,
    /// The undecided hunks, by file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<FileDiff>,
}

/// What an approval is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ApprovalKind {
    Edit,
    Command,
    #[default]
    Tool,
    Trust,
}

/// The hunks of one file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileDiff {
    pub uri: String,
    /// The name to show: relative to the workspace where possible.
    pub path: String,
    pub operation: Operation,
    /// The version of the open document that the ranges refer to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<i32>,
    /// A unified diff, with `a/` and `b/` prefixes.
    pub diff: String,
    pub hunks: Vec<Hunk>,
}

/// What happens to a file as a whole. A move is a `delete` and a `create` whose hunks have the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Operation {
    Modify,
    Create,
    Delete,
}

/// A run of whole lines that is replaced.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Hunk {
    /// Hunks of several files that share an id are decided together.
    pub id: HunkId,
    /// Where the hunk is in today's text: it covers `oldText` in a proposal, and `newText` in a turn's changes.
    pub range: Range,
    pub old_text: String,
    pub new_text: String,
    /// The user has changed these lines, so accepting or undoing the hunk would leave them as they are.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub conflict: bool,
    /// The words that differ, for highlighting. Absent where whole lines differ.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub words: Option<ChangedWords>,
}

/// Ranges within a hunk's own `oldText` and `newText`, whose first line is line 0. Each lies on one line.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ChangedWords {
    pub old: Vec<Range>,
    pub new: Vec<Range>,
}

/// The user's decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Decision {
    Accept,
    Reject,
    Always,
}

/// The parameters of `pilcrow/approval/answer`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AnswerParams {
    pub approval_id: ApprovalId,
    pub decision: Decision,
    /// Decides only these hunks. Without it, all that remain are decided.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hunks: Option<Vec<HunkId>>,
    /// Passed on to the model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub feedback: Option<String>,
}

/// The result of `pilcrow/approval/answer`, sent once the hunks have landed.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct AnswerResponse {
    /// Accepted hunks that did not land.
    pub conflicts: Vec<HunkId>,
}
