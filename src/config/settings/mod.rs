//! Every setting, with its default and its description.
//!
//! The doc comments are the users' reference: the JSON Schema, the commented default file and the flags' help are
//! made from them.

mod commands;
mod extensions;
mod model;
mod search;

pub use commands::*;
pub use extensions::*;
pub use model::*;
use schemars::JsonSchema;
pub use search::*;
use serde::{Deserialize, Serialize};

use crate::protocol::Mode;

/// pilcrow's settings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Settings {
    #[serde(flatten)]
    pub model: ModelSettings,
    #[serde(flatten)]
    pub agent: AgentSettings,
    #[serde(flatten)]
    pub commands: CommandSettings,
    /// The caps of searches, and what they cover.
    #[serde(default)]
    pub search: SearchSettings,
    #[serde(flatten)]
    pub extensions: ExtensionSettings,
    #[serde(flatten)]
    pub log: LogSettings,
}

/// What the agent may do, and for how long.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AgentSettings {
    /// The mode that a new session starts in: plan, ask or auto.
    pub mode: Mode,
    /// Replaces the built-in system prompt. AGENTS.md files are still added.
    pub system_prompt: Option<String>,
    /// The most model requests in one turn.
    #[schemars(range(min = 1))]
    pub max_steps: u64,
    /// The most tokens in one turn, in and out, cached ones included.
    pub token_budget: Option<u64>,
    /// The most US dollars for one turn.
    pub cost_budget: Option<f64>,
    /// The most seconds for one turn, not counting waits for the user.
    pub time_limit: Option<f64>,
    /// Tools that the model is not offered. A name may end in `*`.
    pub disabled_tools: Vec<String>,
    /// Globs of more files that are never read, searched, attached or edited.
    pub deny: Vec<String>,
    /// How long the editor's other language servers get to report errors after an edit, in milliseconds.
    pub diagnostics_wait_ms: u64,
}

impl Default for AgentSettings {
    fn default() -> Self {
        Self {
            mode: Mode::default(),
            system_prompt: None,
            max_steps: 1000,
            token_budget: None,
            cost_budget: None,
            time_limit: None,
            disabled_tools: Vec::new(),
            deny: Vec::new(),
            diagnostics_wait_ms: 1500,
        }
    }
}

/// What the server writes to stderr.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LogSettings {
    /// How much is logged: off, error, warn, info, debug or trace.
    pub log_level: LogLevel,
    /// How logs are written: text or json.
    pub log_format: LogFormat,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LogLevel {
    Off,
    Error,
    #[default]
    Warn,
    Info,
    Debug,
    Trace,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

/// Whether `name` is one of `patterns`, each of which may end in `*`.
pub fn names_match(patterns: &[String], name: &str) -> bool {
    patterns.iter().any(|pattern| pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start)))
}
