//! Slips in tool calls.

use pilcrow::conversation::ToolCall;

use super::rig::*;
use super::wires::{chunk, finish, sse};
use crate::harness::*;

fn received(arguments: &str, finish: &str) -> ToolCall {
    let mut rig = Rig::new(Setup::new());
    rig.prefix.tools[0].parameters = json!({
        "type": "object",
        "properties": {
            "path": {"type": "string"},
            "limit": {"type": ["integer", "null"]},
            "all": {"anyOf": [{"type": "boolean"}, {"type": "null"}]},
            "either": {"type": ["string", "number"]},
            "steps": {"type": "array", "items": {"$ref": "#/$defs/step"}},
            "endless": {"$ref": "#/properties/endless"},
        },
        "$defs": {"step": {"type": "object", "properties": {"weight": {"type": "number"}}}},
    });
    let heard = rig.ask("Go", [Reply::default().raw_call("read_file", arguments).finish(finish)]).ok();
    heard.reply.calls().next().unwrap().clone()
}

#[test]
fn arguments_are_mended_by_the_tools_schema() {
    let cases = [
        ("", "{}"),
        ("null", "{}"),
        (r#""""#, "{}"),
        (r#""{\"path\": \"a\"}""#, r#"{"path":"a"}"#),
        (r#"{"limit": " 5", "all": "true"}"#, r#"{"limit":5,"all":true}"#),
        (r#"{"all": "False", "limit": "null"}"#, r#"{"all":false,"limit":null}"#),
        (r#"{"steps": "[{\"weight\": \"0.5\"}]"}"#, r#"{"steps":[{"weight":0.5}]}"#),
    ];
    for (written, mended) in cases {
        let call = received(written, "tool_calls");
        assert_eq!((&*call.arguments, call.cut_off), (mended, false), "{written}");
    }
}

#[test]
fn arguments_that_are_right_or_in_doubt_stay_as_written() {
    let cases = [
        r#"{ "path": "42", "either": "7", "unknown": "1", "endless": "1" }"#,
        r#"{"path": "{\"a\": 1}"}"#,
        r#"{"limit": "five", "all": "1"}"#,
        r#"{"limit": "1.5"}"#,
        "{path: 'a.txt',,}",
    ];
    for written in cases {
        let call = received(written, "stop");
        assert_eq!((&*call.arguments, call.cut_off), (written, false));
    }
}

#[test]
fn a_call_is_cut_off_when_its_json_stops_short_whatever_the_finish_reason() {
    for finish in ["length", "stop", "tool_calls"] {
        assert!(received(r#"{"path": "a", "content": "hal"#, finish).cut_off, "{finish}");
    }
    assert!(received("", "length").cut_off);
    assert!(!received(r#"{"path": "a"}"#, "length").cut_off);
}

#[test]
fn missing_and_repeated_ids_are_replaced() {
    let call =
        |index: u8, id: &str| json!({"index": index, "id": id, "function": {"name": "f", "arguments": {"n": 1}}});
    let calls = chunk(json!({"tool_calls": [call(0, "same"), call(1, "same"), call(2, "")]}));
    let heard = Rig::new(Setup::new()).ask("Go", [sse([calls, finish("stop")])]).ok();
    let ids: Vec<_> = heard.reply.calls().map(|call| call.id.as_str()).collect();
    assert!(ids[0] == "same" && ids[1].starts_with("call_") && ids[2].starts_with("call_") && ids[1] != ids[2]);
    assert_eq!(heard.calls()[2]["arguments"], json!({"n": 1}));
}
