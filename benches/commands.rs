//! What a command costs through the real server: a round, the sandbox, change tracking, a flood and a cancel.

#[path = "../tests/it/harness/mod.rs"]
#[allow(unused_imports, reason = "the benchmark uses a part of the harness")]
mod harness;

use std::time::{Duration, Instant};

use harness::*;
use pilcrow::protocol::{EventKind, Mode};

const ROUNDS: u32 = 20;
const REPEATS: usize = 7;

fn main() {
    let place = Setup::new();
    let shell = median(|| timed(|| drop(place.command("bash").args(["-c", "echo"]).output().unwrap())));
    println!("bash -c echo, alone: {shell:.2?}\n");
    println!("One round of `echo`, with change tracking. \"added\" is all that it costs beyond bash alone.");
    println!("{:>7} {:>8} {:>10} {:>10} {:>10}", "files", "sandbox", "first", "round", "added");
    for files in [100, 20_000] {
        let setup = repository(files);
        for sandbox in [false, true] {
            let mut t = setup.clone().setting("sandbox", sandbox).start();
            t.model.keep_only_latest();
            t.session();
            let first = rounds(&mut t, 1);
            let round = median(|| {
                // A session of its own, so that the length of the conversation is not what is measured.
                t.new_session(Default::default());
                rounds(&mut t, 1);
                rounds(&mut t, ROUNDS)
            });
            println!("{files:>7} {sandbox:>8} {first:>10.2?} {round:>10.2?} {:>10.2?}", round.saturating_sub(shell));
        }
    }
    flood();
    cancel();
}

/// A git repository with ten files to a folder, and a secret.
fn repository(files: usize) -> Setup {
    let setup = Setup::new().mode(Mode::Auto).file(".gitignore", ".env\n").file(".env", "TOKEN=dummy-41\n");
    for file in 0..files {
        setup.write(format!("src/{}/{}/{file}.rs", file / 500, file / 10), format!("fn f{file}() {{}}\n").repeat(100));
    }
    setup.commit();
    setup
}

/// The mean time of a round in a turn of `count` commands.
fn rounds(t: &mut Server, count: u32) -> Duration {
    t.model.push((0..count).map(|round| run(&format!("echo $(({round} + 1000))"))).chain([say("Done.")]));
    let start = Instant::now();
    let turn = t.turn("Go");
    let elapsed = start.elapsed();
    assert_eq!(turn.done().outcomes().pop().unwrap().output, format!("{}\n", count + 999));
    elapsed / count
}

fn flood() {
    let setup = Setup::new().mode(Mode::Auto).setting("sandbox", false).setting("background_after_ms", 600_000);
    let mut t = setup.replies([run("yes 'a line of output' | head -c 10000000000"), say("Done.")]).start();
    let start = Instant::now();
    let turn = t.turn("Go").done();
    let elapsed = start.elapsed();
    assert_has(&turn.outcomes()[0].output, "of 10000000000 bytes");
    let pieces =
        turn.pick(|event| if let EventKind::ToolOutput { text, .. } = event { Some(text.len()) } else { None });
    let status = std::fs::read_to_string(format!("/proc/{}/status", t.pid())).unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("unknown").trim();
    let (events, streamed) = (pieces.len(), pieces.iter().sum::<usize>() / 1000);
    println!("\n10 GB of output: {elapsed:.2?}, peak memory {peak}, {streamed} kB streamed in {events} events");
}

fn cancel() {
    let mut t = Setup::new().mode(Mode::Auto).setting("sandbox", false).start();
    for (kind, line) in [("obeys", "echo ready; sleep 60"), ("ignores", "trap '' TERM; echo ready; sleep 60")] {
        let time = median(|| {
            t.model.push([run(line)]);
            t.send("Go");
            t.wait_for_text("ready");
            timed(|| {
                t.cancel();
                t.finish();
            })
        });
        println!("cancel of a command that {kind} TERM: {time:.2?}");
    }
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn median(measure: impl FnMut() -> Duration) -> Duration {
    let mut times: Vec<_> = std::iter::repeat_with(measure).take(REPEATS).collect();
    times.sort();
    times[REPEATS / 2]
}
