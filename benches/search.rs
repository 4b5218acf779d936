//! What grows with the repository: searching beside `rg`, completing a path, change tracking and the sandbox.
//!
//! The trees are copies of this project's source, committed to git and packed, as a clone is. Needs `rg`, `git` and the
//! sandbox's program. Numbers among the arguments are the sizes of the trees, in files.

#[path = "../tests/it/harness/mod.rs"]
mod harness;
mod support;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use harness::{Reply, Server, Setup, call, json, run, say};
use pilcrow::protocol::method::FileFind;
use pilcrow::protocol::{FileFindParams, Mode};
use pilcrow::seam::NoEditor;
use pilcrow::watch::{Caps, Tracker};
use pilcrow::workspace::Workspace;
use support::{median, row, timed};

const RUNS: usize = 11;

fn main() {
    let given = Vec::from_iter(std::env::args().filter_map(|argument| argument.parse().ok()));
    let sizes = if given.is_empty() { vec![100, 20_000, 100_000] } else { given };
    println!("| files in the repository |{}", sizes.iter().map(|files| format!(" {files} |")).collect::<String>());
    println!("|---|{}", "---:|".repeat(sizes.len()));
    let trees = Vec::from_iter(sizes.into_iter().map(tree));
    let each = |what: &str, measure: &dyn Fn(&Setup) -> Duration| row(what, trees.iter().map(measure));

    let searches =
        ["no_such_name", "needle_19", r"(?i)\w+_NEEDLE\d", r"fn new\(workspace"].map(|it| ("search", it, "-n"));
    for (tool, pattern, flags) in searches.into_iter().chain([("glob", "file_19*.rs", "--files -g")]) {
        let ratios = trees.iter().map(|setup| format!(" {:.2} |", over_rg(setup, tool, pattern, flags)));
        println!("| a turn with `{tool} {pattern}`, over `rg`'s time |{}", ratios.collect::<String>());
    }
    each("completing a path: the first letter", &|setup| completion(setup, false));
    each("the next letters", &|setup| completion(setup, true));
    each("a session's first tool, which looks for secrets", &|setup| first(setup, read));
    each("a session's first command, which looks at every file", &|setup| first(setup, || run("echo")));
    each("what the sandbox and change tracking add to a later one", &sandboxed);
    each("change tracking alone", &|setup| tracking(setup, Caps::default()));
    each("the same without inotify, as on macOS", &|setup| {
        tracking(setup, Caps { notify_from: usize::MAX, ..Caps::default() })
    });
}

/// Ten files a folder, three folders deep.
fn tree(files: usize) -> Setup {
    let sources = ignore::Walk::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
    let mut sources = Vec::from_iter(sources.filter_map(|entry| std::fs::read_to_string(entry.ok()?.path()).ok()));
    sources.sort();
    let setup = Setup::new().mode(Mode::Auto).file(".gitignore", "target/\n*.log\n").file("target/built", "");
    for (index, source) in sources.iter().cycle().take(files).enumerate() {
        setup.write(name(index), format!("{source}// needle_{index}x\n"));
    }
    // With this threshold, git writes every file straight into a pack.
    setup.sh("git init -q && git config gc.auto 0 && git -c core.bigFileThreshold=1 -c core.compression=1 add -A");
    setup.commit();
    setup
}

fn name(index: usize) -> String {
    format!("crate_{}/module_{}/part_{}/file_{index}.rs", index / 1000, index / 100 % 10, index / 10 % 10)
}

fn read() -> Reply {
    call("read_file", json!({"path": ".gitignore"}))
}

/// A whole turn of calls. In `auto` mode, only a sandboxed command runs without asking.
fn turn(server: &mut Server, calls: impl IntoIterator<Item = Reply>) -> Duration {
    server.model.push(calls.into_iter().chain([say("Done.")]));
    timed(|| assert!(server.turn("Go").done().outcomes().iter().all(|outcome| outcome.ok))).0
}

/// A tool's time over that of `rg` with the flags that do the same. They take turns, so that both meet the same load.
fn over_rg(setup: &Setup, tool: &str, pattern: &str, flags: &str) -> f64 {
    let mut server = setup.start();
    let mut theirs = Vec::new();
    let ours = median(RUNS, |_| {
        let rg = || setup.command("rg").args(flags.split(' ')).arg(pattern).output().unwrap();
        theirs.push(timed(|| assert!(rg().stderr.is_empty())).0);
        server.new_session(Default::default());
        turn(&mut server, [read()]);
        turn(&mut server, [call(tool, json!({ "pattern": pattern }))])
    });
    ours.div_duration_f64(median(RUNS, |run| theirs[run]))
}

fn completion(setup: &Setup, types_on: bool) -> Duration {
    let server = setup.start();
    let find = |query: &str| {
        timed(|| assert!(!server.request::<FileFind>(FileFindParams { query: query.into() }).files.is_empty())).0
    };
    median(RUNS, |run| {
        let first = find("f");
        if types_on { find(&"file_19"[..2 + run % 6]) } else { first }
    })
}

fn first(setup: &Setup, call: impl Fn() -> Reply) -> Duration {
    median(5, |_| {
        let mut server = setup.start();
        turn(&mut server, []);
        turn(&mut server, [call()])
    })
}

fn sandboxed(setup: &Setup) -> Duration {
    let mut server = setup.start();
    let round = median(7, |number| turn(&mut server, (0..10).map(|round| run(&format!("echo {number} {round}")))) / 10);
    round.saturating_sub(median(RUNS, |_| timed(|| setup.sh("echo")).0))
}

/// Around a command that changes one file.
fn tracking(setup: &Setup, caps: Caps) -> Duration {
    let workspace = Workspace::new(std::slice::from_ref(&setup.root), &[], Arc::default(), Arc::new(NoEditor));
    let tracker = Tracker::with_caps(Arc::new(workspace.unwrap()), caps);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    median(RUNS, |index| {
        let command = async {
            let mark = tracker.before().await;
            setup.write(name(index), setup.read(&name(index)) + "\n");
            tracker.after(mark).await
        };
        let (time, changes) = timed(|| runtime.block_on(command));
        assert_eq!((changes.files.len(), changes.note), (1, None));
        time
    })
}
