//! A turn and an accept in an editor with no plugin, and over ACP. The times include the stand-in client's own.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/it/acp/client.rs"]
mod acp;
#[path = "../tests/it/harness/mod.rs"]
mod harness;
mod support;

use std::time::Duration;

use harness::*;
use pilcrow::protocol::{EventKind, Range};
use support::*;

const RUNS: usize = 3;
/// Lines and hunks. The longer file is 10 MB.
const PROPOSALS: [(usize, usize); 4] = [(50, 1), (5_000, 500), (230_000, 1), (230_000, 500)];
const CHAT: &str = "pilcrow-chat.md";

fn main() {
    println!("| a whole turn | 10 deltas | 20,000 deltas |\n|---|---:|---:|");
    row("no plugin, into the chat", [10, 20_000].map(|deltas| median(RUNS, |_| chat_turn(deltas))));
    row("ACP", [10, 20_000].map(|deltas| median(RUNS, |_| acp_turn(deltas))));

    println!("\n| a stored session | 100 messages | 10,000 messages |\n|---|---:|---:|");
    let sessions = [100, 10_000].map(|messages| Setup::new().stored_session(messages));
    for (what, method) in [("resume", "session/resume"), ("load, which replays the history", "session/load")] {
        row(&format!("ACP: {what}"), sessions.iter().map(|setup| median(RUNS, |_| acp_open(setup, method))));
    }

    println!("\n| | small file | 500 hunks | 10 MB | 10 MB, 500 hunks |\n|---|---:|---:|---:|---:|");
    let steps = ["action to hints", "accept", "code actions afterwards, with undo"];
    rows("no plugin", steps, |size| plain_edit(size, true));
    rows("no plugin and no versions", steps, |size| plain_edit(size, false));
    let steps = ["prompt to permission request", "accept"];
    rows("ACP", steps, |size| acp_edit(acp::Client::start(&proposing(size))));
    rows("ACP with file methods", steps, |size| acp_edit(acp::Client::with_files(&proposing(size))));
}

fn rows<const N: usize>(what: &str, steps: [&str; N], measure: impl Fn((usize, usize)) -> [Duration; N]) {
    let columns = PROPOSALS.map(|size| [(); RUNS].map(|()| measure(size)));
    for (index, step) in steps.iter().enumerate() {
        row(&format!("{what}: {step}"), columns.iter().map(|runs| median(RUNS, |run| runs[run][index])));
    }
}

fn streaming(deltas: usize) -> Setup {
    Setup::new().replies([in_deltas(deltas, "END")])
}

fn proposing((lines, hunks): (usize, usize)) -> Setup {
    let text = format!("// pilcrow: rename\n{}", source(lines)).replacen("fn item_", "fn before_", hunks);
    let rename = json!({"path": "a.rs", "old_text": "before_", "new_text": "behind_", "replace_all": true});
    Setup::new().file("a.rs", text).replies([call("edit_file", rename), say("ok")])
}

fn start_plain(setup: Setup, takes_versions: bool) -> Server {
    setup.capabilities(json!({"workspace": {"workspaceEdit": {"documentChanges": takes_versions}}})).start()
}

/// The command of the first code action at the start of a file.
fn first_action(t: &Server, path: &str) -> Value {
    let context = json!({"diagnostics": []});
    let params = json!({"textDocument": {"uri": t.uri(path)}, "range": Range::default(), "context": context});
    t.raw("textDocument/codeAction", params).unwrap()[0]["command"].take()
}

fn chat_turn(deltas: usize) -> Duration {
    let mut t = start_plain(streaming(deltas).file(CHAT, "Go\n"), true);
    t.open(CHAT);
    t.take_over("workspace/applyEdit");
    let send = first_action(&t, CHAT);
    let (time, ()) = timed(|| {
        t.raw("workspace/executeCommand", send).unwrap();
        while !t.buffer(CHAT).contains("END") {
            let write = t.held("workspace/applyEdit");
            t.editor().serve(&write);
        }
    });
    time
}

fn plain_edit(size: (usize, usize), takes_versions: bool) -> [Duration; 3] {
    let mut t = start_plain(proposing(size), takes_versions);
    t.open("a.rs");
    let ask = first_action(&t, "a.rs");
    let (proposal, _) = timed(|| {
        t.raw("workspace/executeCommand", ask).unwrap();
        t.notification("textDocument/publishDiagnostics")
    });
    let (accept, _) = timed(|| {
        t.raw("workspace/executeCommand", json!({"command": "pilcrow.accept"})).unwrap();
        t.notification("textDocument/publishDiagnostics")
    });
    while !matches!(t.next_event().kind, EventKind::TurnEnded { .. }) {}
    assert_eq!(t.buffer("a.rs").matches("behind_").count(), size.1);
    [proposal, accept, timed(|| first_action(&t, "a.rs")).0]
}

fn acp_turn(deltas: usize) -> Duration {
    let mut client = acp::Client::start(&streaming(deltas));
    let (time, ()) = timed(|| {
        client.prompt("Go");
        client.finish();
    });
    assert!(client.text("agent_message_chunk").ends_with("END"));
    time
}

fn acp_open(setup: &Setup, method: &str) -> Duration {
    let mut client = acp::Client::connect(setup);
    client.session = client.call("session/list", json!({"cwd": setup.root}))["sessions"][0]["sessionId"].take();
    timed(|| client.call(method, json!({"cwd": setup.root, "mcpServers": []}))).0
}

fn acp_edit(mut client: acp::Client) -> [Duration; 2] {
    let (proposal, request) = timed(|| {
        client.prompt("Go");
        client.permission()
    });
    let (accept, _) = timed(|| {
        client.answer(&request, "allow_once");
        client.update("tool_call_update", |update| update["status"] == "completed")
    });
    client.finish();
    [proposal, accept]
}
