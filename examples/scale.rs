//! Runs many tool-using agents at once, and fails if the process ever needs too much memory. It reads that figure
//! from Linux's `/proc`.
//!
//! Each agent makes two requests, so use a local model, or few agents.
//!
//! ```sh
//! cargo run --example scale -- 1000 200    # agents, and the limit in MB
//! ```

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;
use pilcrow::{Agent, Effect, Model, tool};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::sync::watch;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Locker {
    number: usize,
}

#[tokio::main]
async fn main() -> Result<()> {
    let argument = |index, default| std::env::args().nth(index).map_or(Ok(default), |text| text.parse::<usize>());
    let usage = "usage: scale [AGENTS] [MEGABYTES]";
    let (count, limit) = (argument(1, 1000).context(usage)?, argument(2, 200).context(usage)?);
    // Each request in flight has a socket.
    let files = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files })?;

    // No call returns until every agent has made one, so all of them are in the middle of a turn together.
    let arrived = watch::Sender::new(0);
    let look_up = tool("code", "Look up a locker's code.", Effect::Reads, move |Locker { number }, _| {
        arrived.send_if_modified(|arrived| {
            *arrived += 1;
            *arrived == count
        });
        let mut arrived = arrived.subscribe();
        async move {
            arrived.wait_for(|&arrived| arrived >= count).await?;
            Ok(code(number))
        }
    });
    let builder = Agent::builder(Model::from_env()?).system("Use the tool once, and answer briefly.").tool(look_up);

    let start = Instant::now();
    let agents = (0..count).map(|_| builder.clone().build()).collect::<Result<Vec<_>, _>>()?;
    try_join_all(agents.iter().enumerate().map(async |(number, agent)| {
        let question = agent.send(format!("What is the code of locker {number}?"));
        let answer = question.deadline(Duration::from_secs(600)).await?.text;
        ensure!(answer.contains(&code(number)), "agent {number} answered {answer:?}");
        Ok(())
    }))
    .await?;

    let peak = peak_megabytes()?;
    println!("{count} agents answered in {:.1?}, with a peak of {peak:.1} MB", start.elapsed());
    ensure!(peak < limit as f64, "that is over the limit of {limit} MB");
    Ok(())
}

fn code(locker: usize) -> String {
    format!("K{locker:x}Z")
}

/// The most resident memory that the process has had.
fn peak_megabytes() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status").context("cannot read /proc/self/status")?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(kibibytes.context("the kernel reports no peak")?.trim().parse::<f64>()? * 1024.0 / 1e6)
}
