//! Settings files, trust, and slash commands.

use pilcrow::protocol::{ApprovalKind, Decision, EndReason, EventKind, Mode, Thinking};

use crate::harness::*;

#[test]
fn a_file_with_a_mark_and_crlf_loads_and_an_unknown_key_only_warns() {
    let mut t = Setup::new()
        .config("\u{feff}# mine\r\nmode = \"plan\"\r\nmax_step = 3\r\n[search]\r\nignord = true\r\n")
        .replies([say("ok")])
        .start();
    let notices = t.turn("go").done().notices();
    assert_has(&notices, "config.toml:3: unknown setting `max_step`; did you mean `max_steps`?");
    assert_has(&notices, "`search.ignord`; did you mean `ignored`?");
    assert_eq!(t.resume().state.mode, Mode::Plan);
}

#[test]
fn a_broken_file_stops_everything_until_it_is_mended() {
    let mut t = Setup::new().replies([say("ok")]).start();
    t.session();
    for (file, text, cause) in [
        ("../home/config.toml", &b"mode = \"plan\"\nsandbox = = true\n"[..], "config.toml:2"),
        ("../home/config.toml", b"\n\nmode = \"plna\"\n", "config.toml:3: `mode`: unknown variant `plna`"),
        (".pilcrow/config.toml", b"\n# caf\xe9\n", "config.toml:2: the file is not UTF-8"),
        ("../home/config.toml", b"cost_budget = nan", "config.toml:1: `cost_budget` must be a number above 0"),
        ("../home/config.toml", b"context_window = 0", "`context_window` must be a number above 0"),
        (".pilcrow/config.toml", b"deny = [\"!.env\"]\n", "can only add"),
    ] {
        t.write(file, text);
        assert_has(t.raw("pilcrow/session/new", json!({})).unwrap_err().message, cause);
        let prompt = json!({"sessionId": t.session(), "text": "go"});
        assert_has(t.raw("pilcrow/turn/send", prompt).unwrap_err().message, cause);
        assert_eq!((t.bytes(file), t.model.requests().len()), (text.into(), 0));
        t.write(file, "");
    }
    t.turn("go").done();
}

#[test]
fn later_layers_win_but_never_lift_a_restriction() {
    let setup =
        Setup::new().config("thinking = \"low\"\nmodel = \"file\"\ndeny = [\"mine\"]\ndisabled_tools = [\"glob\"]");
    let mut t = setup
        .file(".pilcrow/config.toml", "thinking = \"high\"\ndeny = []\ndisabled_tools = [\"run_*\"]")
        .file("mine", "x")
        .env("PILCROW_MODEL", "variable")
        .start();
    assert_has(t.tool("read_file", json!({"path": "mine"})).output, "denied");
    let state = t.resume().state;
    assert_eq!((state.thinking, state.model), (Thinking::High, Some("variable".into())));
    assert!(
        !t.last_request()
            .tool_names()
            .iter()
            .any(|name| ["glob", "run_command", "job_status"].contains(&name.as_str()))
    );
}

#[test]
fn a_repository_widens_nothing_until_that_very_content_is_trusted() {
    let mut t = Setup::new().file(".pilcrow/config.toml", "mode = \"auto\"\nallow_commands = [\"true\"]\n").start();
    let asked = |t: &mut Server, decision| {
        t.model.push([run("true"), say("ok")]);
        t.turn_answering("go", decision).done().approvals().iter().map(|approval| approval.kind).collect::<Vec<_>>()
    };
    assert_eq!(asked(&mut t, Decision::Reject), [ApprovalKind::Trust, ApprovalKind::Command]);
    assert_eq!((asked(&mut t, Decision::Reject), t.resume().state.mode), (vec![ApprovalKind::Command], Mode::Ask));
    for expected in [vec![ApprovalKind::Trust], vec![]] {
        t.restart();
        t.resume();
        assert_eq!(asked(&mut t, Decision::Accept), expected);
    }
    t.write(".pilcrow/config.toml", "allow_commands = [\"true\", \"rm\"]\n");
    assert_eq!(asked(&mut t, Decision::Reject), [ApprovalKind::Trust, ApprovalKind::Command]);
}

#[test]
fn the_default_file_names_every_setting_and_its_values_are_the_defaults() {
    let file = pilcrow::config::default_file();
    let values: Vec<_> =
        file.lines().filter_map(|line| line.strip_prefix("# ")).filter(|line| line.contains(" = ")).collect();
    let settings: pilcrow::config::Settings = toml::from_str(&values.join("\n")).unwrap();
    assert_eq!(settings, pilcrow::config::Settings::default());
    json!(settings).as_object().unwrap().keys().for_each(|key| assert_has(&file, &format!("\n# {key} =")));
}

#[test]
fn slash_commands_run_in_the_server_and_never_reach_the_model() {
    let mut t = Setup::new().file("a", "one").replies([edit("a", "one", "two"), say("ok").usage(7, 0, 1)]).start();
    assert_eq!(t.turn("/mode auto").done().text(), "Mode: auto");
    t.turn("/usr/bin is a path").done();
    for (command, answer) in [
        ("/usage", "Session:"),
        ("/undo", "Undid the changes to a."),
        ("/thinking high", "high"),
        ("/thinking reset", "unset"),
        ("/model other", "Model: other"),
        ("/jobs", "no background jobs"),
        ("/save first", "Saved as first"),
        ("/load", "first  /usr/bin is a path"),
        ("/help", "`/compact`"),
    ] {
        assert_has(t.turn(command).done().text(), answer);
    }
    let wrong = t.turn("/mode fast");
    assert!(wrong.reason == EndReason::Error && wrong.message.contains("`plan`, `ask`, `auto`"));
    let first = t.session();
    assert_has(
        t.raw("pilcrow/turn/send", json!({"sessionId": first, "text": "/nope"})).unwrap_err().message,
        "unknown command",
    );
    assert_eq!((t.read("a"), t.model.requests().len()), ("one".into(), 2));

    for (command, is_first) in [("/new", false), ("/load first", true)] {
        t.session_id = t
            .turn(command)
            .pick(|event| if let EventKind::Switched { to } = event { Some(to.clone()) } else { None })
            .pop();
        assert_eq!(t.resume().session_id == first, is_first);
    }
}

#[test]
fn a_new_deny_rule_holds_for_the_very_next_attachment() {
    let mut t = Setup::new().file("s.txt", "dummy-41").file("x.bin", b"\0").replies([say("1"), say("2")]).start();
    t.turn("hello").done();
    t.write("../home/config.toml", "deny = [\"./s.txt\"]");
    t.turn("see @s.txt and @x.bin").done();
    assert_lacks(t.last_request().text(), "dummy-41");
}

#[test]
fn a_new_guard_or_model_setting_leaves_jobs_and_always_alone() {
    let job = call("run_command", json!({"command": "sleep 600", "background": true}));
    let mut t = Setup::new().file("a", "1").replies([edit("a", "1", "2"), job, say("ok"), edit("a", "2", "3")]).start();
    t.turn_answering("go", Decision::Always).done();
    t.write("../home/config.toml", "max_steps = 1\nthinking = \"low\"");
    assert_eq!((t.turn("more").reason, t.read("a")), (EndReason::Guard, "3".into()));
    assert_eq!(t.ask("pilcrow/job/list", json!({}))["jobs"][0]["state"], "running");
}
