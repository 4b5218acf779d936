//! The server is killed, and the session goes on.

use std::collections::HashSet;

use pilcrow::client::model::ModelRequest;
use pilcrow::protocol::{Decision, EventKind, Mode};

use crate::harness::*;

fn unconfined() -> Setup {
    Setup::new().mode(Mode::Auto).setting("sandbox", false)
}

/// Every call is followed by its own result, in order, and no result stands elsewhere.
pub fn assert_valid(request: &ModelRequest) {
    let mut awaited = Vec::new();
    for message in request.messages() {
        if message["role"] == "tool" {
            assert_eq!(awaited.pop().as_ref(), Some(&message["tool_call_id"]));
        } else {
            assert!(awaited.is_empty(), "{awaited:?} have no result");
            awaited.extend(message["tool_calls"].as_array().into_iter().flatten().rev().map(|call| call["id"].clone()));
        }
    }
    assert!(awaited.is_empty(), "{awaited:?} have no result");
}

#[test]
fn a_command_that_was_running_is_marked_and_not_run_again() {
    let mut t = unconfined()
        .replies([run("echo x >> log; echo up; sleep 600").call("run_command", json!({"command": "touch later"}))])
        .start();
    t.send("go");
    t.wait_for_text("up");
    t.kill();
    t.restart();
    let opened = t.resume();
    assert!(opened.interrupted && !opened.waiting && t.model.requests().len() == 1);
    t.model.push([say("ok")]);
    t.ask("pilcrow/turn/continue", json!({"askAgain": true}));
    t.finish().done();
    assert_valid(&t.last_request());
    assert_has(&t.tool_results()[0], "interrupted, may have run");
    assert_eq!((t.read("log"), t.exists("later"), t.last_request().texts("user").len()), ("x\n".into(), false, 1));
}

#[test]
fn an_approval_that_was_never_answered_can_be_asked_again() {
    let mut t = Setup::new().file("a", "one").replies([edit("a", "one", "two"), say("ok")]).start();
    t.send("go");
    t.approval();
    t.restart();
    assert!(t.resume().waiting);
    t.ask("pilcrow/turn/continue", json!({"askAgain": true}));
    assert_eq!(t.finish_answering(Some(Decision::Accept)).approvals().len(), 1);
    assert_eq!((t.read("a"), t.model.requests().len()), ("two".into(), 2));
}

#[test]
fn a_rewrite_is_asked_again_only_if_the_file_is_as_the_model_read_it() {
    for (meanwhile, expected) in [("one", "two"), ("mine", "mine")] {
        let write = call("write_file", json!({"path": "a", "content": "two"}));
        let mut t =
            Setup::new().file("a", "one").replies([call("read_file", json!({"path": "a"})), write, say("ok")]).start();
        t.send("go");
        t.approval();
        t.restart();
        t.write("a", meanwhile);
        t.resume();
        t.ask("pilcrow/turn/continue", json!({"askAgain": true}));
        t.finish_answering(Some(Decision::Accept)).done();
        assert_eq!(t.read("a"), expected);
    }
}

/// `PILCROW_KILLS` sets how many kills there are. Each session takes 25.
#[test]
fn kills_at_random_points_lose_nothing_and_repeat_nothing() {
    let kills = std::env::var("PILCROW_KILLS").map_or(25, |kills| kills.parse().unwrap());
    (0..u64::div_ceil(kills, 25)).for_each(survive_25_kills);
}

fn survive_25_kills(seed: u64) {
    let random = &mut fastrand::Rng::with_seed(seed);
    let mut t = unconfined().file("file", "end\n").start();
    let mut step = 0;
    t.model.otherwise(move |_| {
        step += 1;
        let append = json!({"command": format!("echo {step} >> log")});
        match step % 5 {
            0 => say("Done."),
            1 => say("Some ").text("words.").call("run_command", append).call("read_file", json!({"path": "log"})),
            2 => edit("file", "end\n", &format!("{step}\nend\n")).call("run_command", append),
            _ => call("run_command", append),
        }
    });
    let (mut prompts, mut results) = (Vec::new(), Vec::new());
    t.session();
    for kill in 0..25 {
        let opened = t.resume();
        if opened.interrupted && random.bool() {
            t.ask("pilcrow/turn/continue", json!({}));
        } else {
            prompts.push(format!("prompt {kill}"));
            t.send(prompts.last().unwrap());
        }
        for _ in 0..random.usize(..30) {
            match t.next_event().kind {
                EventKind::TurnEnded { .. } => break,
                EventKind::ToolEnded { output, .. } => results.push(output),
                _ => {}
            }
        }
        // The point between two events varies too.
        std::thread::sleep(std::time::Duration::from_micros(random.u64(..2000)));
        t.kill();
        t.restart();
    }
    t.resume();
    t.ask("pilcrow/turn/continue", json!({}));
    t.finish().done();

    t.model.requests().iter().filter(|request| !request.json().is_null()).for_each(assert_valid);
    let last = t.last_request();
    assert_eq!(
        last.texts("user").join("\n").lines().filter(|line| line.starts_with("prompt")).collect::<Vec<_>>(),
        prompts
    );
    let mut stored = last.tool_results().into_iter();
    assert!(
        results.iter().all(|seen| stored.any(|result| result == *seen)),
        "seed {seed}: a result that was shown is lost"
    );
    for file in ["log", "file"] {
        let text = t.read(file);
        assert_eq!(
            text.lines().collect::<HashSet<_>>().len(),
            text.lines().count(),
            "seed {seed}: something ran twice"
        );
    }
    assert!(t.read("file").ends_with("end\n") && t.read("log").lines().count() > 5);
}
