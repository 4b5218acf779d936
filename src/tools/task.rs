//! `task`: a sub-agent that investigates in a fresh context, and can only read.

use std::sync::Arc;

use anyhow::{Result, bail};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::typed;
use crate::agent::{Agent, Limits, Memory};
use crate::conversation::{Entry, Message};
use crate::events::Events;
use crate::hooks::{Hook, Ruling};
use crate::protocol::{EndReason, Event, EventKind, Input, SessionId, TurnCause};
use crate::seam::{Call, Effect, Tool};

const MAX_STEPS: u64 = 60;
const SYSTEM: &str = "You investigate a code base for another agent, with tools that only read. Search and read what \
you need, then answer once: the findings, briefly, with path:line for each. Say what you could not find.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    prompt: String,
}

/// `parent` has the tools that sub-agents get. They use its model, and their usage counts as its own.
pub fn tool(parent: Agent) -> Arc<dyn Tool> {
    let description =
        "Have a read-only sub-agent investigate and report. It sees only the prompt. Several can run at once.";
    typed("task", description, Effect::Reads, move |Arguments { prompt }, call| run(parent.clone(), prompt, call))
}

async fn run(parent: Agent, prompt: String, call: Call) -> Result<String> {
    let (account, progress) = (parent.memory.clone(), call.progress.clone());
    let relay = move |event: Event| match event.kind {
        EventKind::ToolStarted { title, .. } => progress(&format!("{title}\n")),
        // If the store fails, the parent's next entry says so.
        EventKind::Usage(usage) => drop(account.append([Entry::Spent(usage)])),
        _ => {}
    };
    let memory = Arc::new(Memory::open(None, Events::new(SessionId::default(), Arc::new(relay)))?);
    let (model, used, thinking) =
        parent.memory.read(|it| (it.prefix().map(|prefix| prefix.model.clone()), it.turn_usage, it.choices.thinking));
    memory.set_prefix(&parent.tools, model.unwrap_or_default(), SYSTEM.to_owned())?;
    memory.begin(&call.turn, TurnCause::User, Some((Input::default(), vec![Message::User(prompt.into())])), false)?;

    let limits = Limits {
        steps: parent.limits.steps.min(MAX_STEPS),
        tokens: parent.limits.tokens.map(|tokens| tokens.saturating_sub(used.total())),
        cost_usd: parent.limits.cost_usd.map(|cost| cost - used.cost_usd.unwrap_or(0.0)),
        ..parent.limits
    };
    let hooks = parent.hooks.iter().map(|hook| Arc::new(RulingsOnly(hook.clone())) as Arc<dyn Hook>).collect();
    let agent =
        Agent { memory: memory.clone(), hooks, limits, thinking: thinking.unwrap_or(parent.thinking), ..parent };
    let ending = agent.run(&call.turn, &call.cancel, std::future::pending()).await;
    let said = memory.read(|it| it.last_reply().map(|reply| reply.text())).unwrap_or_default();
    match ending.reason {
        EndReason::Done if !said.trim().is_empty() => Ok(said),
        _ => bail!("The sub-agent did not finish. {}\n{said}", ending.message.unwrap_or_default()),
    }
}

/// What a hook forbids is forbidden to sub-agents too. Its other parts are about the main conversation.
struct RulingsOnly(Arc<dyn Hook>);

#[async_trait]
impl Hook for RulingsOnly {
    async fn before_tool(&self, name: &str, arguments: &Value) -> Result<Ruling> {
        self.0.before_tool(name, arguments).await
    }
}
