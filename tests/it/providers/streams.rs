//! Reading replies: other projects' recordings, and shapes of which there is no recording.

use std::fs;
use std::path::{Path, PathBuf};

use pilcrow::conversation::{Part, Stop};
use pilcrow::provider::{Wire, decode};
use pilcrow::seam::ProviderError;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::rig::*;
use super::wires::{self, chunk, finish, sse};
use crate::harness::*;

fn shared(folder: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared").join(folder)
}

fn read(wire: Wire, chunks: &[&[u8]]) -> Heard {
    let mut heard = Heard::default();
    let decoded = decode(wire, chunks, &[], &mut |delta| heard.hear(delta));
    Heard { reply: decoded.reply, error: decoded.error.map(ProviderError::Failed), ..heard }
}

fn read_events(wire: Wire, events: impl IntoIterator<Item = Value>) -> Heard {
    read(wire, &[events.into_iter().map(|event| format!("data: {event}\r\n\r\n")).collect::<String>().as_bytes()])
}

/// The result in the form of `expected.json`, which leaves out the words of an OpenAI refusal.
fn summary(wire: Wire, chunks: &[&[u8]]) -> Value {
    let heard = read(wire, chunks);
    let (reply, usage) = (&heard.reply, heard.reply.usage);
    assert_eq!(heard.pieces.concat(), reply.text());
    let stop = match reply.stop {
        _ if heard.error.is_some() => "error",
        Stop::Length => "length",
        Stop::Refusal => "refusal",
        _ if reply.calls().next().is_some() => "tool_calls",
        _ => "end",
    };
    let is_explained_refusal = stop == "refusal" && wire != Wire::Anthropic && !reply.text().is_empty();
    json!({
        "text": if is_explained_refusal { String::new() } else { reply.text() },
        "tool_calls": heard.calls(),
        "stop": stop,
        "usage": {
            "input": usage.input, "cache_read": usage.cache_read, "cache_write": usage.cache_write, "output": usage.output,
        },
    })
}

#[test]
#[ignore = "needs ../shared"]
fn every_vendors_stream_gives_its_expected_result_whole_and_cut_at_every_byte() {
    let expected: Value = serde_json::from_slice(&fs::read(shared("streams/expected.json")).unwrap()).unwrap();
    assert_eq!(expected.as_object().unwrap().len(), 40);
    for (name, expected) in expected.as_object().unwrap() {
        let wire = match name.split('/').next().unwrap() {
            "anthropic" => Wire::Anthropic,
            "openai-responses" => Wire::Responses,
            "openai-chat" => Wire::Chat,
            _ => Wire::Ollama,
        };
        let bytes = fs::read(shared("streams").join(name)).unwrap();
        for size in [bytes.len(), 1, 2, 7, 509] {
            assert_eq!(summary(wire, &Vec::from_iter(bytes.chunks(size))), *expected, "{name} in chunks of {size}");
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn local_servers_streams_are_read_correctly() {
    let mut count = 0;
    for file in fs::read_dir(shared("streams-local")).unwrap().map(|file| file.unwrap().path()) {
        let (name, bytes) = (file.file_name().unwrap().to_str().unwrap(), fs::read(&file).unwrap());
        let (provider, wire) = match name.split('-').nth(1).unwrap() {
            "messages" => ("anthropic", Wire::Anthropic),
            "responses" => ("openai", Wire::Responses),
            "chat" => ("openai-chat", Wire::Chat),
            _ => ("ollama", Wire::Ollama),
        };
        let is_cut_text = name.contains("text-cut-off");
        let setup = setup(provider, "nope").setting("context_window", 512);
        let setup = if is_cut_text {
            setup.setting("max_output_tokens", read(wire, &[&bytes]).reply.usage.output)
        } else {
            setup
        };
        let status = name.strip_suffix(".json").map_or(200, |name| name[name.len() - 3..].parse().unwrap());
        let prompt = if name == "ollama-messages-silent-truncation.sse" { "word ".repeat(3000) } else { "Hi".into() };
        let heard = Rig::new(setup).ask(&prompt, [Reply::http(status, "text/plain").raw(bytes.clone())]);
        let (calls, stop) = (heard.calls().as_array().unwrap().clone(), heard.reply.stop);

        if name.contains("error-context") || name == "ollama-apichat-silent-truncation.ndjson" {
            assert!(heard.overflowed(), "{name}: {heard:?}");
        } else if name.contains("unknown-model") {
            assert_has(heard.failure(), "no model `nope`");
        } else if name.contains("silent-truncation") {
            assert_has(heard.failure(), "truncated the prompt");
        } else if name.contains("-toolcall.") {
            assert_eq!((calls.len(), &calls[0]["name"], stop), (1, &json!("read_file"), Stop::End), "{name}");
            assert_has(calls[0]["arguments"]["path"].as_str().unwrap(), "calc.py");
        } else if name.contains("-toolcalls-") {
            let is_whole = calls.iter().map(|call| call["arguments"].is_object());
            assert_eq!((is_whole.collect(), stop), (vec![true; 3], Stop::Length), "{name}");
        } else if name.contains("toolcall-cut-off") {
            assert_eq!((calls.len(), stop), (0, Stop::Length), "{name}");
        } else {
            assert_eq!(stop, if is_cut_text { Stop::Length } else { Stop::End }, "{name}");
            assert!(heard.reply.text().len() > 10 && heard.reply.usage.prompt() > 0, "{name}: {heard:?}");
        }
        if status == 200 {
            assert_eq!(summary(wire, &Vec::from_iter(bytes.chunks(1))), summary(wire, &[&bytes]), "{name}");
        }
        count += 1;
    }
    assert_eq!(count, 27);
}

#[test]
fn a_cut_inside_a_character_an_escape_or_an_event_changes_nothing() {
    let body = concat!(
        "\u{feff}: hello\r\n\r\n",
        r#"data: {"choices":[{"delta":{"content":"é😀 \ud83d\ude00"}}]}"#,
        "\r\n\r\n",
        r#"data: {"choices":[{"delta":{"tool_calls":[{"id":"a","function":{"name":"f","arguments":"{\"k\":\"\\u00"}}]}}]}"#,
        "\n\n",
        r#"data: {"choices":[{"delta":{"tool_calls":[{"function":{"arguments":"e9\"}"}}]}}]}"#,
        "\n\ndata: [DONE]",
    );
    for cut in 0..body.len() {
        let heard = read(Wire::Chat, &[&body.as_bytes()[..cut], &body.as_bytes()[cut..]]).ok();
        assert_eq!(heard.pieces.concat(), "é😀 😀");
        assert_eq!(heard.calls(), json!([{"name": "f", "arguments": {"k": "é"}}]));
    }
}

#[test]
fn call_fragments_are_grouped_whatever_the_server_repeats_or_leaves_out() {
    let fragment = |index: Value, id: &str, name: &str, arguments: &str| {
        chunk(json!({"tool_calls": [{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}]}))
    };
    let (zero, none) = (|| json!(0), || Value::Null);
    let f = json!({"name": "f", "arguments": {"a": 1}});
    let cases = [
        (vec![fragment(zero(), "x", "f", "{\"a\""), fragment(zero(), "x", "f", ":1}")], json!([f])),
        (vec![fragment(zero(), "x", "", "{\"a\""), fragment(zero(), "", "f", ":1}")], json!([f])),
        (vec![fragment(zero(), "x", "f", "{\"a\""), fragment(zero(), "y", "", ":1}")], json!([f])),
        (vec![fragment(none(), "x", "f", "{\"a\""), fragment(none(), "", "", ":1}")], json!([f])),
        (vec![fragment(zero(), "x", "f", "{\"a\":1}"), fragment(zero(), "y", "f", "{\"a\":1}")], json!([f, f])),
        (vec![fragment(none(), "", "f", "{\"a\":1}"), fragment(none(), "", "f", "{\"a\":1}")], json!([f, f])),
    ];
    for (fragments, expected) in cases {
        assert_eq!(read_events(Wire::Chat, fragments.into_iter().chain([finish("stop")])).ok().calls(), expected);
    }
}

#[test]
fn mistrals_list_of_parts_is_thinking_and_text() {
    let parts =
        json!([{"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}, {"type": "text", "text": "4"}]);
    let heard = read_events(Wire::Chat, [chunk(json!({"content": parts})), finish("stop")]).ok();
    assert_eq!((&*heard.thinking, &*heard.reply.text()), ("Hm", "4"));
}

#[test]
fn reasoning_that_is_counted_only_in_the_total_is_output() {
    let usage = json!({"usage": {"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 305}});
    assert_eq!(read_events(Wire::Chat, [finish("stop"), usage]).ok().reply.usage.output, 205);
}

#[test]
fn a_responses_call_that_was_never_done_does_not_run() {
    let item = json!({"type": "function_call", "call_id": "c", "name": "f"});
    let events = [
        json!({"type": "response.output_item.added", "output_index": 0, "item": item}),
        json!({"type": "response.function_call_arguments.delta", "output_index": 0, "delta": "{}"}),
        json!({"type": "response.completed", "response": {}}),
    ];
    assert_eq!(read_events(Wire::Responses, events).ok().calls(), json!([{"name": "f", "arguments": null}]));
}

#[test]
fn encrypted_reasoning_that_comes_only_at_the_end_is_kept() {
    let whole = json!({"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": "secret"});
    let events = [
        json!({"type": "response.output_item.done", "output_index": 0, "item": {"type": "reasoning", "id": "rs"}}),
        json!({"type": "response.completed", "response": {"output": [whole]}}),
    ];
    assert_eq!(read_events(Wire::Responses, events).ok().reply.blocks[0].replay, Some(whole));
}

#[test]
fn events_and_blocks_of_unknown_kinds_are_skipped() {
    let events = [
        json!({"type": "news", "index": "first", "delta": 3}),
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "hologram"}}),
        json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "unseen"}}),
        json!({"type": "message_delta", "delta": {"stop_reason": "pause_turn"}}),
    ];
    let reply = read_events(Wire::Anthropic, events).ok().reply;
    assert_eq!((reply.blocks.len(), reply.stop), (0, Stop::Pause));
    let events = [json!({"type": "response.news", "delta": {"a": 1}}), json!({"type": "response.completed"})];
    read_events(Wire::Responses, events).ok();
}

#[test]
fn with_streaming_off_every_api_gives_the_same_reply() {
    let path = json!({"path": "a"});
    let function = json!({"name": "read_file", "arguments": path.to_string()});
    let documents = [
        json!({"stop_reason": "tool_use", "usage": {"input_tokens": 7}, "content": [
            {"type": "thinking", "thinking": "Hm", "signature": "s"},
            {"type": "text", "text": "Look"},
            {"type": "tool_use", "id": "c", "name": "read_file", "input": path},
        ]}),
        json!({"status": "completed", "usage": {"input_tokens": 7}, "output": [
            {"type": "reasoning", "summary": [{"text": "Hm"}]},
            {"type": "message", "content": [{"type": "output_text", "text": "Look"}]},
            {"type": "function_call", "call_id": "c", "name": "read_file", "arguments": path.to_string()},
        ]}),
        json!({"usage": {"prompt_tokens": 7}, "choices": [{"finish_reason": "tool_calls", "message":
            {"reasoning": "Hm", "content": "Look", "tool_calls": [{"id": "c", "function": function}]}
        }]}),
        json!({"done": true, "prompt_eval_count": 7, "message": {"thinking": "Hm", "content": "Look", "tool_calls": [
            {"id": "c", "function": {"name": "read_file", "arguments": path}},
        ]}}),
    ];
    for (provider, document) in WIRES.into_iter().zip(documents) {
        let mut rig = Rig::new(setup(provider, "m").setting("stream", false));
        let heard = rig.ask("Hi", [Reply::json(&document)]).ok();
        let parts: Vec<_> = heard.reply.blocks.iter().map(|block| block.part.clone()).collect();
        let call = called("c", "read_file", r#"{"path":"a"}"#);
        assert_eq!(parts, [Part::Thinking("Hm".into()), Part::Text("Look".into()), call], "{provider}");
        assert_eq!((heard.pieces.concat(), heard.reply.usage.input), ("Look".into(), 7));
        assert_eq!((&rig.sent()["stream"], rig.sent().get("stream_options")), (&json!(false), None));
    }
}

#[test]
fn a_reply_does_not_wait_for_a_server_that_holds_the_stream_open() {
    for provider in WIRES {
        let reply = match provider {
            "openai-chat" => sse([chunk(json!({"content": "ok"}))]).raw("data: [DONE]\n\n"),
            _ => wires::ok(provider),
        };
        assert_eq!(Rig::new(setup(provider, "m")).ask("Hi", [reply.stall()]).ok().reply.text(), "ok");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_order_of_events_gives_usable_calls(picks in prop::collection::vec((0..9usize, 0..3u8), 0..12)) {
        let events = picks.iter().map(|&(kind, n)| {
            let item = json!({"type": (["message", "reasoning", "function_call"][n as usize]), "id": "i"});
            let block = json!({"type": (["text", "thinking", "tool_use"][n as usize]), "data": "d"});
            [
                json!({"type": "response.output_item.added", "output_index": 0, "item": item}),
                json!({"type": "response.output_item.done", "output_index": n, "item": item}),
                json!({"type": "response.output_text.delta", "output_index": n, "delta": "<tool_call>{"}),
                json!({"type": "response.completed", "response": {"output": [item]}}),
                json!({"type": "content_block_start", "index": n % 2, "content_block": block}),
                json!({"type": "content_block_delta", "index": n, "delta": {"text": "{", "signature": "s"}}),
                json!({"type": "content_block_stop", "index": n}),
                chunk(json!({"tool_calls": [{"index": n, "id": "same"}], "reasoning_details": [n]})),
                chunk(json!({"tool_calls": [n], "content": "<think>", "reasoning": "r"})),
            ][kind].clone()
        });
        for wire in [Wire::Anthropic, Wire::Responses, Wire::Chat] {
            let reply = read_events(wire, events.clone()).reply;
            let ids: std::collections::HashSet<_> = reply.calls().map(|call| call.id.as_str()).collect();
            prop_assert!(ids.len() == reply.calls().count() && !ids.contains(""));
        }
    }
}
