//! The MCP client: a session's servers, and the tools that they offer.
//!
//! Each server has a task of its own, so one that hangs, crashes or prints junk holds up nothing else. Whether a call
//! may run is not decided here.

mod client;
mod config;
mod convert;
mod exchange;
mod http;
mod naming;
mod paced;
mod server;
mod size;
mod stdio;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
pub use config::{ServerConfig, Transport};
use futures::future::join_all;
use parking_lot::Mutex;
use serde_json::Value;
use server::{Server, State};

use crate::config::Config;
use crate::conversation::{Content, ToolSpec};
use crate::events::Events;
use crate::protocol::Severity;

const MAX_INSTRUCTIONS: usize = 2048;

/// What the servers need from their session.
#[derive(Clone)]
pub struct Host {
    pub config: Arc<Config>,
    pub root: PathBuf,
    pub events: Events,
    /// The variables that hold the model's keys.
    pub keys: Vec<String>,
    /// Makes the HTTP client for an address, with the user's proxies and certificates.
    pub http: fn(&Config, &url::Url) -> Result<reqwest::ClientBuilder>,
}

/// A session's servers. Dropping it ends them.
pub struct Servers {
    host: Host,
    /// Those that the editor gave.
    more: Vec<ServerConfig>,
    all: Mutex<BTreeMap<String, Arc<Server>>>,
    /// Why a file of servers could not be read.
    faults: Mutex<Vec<String>>,
}

/// A tool of a server that is ready.
pub struct RemoteTool {
    /// As the model sees it.
    pub spec: ToolSpec,
    /// As the server calls it.
    pub name: String,
    server: Arc<Server>,
}

impl Servers {
    /// Starts the configured servers and `more`, side by side, and waits a while for them. Faults become notices.
    pub async fn start(host: Host, more: Vec<ServerConfig>) -> Self {
        let servers = Self { host, more, all: Mutex::default(), faults: Mutex::default() };
        servers.connect(|_| true).await;
        servers
    }

    /// Reads the files, and replaces the `chosen` servers with what they now say.
    async fn connect(&self, chosen: impl Fn(&str) -> bool) {
        let Host { config, root, events, keys, .. } = &self.host;
        let (mut entries, faults) = config::load(config, root, keys);
        entries.extend(self.more.iter().map(|server| (server.name.clone(), Ok(server.transport.clone()))));
        for fault in &faults {
            events.notice(Severity::Warning, format!("MCP servers were not started: {fault}"));
        }
        *self.faults.lock() = faults;
        self.all.lock().retain(|name, _| !chosen(name));
        let entries = entries.into_iter().filter(|(name, _)| chosen(name));
        let started: Vec<_> =
            entries.map(|(name, transport)| Server::start(self.host.clone(), name, transport)).collect();
        self.all.lock().extend(started.iter().map(|server| (server.name.clone(), server.clone())));
        join_all(started.iter().map(|server| server.wait())).await;
    }

    /// The tools on offer now, in an order that does not depend on the servers' whims.
    pub fn tools(&self) -> Vec<RemoteTool> {
        let all = self.all.lock();
        let ready: Vec<_> = all.values().filter_map(|server| Some((server, server.state().ready()?.tools))).collect();
        let tools: Vec<_> =
            ready.iter().flat_map(|(server, tools)| tools.iter().map(move |it| (*server, it))).collect();
        let pairs: Vec<_> = tools.iter().map(|(server, tool)| (&*server.name, &*tool.name)).collect();
        let remote = |(name, (server, tool)): (String, &(&Arc<Server>, &ToolSpec))| RemoteTool {
            spec: ToolSpec { name, ..ToolSpec::clone(tool) },
            name: tool.name.clone(),
            server: Arc::clone(server),
        };
        naming::names(&pairs).into_iter().zip(&tools).map(remote).collect()
    }

    /// What the servers say about their own use, for the system prompt.
    pub fn instructions(&self) -> String {
        let of = |server: &Arc<Server>| {
            let text = server.state().ready()?.client.peer_info()?.instructions.clone()?;
            Some(format!("# MCP server {}\n{:.MAX_INSTRUCTIONS$}\n", server.name, text.trim()))
        };
        self.all.lock().values().filter_map(of).collect()
    }

    /// Runs `/mcp`, `/mcp reconnect` or `/mcp reconnect NAME`, and returns its answer.
    ///
    /// Reconnecting reads the files again, so the caller must have checked that the repository's is still trusted.
    pub async fn command(&self, arguments: &str) -> String {
        let (verb, name) = arguments.trim().split_once(' ').unwrap_or((arguments.trim(), ""));
        match (verb, name.trim()) {
            ("" | "status", "") => {}
            ("reconnect", "") => self.connect(|_| true).await,
            ("reconnect", name) => {
                self.connect(|server| server == name).await;
                if !self.all.lock().contains_key(name) {
                    return format!("No MCP server is called {name}.\n\n{}", self.status());
                }
            }
            _ => return "Usage: /mcp [reconnect [NAME]]".to_owned(),
        }
        self.status()
    }

    /// How many tools each server offers, or why it offers none. Fails if a file of servers cannot be read.
    pub fn health(&self) -> Result<Vec<(String, Result<usize>)>> {
        let faults = self.faults.lock().join("; ");
        ensure!(faults.is_empty(), faults);
        let of = |server: &Server| match server.state() {
            State::Ready(ready) => Ok(ready.tools.len()),
            State::Starting => Err(anyhow!("it did not answer in time; raise `mcp_wait_ms` if it is only slow")),
            State::Failed(why) => Err(anyhow!(why)),
        };
        Ok(self.all.lock().values().map(|server| (server.name.clone(), of(server))).collect())
    }

    fn status(&self) -> String {
        let line = |server: &Arc<Server>| match server.state() {
            State::Starting => format!("- {}: failed to answer so far; still trying", server.name),
            State::Failed(why) => format!("- {}: failed: {why}", server.name),
            State::Ready(ready) => {
                let revision = ready.client.peer_info().map(|info| format!(", protocol {}", info.protocol_version));
                let tools = if ready.tools.len() == 1 { "tool" } else { "tools" };
                format!("- {}: ready, {} {tools}{}", server.name, ready.tools.len(), revision.unwrap_or_default())
            }
        };
        let faults = self.faults.lock().clone().into_iter().map(|fault| format!("- {fault}"));
        match faults.chain(self.all.lock().values().map(line)).collect::<Vec<_>>().join("\n") {
            none if none.is_empty() => "No MCP servers are set up. List them in mcp.json, beside config.toml.".into(),
            lines => lines,
        }
    }
}

impl RemoteTool {
    /// The name of its server.
    pub fn server(&self) -> &str {
        &self.server.name
    }

    /// Runs the tool. Dropping the future tells the server to stop.
    pub async fn call(&self, arguments: Value, on_progress: &(dyn Fn(&str) + Send + Sync)) -> Result<Content> {
        let limit = Duration::from_millis(self.server.host.config.settings.extensions.mcp_timeout_ms);
        let server = self.server();
        let Some(ready) = self.server.state().ready() else {
            bail!("The MCP server {server} is not running. The user can restart it with /mcp reconnect.");
        };
        let result = client::call(&ready.client, &self.name, arguments, limit, on_progress).await;
        convert::content(result.map_err(|error| error.context(format!("The call to the MCP server {server} failed")))?)
    }
}
