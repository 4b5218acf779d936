//! Clients that misbehave.

use pilcrow::protocol::{Decision, Mode};

use crate::harness::*;
use crate::limits::capped;
use crate::review::numbered;

#[test]
fn a_client_that_stops_reading_ends_the_server() {
    use std::io::Write;
    use std::process::Stdio;
    let setup = Setup::new();
    let mut server =
        setup.pilcrow(&["serve"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut input, _unread) = (server.stdin.take().unwrap(), server.stdout.take());
    let body = json!({"jsonrpc": "2.0", "id": "i".repeat(1 << 20), "method": "pilcrow/status"}).to_string();
    assert!((0..200).any(|_| write!(input, "Content-Length: {}\r\n\r\n{body}", body.len()).is_err()));
    assert_has(String::from_utf8_lossy(&server.wait_with_output().unwrap().stderr), "stopped reading");
}

/// Sends `count` keystrokes at the end of the first line at once, as version `first` and on.
fn flood(t: &Server, first: usize, count: usize) {
    let at = json!({"line": 0, "character": 9_999_999});
    let mut frames = Vec::new();
    for version in first..first + count {
        let change = json!({"range": {"start": at, "end": at}, "text": "k"});
        let params = json!({"textDocument": {"uri": t.uri("a"), "version": version}, "contentChanges": [change]});
        let message = json!({"jsonrpc": "2.0", "method": "textDocument/didChange", "params": params});
        pilcrow::protocol::framing::encode(message.to_string().as_bytes(), &mut frames);
    }
    t.link.send_bytes(&frames);
}

#[test]
fn a_flood_of_changes_during_an_edit_costs_no_keystroke_and_little_memory() {
    const KEYS: usize = 40_000;
    let setup = Setup::new().mode(Mode::Auto).file("a", numbered(20_000));
    let mut t = capped(setup.replies([edit("a", "line 9.", "nine")]), 96);
    t.open("a");
    t.take_over("workspace/applyEdit");
    t.send("go");
    let overtaken = t.held("workspace/applyEdit");
    flood(&t, 2, KEYS);
    t.link.respond(&overtaken, Ok(json!({"applied": false})));
    let merged = &t.held("workspace/applyEdit").params["edit"]["documentChanges"][0];
    assert_eq!(
        (&merged["textDocument"]["version"], &merged["edits"][0]["newText"]),
        (&json!(KEYS + 1), &json!("nine\n"))
    );
    t.cancel();
    t.finish();
    let first_line = t.tool("read_file", json!({"path": "a", "limit": 1})).output;
    assert_has(first_line, &format!("[line cut: {} more bytes]", "line 1.\n".len() + KEYS - 10_000));
}

#[test]
fn a_client_that_vanishes_during_an_approval_ends_the_server_and_its_jobs_and_changes_nothing() {
    let job = call("run_command", json!({"command": "echo $$ > ../pid; exec sleep 600", "background": true}));
    let mut t = Setup::new().file("a", "one").replies([job, say("ok"), edit("a", "one", "two"), say("ok")]).start();
    t.turn_answering("start it", Decision::Accept).done();
    eventually("the job runs", || t.exists("../pid") && t.read("../pid").ends_with('\n'));
    t.send("go");
    t.approval();
    assert!(t.stop().success());
    let state = || t.sh("ps -o stat= -p $(cat ../pid) || true");
    eventually("the job is gone", || matches!(state().trim().chars().next(), None | Some('Z')));
    assert_eq!(t.read("a"), "one");
    t.restart();
    assert!(t.resume().waiting);
}
