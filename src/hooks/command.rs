//! A hook from the settings: a shell command that reads one JSON object and may print one.

use anyhow::{Context, Result};
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::program::{self, Surroundings};
use super::{Hook, Ruling};
use crate::config::{HookEvent, HookSettings, names_match};
use crate::conversation::{Message, Reply, ToolResult};
use crate::seam::Request;

/// Runs one command at one event.
pub struct CommandHook {
    settings: HookSettings,
    around: Surroundings,
}

/// Unknown fields are errors, so that a misspelt denial does not allow.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Output {
    note: Option<String>,
    decision: Option<Decision>,
    reason: Option<String>,
    arguments: Option<Map<String, Value>>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Decision {
    Allow,
    Deny,
}

impl CommandHook {
    /// Starts nothing yet.
    pub fn new(settings: HookSettings, around: Surroundings) -> Self {
        Self { settings, around }
    }

    /// Whether its `tools` take in this one.
    pub fn covers(&self, tool: &str) -> bool {
        self.settings.tools.is_empty() || names_match(&self.settings.tools, tool)
    }

    /// Runs the command if `event` is its own.
    async fn fire(&self, event: HookEvent, facts: impl FnOnce() -> Value) -> Result<Output> {
        if event != self.settings.event {
            return Ok(Output::default());
        }
        let mut input = facts();
        input["event"] = json!(event);
        input["workspace"] = json!(self.around.root.to_string_lossy());
        let output = async {
            let printed = program::run(&self.settings, &self.around, format!("{input}\n").as_bytes()).await?;
            match printed.trim_ascii() {
                [] => Ok(Output::default()),
                json => serde_json::from_slice(json)
                    .context("it may print only one JSON object; send other output to stderr with >&2"),
            }
        };
        output.await.with_context(|| format!("the hook `{:.80}` failed", self.settings.command.trim()))
    }

    async fn note(&self, event: HookEvent, facts: impl FnOnce() -> Value) -> Result<Option<String>> {
        let note = self.fire(event, facts).await?.note;
        Ok(note.filter(|note| !note.trim().is_empty()))
    }
}

#[async_trait]
impl Hook for CommandHook {
    async fn session_start(&self) -> Result<Option<String>> {
        self.note(HookEvent::SessionStart, || json!({})).await
    }

    async fn before_request(&self, request: Request<'_>) -> Result<Option<String>> {
        let Request { prefix, messages, .. } = request;
        let facts = || json!({"model": prefix.model, "messages": messages.len(), "prompt": new_prompt(request)});
        self.note(HookEvent::BeforeRequest, facts).await
    }

    async fn after_request(&self, reply: &Reply) -> Result<()> {
        let calls = || reply.calls().map(|call| &call.name).collect::<Vec<_>>();
        let facts = || json!({"text": reply.text(), "calls": calls(), "usage": reply.usage});
        self.fire(HookEvent::AfterRequest, facts).await.map(drop)
    }

    async fn before_tool(&self, name: &str, arguments: &Value) -> Result<Ruling> {
        if !self.covers(name) {
            return Ok(Ruling::Allow);
        }
        let output = self.fire(HookEvent::BeforeTool, || json!({"tool": name, "arguments": arguments})).await?;
        if output.decision == Some(Decision::Deny) {
            return Ok(Ruling::Deny(output.reason.unwrap_or_else(|| "no reason given".into())));
        }
        Ok(output.arguments.map_or(Ruling::Allow, |arguments| Ruling::Rewrite(arguments.into())))
    }

    async fn after_tool(&self, arguments: &Value, result: &ToolResult) -> Result<Option<String>> {
        if !self.covers(&result.name) {
            return Ok(None);
        }
        let ToolResult { name, ok, content, .. } = result;
        let facts = || json!({"tool": name, "arguments": arguments, "ok": ok, "output": content.text});
        self.note(HookEvent::AfterTool, facts).await
    }

    async fn turn_end(&self, reply: &Reply) -> Result<Option<String>> {
        self.note(HookEvent::TurnEnd, || json!({"text": reply.text()})).await
    }
}

/// What the user has written since the model last answered.
pub fn new_prompt<'a>(request: Request<'a>) -> Option<&'a str> {
    let mut unanswered =
        request.messages.iter().rev().take_while(|message| !matches!(***message, Message::Assistant(_)));
    unanswered.find_map(|message| if let Message::User(content) = &**message { Some(&*content.text) } else { None })
}
