//! The loop: calls and their results, cancels, guards, steering, and what the model is told.

use pilcrow::client::model::Hold;
use pilcrow::protocol::method::code;
use pilcrow::protocol::{Decision, EndReason, EventKind, Mode, TodoStatus};

use crate::harness::*;

fn read(path: &str) -> Reply {
    call("read_file", json!({"path": path}))
}

/// A model that reads a file that grows, for ever.
fn endless(setup: Setup) -> Server {
    let (t, mut step) = (setup.file("a", "x\n".repeat(5000)).start(), 0);
    t.model.otherwise(move |_| {
        step += 1;
        call("read_file", json!({"path": "a", "offset": step, "limit": 1})).usage(1000, 0, 10)
    });
    t
}

#[test]
fn the_first_request_is_small_and_each_later_one_extends_it() {
    let mut t = Setup::new()
        .service("diagnostics")
        .service("navigation")
        .file("a", "x")
        .replies([read("a"), say("1"), say("2")])
        .start();
    t.turn("one").done();
    t.restart();
    let session = t.session();
    t.raw("pilcrow/session/resume", json!({"sessionId": session, "mode": "plan"})).unwrap();
    t.turn("two").done();
    let requests = t.model.requests();
    assert!(requests[0].json().to_string().len() < 8000, "{}", requests[0].json().to_string().len());
    for pair in requests.windows(2) {
        assert_eq!(pair[0].json()["tools"], pair[1].json()["tools"]);
        assert!(pair[1].messages().starts_with(&pair[0].messages()));
    }
    assert_has(requests[2].texts("user").join("\n"), "The mode is plan");
}

#[test]
fn bad_calls_get_errors_that_say_what_to_do_and_never_run() {
    let cut = r#"{"path": "a.txt", "content": "half"#;
    let mut t = Setup::new().mode(Mode::Auto).file("b", "fine").start();
    t.model.push([
        Reply::default().raw_call("write_file", cut).finish("length"),
        Reply::default().raw_call("write_file", &format!("{cut} way")).finish("stop"),
        Reply::default()
            .raw_call("read_file", "{path: 'a.txt',,}")
            .call("nope", json!({}))
            .call("read_file", json!({"file": "b"})),
        read("b").finish("stop"),
        say("ok"),
    ]);
    t.turn("go").done();
    let expected = ["cut off", "cut off", "not valid JSON", "The tools are: read_file", "unknown field `file`", "fine"];
    assert_eq!(t.tool_results().len(), expected.len());
    t.tool_results().iter().zip(expected).for_each(|(result, part)| assert_has(result, part));
    assert!(!t.exists("a.txt"));
}

#[test]
fn reads_run_side_by_side_and_their_results_keep_the_order_of_the_calls() {
    let both = call("diagnostics", json!({"path": "a"})).call("diagnostics", json!({"path": "b"}));
    let mut t = Setup::new().service("diagnostics").replies([both, say("ok")]).start();
    t.take_over("pilcrow/editor/diagnostics");
    t.send("go");
    for request in [t.held("pilcrow/editor/diagnostics"), t.held("pilcrow/editor/diagnostics")].iter().rev() {
        let range = json!({"start": {"line": 0, "character": 0}, "end": {"line": 0, "character": 0}});
        let found = json!({"uri": request.params["uris"][0], "range": range, "severity": "warning", "message": "m"});
        t.link.respond(request, Ok(json!({"diagnostics": [found]})));
    }
    t.finish().done();
    assert_eq!(t.tool_results(), ["a:1: warning: m", "b:1: warning: m"]);
}

#[test]
fn a_cancel_during_an_approval_leaves_one_result_for_every_call() {
    let calls = read("a")
        .call("run_command", json!({"command": "touch second"}))
        .call("write_file", json!({"path": "third", "content": ""}));
    let mut t = Setup::new().file("a", "x").replies([calls, say("ok")]).start();
    t.send("go");
    let approval = t.approval();
    t.cancel();
    let turn = t.finish();
    assert_eq!(turn.reason, EndReason::Cancelled);
    assert!(turn.events.contains(&EventKind::ApprovalClosed { approval_id: approval.approval_id }));
    t.turn("next").done();
    assert_eq!(t.tool_results().len(), 3);
    assert!(!t.exists("second") && !t.exists("third"));
}

#[test]
fn a_cancel_keeps_the_text_so_far_and_hangs_up() {
    let hold = Hold::default();
    let mut t = Setup::new().replies([say("half a thou").hold(&hold), say("ght")]).start();
    t.send("go");
    t.wait_for_text("thou");
    assert!(t.resume().page.history.iter().any(|event| event.kind == EventKind::Text { text: "half a thou".into() }));
    let session = t.session();
    assert_eq!(t.raw("pilcrow/turn/send", json!({"sessionId": session, "text": "more"})).unwrap_err().code, code::BUSY);
    t.cancel();
    assert_eq!(t.finish().reason, EndReason::Cancelled);
    assert!(hold.hung_up(PATIENCE));
    t.ask("pilcrow/turn/continue", json!({}));
    t.finish().done();
    assert_eq!(t.last_request().texts("assistant"), ["half a thou"]);
}

#[test]
fn each_budget_stops_the_turn_and_continue_goes_on() {
    let priced = Setup::new().env("PILCROW_MODEL", "claude-sonnet-5-6");
    for (key, limit) in [("max_steps", json!(4)), ("token_budget", json!(4000)), ("cost_budget", json!(0.008))] {
        priced.model.keep_only_latest();
        let mut t = endless(priced.clone().setting(key, limit));
        let turn = t.turn("go");
        assert_eq!((turn.reason, turn.outcomes().len()), (EndReason::Guard, 4), "{key}");
        assert_has(turn.message, key);
        t.ask("pilcrow/turn/continue", json!({}));
        assert_eq!(t.finish().outcomes().len(), 4);
    }
}

#[test]
fn the_time_limit_stops_a_stream() {
    let mut t = Setup::new().setting("time_limit", 0.05).replies([say("so far").stall()]).start();
    let turn = t.turn("go");
    assert_eq!(turn.reason, EndReason::Guard);
    assert_has(turn.message, "time_limit");
}

#[test]
fn the_same_call_with_the_same_result_stops_at_three() {
    for reply in [|| read("a"), || read("a").call("list_dir", json!({})), || edit("a", "x", "y"), || run("seq 50000")] {
        let mut t = Setup::new().file("a", "x").setting("allow_commands", ["seq"]).setting("max_steps", 9).start();
        t.model.otherwise(move |_| reply());
        assert_eq!((t.turn_answering("go", Decision::Reject).reason, t.model.requests().len()), (EndReason::Guard, 3));
    }
}

#[test]
fn steering_joins_at_the_next_step_even_after_the_last_reply() {
    let hold = Hold::default();
    let mut t = Setup::new().replies([say("first").hold(&hold), say("second")]).start();
    let turn = t.send("go");
    t.wait_for_text("first");
    assert_eq!(t.ask("pilcrow/turn/steer", json!({"text": "use tabs"}))["turnId"], json!(turn));
    hold.release();
    assert_has(t.finish().done().text(), "second");
    assert_eq!(t.last_request().texts("user"), ["go", "use tabs"]);
}

#[test]
fn steering_survives_a_cancel_and_a_crash() {
    let mut t = Setup::new().replies([say("first").stall(), say("second")]).start();
    t.send("go");
    t.wait_for_text("first");
    t.ask("pilcrow/turn/steer", json!({"text": "use tabs"}));
    t.cancel();
    t.finish();
    t.kill();
    t.restart();
    t.resume();
    t.turn("again").done();
    assert_has(t.last_request().text(), "use tabs");
}

#[test]
fn a_plan_changes_nothing_until_it_is_approved() {
    let todo = call("todo", json!({"items": [{"text": "fix a", "status": "active"}]}));
    let mut t = Setup::new()
        .mode(Mode::Plan)
        .file("a", "one\n")
        .replies([edit("a", "one", "two"), todo, say("The plan")])
        .start();
    assert_has(&t.turn("plan it").outcomes()[0].output, "plan mode");
    assert_eq!((t.read("a"), t.resume().state.todo[0].status), ("one\n".into(), TodoStatus::Active));
    t.model.push([edit("a", "one", "two"), say("Done")]);
    t.ask("pilcrow/plan/approve", json!({}));
    assert_eq!(t.finish_answering(Some(Decision::Accept)).approvals().len(), 1);
    assert_eq!(t.read("a"), "two\n");
}

#[test]
fn sub_agents_run_together_only_read_and_count_toward_the_session() {
    let tasks = call("task", json!({"prompt": "about a"})).call("task", json!({"prompt": "about b"})).usage(1, 0, 0);
    let (mut t, hold) = (Setup::new().file("a", "alpha").file("b", "beta").replies([tasks]).start(), Hold::default());
    let held = hold.clone();
    t.model.otherwise(move |request| {
        match (request.texts("user")[0].strip_prefix("about "), request.tool_results().pop()) {
            (Some(file), None) => Reply::default().hold(&held).call("read_file", json!({"path": file})).usage(10, 0, 0),
            (Some(_), Some(text)) => say(&format!("It says {text}")).usage(100, 0, 0),
            (None, _) => say("ok").usage(1000, 0, 0),
        }
    });
    t.send("go");
    let tools = t.model_request(3).tool_names();
    assert_eq!(tools, ["read_file", "list_dir", "glob", "search"]);
    hold.release();
    t.finish().done();
    assert_eq!(t.tool_results(), ["It says alpha", "It says beta"]);
    assert_eq!(t.resume().state.usage.input, 1221);
}

#[test]
fn a_cancel_reaches_a_sub_agent() {
    let hold = Hold::default();
    let mut t = Setup::new().replies([call("task", json!({"prompt": "look"})), say("hm").hold(&hold)]).start();
    t.send("go");
    t.model_request(2);
    t.cancel();
    assert_eq!(t.finish().reason, EndReason::Cancelled);
    assert!(hold.hung_up(PATIENCE));
}

#[test]
fn sessions_run_at_once_without_mixing() {
    let (mut t, hold) = (Setup::new().start(), Hold::default());
    let held = hold.clone();
    t.model.otherwise(move |request| Reply::default().hold(&held).text(request.texts("user")[0].clone()));
    for _ in 0..20 {
        let id = t.new_session(Default::default()).session_id;
        t.send(id.as_str());
    }
    t.model_request(20);
    hold.release();
    let mut answered = 0;
    while answered < 20 {
        let event = t.next_event();
        if let EventKind::Text { text } = event.kind {
            assert_eq!(text, event.session_id.0);
            answered += 1;
        }
    }
}

#[test]
fn logs_have_spans_with_tokens_and_no_prompt_or_key() {
    let setup = Setup::new()
        .env("PILCROW_API_KEY", "dummy-key-123456")
        .setting("log_level", "trace")
        .setting("log_format", "json");
    let mut t = setup.file("a", "file-text").replies([read("a"), say("reply-text").usage(77, 0, 5)]).start();
    t.turn("prompt-text").done();
    t.ask("pilcrow/session/configure", json!({"thinking": "high"}));
    t.stop();
    let lines: Vec<Value> = t.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let closed = |name: &str| {
        lines.iter().rfind(|line| line["span"]["name"] == name && line["fields"]["time.busy"].is_string()).unwrap()
    };
    assert_eq!(
        (&closed("request")["span"]["input"], &closed("tool")["span"]["tool"]),
        (&json!(77), &json!("read_file"))
    );
    assert_eq!(closed("turn")["span"]["reason"], "Done");
    assert_has(t.log(), "settings changed");
    ["dummy-key", "prompt-text", "reply-text", "file-text"].iter().for_each(|private| assert_lacks(t.log(), private));
}

#[test]
fn a_cancel_that_follows_a_prompt_at_once_stops_it() {
    let mut t = Setup::new().file("a", "x").replies([say("so").stall()]).start();
    let session = t.session();
    drop(t.link.start("pilcrow/turn/send", json!({"sessionId": session, "text": "fix @a"})));
    t.cancel();
    assert_eq!(t.finish().reason, EndReason::Cancelled);
}
