//! What a command costs through the real server: a round, a flood and a cancel. `search` has what grows with the
//! repository.

#[path = "../tests/it/harness/mod.rs"]
#[allow(unused_imports, reason = "the benchmark uses a part of the harness")]
mod harness;
mod support;

use std::time::{Duration, Instant};

use harness::*;
use pilcrow::protocol::{EventKind, Mode};
use support::{median, row, status, timed};

const ROUNDS: u32 = 20;
const RUNS: usize = 7;

fn main() {
    println!("| in a repository of 100 files | |\n|---|---:|");
    let setup = repository();
    let alone = |line: &[&str]| {
        median(RUNS, |_| {
            timed(|| assert!(setup.command(line[0]).args(&line[1..]).output().unwrap().status.success())).0
        })
    };
    row("`bash -c echo`, alone", [alone(&["bash", "-c", "echo"])]);
    if cfg!(target_os = "linux") {
        let line = "bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc bash -c echo";
        row("the same in bubblewrap, alone", [alone(&Vec::from_iter(line.split(' ')))]);
    }
    for (what, sandbox) in [("a round of it, with change tracking", false), ("the same in the sandbox", true)] {
        let mut t = setup.clone().setting("sandbox", sandbox).start();
        t.model.keep_only_latest();
        let round = median(RUNS, |_| {
            // A session of its own, so that the length of the conversation is not what is measured.
            t.new_session(Default::default());
            rounds(&mut t, 1);
            rounds(&mut t, ROUNDS)
        });
        row(what, [round]);
    }
    cancel();
    flood();
}

/// Ten files to a folder, and a secret.
fn repository() -> Setup {
    let setup = Setup::new().mode(Mode::Auto).file(".gitignore", ".env\n").file(".env", "TOKEN=dummy-41\n");
    for file in 0..100 {
        setup.write(format!("src/{}/{file}.rs", file / 10), format!("fn f{file}() {{}}\n").repeat(100));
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
    let peak = status(&mut t, "VmHWM") >> 10;
    let (events, streamed) = (pieces.len(), pieces.iter().sum::<usize>() / 1000);
    println!("\n10 GB of output: {elapsed:.2?}, peak memory {peak} MiB, {streamed} kB streamed in {events} events");
}

fn cancel() {
    let mut t = Setup::new().mode(Mode::Auto).setting("sandbox", false).start();
    for (kind, line) in [("obeys", "echo ready; sleep 60"), ("ignores", "trap '' TERM; echo ready; sleep 60")] {
        let time = median(RUNS, |_| {
            t.model.push([run(line)]);
            t.send("Go");
            t.wait_for_text("ready");
            timed(|| {
                t.cancel();
                t.finish();
            })
            .0
        });
        row(&format!("cancel of a command that {kind} TERM"), [time]);
    }
}
