//! A turn of two requests and one tool call through the library, with a model that answers at once.

#[path = "../tests/it/harness/mod.rs"]
#[allow(unused_imports, reason = "the benchmark uses a part of the harness")]
mod harness;
mod support;

use std::num::NonZeroU64;
use std::time::Duration;

use futures::future::join_all;
use harness::{call, json, say};
use pilcrow::client::model::{MODEL_NAME, ScriptedModel};
use pilcrow::{Agent, Builder, Effect, Message, Model, Store, ToolCall, tool};
use support::{median, row, timed};

/// Agents at once, and the bytes in each one's prompt and in its tool's result.
const SIZES: [(usize, usize); 4] = [(1, 100), (1, 100_000), (1, 1_000_000), (100, 100)];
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
    server.otherwise(|request| {
        let has_result = memchr::memmem::find(&request.body, b"tool_call_id").is_some();
        if has_result { say("Done.") } else { call("read", json!({})) }
    });
    let settings = json!({"provider": "openai-chat", "base_url": server.origin() + "/v1", "model": MODEL_NAME});
    let remote = Model::new(settings, &[]).unwrap();

    println!("| | 100 bytes | 100 kB | 1 MB | 100 agents at once |\n|---|---:|---:|---:|---:|");
    row("a function, in memory", SIZES.map(|size| turns(size, || builder(&function))));
    let stored = || builder(&function).store(&store, fastrand::u64(..).to_string());
    row("a function, in SQLite", SIZES.map(|size| turns(size, stored)));
    row("HTTP on loopback, in memory", SIZES.map(|size| turns(size, || builder(&remote))));
}

/// With room enough that nothing is compacted.
fn builder(model: &Model) -> Builder {
    Agent::builder(model.clone().context_window(NonZeroU64::new(1 << 30).unwrap()))
}

/// The median time to build the agents and collect the first turn of each, on one thread.
fn turns((agents, bytes): (usize, usize), builder: impl Fn() -> Builder) -> Duration {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let read =
        tool("read", "Read some text.", Effect::Reads, move |Nothing {}, _| async move { Ok("x".repeat(bytes)) });
    median(TURNS, |_| {
        let plans: Vec<_> = (0..agents).map(|_| (builder().tool(read.clone()), "x".repeat(bytes))).collect();
        let turns = plans.into_iter().map(|(builder, prompt)| builder.build().unwrap().send(prompt).into_future());
        let (time, answers) = timed(|| runtime.block_on(join_all(turns)));
        answers.into_iter().for_each(|answer| assert_eq!(answer.unwrap().text, "Done."));
        time
    })
}
