//! Scripted replies in each API's format.

use crate::harness::*;

/// A part of a scripted reply.
#[derive(Clone)]
pub enum Step {
    Think(&'static str),
    Say(&'static str),
    Call(&'static str, Value),
}

/// What comes with every `Step::Think`, and has to go back.
pub const SIGNATURE: &str = "c2lnbmVk+/==";

pub fn sse(events: impl IntoIterator<Item = Value>) -> Reply {
    let body: String = events.into_iter().map(|event| format!("data: {event}\n\n")).collect();
    Reply::http(200, "text/event-stream").raw(body)
}

pub fn ndjson(lines: impl IntoIterator<Item = Value>) -> Reply {
    Reply::http(200, "application/x-ndjson").raw(lines.into_iter().map(|line| format!("{line}\n")).collect::<String>())
}

pub fn status(status: u16, body: Value) -> Reply {
    Reply::http(status, "application/json").raw(body.to_string())
}

/// A chunk of Chat Completions.
pub fn chunk(delta: Value) -> Value {
    json!({"choices": [{"delta": delta}]})
}

pub fn finish(reason: &str) -> Value {
    json!({"choices": [{"delta": {}, "finish_reason": reason}]})
}

/// Ollama's description of a model.
pub fn shown(capabilities: &[&str], window: u64) -> Reply {
    Reply::json(&json!({"capabilities": capabilities, "model_info": {"llama.context_length": window}}))
}

pub fn ok(provider: &str) -> Reply {
    reply(provider, &[Step::Say("ok")])
}

pub fn reply(provider: &str, steps: &[Step]) -> Reply {
    match provider {
        "anthropic" => anthropic(steps, json!({"input_tokens": 10, "output_tokens": 5})),
        "openai" => responses(steps, json!({"input_tokens": 10, "output_tokens": 5})),
        "ollama" => ollama(steps, 10),
        _ => steps.iter().fold(Reply::default(), |reply, step| match step {
            Step::Think(text) => reply.thinking(*text),
            Step::Say(text) => reply.text(*text),
            Step::Call(name, arguments) => reply.call(name, arguments.clone()),
        }),
    }
}

pub fn anthropic(steps: &[Step], usage: Value) -> Reply {
    let mut events = vec![json!({"type": "message_start", "message": {"usage": usage}})];
    for (index, step) in steps.iter().enumerate() {
        let (block, deltas) = match step {
            Step::Think(text) => (
                json!({"type": "thinking", "thinking": ""}),
                vec![
                    json!({"type": "thinking_delta", "thinking": text}),
                    json!({"type": "signature_delta", "signature": SIGNATURE}),
                ],
            ),
            Step::Say(text) => (json!({"type": "text", "text": ""}), vec![json!({"type": "text_delta", "text": text})]),
            Step::Call(name, arguments) => (
                json!({"type": "tool_use", "id": format!("toolu_{}", fastrand::u64(..)), "name": name, "input": {}}),
                vec![json!({"type": "input_json_delta", "partial_json": arguments.to_string()})],
            ),
        };
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events
            .extend(deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}}));
    events.push(json!({"type": "message_stop"}));
    sse(events)
}

pub fn responses(steps: &[Step], usage: Value) -> Reply {
    let items = steps.iter().map(|step| match step {
        Step::Think(text) => {
            let summary = json!([{"type": "summary_text", "text": text}]);
            json!({"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": SIGNATURE})
        }
        Step::Say(text) => {
            let content = json!([{"type": "output_text", "text": text}]);
            json!({"type": "message", "id": "msg_1", "phase": "commentary", "content": content})
        }
        Step::Call(name, arguments) => {
            let arguments = arguments.to_string();
            json!({"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": name, "arguments": arguments})
        }
    });
    let done = |(index, item)| json!({"type": "response.output_item.done", "output_index": index, "item": item});
    sse(items.enumerate().map(done).chain([json!({"type": "response.completed", "response": {"usage": usage}})]))
}

pub fn ollama(steps: &[Step], prompt_tokens: u64) -> Reply {
    let lines = steps.iter().map(|step| match step {
        Step::Think(text) => json!({"message": {"thinking": text}}),
        Step::Say(text) => json!({"message": {"content": text}}),
        Step::Call(name, arguments) => {
            json!({"message": {"tool_calls": [{"function": {"name": name, "arguments": arguments}}]}})
        }
    });
    ndjson(lines.chain([json!({"done": true, "done_reason": "stop", "prompt_eval_count": prompt_tokens})]))
}
