//! What a session's turns work with: its settings, workspace, tools and model.
//!
//! The settings are read again before each turn, and the rig is built anew if they or the folders have changed.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use futures::FutureExt;
use parking_lot::Mutex;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use super::context::Context;
use super::{Session, instructions};
use crate::agent::{Agent, Filter, Limits};
use crate::config::{Config, Settings, names_match};
use crate::conversation::{Choices, Entry, Prefix};
use crate::edit::Edits;
use crate::hooks::Hook;
use crate::permission::Verdict;
use crate::permission::rules::Mask;
use crate::process::Spill;
use crate::protocol::{Approval, ApprovalKind, JobState, Severity};
use crate::provider::{self, Choice, Connection};
use crate::seam::Tool;
use crate::tools::commands::Commands;
use crate::tools::extensions::Extensions;
use crate::tools::{self, Kit};
use crate::workspace::Access;

pub(super) struct Rig {
    pub kit: Arc<Kit>,
    pub commands: Arc<Commands>,
    folders: Vec<PathBuf>,
    /// The latest settings. They differ from the kit's only in what the tools do not depend on.
    config: Mutex<Arc<Config>>,
    context: Arc<Context>,
    extensions: OnceCell<Extensions>,
    connection: Mutex<Option<(Choice, Arc<Connection>)>>,
}

impl Session {
    /// Builds the rig. Nothing is started until a turn needs it.
    pub(super) fn equip(self: &Arc<Self>, config: Config) -> Result<Arc<Rig>> {
        let workspace = self.place.workspace(&config)?;
        let (events, gate) = (self.memory.events.clone(), self.gate.clone());
        let edits = Arc::new(Edits::new(workspace.clone(), gate.clone(), events.clone(), self.log.clone(), &config));
        let keys = provider::key_variables(&config)
            .iter()
            .filter_map(|name| config.environment.get(name).map(str::to_owned))
            .collect();
        let (mask, spill) = (Arc::new(Mask::new(keys, workspace.clone())), Arc::new(Spill::new()));
        workspace.allow_outside(spill.folder(), Access::Read);
        let kit =
            Arc::new(Kit { config: Arc::new(config), workspace, gate, events, edits, spill, mask, saved: self.saved });

        let session = Arc::downgrade(self);
        let on_finished = move || session.upgrade().iter().for_each(Self::on_job_finished);
        let rig = Arc::new(Rig {
            config: Mutex::new(kit.config.clone()),
            commands: Commands::new(kit.clone(), Box::new(on_finished)),
            folders: self.place.folders.lock().clone(),
            context: Arc::new(Context::new(Arc::downgrade(self), kit.workspace.clone())),
            kit,
            extensions: OnceCell::new(),
            connection: Mutex::default(),
        });
        *self.rig.lock() = Some(rig.clone());
        Ok(rig)
    }

    /// The agent for one turn, with the conversation's prefix in place.
    pub(super) async fn agent(self: &Arc<Self>, cancel: &CancellationToken) -> Result<Agent> {
        let rig = self.current_rig(cancel).await?;
        let (connection, extensions) = tokio::join!(rig.connect(self.choices()), self.extensions(&rig));
        let (connection, kit, config) = (connection?, &rig.kit, rig.config());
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
            tools: rig.enabled([vec![tools::files::read_file::unrecorded_tool(kit)], reading.clone()]),
            ..agent.clone()
        };
        let planning = vec![tools::todo::tool(self.memory.clone()), tools::task::tool(investigator)];
        let files = tools::files::tools(kit, connection.prefers_patch);
        agent.tools = rig.enabled([files, reading, rig.commands.tools(), planning, extensions.tools()]);

        let system = || instructions::system_prompt(kit, &config, &extensions.prompt());
        // A prompt that was made for other folders, as in a session from elsewhere, would mislead the model.
        let folders = instructions::folders(&kit.workspace);
        if let Some(old) = self.memory.read(|it| it.prefix().cloned()).filter(|old| !old.system.contains(&folders)) {
            self.memory.append([Entry::Prefix(Arc::new(Prefix { system: system()?, ..Prefix::clone(&old) }))])?;
        }
        self.memory.use_prefix(&agent.tools, format!("{}/{}", connection.name, connection.model), system)?;
        Ok(agent)
    }

    pub(super) async fn extensions<'a>(&self, rig: &'a Rig) -> &'a Extensions {
        let start = || {
            rig.kit.config.warnings.iter().for_each(|warning| self.memory.events.notice(Severity::Warning, warning));
            Extensions::start(rig.kit.clone(), self.more_servers.lock().clone())
        };
        rig.extensions.get_or_init(start).await
    }

    /// The rig for the settings as they are now, once the user has been asked about the repository's.
    pub(super) async fn current_rig(self: &Arc<Self>, cancel: &CancellationToken) -> Result<Arc<Rig>> {
        let mut config = self.place.config()?;
        if let Some(untrusted) =
            config.untrusted.clone().filter(|it| self.distrusted.lock().as_ref() != Some(&it.content))
        {
            let approval = Approval {
                kind: ApprovalKind::Trust,
                title: format!("Trust the settings in {}?", untrusted.file.display()),
                detail: Some(format!(
                    "They can start programs, change where code is sent, or widen permissions:\n\n{}",
                    untrusted.content
                )),
                ..Approval::default()
            };
            match self.gate.ask(approval, cancel).await {
                Verdict::Once | Verdict::Always => untrusted.trust()?,
                Verdict::Rejected { .. } => *self.distrusted.lock() = Some(untrusted.content),
                Verdict::Cancelled => {}
            }
            // If the file changed meanwhile, its new content is not the one that was trusted.
            config = self.place.config()?;
        }

        self.rig_for(config)
    }

    /// The rig, built anew if its tools depend on something that has changed.
    pub(super) fn rig_for(self: &Arc<Self>, config: Config) -> Result<Arc<Rig>> {
        let rig = self.rig();
        let has_new_folders = rig.folders != *self.place.folders.lock();
        if !has_new_folders && suits_the_same_tools(&rig.kit.config.settings, &config.settings) {
            let old = std::mem::replace(&mut *rig.config.lock(), Arc::new(config));
            if old.settings.model != rig.config().settings.model {
                rig.connection.lock().take();
            }
            return Ok(rig);
        }
        let has_jobs = rig.commands.jobs().iter().any(|job| job.state == JobState::Running);
        ensure!(
            !has_jobs,
            "the permissions, extensions or folders have changed, and cannot be applied while background jobs run; end those with /jobs"
        );
        tracing::info!(session = %self.id, "settings changed on disk");
        self.keep_job_notes(&rig);
        let rig = self.equip(config)?;
        Ok(rig)
    }
}

impl Rig {
    pub fn config(&self) -> Arc<Config> {
        self.config.lock().clone()
    }

    /// The connection, if it has been made for these choices.
    pub fn connection_for(&self, choices: &Choices) -> Option<Arc<Connection>> {
        let connection = self.connection.lock();
        let (made_for, connection) = connection.as_ref()?;
        (made_for.provider == choices.provider && made_for.model == choices.model).then(|| connection.clone())
    }

    async fn connect(&self, choices: Choices) -> Result<Arc<Connection>> {
        if let Some(connection) = self.connection_for(&choices) {
            return Ok(connection);
        }
        let choice = Choice { provider: choices.provider, model: choices.model };
        let connection = Arc::new(provider::connect(&self.config(), &choice).await?);
        connection.notice.iter().for_each(|notice| self.kit.events.notice(Severity::Info, notice));
        *self.connection.lock() = Some((choice, connection.clone()));
        Ok(connection)
    }

    fn enabled<const N: usize>(&self, groups: [Vec<Arc<dyn Tool>>; N]) -> Vec<Arc<dyn Tool>> {
        let config = self.config();
        let disabled = &config.settings.agent.disabled_tools;
        let is_disabled = |name: &str| {
            names_match(disabled, name) || (name.starts_with("job_") && names_match(disabled, "run_command"))
        };
        groups.into_iter().flatten().filter(|tool| !is_disabled(&tool.spec().name)).collect()
    }
}

/// Secrets are masked first, so that a spill file holds none.
fn filter(kit: &Arc<Kit>) -> Filter {
    let kit = kit.clone();
    Arc::new(move |text| {
        let kit = kit.clone();
        async move {
            kit.mask.refresh().await;
            kit.spill.bound(kit.mask.apply(text))
        }
        .boxed()
    })
}

/// Whether two settings differ only in what is read afresh for each turn: the model and the guards.
fn suits_the_same_tools(old: &Settings, new: &Settings) -> bool {
    (&old.commands, &old.search, &old.extensions, &old.model.providers, &old.model.ca_file)
        == (&new.commands, &new.search, &new.extensions, &new.model.providers, &new.model.ca_file)
        && (&old.agent.deny, old.agent.diagnostics_wait_ms) == (&new.agent.deny, new.agent.diagnostics_wait_ms)
}
