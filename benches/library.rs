//! A turn of two requests and one tool call through the library, with a model that answers at once.

#[path = "../tests/it/harness/mod.rs"]
#[allow(unused_imports, reason = "the benchmark uses a part of the harness")]
mod harness;
mod support;

use std::num::NonZeroU64;
use std::time::Duration;

use harness::{call, json, say};
use pilcrow::client::model::{MODEL_NAME, ScriptedModel};
use pilcrow::{Agent, Builder, Effect, Message, Model, Store, ToolCall, tool};
use support::{median, row, timed};

const SIZES: [usize; 3] = [100, 100_000, 1_000_000];
const TURNS: usize = 9;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Nothing {}

fn main() {
    let function = Model::from_fn(async |call| {
        Ok(match call.messages.last().map(|last| &**last) {
            Some(Message::User(_)) => ToolCall::new("read", json!({})).into(),
            _ => pilcrow::Reply::from("Done."),
        })
    });
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path().join("turns.db")).unwrap();
    let server = ScriptedModel::start().unwrap();
    server.keep_only_latest();
    server.otherwise(|request| if request.number % 2 == 1 { call("read", json!({})) } else { say("Done.") });
    let settings = json!({"provider": "openai-chat", "base_url": server.origin() + "/v1", "model": MODEL_NAME});
    let remote = Model::new(settings, &[]).unwrap();

    println!("| bytes in the prompt, and in the tool's result | 100 | 100,000 | 1,000,000 |\n|---|---:|---:|---:|");
    row("a function, in memory", SIZES.map(|bytes| turn(bytes, |_| builder(&function))));
    let stored = |bytes| turn(bytes, |run| builder(&function).store(&store, format!("{bytes} {run}")));
    row("a function, in SQLite", SIZES.map(stored));
    row("HTTP on loopback, in memory", SIZES.map(|bytes| turn(bytes, |_| builder(&remote))));
}

/// With room enough that nothing is compacted.
fn builder(model: &Model) -> Builder {
    Agent::builder(model.clone().context_window(NonZeroU64::new(1 << 30).unwrap()))
}

/// The median time to build an agent and collect its first turn.
fn turn(bytes: usize, builder: impl Fn(usize) -> Builder) -> Duration {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let read =
        tool("read", "Read some text.", Effect::Reads, move |Nothing {}, _| async move { Ok("x".repeat(bytes)) });
    median(TURNS, |run| {
        let (builder, prompt) = (builder(run).tool(read.clone()), "x".repeat(bytes));
        let (time, answer) = timed(|| runtime.block_on(builder.build().unwrap().send(prompt).into_future()));
        assert_eq!(answer.unwrap().text, "Done.");
        time
    })
}
