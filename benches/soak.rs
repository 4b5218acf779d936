//! Mixed turns, typing, cancels, jobs and provider faults for `PILCROW_SOAK_MINUTES` (default 30). Linux only.
//!
//! It fails if memory, threads, descriptors, processes or temporary files are still growing in the last third.

#[path = "../tests/it/harness/mod.rs"]
mod harness;
mod support;

use std::time::{Duration, Instant};

use harness::*;
use pilcrow::protocol::{Decision, EventKind, Mode, NewParams};
use support::*;

const SAMPLES: u32 = 6;

fn main() {
    let minutes: f64 = std::env::var("PILCROW_SOAK_MINUTES").map_or(30.0, |minutes| minutes.parse().unwrap());
    let setup = Setup::new()
        .service("sync")
        .setting("context_window", 20_000)
        .setting("allow_commands", ["echo", "sleep", "seq"]);
    let mut t = setup.file("a.rs", source(2000)).start();
    t.model.keep_only_latest();
    t.open("a.rs");
    let mut step = 0;
    t.model.otherwise(move |request| {
        step += 1;
        match step % 13 {
            _ if request.tool_names().is_empty() => say("A summary."),
            0 => call("read_file", json!({"path": "a.rs", "offset": step % 1000 + 1, "limit": 50})),
            1 => call("search", json!({"pattern": format!("value_{}", step % 99)})),
            2 => edit("a.rs", "fn item_1000(", "fn item_1000x("),
            3 => edit("a.rs", "fn item_1000x(", "fn item_1000("),
            4 => run(if step % 10 == 0 { "seq 100000" } else { "echo hello" }),
            5 => call("run_command", json!({"command": "sleep 0.05", "background": true})),
            6 => Reply::error(503, "busy").header("retry-after-ms", "5"),
            7 if step % 5 == 0 => say("dropped").cut(),
            8 => say("stalled").stall(),
            _ => say("Some ").thinking("hm").text("words."),
        }
    });

    println!(
        "| minute | turns | memory (KiB) | threads | descriptors | processes | temporary files |\n|---:|---:|---:|---:|---:|---:|---:|"
    );
    let (start, mut turns, mut samples) = (Instant::now(), 0, Vec::new());
    for sample in 1..=SAMPLES {
        // The least of several readings, since a job or a worker thread may be alive at any one of them.
        let mut least = [u64::MAX; 5];
        let end = Duration::from_secs_f64(minutes * 60.0) * sample / SAMPLES;
        while start.elapsed() < end {
            one_turn(&mut t, turns);
            turns += 1;
            if start.elapsed() > end - end / sample / 4 && turns % 10 == 0 {
                let now = resources(&mut t);
                least = std::array::from_fn(|index| least[index].min(now[index]));
            }
        }
        let cells: String = least.iter().map(|count| format!(" {count} |")).collect();
        println!("| {:.0} | {turns} |{cells}", end.as_secs_f64() / 60.0);
        samples.push(least);
    }
    let (earlier, last) = (samples[SAMPLES as usize * 2 / 3 - 1], samples[SAMPLES as usize - 1]);
    assert!(
        earlier.iter().zip(last).all(|(earlier, last)| last <= earlier + earlier / 10 + 2),
        "something keeps growing"
    );
}

fn one_turn(t: &mut Server, turn: u64) {
    if turn.is_multiple_of(200) {
        t.ask("pilcrow/session/close", json!({}));
        t.new_session(NewParams {
            mode: Some(if turn.is_multiple_of(400) { Mode::Ask } else { Mode::Auto }),
            ..NewParams::default()
        });
    }
    t.type_after("a.rs", "", "// typing\n");
    t.replace("a.rs", "// typing\n", "");
    // A finished job may have started a turn of its own.
    let id = t.ask("pilcrow/turn/steer", json!({"text": "go on"}))["turnId"].clone();
    loop {
        let event = t.next_event();
        match event.kind {
            EventKind::Approval(approval) => drop(t.raw(
                "pilcrow/approval/answer",
                json!({"approvalId": approval.approval_id, "decision": Decision::Accept}),
            )),
            EventKind::Text { text } if text.contains("stalled") => t.cancel(),
            EventKind::TurnEnded { .. } if json!(event.turn_id) == id => break,
            _ => {}
        }
    }
    t.events.clear();
    std::thread::sleep(Duration::from_millis(100));
}

fn resources(t: &mut Server) -> [u64; 5] {
    let pid = t.pid();
    let count = |line: String| t.sh(&format!("{line} | wc -l")).trim().parse().unwrap();
    let counted =
        [format!("ls /proc/{pid}/fd"), format!("ps -o pid= --ppid {pid}"), "find ../tmp -type f".into()].map(count);
    [status(t, "VmRSS"), status(t, "Threads"), counted[0], counted[1], counted[2]]
}
