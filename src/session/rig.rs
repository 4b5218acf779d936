//! What a session's turns work with: its workspace and tools.
//!
//! The settings are read again before each turn, and the rig is built anew if what it depends on has changed.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use futures::FutureExt;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use super::context::Context;
use super::{Session, instructions};
use crate::agent::{Agent, Filter, Limits};
use crate::config::{Config, Settings, names_match};
use crate::edit::Edits;
use crate::hooks::Hook;
use crate::permission::rules::Mask;
use crate::process::Spill;
use crate::protocol::Severity;
use crate::provider;
use crate::seam::Tool;
use crate::tools::commands::Commands;
use crate::tools::extensions::Extensions;
use crate::tools::files::read_file::{self, Reader};
use crate::tools::{self, Kit};
use crate::workspace::Access;

pub(super) struct Rig {
    pub kit: Arc<Kit>,
    pub commands: Arc<Commands>,
    folders: Vec<PathBuf>,
    context: Arc<Context>,
    extensions: OnceCell<Extensions>,
}

impl Session {
    /// Builds the rig. Nothing is started until a turn needs it.
    pub(super) fn equip(self: &Arc<Self>, config: Arc<Config>) -> Result<Arc<Rig>> {
        let workspace = self.place.workspace(&config)?;
        let (events, gate) = (self.memory.events.clone(), self.gate.clone());
        let edits = Arc::new(Edits::new(workspace.clone(), gate.clone(), events.clone(), self.log.clone(), &config));
        let (mask, spill) = (Arc::new(Mask::new(provider::keys(&config), workspace.clone())), Arc::new(Spill::new()));
        workspace.allow_outside(spill.folder(), Access::Read);
        let kit = Arc::new(Kit { config, workspace, gate, events, edits, spill, mask, saved: self.saved });

        let session = Arc::downgrade(self);
        let on_finished = move || session.upgrade().iter().for_each(Self::on_job_finished);
        let rig = Arc::new(Rig {
            commands: Commands::new(kit.clone(), Box::new(on_finished)),
            folders: self.place.folders.lock().clone(),
            context: Arc::new(Context::new(Arc::downgrade(self), kit.workspace.clone())),
            kit,
            extensions: OnceCell::new(),
        });
        *self.rig.lock() = Some(rig.clone());
        Ok(rig)
    }

    /// The agent for one turn, with the conversation's prefix in place.
    pub(super) async fn agent(self: &Arc<Self>, cancel: &CancellationToken) -> Result<Agent> {
        let rig = self.rig_for(self.trusted_config(cancel).await?)?;
        let (connection, extensions) =
            tokio::join!(self.model.connect(self.choices(), &self.memory.events), self.extensions(&rig));
        let (connection, kit, config) = (connection?, &rig.kit, self.model.config());
        let settings = &config.settings;

        let mut hooks: Vec<Arc<dyn Hook>> = vec![rig.context.clone()];
        hooks.extend(extensions.hooks());
        let limits = Limits {
            steps: settings.agent.max_steps,
            tokens: settings.agent.token_budget,
            cost_usd: settings.agent.cost_budget,
            is_poll: tools::commands::is_poll,
        };
        let mut agent = Agent {
            memory: self.memory.clone(),
            provider: connection.provider.clone(),
            tools: Vec::new(),
            hooks,
            filter: Some(filter(kit)),
            limits,
            thinking: settings.model.thinking,
            context_window: connection.context_window,
        };

        let reading = [tools::finding::tools(kit), tools::editor::tools(kit)].concat();
        let investigator = Agent {
            tools: enabled(settings, [vec![read_file::tool(kit, Reader::SubAgent)], reading.clone()]),
            ..agent.clone()
        };
        let planning = vec![tools::todo::tool(self.memory.clone()), tools::task::tool(investigator)];
        let files = tools::files::tools(kit, connection.prefers_patch);
        agent.tools = enabled(settings, [files, reading, rig.commands.tools(), planning, extensions.tools()]);

        let model = format!("{}/{}", connection.name, connection.model);
        // A prompt that was made for other folders, as in a session from elsewhere, would mislead the model.
        let folders = instructions::folders(&kit.workspace);
        let is_for_here = self.memory.read(|it| it.prefix().is_some_and(|prefix| prefix.system.contains(&folders)));
        if !is_for_here || !self.memory.has_prefix(&agent.tools, &model) {
            let system = instructions::system_prompt(kit, &config, &extensions.prompt()).await;
            self.memory.set_prefix(&agent.tools, model, system)?;
        }
        Ok(agent)
    }

    pub(super) async fn extensions<'a>(&self, rig: &'a Rig) -> &'a Extensions {
        let start = || {
            rig.kit.config.warnings.iter().for_each(|warning| self.memory.events.notice(Severity::Warning, warning));
            Extensions::start(rig.kit.clone(), &rig.commands, self.more_servers.lock().clone())
        };
        rig.extensions.get_or_init(start).await
    }

    /// The rig, built anew if its tools depend on something that has changed.
    pub(super) fn rig_for(self: &Arc<Self>, config: Config) -> Result<Arc<Rig>> {
        let (rig, config) = (self.rig(), Arc::new(config));
        self.model.set_config(config.clone());
        if rig.folders == *self.place.folders.lock() && suits_the_same_tools(&rig.kit.config.settings, &config.settings)
        {
            return Ok(rig);
        }
        ensure!(
            !self.has_running_jobs(),
            "the permissions, extensions or folders have changed, and cannot be applied while background jobs run; end those with /jobs"
        );
        tracing::info!(session = %self.id, "settings changed on disk");
        self.keep_job_notes(&rig);
        self.equip(config)
    }
}

fn enabled<const N: usize>(settings: &Settings, groups: [Vec<Arc<dyn Tool>>; N]) -> Vec<Arc<dyn Tool>> {
    let disabled = &settings.agent.disabled_tools;
    let is_disabled =
        |name: &str| names_match(disabled, name) || (name.starts_with("job_") && names_match(disabled, "run_command"));
    groups.into_iter().flatten().filter(|tool| !is_disabled(&tool.spec().name)).collect()
}

/// Secrets are masked first, so that a spill file holds none.
fn filter(kit: &Arc<Kit>) -> Filter {
    let kit = kit.clone();
    Arc::new(move |text| {
        let kit = kit.clone();
        async move { kit.spill.bound(kit.masked(text).await) }.boxed()
    })
}

/// Whether two settings differ only in what is read afresh for each turn: the model and the guards.
fn suits_the_same_tools(old: &Settings, new: &Settings) -> bool {
    (&old.commands, &old.search, &old.extensions, &old.model.providers, &old.model.ca_file)
        == (&new.commands, &new.search, &new.extensions, &new.model.providers, &new.model.ca_file)
        && (&old.agent.deny, old.agent.diagnostics_wait_ms) == (&new.agent.deny, new.agent.diagnostics_wait_ms)
}
