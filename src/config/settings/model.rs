//! Settings that choose the model and say how to reach it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::protocol::Thinking;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ModelSettings {
    /// anthropic, openai, openai-chat, ollama, a preset, or a name from `providers`.
    pub provider: Option<String>,
    /// The provider's address, as its own SDK takes it.
    pub base_url: Option<String>,
    /// The model's name.
    pub model: Option<String>,
    /// How hard the model thinks: unset, off, minimal, low, medium, high, xhigh or max.
    pub thinking: Thinking,
    /// How tools are offered: auto, native or prompted.
    pub tools: ToolsMode,
    /// Whether replies are streamed.
    pub stream: bool,
    /// The model's context window in tokens. Defaults to the model's own, or 128,000 if that is unknown.
    pub context_window: Option<u64>,
    /// The most tokens in one reply.
    pub max_output_tokens: Option<u64>,
    /// How long a reply may stall before the request is tried again, in milliseconds.
    pub idle_timeout_ms: u64,
    /// How long to wait for a connection, in milliseconds.
    pub connect_timeout_ms: u64,
    /// How often a failed request is tried again.
    pub max_retries: u32,
    /// A folder to record HTTP exchanges in, without credentials.
    pub record: Option<PathBuf>,
    /// Named providers, each with its own endpoint and key variable.
    pub providers: BTreeMap<String, Profile>,
}

impl Default for ModelSettings {
    fn default() -> Self {
        Self {
            provider: None,
            base_url: None,
            model: None,
            thinking: Thinking::Unset,
            tools: ToolsMode::Auto,
            stream: true,
            context_window: None,
            max_output_tokens: None,
            idle_timeout_ms: 300_000,
            connect_timeout_ms: 10_000,
            max_retries: 4,
            record: None,
            providers: BTreeMap::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ToolsMode {
    Auto,
    Native,
    Prompted,
}

/// A named provider.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Profile {
    /// The environment variable that holds its key.
    pub key_env: Option<String>,
}
