//! Settings for MCP servers, skills, hooks and optional tools.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ExtensionSettings {
    /// The path of a `{"mcpServers": {...}}` file. By default, `mcp.json` beside the user's `config.toml`.
    pub mcp_config: Option<PathBuf>,
    /// How long the first prompt waits for MCP servers to start, in milliseconds. A slower one joins a later turn.
    pub mcp_wait_ms: u64,
    /// How long an MCP call may go without an answer or progress, in milliseconds.
    pub mcp_timeout_ms: u64,
    /// MCP tools that auto mode runs without asking. A name may end in `*`.
    pub allow_tools: Vec<String>,
    /// Hosts that `web_fetch` reaches without asking, such as "docs.rs" or "localhost:3000".
    pub allow_hosts: Vec<String>,
    /// How skills are offered to the model.
    pub skills: SkillSettings,
    /// Commands that run at fixed points of a turn. Each has `event` and `command`, and may have `tools` and `timeout`.
    pub hooks: Vec<HookSettings>,
    /// Offers the model a key-value store and virtual files, kept for each workspace.
    pub notes: bool,
}

impl Default for ExtensionSettings {
    fn default() -> Self {
        Self {
            mcp_config: None,
            mcp_wait_ms: 5000,
            mcp_timeout_ms: 120_000,
            allow_tools: Vec::new(),
            allow_hosts: Vec::new(),
            skills: SkillSettings::default(),
            hooks: Vec::new(),
            notes: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SkillSettings {
    /// What the system prompt lists: auto, full, compact or off.
    pub index: SkillIndex,
    /// How many of the most used skills a compact index describes.
    pub most_used: usize,
    /// The most skills that are hinted for one prompt. 0 turns hints off.
    pub hints: usize,
    /// The steps between reminders to save lessons as skills. 0 turns them off.
    pub remind_every: u64,
}

impl Default for SkillSettings {
    fn default() -> Self {
        Self { index: SkillIndex::Auto, most_used: 15, hints: 3, remind_every: 10 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SkillIndex {
    /// Full for up to 30 skills, and compact for more.
    Auto,
    /// Every skill with its description.
    Full,
    /// Names by category, and the descriptions of the most used.
    Compact,
    /// Nothing.
    Off,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HookSettings {
    /// When the command runs.
    pub event: HookEvent,
    /// A shell command. It runs in the workspace, reads JSON on stdin, and may print JSON.
    pub command: String,
    /// The tools that a `before_tool` or `after_tool` hook runs for; all, if empty. A name may end in `*`.
    #[serde(default)]
    pub tools: Vec<String>,
    /// The most seconds that the command may take.
    #[serde(default = "default_hook_timeout")]
    pub timeout: f64,
}

fn default_hook_timeout() -> f64 {
    60.0
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HookEvent {
    SessionStart,
    BeforeRequest,
    AfterRequest,
    BeforeTool,
    AfterTool,
    TurnEnd,
}
