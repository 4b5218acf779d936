//! What the server can list for pickers and completion, and its own status.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The parameters of a request that takes none.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct NoParams {}

/// The result of `pilcrow/status`: what a new session would use.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct StatusResponse {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Why no turn can run, and how to fix it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// Faults in the settings that do not stop a turn.
    pub warnings: Vec<String>,
}

/// The parameters of `pilcrow/model/list`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ModelListParams {
    /// Lists only this provider. Without it, every provider that is set up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
}

/// The result of `pilcrow/model/list`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ModelListResponse {
    pub models: Vec<ModelInfo>,
    /// One line for each provider that could not be asked.
    pub problems: Vec<String>,
}

/// A model on offer. Pass `provider` and `model` to `pilcrow/session/configure` to use it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ModelInfo {
    pub provider: String,
    pub model: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context_window: Option<u64>,
    /// US dollars for a million input tokens.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input_price: Option<f64>,
    /// US dollars for a million output tokens.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_price: Option<f64>,
}

/// The result of `pilcrow/command/list`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct CommandListResponse {
    pub commands: Vec<SlashCommand>,
}

/// A slash command. To run it, send `/name arguments` as a turn's text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SlashCommand {
    /// Without the slash.
    pub name: String,
    /// What follows the name, such as `[NAME]`. May be empty.
    pub arguments: String,
    pub description: String,
}

/// The parameters of `pilcrow/file/find`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct FileFindParams {
    /// Letters that the path holds, in order.
    pub query: String,
}

/// The result of `pilcrow/file/find`: the 50 best matches, best first.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct FileFindResponse {
    pub files: Vec<FoundFile>,
}

/// A file or folder that can be attached.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FoundFile {
    pub uri: String,
    pub path: String,
    pub folder: bool,
}

/// The result of `pilcrow/permission/list` and `pilcrow/permission/revoke`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct PermissionListResponse {
    /// The command prefixes that the user has answered `always` to in this workspace.
    pub commands: Vec<String>,
}

/// The parameters of `pilcrow/permission/revoke`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RevokeParams {
    pub command: String,
}
