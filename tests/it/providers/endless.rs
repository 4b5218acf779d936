//! A provider that streams for ever, on every API, through the real server.

use std::time::Duration;

use pilcrow::protocol::EndReason;

use super::rig::{Rig, WIRES, setup};
use super::wires::{self, chunk, finish, ndjson, sse};
use crate::harness::*;

const REPLY_LIMIT: &str = "the reply grew past the limit of 8 MiB";
const EVENT_LIMIT: &str = "one event of the stream grew past the limit of 16 MiB";

#[derive(Clone, Copy)]
enum Endless {
    Text,
    Thinking,
    Arguments,
    Calls,
}

/// The events that open a part of a reply, and the one that adds `piece` to it.
fn events(provider: &str, what: Endless, piece: &str) -> (Vec<Value>, Value) {
    use Endless::*;
    let block = |kind: &str| json!({"type": "content_block_start", "content_block": {"type": kind, "name": "f"}});
    let delta = |field: &str| json!({"type": "content_block_delta", "delta": {field: piece}});
    let item = json!({"type": "response.output_item.added", "item": {"type": "function_call", "name": "f"}});
    let response = |kind: &str| json!({"type": format!("response.{kind}.delta"), "delta": piece});
    let calls = |function: Value| json!({"tool_calls": [{"function": function}]});
    let message = |change: Value| if provider == "ollama" { json!({"message": change}) } else { chunk(change) };
    match (provider, what) {
        ("anthropic", Text) => (vec![block("text")], delta("text")),
        ("anthropic", Thinking) => (vec![block("thinking")], delta("thinking")),
        ("anthropic", Arguments) => (vec![block("tool_use")], delta("partial_json")),
        ("anthropic", Calls) => (vec![], block("tool_use")),
        ("openai", Text) => (vec![], response("output_text")),
        ("openai", Thinking) => (vec![], response("reasoning_summary_text")),
        ("openai", Arguments) => (vec![item], response("function_call_arguments")),
        ("openai", Calls) => (vec![], item),
        (_, Text) => (vec![], message(json!({"content": piece}))),
        (_, Thinking) => (vec![], message(json!({"thinking": piece, "reasoning": piece}))),
        (_, Arguments) => (vec![], message(calls(json!({"arguments": piece})))),
        (_, Calls) => (vec![], message(calls(json!({"name": "f"})))),
    }
}

fn stream(provider: &str, events: Vec<Value>) -> Reply {
    if provider == "ollama" { ndjson(events) } else { sse(events) }
}

fn raw(text: &str) -> Reply {
    Reply::default().raw(text.to_owned())
}

fn slowly(reply: Reply) -> Reply {
    reply.pause(Duration::from_millis(5))
}

/// On each API, the turn fails with `expected` after one request, and the next turn knows nothing of that reply.
#[track_caller]
fn check(settings: &str, expected: &str, reply: impl Fn(&str) -> Reply) {
    for provider in WIRES {
        let mut t = setup(provider, "m").config(settings).replies([reply(provider)]).start();
        let turn = t.turn("Hi");
        assert_eq!((turn.reason, t.model.requests().len()), (EndReason::Error, 1), "{provider}");
        assert_has(turn.message, expected);
        t.restart();
        t.resume();
        t.model.push([wires::ok(provider)]);
        assert_eq!(t.turn("Again").done().text(), "ok");
        assert!(t.last_request().body.len() < 10_000);
    }
}

#[track_caller]
fn check_content(what: Endless) {
    check("", REPLY_LIMIT, |provider| {
        let (opening, more) = events(provider, what, &"word ".repeat(20_000));
        stream(provider, opening).for_ever(stream(provider, vec![more]))
    });
}

#[test]
fn endless_text_is_stopped() {
    check_content(Endless::Text);
}

#[test]
fn endless_thinking_is_stopped() {
    check_content(Endless::Thinking);
}

#[test]
fn endless_arguments_are_stopped() {
    check_content(Endless::Arguments);
}

#[test]
fn endless_calls_are_stopped() {
    check_content(Endless::Calls);
}

#[test]
fn an_endless_line_document_or_blank_start_is_stopped() {
    for (start, more) in [("data: ", "x"), ("{\"a\": \"", "x"), ("", " ")] {
        check("", EVENT_LIMIT, |_| Reply::http(200, "text/plain").raw(start).for_ever(raw(&more.repeat(1 << 16))));
    }
}

#[test]
fn endless_comments_and_pings_end_at_the_time_limit() {
    for ping in [": keep-alive\n\n", "data: {\"type\": \"ping\"}\n\n"] {
        let pinging = |_: &str| Reply::http(200, "text/plain").for_ever(slowly(raw(ping)));
        check("reply_timeout_ms = 100", "did not end within 100ms (`reply_timeout_ms`)", pinging);
    }
}

#[test]
fn an_endless_error_is_reported_by_its_status_and_start() {
    let error = |more: Reply| Reply::http(400, "text/plain").raw("no good").for_ever(more);
    check("", "HTTP 400: no good", |_| error(raw(&" and so on".repeat(1000))));
    assert_has(Rig::new(Setup::new()).ask("Hi", [error(slowly(raw(".")))]).failure(), "HTTP 400: no good");
}

#[test]
fn pings_after_a_complete_reply_do_not_hold_it_up() {
    let reply = sse([chunk(json!({"content": "ok"})), finish("stop")]).for_ever(slowly(sse([json!({})])));
    assert_eq!(Setup::new().replies([reply]).start().turn("Hi").done().text(), "ok");
}

#[test]
fn a_reply_that_is_not_streamed_has_the_same_limit() {
    let mut rig = Rig::new(Setup::new().setting("stream", false));
    let calls = (0..9000).fold(Reply::default(), |reply, _| reply.call("f", json!({})));
    assert_has(rig.ask("Hi", [calls]).failure(), REPLY_LIMIT);
}

#[test]
fn an_endless_list_of_models_is_refused() {
    let t = Setup::new();
    t.model.route("/v1/models", Reply::http(200, "application/json").for_ever(raw(&" ".repeat(1 << 16))));
    let output = t.pilcrow(&["models"]).output().unwrap();
    assert_has(String::from_utf8_lossy(&output.stderr), "over the limit of 32 MiB");
}
