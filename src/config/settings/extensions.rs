//! Settings for MCP servers, skills, hooks and optional tools.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ExtensionSettings {
    /// The path of a `{"mcpServers": {...}}` file.
    pub mcp_config: Option<PathBuf>,
    /// MCP tools that run without asking. A name may end in `*`.
    pub allow_tools: Vec<String>,
}
