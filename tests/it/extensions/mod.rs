//! MCP, skills, hooks, `web_fetch`, notes and the trace page.
//!
//! The ignored tests need Node 22, Chromium and `npm ci --ignore-scripts --prefix tests/it/extensions`.

mod hooks;
mod mcp;
mod mcp_limits;
mod notes;
mod real_servers;
mod skills;
mod trace;
mod tutorial;
mod web;

use std::path::{Path, PathBuf};

use crate::harness::*;

/// A file of this folder, which must exist.
#[track_caller]
fn here(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/extensions").join(path);
    assert!(path.exists(), "{} is missing; run `npm ci --ignore-scripts` in tests/it/extensions", path.display());
    path
}

/// A place whose user has these MCP servers. The wait for them is long enough for a busy machine.
fn with_servers(servers: Value) -> Setup {
    let file = json!({"mcpServers": servers}).to_string();
    Setup::new().file("../home/mcp.json", file).setting("mcp_wait_ms", PATIENCE.as_millis())
}

/// What a slash command answers.
fn slash(t: &mut Server, command: &str) -> String {
    t.turn(command).done().text()
}

/// Runs a turn in which the model only answers.
fn chat(t: &mut Server, prompt: &str) -> Turn {
    t.model.push([say("Done.")]);
    t.turn(prompt).done()
}
