//! Conversations that outgrow the window.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use pilcrow::client::model::ModelRequest;
use pilcrow::protocol::{EndReason, EventKind};

use crate::crashes::assert_valid;
use crate::harness::*;

fn is_summary(request: &ModelRequest) -> bool {
    request.tool_names().is_empty()
}

fn too_long() -> Reply {
    Reply::error(400, "This model's maximum context length is 100 tokens")
}

fn two_turns(setup: Setup) -> Server {
    let todo = call("todo", json!({"items": [{"text": "a step", "status": "pending"}]}))
        .call("read_file", json!({"path": "a.rs"}));
    let mut t = setup
        .setting("max_retries", 0)
        .file("a.rs", "x")
        .replies([todo, say("first reply"), say("second reply")])
        .start();
    t.turn("the code word is quince").done();
    t.turn("second prompt").done();
    t
}

#[test]
fn a_compaction_on_request_keeps_the_last_turn_the_files_and_the_list() {
    let mut t = two_turns(Setup::new());
    t.model.push([say("the summary"), say("third reply"), say("fourth reply")]);
    t.ask("pilcrow/session/compact", json!({}));
    assert_has(t.last_request().text(), "quince");
    t.turn("third prompt").done();
    t.restart();
    t.resume();
    t.turn("fourth prompt").done();
    let sent = t.last_request().text();
    ["the summary", "Files touched: a.rs", "a step", "second prompt", "second reply", "third reply"]
        .iter()
        .for_each(|it| assert_has(&sent, it));
    assert_lacks(sent, "quince");
    assert_has(t.ask("pilcrow/session/export", json!({"format": "markdown"})).to_string(), "quince");
}

#[test]
fn a_failed_or_empty_summary_changes_nothing() {
    let mut t = two_turns(Setup::new());
    for summary in [Reply::error(500, "broken"), say(" \n"), say("The user").finish("length")] {
        t.model.push([summary, say("ok")]);
        let params = json!(t.this_session());
        assert_has(t.raw("pilcrow/session/compact", params).unwrap_err().message, "nothing was changed");
        t.turn("go on").done();
        assert_has(t.last_request().text(), "quince");
    }
}

#[test]
fn an_overflow_is_compacted_once_and_never_loops() {
    let mut t = two_turns(Setup::new());
    t.model.push([too_long(), say("the summary"), say("fits now")]);
    assert_eq!(t.turn("third").done().text(), "fits now");
    t.model.otherwise(|request| if is_summary(request) { say("the summary") } else { too_long() });
    let before = t.model.requests().len();
    let turn = t.turn("fourth");
    assert_eq!((turn.reason, t.model.requests().len() - before), (EndReason::Error, 3));
    assert_has(turn.message, "even after a compaction");
}

#[test]
fn two_thousand_steps_in_a_small_window_survive_two_restarts() {
    const WINDOW: usize = 6000;
    let setup = Setup::new()
        .setting("context_window", WINDOW)
        .setting("max_steps", 700)
        .setting("disabled_tools", ["s*", "t*", "w*", "run_command"]);
    let mut t = setup.file("a", (1..=2000).map(|line| format!("<{line}>\n")).collect::<String>()).start();
    let steps = Arc::new(AtomicUsize::new(0));
    let counted = steps.clone();
    t.model.keep_only_latest();
    t.model.otherwise(move |request| {
        let body = request.json();
        assert!(body.to_string().len() / 4 < WINDOW);
        if body["tools"].is_null() {
            return say("the summary");
        }
        assert_valid(request);
        assert_has(body["messages"].to_string(), "read it all");
        match counted.fetch_add(1, Ordering::Relaxed) + 1 {
            2001 => say("Done."),
            step => call("read_file", json!({"path": "a", "offset": step, "limit": 1})),
        }
    });
    t.send("read it all");
    let mut compactions = 0;
    for expected in [EndReason::Guard, EndReason::Guard, EndReason::Done] {
        let turn = t.finish();
        assert_eq!(turn.reason, expected, "{}", turn.message);
        compactions += turn.events.iter().filter(|event| matches!(event, EventKind::Compacted { .. })).count();
        if expected == EndReason::Guard {
            t.restart();
            t.resume();
            t.ask("pilcrow/turn/continue", json!({}));
        }
    }
    assert!((20..500).contains(&compactions), "{compactions} compactions");
    let exported = t.ask("pilcrow/session/export", json!({"format": "jsonl"}));
    let results = exported["text"]
        .as_str()
        .unwrap()
        .split("\"text\":\"<")
        .skip(1)
        .map(|rest| rest.split('>').next().unwrap().parse::<usize>().unwrap());
    assert!(results.eq(1..=2000));

    let (mut page, mut shown) = (json!(t.resume().page), 0);
    loop {
        shown += page["history"].as_array().unwrap().iter().filter(|event| event["type"] == "toolEnded").count();
        let Some(before) = page["earlier"].as_u64() else { break };
        page = t.ask("pilcrow/session/history", json!({"before": before}));
    }
    assert_eq!(shown, 2000);
}
