//! The built-in search against `rg`, and what change tracking and the sandbox add to a command.
//!
//! The trees are copies of this project's source, committed to git. Needs `rg`, `git` and the sandbox's program.
//! Numbers among the arguments are the sizes of the trees, in files.

#[path = "../tests/it/harness/mod.rs"]
mod harness;

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use harness::{Setup, call, json, run, say};
use pilcrow::protocol::method::FileFind;
use pilcrow::protocol::{FileFindParams, Mode};
use pilcrow::seam::NoEditor;
use pilcrow::watch::{Caps, Tracker};
use pilcrow::workspace::Workspace;

const ROUNDS: usize = 11;

fn main() {
    let sizes = Vec::from_iter(std::env::args().filter_map(|argument| argument.parse().ok()));
    println!("Median ms. A tool's time is a whole turn, two model requests included.");
    for files in if sizes.is_empty() { vec![100, 20_000, 100_000] } else { sizes } {
        let setup = &tree(files);
        println!("{files} files");
        let unnotified = Caps { notify_from: usize::MAX, ..Caps::default() };
        for (name, caps) in [("tracking", Caps::default()), ("tracking without inotify", unnotified)] {
            let [first, idle, changed] = tracking(setup, caps);
            println!("  {name}: {idle:.2}; with a file changed {changed:.2}; the session's first command {first:.1}");
        }
        println!("  a whole round in the sandbox, with tracking, less a bare shell: {:.2}", sandboxed(setup));
        for pattern in ["no_such_name", "needle_19", r"(?i)\w+_NEEDLE\d", r"fn new\(workspace"] {
            compare(setup, "search", pattern, "-n");
        }
        compare(setup, "glob", "file_19*.rs", "--files -g");
        let server = setup.start();
        let find = || assert!(!server.request::<FileFind>(FileFindParams { query: "file19".into() }).files.is_empty());
        println!("  completion of a path: {:.1}", median((0..ROUNDS).map(|_| time(find)).collect()));
    }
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
    setup.sh("git init -q && git config gc.auto 0");
    setup.commit();
    setup
}

fn name(index: usize) -> String {
    format!("crate_{}/module_{}/part_{}/file_{index}.rs", index / 1000, index / 100 % 10, index / 10 % 10)
}

/// Times a tool, and `rg` with the flags that do the same.
fn compare(setup: &Setup, tool: &str, pattern: &str, flags: &str) {
    let mut server = setup.start();
    let ours = |_| {
        server.new_session(Default::default());
        server.model.push([say("Hello.")]);
        server.turn("A session's first turn does work of its own").done();
        server.model.push([call(tool, json!({ "pattern": pattern })), say("Done.")]);
        time(|| assert!(server.turn("Go").done().outcomes()[0].ok))
    };
    let rg = || setup.command("rg").args(flags.split(' ')).arg(pattern).output().unwrap();
    let theirs = |_| time(|| assert!(rg().stderr.is_empty()));
    // By turns, so that both meet the same load.
    let (ours, theirs) = (0..ROUNDS).map(ours).zip((0..ROUNDS).map(theirs)).unzip();
    let (ours, theirs) = (median(ours), median(theirs));
    println!("  {tool} {pattern}: {ours:.1}; rg {theirs:.1}; ratio {:.2}", ours / theirs);
}

/// The first command, one that changes nothing, and one that changes a file.
fn tracking(setup: &Setup, caps: Caps) -> [f64; 3] {
    let workspace = Workspace::new(std::slice::from_ref(&setup.root), &[], Arc::default(), Arc::new(NoEditor));
    let tracker = Tracker::with_caps(Arc::new(workspace.unwrap()), caps);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let command = |changed: Option<usize>| {
        time(|| {
            let mark = runtime.block_on(tracker.before());
            changed.iter().for_each(|index| setup.write(name(*index), setup.read(&name(*index)) + "\n"));
            let changes = runtime.block_on(tracker.after(mark));
            assert_eq!((changes.files.len(), changes.note), (changed.iter().count(), None));
        })
    };
    let first = command(None);
    let idle = median((0..ROUNDS).map(|_| command(None)).collect());
    let changed = median((0..ROUNDS).map(|index| command(Some(index))).collect());
    setup.commit();
    [first, idle, changed]
}

fn sandboxed(setup: &Setup) -> f64 {
    let mut server = setup.start();
    let mut turn = |turn: usize| {
        server.model.push((0..10).map(|round| run(&format!("echo {turn} {round}"))).chain([say("Done.")]));
        // In `auto` mode, only a sandboxed command runs without asking.
        time(|| assert!(server.turn("Go").done().outcomes().iter().all(|outcome| outcome.ok))) / 10.0
    };
    let rounds = median((0..7).map(&mut turn).collect());
    rounds - median((0..ROUNDS).map(|_| time(|| _ = setup.sh("echo"))).collect())
}

fn time(work: impl FnOnce()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64() * 1000.0
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
