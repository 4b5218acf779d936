//! What a session gains from settings and from the user's folders: MCP tools, skills, hooks, `web_fetch` and notes.

mod mcp_tool;
pub mod notes;
mod page;
mod page_cost;
mod skill_guide;
mod skill_write;
mod tracked_hook;
mod web_fetch;

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use mcp_tool::{Granted, McpTool};
use skill_guide::SkillGuide;
use tracked_hook::TrackedHook;

use super::Kit;
use super::commands::Commands;
use crate::config::{Config, HookEvent, HookSettings};
use crate::events::Events;
use crate::hooks::{CommandHook, Hook, Surroundings};
use crate::mcp::{Host, ServerConfig, Servers};
use crate::protocol::SessionId;
use crate::provider;
use crate::seam::Tool;

/// One session's extensions. Dropping it ends its MCP servers.
pub struct Extensions {
    kit: Arc<Kit>,
    own_tools: Vec<Arc<dyn Tool>>,
    command_hooks: Vec<Arc<dyn Hook>>,
    skills: Arc<SkillGuide>,
    servers: Servers,
    granted: Granted,
}

impl Extensions {
    /// Finds the skills and starts the MCP servers, those of the settings and `more_servers`. Faults become notices.
    pub async fn start(kit: Arc<Kit>, commands: &Arc<Commands>, more_servers: Vec<ServerConfig>) -> Self {
        let (config, root) = (&kit.config, kit.workspace.root());
        let host = host(config.clone(), root, kit.events.clone());
        let command_hooks = command_hooks(&host, commands);
        let (servers, skills) = tokio::join!(Servers::start(host, more_servers), SkillGuide::start(kit.clone()));

        let mut own_tools = vec![web_fetch::tool(&kit), skill_write::tool(&skills)];
        if config.settings.extensions.notes {
            own_tools.extend(notes::tools(config.folders.workspace_data(root).join("notes.sqlite")));
        }
        Self { kit, own_tools, command_hooks, skills, servers, granted: Granted::default() }
    }

    /// The tools on offer now. They change only when an MCP server comes, goes or changes its own.
    pub fn tools(&self) -> Vec<Arc<dyn Tool>> {
        let guarded = |remote| Arc::new(McpTool { remote, kit: self.kit.clone(), granted: self.granted.clone() }) as _;
        self.own_tools.iter().cloned().chain(self.servers.tools().into_iter().map(guarded)).collect()
    }

    /// The hooks of the settings, in their order, and the one that hints at skills.
    pub fn hooks(&self) -> Vec<Arc<dyn Hook>> {
        self.command_hooks.iter().cloned().chain([self.skills.clone() as _]).collect()
    }

    /// The skill index and the MCP servers' instructions, for the system prompt. Empty if there are none.
    pub fn prompt(&self) -> String {
        self.skills.index.clone() + &self.servers.instructions()
    }

    /// Runs `/mcp`, and returns its answer.
    pub async fn mcp_command(&self, arguments: &str) -> String {
        self.servers.command(arguments).await
    }
}

/// Starts the MCP servers outside any session, and ends them. Returns what `Servers::health` does.
pub async fn check_servers(config: &Config, root: &Path) -> Result<Vec<(String, Result<usize>)>> {
    let unheard = Events::new(SessionId::default(), Arc::new(drop));
    Servers::start(host(Arc::new(config.clone()), root, unheard), Vec::new()).await.health()
}

fn host(config: Arc<Config>, root: &Path, events: Events) -> Host {
    Host { keys: provider::key_variables(&config), http: provider::http_client, config, root: root.to_owned(), events }
}

fn command_hooks(Host { config, root, keys, .. }: &Host, commands: &Arc<Commands>) -> Vec<Arc<dyn Hook>> {
    let around = || Surroundings { root: root.clone(), environment: config.environment.clone(), keys: keys.clone() };
    let hook = |settings: &HookSettings| -> Arc<dyn Hook> {
        let hook = CommandHook::new(settings.clone(), around());
        match settings.event {
            HookEvent::AfterTool => Arc::new(TrackedHook { hook, commands: commands.clone() }),
            _ => Arc::new(hook),
        }
    };
    config.settings.extensions.hooks.iter().map(hook).collect()
}
