//! Describing an agent.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::ensure;

use super::{Agent, Error, Model, Store, Supervisor};
use crate::agent::Limits;
use crate::config::AgentSettings;
use crate::hooks::Hook;
use crate::protocol::Thinking;
use crate::seam::Tool;

/// Describes an [`Agent`]. Clone it to build many alike.
#[derive(Clone)]
#[must_use]
pub struct Builder {
    pub(super) model: Model,
    pub(super) system: String,
    pub(super) tools: Vec<Arc<dyn Tool>>,
    pub(super) hooks: Vec<Arc<dyn Hook>>,
    pub(super) thinking: Thinking,
    pub(super) limits: Limits,
    pub(super) max_restarts: u32,
    store: Option<(Store, String)>,
}

impl Builder {
    pub(super) fn new(model: Model) -> Self {
        Self {
            thinking: model.thinking(),
            model,
            system: "You are a helpful assistant.".into(),
            tools: Vec::new(),
            hooks: Vec::new(),
            limits: Limits {
                steps: AgentSettings::default().max_steps,
                tokens: None,
                cost_usd: None,
                is_poll: |_| false,
            },
            max_restarts: 3,
            store: None,
        }
    }

    /// Sets the system prompt. It replaces that of a stored conversation.
    pub fn system(self, prompt: impl Into<String>) -> Self {
        Self { system: prompt.into(), ..self }
    }

    /// Adds a tool, usually made with [`tool`](crate::tool). Its calls run without approval, unless a hook denies them.
    pub fn tool(self, tool: Arc<dyn Tool>) -> Self {
        self.tools([tool])
    }

    /// Adds several tools.
    pub fn tools(mut self, tools: impl IntoIterator<Item = Arc<dyn Tool>>) -> Self {
        self.tools.extend(tools);
        self
    }

    /// Adds a hook. Hooks are asked in the order in which they were added.
    ///
    /// ```
    /// use pilcrow::{Agent, Hook, Model, Ruling};
    ///
    /// struct NoDeleting;
    ///
    /// #[async_trait::async_trait]
    /// impl Hook for NoDeleting {
    ///     async fn before_tool(&self, _: &str, arguments: &serde_json::Value) -> anyhow::Result<Ruling> {
    ///         Ok(if arguments["action"] == "delete" { Ruling::Deny("Notes are kept.".into()) } else { Ruling::Allow })
    ///     }
    /// }
    ///
    /// # let model = Model::from_fn(async |_| Ok("Hello."));
    /// let agent = Agent::builder(model).tools(pilcrow::note_tools("notes.db".into())).hook(NoDeleting).build()?;
    /// # Ok::<(), pilcrow::Error>(())
    /// ```
    pub fn hook(mut self, hook: impl Hook + 'static) -> Self {
        self.hooks.push(Arc::new(hook));
        self
    }

    /// Sets how hard the model thinks, in place of the model's `thinking` setting.
    pub fn thinking(self, thinking: Thinking) -> Self {
        Self { thinking, ..self }
    }

    /// Sets the most model requests in one turn. The default is 1,000.
    pub fn max_steps(mut self, steps: u64) -> Self {
        self.limits.steps = steps;
        self
    }

    /// Sends no further request once a turn has used this many tokens, in and out.
    pub fn token_budget(mut self, tokens: u64) -> Self {
        self.limits.tokens = Some(tokens);
        self
    }

    /// Sends no further request once a turn has cost this many US dollars. The model's prices must be known.
    pub fn cost_budget(mut self, usd: f64) -> Self {
        self.limits.cost_usd = Some(usd);
        self
    }

    /// Sets how often in one turn the agent is restarted from its store after a panic. The default is 3.
    ///
    /// A panic in a tool needs no restart: it is that call's error.
    pub fn max_restarts(self, max_restarts: u32) -> Self {
        Self { max_restarts, ..self }
    }

    /// Keeps the conversation in `store` under `name`, and takes it up if it is there already. Without this, it is
    /// kept in memory for as long as the agent lives.
    pub fn store(self, store: &Store, name: impl Into<String>) -> Self {
        Self { store: Some((store.clone(), name.into())), ..self }
    }

    /// Checks the description, and reads the stored conversation if there is one. The model is not contacted yet.
    pub fn build(self) -> Result<Agent, Error> {
        self.check().map_err(Error::invalid)?;
        let log = self.store.as_ref().map(|(store, name)| store.conversation(name)).transpose()?;
        Ok(Agent(Arc::new(Supervisor::new(self, log).map_err(Error::failed)?)))
    }

    fn check(&self) -> anyhow::Result<()> {
        ensure!(self.limits.steps > 0, "max_steps must be at least 1");
        ensure!(self.limits.tokens != Some(0), "token_budget must be at least 1");
        ensure!(self.limits.cost_usd.is_none_or(|usd| usd > 0.0), "cost_budget must be more than 0");
        self.store.iter().try_for_each(|(_, name)| crate::store::check_name(name))?;
        let mut names = HashSet::new();
        for spec in self.tools.iter().map(|tool| tool.spec()) {
            let name = &spec.name;
            let is_plain = name.chars().all(|it| it.is_ascii_alphanumeric() || matches!(it, '_' | '-'));
            ensure!(
                is_plain && (1..=64).contains(&name.len()),
                "the tool name {name:?} must be 1 to 64 ASCII letters, digits, `_` or `-`"
            );
            ensure!(names.insert(name), "two tools are named {name:?}");
            ensure!(spec.parameters["type"] == "object", "the arguments of {name:?} must be a struct with braces");
        }
        Ok(())
    }
}
