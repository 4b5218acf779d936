//! The wire: order, lifecycle, and messages that are broken.

use pilcrow::client::model::Hold;
use pilcrow::protocol::method::code;
use pilcrow::protocol::{EndReason, EventKind, Mode};

use crate::harness::*;

fn is_alive(t: &Server) {
    assert!(t.raw("pilcrow/session/list", json!({})).is_ok());
}

/// An open `a.txt`, and the start of a `didChange` for it that ends inside its text.
fn open_file() -> (Server, String) {
    let t = Setup::new().mode(Mode::Auto).file("a.txt", "one\n").start();
    t.open("a.txt");
    let document = json!({"uri": t.uri("a.txt"), "version": 2});
    let start = r#"{"jsonrpc":"2.0","method":"textDocument/didChange","params":{"textDocument":"#;
    (t, format!(r#"{start}{document},"contentChanges":[{{"text":""#))
}

fn assert_stale(t: &mut Server) {
    assert_has(t.tool("edit_file", json!({"path": "a.txt", "old_text": "one", "new_text": "two"})).output, "stale");
    assert_eq!((t.read("a.txt"), t.asked("workspace/applyEdit")), ("one\n".into(), vec![]));
}

#[test]
fn changes_apply_in_order_and_before_a_later_request() {
    let mut t = Setup::new().file("a.txt", "").start();
    t.session();
    t.open("a.txt");
    let typed: String = (0..700).map(|key| format!("{key}é ")).collect();
    t.type_after("a.txt", "", &typed);
    assert_eq!(t.tool("read_file", json!({"path": "a.txt"})).output, typed);
}

#[test]
fn waiting_requests_do_not_hold_up_others() {
    let mut t = Setup::new().file("a.txt", "one\n").replies([edit("a.txt", "one", "two"), say("ok")]).start();
    t.open("a.txt");
    t.take_over("workspace/applyEdit");
    t.send("go");
    let answer = json!({"approvalId": t.approval().approval_id, "decision": "accept"});
    let waiting: Vec<_> = (0..50).map(|_| t.link.start("pilcrow/approval/answer", answer.clone())).collect();
    let request = t.held("workspace/applyEdit");
    is_alive(&t);
    t.editor().serve(&request);
    assert_eq!(waiting.into_iter().filter_map(|it| it.wait::<Value>(PATIENCE).ok()).count(), 1);
    t.finish().done();
}

#[test]
fn a_response_never_overtakes_an_earlier_event() {
    let mut t = Setup::new().start();
    let session = t.session();
    for round in 1..=200 {
        t.raw("pilcrow/session/configure", json!({"sessionId": session})).unwrap();
        assert_eq!(t.arrived().last().map(|event| event.seq), Some(round));
    }
}

#[test]
fn an_answer_to_an_abandoned_request_does_no_harm() {
    let mut t = Setup::new().service("diagnostics").replies([call("diagnostics", json!({}))]).start();
    t.take_over("pilcrow/editor/diagnostics");
    t.send("go");
    let request = t.held("pilcrow/editor/diagnostics");
    t.cancel();
    assert_eq!(t.finish().reason, EndReason::Cancelled);
    t.link.respond(&request, Ok(json!({"diagnostics": []})));
    t.link.send(&json!({"jsonrpc": "2.0", "id": 9999, "result": null}));
    is_alive(&t);
    assert_lacks(t.log(), "panic");
}

#[test]
fn exit_and_the_end_of_input_stop_the_server_and_its_children() {
    for exits in [true, false] {
        let mut t = Setup::new()
            .mode(Mode::Auto)
            .setting("sandbox", false)
            .replies([run("echo pid $$ up; exec sleep 600")])
            .start();
        t.send("go");
        let output =
            t.wait_for(|event| if let EventKind::ToolOutput { text, .. } = event { Some(text.clone()) } else { None });
        if exits {
            t.raw("shutdown", Value::Null).unwrap();
            t.link.notify("exit", Value::Null);
        } else {
            t.link.end_input();
        }
        assert!(t.exit_status().success());
        let state = || t.sh(&format!("ps -o stat= -p {} || true", output.split(' ').nth(1).unwrap()));
        eventually("the command is gone", || matches!(state().trim().chars().next(), None | Some('Z')));
    }
}

#[test]
fn shutdown_takes_any_empty_params() {
    for params in [Value::Null, json!({}), json!([])] {
        let mut t = Setup::new().start();
        t.link.send(&json!({"jsonrpc": "2.0", "id": "bye", "method": "shutdown", "params": params}));
        assert_eq!(t.stray_response(), json!({"jsonrpc": "2.0", "id": "bye", "result": null}));
    }
}

#[test]
fn broken_messages_get_an_error_that_names_the_cause() {
    let mut t = Setup::new().start();
    let deep = format!(
        r#"{{"jsonrpc":"2.0","id":"x","method":"pilcrow/status","params":{}{}}}"#,
        "[".repeat(9999),
        "]".repeat(9999)
    );
    let bodies: [(&[u8], &str); 7] = [
        (b"{not json", "not valid JSON"),
        (b"[]", "not valid JSON-RPC"),
        (b"{}", "no method"),
        (br#"{"jsonrpc":"2.0","id":"x","method":"pilcrow/nope"}"#, "unknown method pilcrow/nope"),
        (b"{\"jsonrpc\":\"2.0\",\"id\":\"x\",\"method\":\"pilcrow/status\",\"params\":{\"a\":\"\xe9\"}}", "UTF-8"),
        (
            br#"{"jsonrpc":"2.0","id":"x","method":"pilcrow/turn/send","params":{"sessionId":"s","text":5}}"#,
            "text: invalid type",
        ),
        (deep.as_bytes(), "recursion limit"),
    ];
    for (body, cause) in bodies {
        t.link.send_body(body);
        assert_has(t.stray_response()["error"]["message"].to_string(), cause);
    }
    for (frame, cause) in
        [("Content-Length: x\r\n\r\n{}", "broken frame"), ("Content-Length: 999999999999\r\n\r\n{}", "limit")]
    {
        t.link.send_bytes(frame.as_bytes());
        assert_has(t.stray_response()["error"]["message"].to_string(), cause);
        is_alive(&t);
    }
    let unknown = t.raw("pilcrow/turn/send", json!({"sessionId": "nope", "text": "hi"})).unwrap_err();
    assert_eq!(unknown.code, code::UNKNOWN_SESSION);
    assert_has(unknown.message, "nope");
}

#[test]
fn a_document_whose_change_was_unreadable_is_never_edited() {
    for ending in [&br#"\udce9"}]}}"#[..], b"\xe9\"}]}}", b"cut short"] {
        let (mut t, start) = open_file();
        t.link.send_body(&[start.as_bytes(), ending].concat());
        assert_stale(&mut t);
        t.close("a.txt");
        t.open("a.txt");
        assert!(t.tool("edit_file", json!({"path": "a.txt", "old_text": "one", "new_text": "two"})).ok);
    }
    let (mut t, start) = open_file();
    t.link.send_bytes(format!("Content-Length: ?\r\n\r\n{start}x\"}}]}}}}").as_bytes());
    assert_stale(&mut t);
}

#[test]
fn neovim_is_never_sent_an_error_without_an_id() {
    let mut setup = Setup::new();
    setup.initialize["clientInfo"] = json!({"name": "Neovim"});
    let mut t = setup.start();
    t.link.send_body(b"{not json");
    assert_has(t.notification("window/showMessage")["message"].to_string(), "not valid JSON");
}

#[test]
fn deltas_that_wait_together_leave_together_and_none_waits_for_more() {
    let hold = Hold::default();
    let burst: String =
        (0..3000).map(|_| format!("data: {}\n\n", json!({"choices": [{"delta": {"content": "w "}}]}))).collect();
    let end = "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\n";
    let mut t = Setup::new().replies([Reply::http(200, "text/event-stream").raw(burst).hold(&hold).raw(end)]).start();
    t.send("go");
    t.wait_for_text(&"w ".repeat(3000));
    hold.release();
    t.finish().done();
    assert!(t.events.len() < 300, "{} events", t.events.len());
    assert!(t.events.iter().map(|event| event.seq).eq(1..=t.events.len() as u64));
}
