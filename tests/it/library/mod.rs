//! The library, through its public interface.

mod examples;
mod models;
mod stopping;
mod supervision;
mod turns;

use std::sync::Arc;

use pilcrow::{Effect, Error, Event, EventStream, Message, Model, Reply, Tool, ToolCall, ToolResult, tool};
use serde_json::json;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Nothing {}

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Add {
    /// The first term.
    a: i64,
    b: i64,
}

fn add() -> Arc<dyn Tool> {
    tool("add", "Adds.", Effect::Reads, async |Add { a, b }, _| Ok((a + b).to_string()))
}

/// Answers a prompt by calling the tool that it names, and a result by repeating it.
fn obey(messages: &[Arc<Message>]) -> Reply {
    match &**messages.last().unwrap() {
        Message::User(prompt) => {
            let (name, arguments) = prompt.text.split_once(' ').unwrap_or((&prompt.text, "{}"));
            ToolCall::new(name, serde_json::from_str(arguments).unwrap()).into()
        }
        Message::Result(ToolResult { content, .. }) => content.text.as_str().into(),
        other => json!(other).to_string().into(),
    }
}

fn obedient() -> Model {
    Model::from_fn(async |call| Ok(obey(&call.messages)))
}

async fn rest(mut events: EventStream) -> Vec<Result<Event, Error>> {
    let mut all = Vec::new();
    while let Some(event) = events.next().await {
        all.push(event);
    }
    all
}

async fn until_a_tool_runs(events: &mut EventStream) {
    while !matches!(events.next().await.unwrap().unwrap(), Event::ToolStarted { .. }) {}
}
