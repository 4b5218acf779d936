//! Settings for commands, their sandbox, and searches.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CommandSettings {
    /// Command prefixes that run without asking, such as "cargo test".
    pub allow_commands: Vec<String>,
    /// Runs only allowlisted programs, directly, with no shell.
    pub strict_commands: bool,
    /// Whether auto mode confines commands. With false, it runs them unconfined and does not ask.
    pub sandbox: bool,
    /// Whether sandboxed commands can reach the network beyond loopback.
    pub sandbox_network: bool,
    /// More folders that sandboxed commands can write to.
    pub sandbox_writable: Vec<PathBuf>,
    /// How long a command runs before it becomes a background job, in milliseconds.
    pub background_after_ms: u64,
}

impl Default for CommandSettings {
    fn default() -> Self {
        Self {
            allow_commands: Vec::new(),
            strict_commands: false,
            sandbox: true,
            sandbox_network: false,
            sandbox_writable: Vec::new(),
            background_after_ms: 30_000,
        }
    }
}
