//! Requests about turns.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Diagnostic, FileDiff, HunkId, Mode, Range, SessionId, TurnId};

/// The parameters of `pilcrow/turn/send` and `pilcrow/turn/steer`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SendParams {
    pub session_id: SessionId,
    /// The prompt, or a slash command. Each `@path` in it that names a file or folder is attached.
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<Role>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attachments: Option<Vec<Attachment>>,
}

/// Who speaks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    /// The person in the chat.
    #[default]
    User,
    /// The program around the agent, with an instruction.
    Developer,
}

/// Something sent along with a prompt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Attachment {
    /// A file's current text, or a picture file.
    File { uri: String },
    /// A folder's listing.
    Folder { uri: String },
    /// Part of a document.
    Selection { uri: String, range: Range },
    /// Problems that the editor shows.
    Diagnostics { diagnostics: Vec<Diagnostic> },
    /// A PNG, JPEG, GIF or WebP picture; `data` is Base64.
    Image { media_type: String, data: String },
    /// Text that is in no file, such as piped input.
    Text { name: String, text: String },
}

/// The parameters of `pilcrow/turn/continue`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContinueParams {
    pub session_id: SessionId,
    /// If the session is `waiting`, puts that call to the user again rather than tell the model it was interrupted.
    #[serde(default)]
    pub ask_again: bool,
}

/// The result of a request that starts a turn.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TurnResponse {
    pub turn_id: TurnId,
}

/// The parameters of a request about one turn.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TurnParams {
    pub session_id: SessionId,
    pub turn_id: TurnId,
}

/// The result of `pilcrow/turn/changes`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ChangesResponse {
    /// What the turn changed and has not been undone.
    pub files: Vec<FileDiff>,
}

/// The parameters of `pilcrow/turn/undo`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UndoParams {
    pub session_id: SessionId,
    /// A turn, or an earlier undo's `undoId`.
    pub turn_id: TurnId,
    /// Takes back only these hunks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hunks: Option<Vec<HunkId>>,
}

/// The result of `pilcrow/turn/undo`, sent once it has been applied.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UndoResponse {
    /// Hunks that stayed, because the user has changed their lines.
    pub conflicts: Vec<HunkId>,
    /// Pass it as `turnId` to undo the undo.
    pub undo_id: TurnId,
}

/// The parameters of `pilcrow/plan/approve`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApprovePlanParams {
    pub session_id: SessionId,
    /// The mode to carry the plan out in; `ask` if absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
}
