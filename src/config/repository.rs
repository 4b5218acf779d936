//! A repository's own settings, and the trust that most of them need.
//!
//! Only keys that are known to be harmless apply without trust, so a new setting needs trust until it is listed here.

use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value};

use super::environment::digest;
use super::layer::{Layer, MAX_FILE_BYTES};
use super::{Folders, Settings};
use crate::protocol::Mode;

/// Settings that wait for the user's trust.
#[derive(Clone, Debug)]
pub struct Untrusted {
    pub file: PathBuf,
    /// What the user is shown, and exactly what they would be trusting.
    pub content: String,
    marker: PathBuf,
}

impl Untrusted {
    /// Remembers that the user trusts this content in this workspace.
    pub fn trust(&self) -> io::Result<()> {
        self.marker.parent().map(Folders::create_private).transpose()?;
        std::fs::write(&self.marker, "")
    }
}

pub(super) fn file(root: &Path) -> PathBuf {
    root.join(".pilcrow").join("config.toml")
}

/// Takes the keys that need trust out of the layer, unless the user has trusted them before.
pub(super) fn withhold(layer: &mut Layer, root: &Path, own: &Settings, folders: &Folders) -> Option<Untrusted> {
    let (harmless, risky): (Map<_, _>, Map<_, _>) =
        layer.keys.clone().into_iter().partition(|(key, value)| is_harmless(key, value, own));
    if risky.is_empty() {
        return None;
    }
    let mut content = toml::to_string(&risky).unwrap_or_else(|_| Value::from(risky.clone()).to_string());
    // The MCP file names the programs to start, so its content is part of what is trusted. Any other is never loaded.
    let is_readable = |path: &&str| std::fs::metadata(path).is_ok_and(|it| it.is_file() && it.len() <= MAX_FILE_BYTES);
    if let Some(path) = risky.get("mcp_config").and_then(Value::as_str).filter(is_readable) {
        content += &format!("\n# {path}\n{}", encoding_rs::UTF_8.decode(&std::fs::read(path).unwrap_or_default()).0);
    }
    let marker = folders.workspace_data(root).join(format!("trusted-{}", digest(content.as_bytes())));
    if marker.exists() {
        return None;
    }
    layer.keys = harmless;
    Some(Untrusted { file: file(root), content, marker })
}

fn is_harmless(key: &str, value: &Value, own: &Settings) -> bool {
    let no_higher = |limit: Option<f64>| value.as_f64().is_some_and(|value| limit.is_none_or(|limit| value <= limit));
    match key {
        "model"
        | "thinking"
        | "tools"
        | "stream"
        | "context_window"
        | "max_output_tokens"
        | "system_prompt"
        | "background_after_ms"
        | "idle_timeout_ms"
        | "connect_timeout_ms"
        | "search"
        | "skills"
        | "diagnostics_wait_ms"
        | "deny"
        | "disabled_tools" => true,
        "mode" => Mode::deserialize(value).is_ok_and(|mode| mode <= own.agent.mode),
        "max_steps" => no_higher(Some(own.agent.max_steps as f64)),
        "token_budget" => no_higher(own.agent.token_budget.map(|tokens| tokens as f64)),
        "cost_budget" => no_higher(own.agent.cost_budget),
        "time_limit" => no_higher(own.agent.time_limit),
        "sandbox" | "strict_commands" => *value == true,
        "sandbox_network" => *value == false,
        _ => false,
    }
}
