//! Command hooks.

use pilcrow::protocol::{Decision, Mode};

use super::*;

fn with_hooks(hooks: Value) -> Setup {
    Setup::new().mode(Mode::Auto).setting("hooks", hooks).file("a.txt", "one\n").file("b.txt", "two\n")
}

fn before_tool(command: &str) -> Server {
    with_hooks(json!([{"event": "before_tool", "command": command}])).start()
}

/// The `[[hooks]]` block of the manual that has this event.
fn from_manual(event: &str) -> &'static str {
    let blocks = include_str!("../../../docs/extending.md").split("```").filter_map(|it| it.strip_prefix("toml\n"));
    blocks.into_iter().find(|block| block.contains(&format!("event = \"{event}\""))).unwrap()
}

#[test]
fn each_event_is_told_its_facts_in_order() {
    let events = ["session_start", "before_request", "after_request", "before_tool", "after_tool", "turn_end"];
    let hooks = events.map(|event| json!({"event": event, "command": "cat >>../seen"}));
    let mut t = with_hooks(json!(hooks)).replies([call("read_file", json!({"path": "a.txt"})), say("Done.")]).start();
    t.turn("Read $(it)").done();

    let seen: Vec<Value> = t.read("../seen").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let order: Vec<_> = seen.iter().map(|input| input["event"].as_str().unwrap()).collect();
    assert_eq!(order, [0, 1, 2, 3, 4, 1, 2, 5].map(|index| events[index]));
    assert_eq!(seen[0]["workspace"], json!(t.root));
    assert_eq!((&seen[1]["prompt"], &seen[5]["prompt"]), (&json!("Read $(it)"), &Value::Null));
    assert_eq!(seen[2]["calls"], json!(["read_file"]));
    assert_eq!((&seen[3]["tool"], &seen[3]["arguments"]), (&json!("read_file"), &json!({"path": "a.txt"})));
    assert_has(seen[4]["output"].as_str().unwrap(), "one");
    assert_eq!(seen[7]["text"], "Done.");
}

#[test]
fn notes_reach_the_model() {
    let hook = |event| json!({"event": event, "command": format!(r#"echo '{{"note": "from {event}"}}'"#)});
    let mut t = with_hooks(json!(["session_start", "before_request", "after_tool"].map(hook))).start();
    assert_has(t.tool("read_file", json!({"path": "a.txt"})).output, "from after_tool");
    let sent = t.last_request().text();
    assert_eq!((sent.matches("from session_start").count(), sent.matches("from before_request").count()), (1, 2));
}

#[test]
fn an_edit_that_a_hook_has_reformatted_can_be_undone() {
    let formatter = json!({"event": "after_tool", "command": "tr a-z A-Z <a.txt >new && mv new a.txt"});
    let mut t = with_hooks(json!([formatter])).replies([edit("a.txt", "one", "three"), say("Done.")]).start();
    t.turn("Go").done();
    assert_eq!(t.read("a.txt"), "THREE\n");
    slash(&mut t, "/undo");
    assert_eq!(t.read("a.txt"), "one\n");
}

#[test]
fn a_hook_denies_only_the_tools_that_it_names() {
    let deny = r#"echo '{"decision": "deny", "reason": "frozen today"}'"#;
    let mut t = with_hooks(json!([{"event": "before_tool", "tools": ["write_*"], "command": deny}])).start();
    assert_has(t.tool("write_file", json!({"path": "c.txt", "content": "x"})).output, "frozen today");
    assert!(!t.exists("c.txt"));
    assert!(t.tool("read_file", json!({"path": "a.txt"})).ok);
}

#[test]
fn a_hook_rewrites_arguments() {
    let mut t = before_tool(r#"echo '{"arguments": {"path": "b.txt"}}'"#);
    assert_has(t.tool("read_file", json!({"path": "a.txt"})).output, "two");
}

#[test]
fn allow_does_not_skip_the_approval() {
    let hooks = json!([{"event": "before_tool", "command": r#"echo '{"decision": "allow"}'"#}]);
    let mut t = with_hooks(hooks).mode(Mode::Ask).replies([edit("a.txt", "one", "1"), say("No.")]).start();
    assert_eq!(t.turn_answering("Go", Decision::Reject).approvals().len(), 1);
    assert_eq!(t.read("a.txt"), "one\n");
}

#[test]
fn a_before_tool_hook_that_fails_in_any_way_denies() {
    let cases = [
        ("echo not now >&2; exit 1", 60.0, "exit status: 1: not now"),
        ("seq 9000 >&2; exit 1", 60.0, "exit status: 1: 8201\n"),
        ("printf %9000d 1 | tr ' ' x >&2; exit 1", 60.0, "too long to quote"),
        ("no-such-program", 60.0, "exit status: 127"),
        ("echo fine", 60.0, "only one JSON object"),
        (r#"echo '{"decison": "deny"}'"#, 60.0, "unknown field `decison`"),
        ("yes", 60.0, "more than 16 MiB"),
        ("sleep 600", 0.05, "timed out after 50ms"),
        ("true", -1.0, "not a number of seconds"),
    ];
    for (command, timeout, why) in cases {
        let mut t = with_hooks(json!([{"event": "before_tool", "command": command, "timeout": timeout}])).start();
        assert_has(t.tool("write_file", json!({"path": "c.txt", "content": "x"})).output, why);
        assert!(!t.exists("c.txt"), "{command}");
    }
}

#[test]
fn a_hook_may_ignore_a_large_input_and_leave_a_process_behind() {
    let mut t = before_tool("sleep 600 &");
    assert!(t.tool("write_file", json!({"path": "c.txt", "content": "line\n".repeat(40_000)})).ok);
}

#[test]
fn any_other_failure_is_shown_and_the_turn_goes_on() {
    let mut t = with_hooks(json!([{"event": "before_request", "command": "echo oops >&2; false"}])).start();
    assert_has(chat(&mut t, "Hello").notices(), "oops");
}

#[test]
fn a_hook_never_sees_the_key() {
    let hooks = json!([{"event": "session_start", "command": "env >../seen"}]);
    let mut t = with_hooks(hooks).env("PILCROW_API_KEY", "dummy-key-123456").start();
    chat(&mut t, "Hello");
    assert_has(t.read("../seen"), "PATH=");
    assert_lacks(t.read("../seen"), "dummy-key");
}

#[test]
fn a_turn_end_hook_that_is_never_satisfied_gives_up() {
    let mut t = with_hooks(json!([{"event": "turn_end", "command": r#"echo '{"note": "Again."}'"#}])).start();
    t.model.otherwise(|_| say("Done."));
    for turns in 1..=2 {
        assert_has(t.turn("Go").done().notices(), "hook");
        assert_eq!(t.model.requests().len(), 9 * turns);
    }
}

#[test]
fn the_examples_of_the_manual_format_edits_and_hold_the_turn_until_tests_pass() {
    let cargo =
        "#!/bin/sh\ncase $1 in fmt) echo formatted | tee -a ../seen;; test) echo ran; grep -q right a.txt;; esac";
    let setup = Setup::new().config(&[from_manual("after_tool"), from_manual("turn_end")].concat());
    let setup = setup.mode(Mode::Auto).file("a.txt", "one\n").file("../bin/cargo", cargo);
    setup.sh("chmod +x ../bin/cargo");
    let path = format!("{}:/usr/bin:/bin", setup.outer.join("bin").display());
    let replies = [edit("a.txt", "one", "wrong"), say("Done."), edit("a.txt", "wrong", "right"), say("Now done.")];
    let mut t = setup.env("PATH", path).replies(replies).start();
    assert_eq!(t.turn("Fix it").done().notices(), "");
    assert_eq!((t.read("a.txt"), t.read("../seen")), ("right\n".into(), "formatted\n".repeat(2)));
    assert_has(t.model.requests()[2].text(), "cargo test fails");
}

#[test]
fn a_trusted_repository_adds_hooks_but_cannot_drop_those_of_the_user() {
    let hook = |word| format!("[[hooks]]\nevent = 'session_start'\ncommand = 'echo {word} >>../seen'");
    let setup = Setup::new().config(&hook("mine")).file(".pilcrow/config.toml", hook("theirs"));
    chat(&mut setup.clone().setting("trust_workspace", true).start(), "Hello");
    assert_eq!(setup.read("../seen"), "mine\ntheirs\n");
}
