//! Times what the library itself adds to a turn of two requests and one tool call. The model is a function that
//! answers at once, so this needs no key.
//!
//! ```sh
//! cargo run --release --example turn_time
//! ```

use std::num::NonZeroU64;
use std::time::Instant;

use anyhow::{Result, ensure};
use pilcrow::{Agent, Effect, Message, Model, Reply, Store, ToolCall, tool};
use serde_json::json;

const TURNS: usize = 21;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Read {
    bytes: usize,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let store = Store::open(folder.path().join("turns.db"))?;
    let read = tool("read", "Read some text.", Effect::Reads, async |Read { bytes }, _| Ok("x".repeat(bytes)));
    let model = Model::from_fn(async |call| {
        Ok(match call.messages.last().map(|last| &**last) {
            Some(Message::User(prompt)) => ToolCall::new("read", json!({"bytes": prompt.text.len()})).into(),
            _ => Reply::from("Done."),
        })
    });
    let builder = Agent::builder(model.context_window(NonZeroU64::MAX)).tool(read);

    println!("The median of {TURNS} turns, by the size of the prompt and of the tool's result:");
    for bytes in [100, 100_000, 1_000_000] {
        let stored = builder.clone().store(&store, bytes.to_string());
        for (place, agent) in [("memory", builder.clone().build()?), ("SQLite", stored.build()?)] {
            let mut times = Vec::new();
            for _ in 0..TURNS {
                let (turn, start) = (agent.send("x".repeat(bytes)), Instant::now());
                ensure!(turn.await?.text == "Done.");
                times.push(start.elapsed());
            }
            times.sort();
            println!("{bytes:>9} bytes, in {place}: {:.2?}", times[TURNS / 2]);
        }
    }
    Ok(())
}
