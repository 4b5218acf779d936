//! Stored sessions: managing them, sharing them between windows, and stores that are damaged, full, old or new.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use pilcrow::protocol::method::code;
use pilcrow::protocol::{EndReason, EventKind, Mode, NewParams};

use crate::harness::*;

fn chat(t: &mut Server, text: &str) -> Turn {
    t.model.push([say(&format!("re: {text}"))]);
    t.turn(text).done()
}

fn titles(t: &Server, params: Value) -> Vec<String> {
    let listed = t.raw("pilcrow/session/list", params).unwrap();
    listed["sessions"].as_array().unwrap().iter().map(|it| it["title"].as_str().unwrap().to_owned()).collect()
}

fn switch_to(t: &mut Server, opened: Value) {
    t.session_id = Some(opened["sessionId"].as_str().unwrap().into());
}

/// The prompts that the model is sent with one more.
fn prompts(t: &mut Server) -> Vec<String> {
    chat(t, "last");
    t.last_request().texts("user")
}

#[test]
fn sessions_are_named_found_forked_and_deleted() {
    let mut t = Setup::new().start();
    let first = chat(&mut t, "Ünïcode 100% one");
    chat(&mut t, "two");
    t.ask("pilcrow/session/rename", json!({"name": "main'; --"}));
    let fork = t.ask("pilcrow/session/fork", json!({"turnId": first.id}));
    switch_to(&mut t, fork);
    assert_eq!(prompts(&mut t), ["Ünïcode 100% one", "last"]);
    let taken = json!({"sessionId": t.session(), "name": "main'; --"});
    assert_has(t.raw("pilcrow/session/rename", taken).unwrap_err().message, "already has a session");
    for (query, count) in [("üNÏcode", 2), ("re: two", 1), ("MAIN'", 1), ("1_0", 0), ("workspace", 0)] {
        assert_eq!(titles(&t, json!({"query": query})).len(), count, "{query}");
    }
    t.ask("pilcrow/session/delete", json!({}));
    assert_eq!(t.sh("grep -rl 're: last' ../home || true"), "");
    t.restart();
    t.session_id = Some("main'; --".into());
    let history = t.resume().page.history;
    assert_eq!(history.iter().filter(|event| matches!(event.kind, EventKind::Text { .. })).count(), 2);
    assert_eq!(t.home.join("sessions.db").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn an_unsaved_session_touches_no_disk_until_it_is_saved() {
    let mut t = Setup::new().mode(Mode::Auto).file("a", "one").replies([edit("a", "one", "two"), say("ok")]).start();
    t.new_session(NewParams { unsaved: true, ..NewParams::default() });
    let turn = t.turn("go").done();
    t.undo(&turn.id);
    assert_eq!((t.read("a"), t.sh("find ../home ../user ../tmp -mindepth 1")), ("one".into(), String::new()));
    t.turn("/save kept").done();
    assert_eq!(titles(&t, json!({})), ["go"]);
}

#[test]
fn two_windows_share_a_store_but_not_a_session() {
    let setup = Setup::new();
    let (mut one, mut two) = (setup.start(), setup.start());
    for round in 0..3 {
        chat(&mut one, &format!("one {round}"));
        chat(&mut two, &format!("two {round}"));
    }
    let theirs = json!({"sessionId": one.session()});
    for method in ["pilcrow/session/resume", "pilcrow/session/delete"] {
        assert_eq!(two.raw(method, theirs.clone()).unwrap_err().code, code::IN_USE);
    }
    two.raw("pilcrow/session/fork", theirs.clone()).unwrap();
    one.ask("pilcrow/session/close", json!({}));
    two.raw("pilcrow/session/resume", theirs).unwrap();
    one.kill();
    two.kill();
    let mut three = setup.start();
    assert_eq!(titles(&three, json!({})).len(), 3);
    for (id, name) in [(one.session(), "one"), (two.session(), "two")] {
        three.session_id = Some(id);
        three.resume();
        assert_eq!(prompts(&mut three), [format!("{name} 0"), format!("{name} 1"), format!("{name} 2"), "last".into()]);
    }
}

#[test]
fn a_log_or_an_export_that_is_cut_short_keeps_every_whole_record() {
    let mut t = Setup::new().start();
    for text in ["1", "2", "3"] {
        chat(&mut t, text);
    }
    let exported = t.ask("pilcrow/session/export", json!({"format": "jsonl"}))["text"].as_str().unwrap().to_owned();
    t.kill();
    let log = fs::File::options().write(true).open(t.home.join("sessions.db-wal")).unwrap();
    log.set_len(log.metadata().unwrap().len() - 7).unwrap();
    for last in ["4", "5"] {
        t.restart();
        t.resume();
        chat(&mut t, last);
    }
    assert_eq!(t.last_request().texts("assistant"), ["re: 1", "re: 2", "re: 3", "re: 4"]);

    let saved_by_hand = format!("\u{feff}{}", exported[..exported.len() - 7].replace('\n', "\r\n"));
    let imported = t.raw("pilcrow/session/import", json!({"text": saved_by_hand})).unwrap();
    switch_to(&mut t, imported);
    assert_eq!(prompts(&mut t), ["1", "2", "3", "last"]);
    let broken = exported.replacen("turn_started", "nonsense", 1);
    assert_has(t.raw("pilcrow/session/import", json!({"text": broken})).unwrap_err().message, "line 3");
    assert_has(
        t.ask("pilcrow/session/export", json!({"format": "markdown"}))["text"].as_str().unwrap(),
        "## User\n\n2\n\n## Assistant\n\nre: 2",
    );
}

#[test]
fn an_import_brings_no_permission() {
    let mut t = Setup::new().start();
    t.new_session(NewParams { mode: Some(Mode::Auto), ..NewParams::default() });
    chat(&mut t, "hi");
    let exported = t.ask("pilcrow/session/export", json!({"format": "jsonl"}));
    assert_eq!(t.raw("pilcrow/session/import", exported).unwrap()["state"]["mode"], "ask");
}

#[test]
fn a_damaged_or_newer_store_is_an_error_and_stays_as_it_is() {
    for (is_newer, cause) in [(false, "is damaged"), (true, "newer pilcrow")] {
        let setup = Setup::new();
        let file = setup.home.join("sessions.db");
        if is_newer {
            rusqlite::Connection::open(&file).unwrap().pragma_update(None, "user_version", 99).unwrap();
        } else {
            fs::write(&file, "not a database ".repeat(500)).unwrap();
        }
        let (before, mut t) = (fs::read(&file).unwrap(), setup.start());
        let message = t.raw("pilcrow/session/new", json!({})).unwrap_err().message;
        assert!(message.contains(cause) && message.contains("sessions.db"), "{message}");
        t.stop();
        assert_eq!(fs::read(&file).unwrap(), before);
    }
}

/// A limit on the size of files makes writes fail as a full disk does.
#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_ends_the_turn_with_the_cause_and_loses_nothing() {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};
    let mut t = Setup::new().mode(Mode::Auto).file("a", "one").start();
    chat(&mut t, "before");
    let pid = Pid::from_raw(t.pid() as i32);
    let limit = |current| prlimit(pid, Resource::Fsize, Rlimit { current, maximum: None }).unwrap();
    limit(Some(t.home.join("sessions.db-wal").metadata().unwrap().len() + 60_000));
    t.model.push([edit("a", "one", &"x".repeat(200_000))]);
    let turn = t.turn("big");
    assert_eq!((turn.reason, t.read("a")), (EndReason::Error, "one".into()));
    assert_has(turn.message, "disk");
    limit(None);
    assert_eq!(prompts(&mut t), ["before", "big", "last"]);
}

/// `testdata/store/format-1.db` is never made again: every later version must open it whole.
#[test]
fn a_store_of_format_1_opens_whole() {
    let (setup, fixture) = (Setup::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/store/format-1.db"));
    let file = setup.home.join("sessions.db");
    fs::write(&file, fs::read(fixture).unwrap()).unwrap();
    // The store was written for a workspace at `/workspace`.
    let (root, store) = (setup.root.to_str().unwrap(), rusqlite::Connection::open(&file).unwrap());
    store.execute("UPDATE sessions SET workspace = ?", [root]).unwrap();
    store
        .execute("UPDATE changes SET path = CAST(replace(CAST(path AS TEXT), '/workspace', ?) AS BLOB)", [root])
        .unwrap();

    let mut t = setup.file("a.txt", "mine\nONE\r\nTWO\r\n").file("new.txt", "made\n").start();
    t.session_id = Some("kept".into());
    let opened = t.resume();
    t.session_id = Some(opened.session_id);
    assert_eq!((opened.state.mode, opened.state.todo.len(), opened.page.history.len()), (Mode::Auto, 1, 33));
    assert!(opened.interrupted);
    chat(&mut t, "last");
    ["the summary", "second prompt", "steering", "interrupted"]
        .iter()
        .for_each(|part| assert_has(t.last_request().text(), part));
    let first = opened.page.history[0].turn_id.clone().unwrap();
    assert!(t.undo(&first).conflicts.is_empty());
    assert_eq!(t.sh("ls; cat a.txt gone.txt"), "a.txt\ngone.txt\nmine\none\r\ntwo\r\nold\n");
}
