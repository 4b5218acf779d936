//! The providers that need no profile.

use super::wire::Wire;

/// A well-known service.
#[derive(Debug)]
pub struct Preset {
    pub name: &'static str,
    pub wire: Wire,
    pub base_url: &'static str,
    /// The variable with which the service's own tools are pointed elsewhere.
    pub url_env: Option<&'static str>,
    pub key_env: Option<&'static str>,
    /// The model to use when none is named.
    pub model: Option<&'static str>,
}

impl Preset {
    /// Whether it is a cloud service, which needs a key.
    pub fn is_hosted(&self) -> bool {
        self.base_url.starts_with("https:")
    }
}

/// In the order in which their keys are looked for.
pub static PRESETS: [Preset; 10] = [
    Preset {
        name: "anthropic",
        wire: Wire::Anthropic,
        base_url: "https://api.anthropic.com",
        url_env: Some("ANTHROPIC_BASE_URL"),
        key_env: Some("ANTHROPIC_API_KEY"),
        model: Some("claude-sonnet-5-6"),
    },
    Preset {
        name: "openai",
        wire: Wire::Responses,
        base_url: "https://api.openai.com/v1",
        url_env: Some("OPENAI_BASE_URL"),
        key_env: Some("OPENAI_API_KEY"),
        model: Some("gpt-6.2-sol"),
    },
    Preset { url_env: Some("OPENAI_BASE_URL"), ..chat("openai-chat", "https://api.openai.com/v1", "OPENAI_API_KEY") },
    Preset {
        model: Some("gemini-4-hydrogen"),
        ..chat("gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY")
    },
    Preset { model: Some("deepseek-v4-pro"), ..chat("deepseek", "https://api.deepseek.com", "DEEPSEEK_API_KEY") },
    chat("openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    Preset {
        name: "ollama",
        wire: Wire::Ollama,
        base_url: "http://127.0.0.1:11434",
        url_env: Some("OLLAMA_HOST"),
        key_env: None,
        model: None,
    },
    chat("vllm", "http://localhost:8000/v1", "VLLM_API_KEY"),
    chat("lmstudio", "http://localhost:1234/v1", "LM_API_TOKEN"),
    chat("llamacpp", "http://localhost:9931/v1", "LLAMA_API_KEY"),
];

/// The preset of this name.
pub fn find(name: &str) -> Option<&'static Preset> {
    PRESETS.iter().find(|preset| preset.name == name)
}

const fn chat(name: &'static str, base_url: &'static str, key_env: &'static str) -> Preset {
    Preset { name, wire: Wire::Chat, base_url, url_env: None, key_env: Some(key_env), model: None }
}
