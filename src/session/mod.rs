//! Sessions: each joins one agent to its tools, approvals and log. [`Host`] and [`Session`] are the only API that the
//! front ends call.

mod attachments;
mod context;
mod history;
mod host;
mod instructions;
mod logging;
mod model;
mod place;
mod rig;
mod slash;
mod trust;
mod turns;
mod undo;

use std::sync::Arc;

use anyhow::{Result, ensure};
pub use host::Host;
use model::Model;
use parking_lot::Mutex;
pub use place::Place;
use rig::Rig;
use tokio::sync::watch;
use turns::Activity;

use crate::agent::Memory;
use crate::config::Config;
use crate::conversation::{Choices, Entry, Message};
use crate::events::Events;
use crate::mcp::ServerConfig;
use crate::permission::Gate;
use crate::protocol::{
    AnswerParams, AnswerResponse, Approval, ApprovalKind, ConfigureParams, EventKind, FocusParams, Job, JobId,
    JobOutputResponse, JobState, SessionId, SessionState,
};
use crate::store::Log;
use crate::workspace::Workspace;

/// The failures that a front end treats apart, beside the store's.
#[derive(Debug, thiserror::Error)]
pub enum SessionError {
    #[error("the session is busy: a turn is running. Wait for it, cancel it, or steer it")]
    Busy,
}

pub struct Session {
    id: SessionId,
    name: Mutex<Option<String>>,
    /// `false` if the session is kept in memory only.
    saved: bool,
    place: Arc<Place>,
    log: Arc<Log>,
    memory: Arc<Memory>,
    gate: Arc<Gate>,
    model: Model,
    /// Set as soon as the session exists; it needs a way back to it.
    rig: Mutex<Option<Arc<Rig>>>,
    activity: watch::Sender<Activity>,
    /// MCP servers that the front end brings.
    more_servers: Mutex<Vec<ServerConfig>>,
    told_focus: Mutex<FocusParams>,
    /// The repository's settings that the user has declined to trust.
    distrusted: Mutex<Option<String>>,
}

impl Session {
    fn open(place: Arc<Place>, config: Config, log: Log, name: Option<String>, saved: bool) -> Result<Arc<Self>> {
        let (id, log, config) = (log.id().clone(), Arc::new(log), Arc::new(config));
        let events = Events::new(id.clone(), place.sink.clone());
        let memory = Arc::new(Memory::open(Some(log.clone()), events.clone())?);
        let gate = Gate::new(events, memory.read(|it| it.choices.mode).unwrap_or(config.settings.agent.mode));
        let asked = memory.clone();
        gate.on_open(move |kind| {
            // Without the entry, a crash is handled as if the call may have run, which is the safe side.
            let _ = (kind != ApprovalKind::Trust).then(|| asked.append([Entry::Asked]));
        });
        let session = Arc::new(Self {
            id,
            name: Mutex::new(name),
            saved,
            place,
            log,
            memory,
            gate,
            model: Model::new(config.clone()),
            rig: Mutex::default(),
            activity: watch::Sender::default(),
            more_servers: Mutex::default(),
            told_focus: Mutex::default(),
            distrusted: Mutex::default(),
        });
        session.equip(config)?;
        Ok(session)
    }

    pub fn id(&self) -> &SessionId {
        &self.id
    }

    pub fn workspace(&self) -> Arc<Workspace> {
        self.rig().kit.workspace.clone()
    }

    /// Adds MCP servers to those of the settings. Call it before the first turn.
    pub fn add_mcp_servers(&self, servers: Vec<ServerConfig>) {
        self.more_servers.lock().extend(servers);
    }

    pub fn state(&self) -> SessionState {
        let config = self.model.config();
        let settings = &config.settings.model;
        let connection = self.model.connection_for(&self.choices());
        self.memory.read(|it| {
            let Choices { provider, model, thinking, .. } = it.choices.clone();
            let usual_model = settings.model.clone().filter(|_| provider.is_none());
            SessionState {
                name: self.name.lock().clone(),
                mode: self.gate.mode(),
                provider: connection.as_ref().map(|it| it.name.clone()).or(provider).or(settings.provider.clone()),
                model: connection.as_ref().map(|it| it.model.clone()).or(model).or(usual_model),
                thinking: thinking.unwrap_or(settings.thinking),
                usage: it.usage,
                turn_usage: it.turn_usage,
                context_tokens: it.tokens(),
                context_window: connection.map(|it| it.context_window).or(settings.context_window),
                todo: it.todo.clone(),
            }
        })
    }

    /// A new mode or thinking level holds from the next step, a new model from the next turn.
    pub fn configure(&self, change: ConfigureParams) -> Result<SessionState> {
        let old = self.choices();
        let new = Choices {
            mode: change.mode.or(old.mode),
            model: change.model.or(old.model.clone().filter(|_| change.provider.is_none())),
            provider: change.provider.or(old.provider.clone()),
            thinking: change.thinking.or(old.thinking),
        };
        ensure!(
            [&new.provider, &new.model].into_iter().flatten().all(|name| !name.trim().is_empty()),
            "a name is empty"
        );
        if new != old {
            tracing::info!(session = %self.id, ?new.mode, ?new.provider, ?new.model, ?new.thinking, "settings changed");
            self.memory.append([Entry::Choices(new.clone())])?;
        }
        if let Some(mode) = change.mode {
            if mode != self.gate.mode() && self.memory.read(|it| it.prefix().is_some()) {
                self.memory.queue(Message::note(mode.explained()), None)?;
            }
            self.gate.set_mode(mode);
        }
        Ok(self.announce())
    }

    pub fn approvals(&self) -> Vec<Approval> {
        self.gate.approvals()
    }

    pub async fn answer(&self, answer: AnswerParams) -> Result<AnswerResponse> {
        // Stored first, so that after a crash the call is never taken for one that cannot have run.
        if self.gate.is_open(&answer.approval_id) && self.memory.read(|it| it.is_waiting()) {
            self.memory.append([Entry::Answered])?;
        }
        self.gate.answer(answer).await
    }

    pub fn jobs(&self) -> Vec<Job> {
        self.rig().commands.jobs()
    }

    pub fn has_running_jobs(&self) -> bool {
        self.jobs().iter().any(|job| job.state == JobState::Running)
    }

    pub fn job_output(&self, id: &JobId) -> Result<JobOutputResponse> {
        self.rig().commands.output(id)
    }

    pub fn kill_job(&self, id: &JobId) -> Result<()> {
        self.rig().commands.kill(id)
    }

    fn rename(&self, name: &str) -> Result<()> {
        self.log.store().rename(&self.id, name)?;
        *self.name.lock() = Some(name.to_owned());
        self.announce();
        Ok(())
    }

    /// Sends the state as an event.
    fn announce(&self) -> SessionState {
        let state = self.state();
        self.memory.events.emit(EventKind::State { state: state.clone() });
        state
    }

    fn choices(&self) -> Choices {
        self.memory.read(|it| it.choices.clone())
    }

    fn rig(&self) -> Arc<Rig> {
        self.rig.lock().clone().expect("equipped when it was opened")
    }
}
