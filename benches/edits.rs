//! Proposing, typing, accepting and undoing in large buffers, through the real server.

#[path = "../tests/it/harness/mod.rs"]
mod harness;
mod support;

use std::time::Duration;

use harness::*;
use pilcrow::protocol::{Approval, Decision, Position, Range};
use support::*;

const SIZES: [usize; 3] = [5_000, 50_000, 500_000];

fn main() {
    println!("| lines in the buffer | 5,000 | 50,000 | 500,000 |\n|---|---:|---:|---:|");
    let columns = SIZES.map(through_the_server);
    for (index, (what, _)) in columns[0].iter().enumerate() {
        row(what, columns.iter().map(|column| column[index].1));
    }
}

fn through_the_server(lines: usize) -> Vec<(&'static str, Duration)> {
    let mut t = Setup::new().setting("context_window", 1 << 30).file("a.rs", source(lines)).start();
    t.model.keep_only_latest();
    t.session();
    t.open("a.rs");
    t.type_after("a.rs", "", "// unsaved\n");
    let middle = format!("value_{} ", lines / 2 + 1);
    let propose = |t: &mut Server, reply: Reply| -> (Duration, Approval) {
        t.model.push([reply, say("ok")]);
        t.send("go");
        t.wait_for(|event| matches!(event, pilcrow::protocol::EventKind::TurnStarted { .. }).then_some(()));
        timed(|| t.approval())
    };
    let mut figures = Vec::new();
    let one_line = median(9, |_| {
        let (time, approval) = propose(&mut t, edit("a.rs", &middle, "changed "));
        t.reject(&approval);
        t.finish();
        time
    });
    figures.push(("a one-line edit: start of the turn to the proposal", one_line));
    let mut rejected = |reply: Reply| {
        let (time, approval) = propose(&mut t, reply);
        t.reject(&approval);
        t.finish();
        time
    };
    let loosely = format!("\tlet {middle}= compute(input,");
    figures.push((
        "the same, quoted with the wrong whitespace",
        median(3, |_| rejected(edit("a.rs", &loosely, "\tlet x = other("))),
    ));
    let rewrite = |old: &str, new: &str| {
        call("edit_file", json!({"path": "a.rs", "old_text": old, "new_text": new, "replace_all": true}))
    };
    figures.push(("a rewrite of every line, diffed and proposed", rejected(rewrite("\n", ";\n"))));
    figures.push(("one that keeps braces and blank lines: a hunk for every ten", rejected(rewrite("input", "given"))));
    figures.push(("a keystroke (server CPU)", keystroke(&mut t, Duration::ZERO)));
    let (_, approval) = propose(&mut t, edit("a.rs", &middle, "changed "));
    figures.push(("a keystroke with a proposal open", keystroke(&mut t, Duration::ZERO)));
    figures.push((
        "the same at 10 keys a second, each sending the approval",
        keystroke(&mut t, Duration::from_millis(100)),
    ));
    figures.push(("accepting it", timed(|| t.accept(&approval)).0));
    let turn = t.finish_answering(Some(Decision::Reject));
    figures.push(("undoing it", timed(|| t.undo(&turn.id)).0));

    let mark = format!("{}1); //", "0".repeat((lines / 500).ilog10() as usize - 1));
    let (time, approval) = propose(&mut t, rewrite(&mark, "1); /// "));
    assert!((499..=500).contains(&approval.files[0].hunks.len()), "{}", approval.files[0].hunks.len());
    figures.push(("500 hunks: to the proposal", time));
    figures.push(("500 hunks: accepting one", timed(|| t.answer_hunks(&approval, Decision::Accept, &[250])).0));
    figures.push(("500 hunks: accepting the rest", timed(|| t.accept(&approval)).0));
    let turn = t.finish_answering(Some(Decision::Reject));
    figures.push(("500 hunks: undoing them", timed(|| t.undo(&turn.id)).0));
    figures
}

/// The server's time for each key that is typed near the top.
fn keystroke(t: &mut Server, gap: Duration) -> Duration {
    let keys = if gap.is_zero() { 2000 } else { 20 };
    t.raw("pilcrow/permission/list", json!({})).unwrap();
    let before = cpu(t);
    for key in 0..keys {
        let at = Position { line: 0, character: 2 };
        t.editor().change("a.rs", Range { start: at, end: at }, if key % 40 == 0 { "\n//" } else { "k" }).unwrap();
        std::thread::sleep(gap);
    }
    t.raw("pilcrow/nothing", json!({})).unwrap_err();
    let spent = cpu(t) - before;
    t.arrived();
    spent / keys
}
