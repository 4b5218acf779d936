//! Settings that choose the model and say how to reach it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::protocol::Thinking;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ModelSettings {
    /// anthropic, openai, openai-chat, ollama, gemini, deepseek, openrouter, vllm, lmstudio, llamacpp, or a name from
    /// `providers`. Without it, the first whose key is set, or else a running Ollama.
    pub provider: Option<String>,
    /// The provider's address, as its own SDK takes it. A vendor's key does not follow it: use PILCROW_API_KEY.
    pub base_url: Option<String>,
    /// The model's name.
    pub model: Option<String>,
    /// How hard the model thinks: unset, off, minimal, low, medium, high, xhigh or max.
    pub thinking: Thinking,
    /// How tools are offered: native, prompted, or auto (native unless the model has none).
    pub tools: ToolsMode,
    /// Whether replies are streamed.
    pub stream: bool,
    /// How long Claude models keep a prompt cached: 5m, 1h or off.
    pub prompt_cache: PromptCache,
    /// The model's context window in tokens. Defaults to the model's own, or 128,000 if that is unknown.
    pub context_window: Option<u64>,
    /// The most tokens in one reply.
    pub max_output_tokens: Option<u64>,
    /// How long a reply may stall before the request is tried again, in milliseconds.
    pub idle_timeout_ms: u64,
    /// How long to wait for a connection, in milliseconds.
    pub connect_timeout_ms: u64,
    /// How long one reply may take in all, in milliseconds.
    pub reply_timeout_ms: u64,
    /// How often a failed request is tried again.
    pub max_retries: u32,
    /// A PEM file of certificate authorities to trust beside the system's.
    pub ca_file: Option<PathBuf>,
    /// A folder to record the model's requests and responses in, without credentials.
    pub record: Option<PathBuf>,
    /// Named providers, each with its own endpoint and key variable.
    pub providers: BTreeMap<String, Profile>,
    /// Facts about models, by name. They add to the built-in table, and win over it.
    pub models: BTreeMap<String, ModelFacts>,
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
            prompt_cache: PromptCache::Short,
            context_window: None,
            max_output_tokens: None,
            idle_timeout_ms: 300_000,
            connect_timeout_ms: 10_000,
            reply_timeout_ms: 3_600_000,
            max_retries: 4,
            ca_file: None,
            record: None,
            providers: BTreeMap::new(),
            models: BTreeMap::new(),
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum PromptCache {
    #[serde(rename = "off")]
    Off,
    #[serde(rename = "5m")]
    Short,
    #[serde(rename = "1h")]
    Long,
}

/// A named provider. One with a preset's name changes that preset.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Profile {
    /// The API that it speaks: anthropic, openai, openai-chat (the default), ollama, or another preset's name.
    pub wire: Option<String>,
    /// Its address, as its own SDK takes it.
    pub base_url: Option<String>,
    /// The environment variable that holds its key.
    pub key_env: Option<String>,
    /// The model to use when none is named.
    pub model: Option<String>,
    /// The thinking level to use when none is set.
    pub thinking: Thinking,
    /// The `anthropic-version` header, for a gateway that needs an older one.
    pub api_version: Option<String>,
    /// More fields for every request, such as `temperature`.
    pub extra_body: Map<String, Value>,
}

/// What is known about a model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ModelFacts {
    /// Its context window in tokens.
    pub context_window: Option<u64>,
    /// The most tokens that it can write in one reply.
    pub max_output_tokens: Option<u64>,
    /// US dollars for a million input tokens.
    pub input_price: Option<f64>,
    /// US dollars for a million output tokens.
    pub output_price: Option<f64>,
    /// US dollars for a million tokens read from the cache. Defaults to the input price.
    pub cache_read_price: Option<f64>,
    /// US dollars for a million tokens written to the cache. Defaults to the input price.
    pub cache_write_price: Option<f64>,
    /// The thinking levels that it takes.
    pub thinking_levels: Option<Vec<Thinking>>,
    /// Whether it takes images.
    pub images: Option<bool>,
    /// Whether it takes instructions in the middle of a conversation.
    pub developer_role: Option<bool>,
    /// Whether it is given `apply_patch` to edit with.
    pub prefers_patch: Option<bool>,
}
