//! Requests to Chat Completions, in the form that the most servers take, with each service's own additions.

mod events;

use serde_json::{Value, json};

pub use self::events::{Events, count};
use super::{data_url, functions, responses, text_and_thinking};
use crate::conversation::{Block, Part};
use crate::protocol::Thinking;
use crate::provider::catalog::level_name;
use crate::provider::request::{Item, Piece, Place, Said, Target};
use crate::seam::Request;

pub fn settings(target: &Target, request: Request<'_>) -> Value {
    let is_openai = target.dialect == "openai-chat" && (target.is_vendor || target.model.is_from("openai"));
    let mut body = json!({ "model": target.name, "stream": target.stream });
    if target.stream {
        body["stream_options"] = json!({ "include_usage": true });
    }
    if target.limits_output {
        body[if is_openai { "max_completion_tokens" } else { "max_tokens" }] = target.max_output_tokens.into();
    }
    if is_openai {
        body["prompt_cache_key"] = responses::cache_key(request).into();
    }
    if request.thinking != Thinking::Unset {
        think(target, request.thinking, &mut body);
    }
    if !request.prefix.tools.is_empty() {
        body["tools"] = functions(&request.prefix.tools);
    }
    body
}

fn think(target: &Target, level: Thinking, body: &mut Value) {
    let is_on = level != Thinking::Off;
    let effort = if is_on { level_name(level) } else { "none".to_owned() };
    match target.dialect {
        "openrouter" => return body["reasoning"] = json!({ "effort": effort }),
        "vllm" | "llamacpp" => body["chat_template_kwargs"] = json!({ "enable_thinking": is_on }),
        _ if is_deepseek(target) => body["thinking"] = json!({ "type": if is_on { "enabled" } else { "disabled" } }),
        _ => return body["reasoning_effort"] = effort.into(),
    }
    if is_on {
        body["reasoning_effort"] = effort.into();
    }
}

fn is_deepseek(target: &Target) -> bool {
    target.dialect == "deepseek" || target.model.is_from("deepseek")
}

pub fn opening(target: &Target, system: &str) -> Piece {
    let marked = || json!([{ "type": "text", "text": system, "cache_control": target.cache_marker() }]);
    let content = if target.marks_cache() { marked() } else { system.into() };
    Piece::new(Place::System, &json!({ "role": "system", "content": content }))
}

pub fn pieces(target: &Target, item: &Item) -> Vec<Piece> {
    let user = |place, said: &Said| Piece::new(place, &json!({ "role": "user", "content": content(target, said) }));
    match item {
        Item::User(said) => vec![user(Place::User, said)],
        Item::Developer(text) => vec![Piece::new(Place::System, &json!({ "role": "system", "content": text }))],
        Item::Assistant(blocks) => vec![Piece::new(Place::Assistant, &assistant(target, blocks))],
        Item::Result(answer) => {
            let text = content(target, &Said { text: answer.said.text.as_ref().into(), images: &[] });
            let result = json!({ "role": "tool", "tool_call_id": answer.call_id, "content": text });
            let mut pieces = vec![Piece::new(Place::ToolMessage, &result)];
            // A result can hold only text.
            if !answer.said.images.is_empty() {
                let text = format!("The image from tool call {}.", answer.call_id).into();
                pieces.push(user(Place::AfterResults, &Said { text, images: answer.said.images }));
            }
            pieces
        }
    }
}

fn content(target: &Target, said: &Said) -> Value {
    if said.images.is_empty() && !target.marks_cache() {
        return json!(said.text);
    }
    let images =
        said.images.iter().map(|image| json!({ "type": "image_url", "image_url": { "url": data_url(image) } }));
    images.chain([json!({ "type": "text", "text": said.text })]).collect()
}

fn assistant(target: &Target, blocks: &[Block]) -> Value {
    let (text, thinking) = text_and_thinking(blocks);
    let mut message = json!({ "role": "assistant", "content": text });
    let mut calls = Vec::new();
    for Block { part, replay } in blocks {
        let replay = replay.as_ref().unwrap_or(&Value::Null);
        match part {
            Part::Call(call) => {
                let function = json!({ "name": call.name, "arguments": call.arguments });
                let mut call = json!({ "id": call.id, "type": "function", "function": function });
                if let Some(extra) = replay.get("extra_content") {
                    call["extra_content"] = extra.clone();
                }
                calls.push(call);
            }
            // Reasoning goes back in the field that it came in.
            Part::Thinking(_) => match (replay.get("reasoning_details"), replay["field"].as_str()) {
                (Some(details), _) => message["reasoning_details"] = details.clone(),
                (None, Some(field)) => message[field] = thinking.as_str().into(),
                (None, None) => {}
            },
            Part::Text(_) => {}
        }
    }
    if !calls.is_empty() {
        // Gemini refuses a step with no signature, such as one from another model, unless it is told not to check.
        if target.dialect == "gemini" && calls.iter().all(|call| call.get("extra_content").is_none()) {
            calls[0]["extra_content"] =
                json!({ "google": { "thought_signature": "skip_thought_signature_validator" } });
        }
        if is_deepseek(target) {
            message["reasoning_content"] = thinking.into();
        }
        message["tool_calls"] = calls.into();
    }
    message
}
