//! Requests to Anthropic's Messages API.

mod events;

use serde_json::{Value, json};

pub use self::events::Events;
use super::{plain_schema, string};
use crate::conversation::{Block, Part, ToolSpec};
use crate::protocol::Thinking;
use crate::provider::catalog::level_name;
use crate::provider::request::{Item, Piece, Place, Said, Target};
use crate::seam::Request;

const LEAST_BUDGET: u64 = 1024;

pub fn settings(target: &Target, request: Request<'_>) -> Value {
    let mut body = json!({ "model": target.name, "max_tokens": target.max_output_tokens, "stream": target.stream });
    think(target, request.thinking, &mut body);
    if !request.prefix.tools.is_empty() {
        body["tools"] = request.prefix.tools.iter().map(|spec| tool(target, spec)).collect();
    }
    if !request.prefix.system.trim().is_empty() {
        body["system"] = json!([{ "type": "text", "text": request.prefix.system }]);
        if target.marks_cache() {
            body["system"][0]["cache_control"] = target.cache_marker();
        }
    }
    body
}

fn think(target: &Target, level: Thinking, body: &mut Value) {
    let adaptive = json!({ "type": "adaptive", "display": "summarized" });
    let always_thinks = target.model.nearest_level(Thinking::Off) > Thinking::Off;
    match level {
        // This changes nothing but whether the reasoning is shown.
        Thinking::Unset if always_thinks => body["thinking"] = adaptive,
        Thinking::Unset => {}
        Thinking::Off => body["thinking"] = json!({ "type": "disabled" }),
        _ if target.model.thinking_budget => {
            let budget = match level {
                Thinking::Minimal => LEAST_BUDGET,
                Thinking::Low => 2048,
                Thinking::Medium => 8192,
                _ => 16_384,
            };
            // The budget counts in `max_tokens`, and has to leave room for the answer.
            let budget = budget.min(target.max_output_tokens / 2).max(LEAST_BUDGET);
            body["max_tokens"] = target.max_output_tokens.max(2 * budget).into();
            body["thinking"] = json!({ "type": "enabled", "budget_tokens": budget });
        }
        _ => {
            body["thinking"] = adaptive;
            body["output_config"] = json!({ "effort": level_name(level) });
        }
    }
}

fn tool(target: &Target, spec: &ToolSpec) -> Value {
    let mut tool = json!({ "name": spec.name, "description": spec.description, "input_schema": plain_schema(spec) });
    // Otherwise a long argument is held back, and the stream looks stalled.
    if target.is_vendor && target.stream {
        tool["eager_input_streaming"] = true.into();
    }
    tool
}

pub fn piece(item: &Item) -> Piece {
    let (place, role, content) = match item {
        Item::User(said) => (Place::User, "user", blocks(said)),
        Item::Developer(text) => (Place::System, "system", json!([{ "type": "text", "text": text }])),
        Item::Assistant(blocks) => (Place::Assistant, "assistant", blocks.iter().filter_map(replayed).collect()),
        Item::Result(answer) => {
            // An error may hold only text.
            let has_images = answer.ok && !answer.said.images.is_empty();
            let content = if has_images { blocks(&answer.said) } else { json!(answer.said.text) };
            let mut result = json!({ "type": "tool_result", "tool_use_id": answer.call_id, "content": content });
            if !answer.ok {
                result["is_error"] = true.into();
            }
            (Place::Result, "user", json!([result]))
        }
    };
    Piece::new(place, &json!({ "role": role, "content": content }))
}

fn blocks(said: &Said) -> Value {
    let images = said.images.iter().map(|image| {
        json!({ "type": "image", "source": { "type": "base64", "media_type": image.media_type, "data": image.data } })
    });
    images.chain([json!({ "type": "text", "text": said.text })]).collect()
}

fn replayed(block: &Block) -> Option<Value> {
    Some(match &block.part {
        Part::Text(text) => json!({ "type": "text", "text": text }),
        Part::Call(call) => json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": call.input() }),
        Part::Thinking(text) => {
            let replay = block.replay.as_ref()?;
            match (string(&replay["redacted"]), string(&replay["signature"])) {
                ("", "") => return None,
                ("", signature) => json!({ "type": "thinking", "thinking": text, "signature": signature }),
                (data, _) => json!({ "type": "redacted_thinking", "data": data }),
            }
        }
    })
}
