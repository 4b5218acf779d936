//! What extensions cost through the real server: skills at the first request, an MCP call, a hook, and a long trace.

#[path = "../tests/it/harness/mod.rs"]
#[allow(unused_imports, reason = "the benchmark uses a part of the harness")]
mod harness;

use std::time::{Duration, Instant};

use harness::*;
use pilcrow::protocol::Mode;

const REPEATS: usize = 31;
const ROUNDS: u32 = 200;
const TRACE_STEPS: u32 = 100;

fn main() {
    skills();
    let plain = || Setup::new().mode(Mode::Auto).file("a.txt", "one\n");
    let read = |n| call("read_file", json!({"path": "a.txt", "limit": n}));
    println!("\nA round of read_file: {:.2?}", round(&mut plain().start(), read));
    let hook = json!([{"event": "before_tool", "command": "true"}]);
    println!("  with a command hook: {:.2?}", round(&mut plain().setting("hooks", hook).start(), read));

    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/extensions/server.sh");
    let more: String = (7..=50).map(|n| format!("tool{n} ")).collect();
    let server = json!({"command": "sh", "args": [script], "env": {"MORE_TOOLS": more}});
    let mcp = plain().file("../home/mcp.json", json!({"mcpServers": {"s": server}}).to_string());
    let mut t = mcp.setting("allow_tools", ["*"]).start();
    let time = round(&mut t, |n| call("mcp__s__hello", json!({"n": n})));
    let offered = t.last_request().tool_names().iter().filter(|name| name.starts_with("mcp__")).count();
    println!("A round of one of {offered} MCP tools on stdio: {time:.2?}");
    trace(&mut plain().setting("context_window", 100_000_000).start());
}

/// The sizes take turns, so that a busy moment of the machine falls on all alike.
fn skills() {
    let mut sizes = [0, 50, 500, 5000].map(|count| (count, with_skills(count), Vec::new()));
    for _ in 0..REPEATS {
        for (_, setup, times) in &mut sizes {
            let before = setup.model.requests().len();
            let start = Instant::now();
            let mut t = setup.start();
            t.send("Rotate the credentials of service 7, then update the runbook");
            t.model_request(before + 1);
            times.push(start.elapsed());
            t.finish().done();
        }
    }
    println!(
        "From spawn to the first request, the median of {REPEATS}:\n{:>7} {:>10} {:>10} {:>9}",
        "skills", "time", "added", "bytes"
    );
    sizes.iter_mut().for_each(|(_, _, times)| times.sort());
    let base = sizes[0].2[REPEATS / 2];
    for (count, setup, times) in &sizes {
        let (time, bytes) = (times[REPEATS / 2], setup.last_request().body.len());
        println!("{count:>7} {time:>10.2?} {:>10.2?} {bytes:>9}", time.saturating_sub(base));
    }
}

/// Skills of about 5 KB, in 20 categories.
fn with_skills(count: usize) -> Setup {
    let setup = Setup::new();
    setup.model.otherwise(|_| say("Done."));
    let body = "1. Check the dashboard, and write down what it shows.\n".repeat(90);
    for n in 0..count {
        let front = format!(
            "name: operate-service{n}\ndescription: Deploys, restarts and debugs service{n}. Use when the user asks about \
             its alerts, credentials, logs or releases, or when one of its health checks fails.\nlicense: MIT\n\
             metadata:\n  version: \"1.{n}\"\nplatforms: [linux, macos]\n"
        );
        setup.write(
            format!("../home/skills/team{}/operate-service{n}/SKILL.md", n % 20),
            format!("---\n{front}---\n{body}"),
        );
    }
    setup
}

/// The mean time of a round in one long turn.
fn round(t: &mut Server, reply: impl Fn(u32) -> Reply) -> Duration {
    t.model.keep_only_latest();
    t.model.push([say("Ready.")].into_iter().chain((1..=ROUNDS).map(reply)).chain([say("Done.")]));
    t.turn("Start").done();
    let start = Instant::now();
    let turn = t.turn("Go");
    let elapsed = start.elapsed();
    assert!(turn.done().outcomes().iter().all(|outcome| outcome.ok));
    elapsed / ROUNDS
}

/// A session of replies with 99 calls each.
fn trace(t: &mut Server) {
    let read = |reply: Reply, n: u32| reply.call("read_file", json!({"path": "a.txt", "limit": n}));
    let replies = (0..TRACE_STEPS).map(|step| (1..100).map(|n| 100 * step + n).fold(Reply::default(), read));
    t.model.keep_only_latest();
    t.model.push(replies.chain([say("Done.")]));
    t.turn("Go").done();
    let (session, messages, start) = (t.session(), t.last_request().messages().len(), Instant::now());
    assert!(t.pilcrow(&["trace", session.as_str(), "--out", "trace.html"]).output().unwrap().status.success());
    println!("A trace of {messages} messages: {:.2?}, {} bytes", start.elapsed(), t.bytes("trace.html").len());
}
