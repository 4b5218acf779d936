//! Requests to OpenAI's Responses API, used without state on the server.

mod events;

use serde_json::{Value, json};

pub use self::events::Events;
use super::{data_url, plain_schema};
use crate::conversation::{Block, Part};
use crate::protocol::Thinking;
use crate::provider::catalog::level_name;
use crate::provider::request::{Item, Piece, Place, Said, Target};
use crate::seam::Request;

const LEAST_OUTPUT: u64 = 16;
const MAX_CACHE_KEY: usize = 64;

pub fn settings(target: &Target, request: Request<'_>) -> Value {
    let mut body = json!({
        "model": target.name,
        "stream": target.stream,
        "store": false,
        "include": ["reasoning.encrypted_content"],
        "prompt_cache_key": cache_key(request),
    });
    if target.limits_output {
        body["max_output_tokens"] = target.max_output_tokens.max(LEAST_OUTPUT).into();
    }
    let is_known_to_think =
        target.model.facts.thinking_levels.is_some() && target.model.nearest_level(Thinking::High) > Thinking::Off;
    match request.thinking {
        Thinking::Unset if is_known_to_think => body["reasoning"] = json!({ "summary": "auto" }),
        Thinking::Unset => {}
        Thinking::Off => body["reasoning"] = json!({ "effort": "none" }),
        level => body["reasoning"] = json!({ "effort": level_name(level), "summary": "auto" }),
    }
    if !request.prefix.tools.is_empty() {
        let tools = request.prefix.tools.iter().map(|tool| {
            json!({
                "type": "function",
                "name": tool.name,
                "description": tool.description,
                "parameters": plain_schema(tool),
                "strict": false,
            })
        });
        body["tools"] = tools.collect();
    }
    if !request.prefix.system.is_empty() {
        body["instructions"] = request.prefix.system.as_str().into();
    }
    body
}

/// The key that sends requests with one prefix to one cache.
pub fn cache_key(request: Request<'_>) -> &str {
    &request.cache_key[..request.cache_key.floor_char_boundary(MAX_CACHE_KEY)]
}

pub fn pieces(item: &Item) -> Vec<Piece> {
    match item {
        Item::User(said) => vec![Piece::new(Place::User, &json!({ "role": "user", "content": content(said) }))],
        Item::Developer(text) => vec![Piece::new(Place::System, &json!({ "role": "developer", "content": text }))],
        Item::Result(answer) => {
            let output = content(&answer.said);
            let result = json!({ "type": "function_call_output", "call_id": answer.call_id, "output": output });
            vec![Piece::new(Place::ToolMessage, &result)]
        }
        Item::Assistant(blocks) => {
            // The server checks an item's id against the reasoning before it, so ids go back only with all of that.
            let has_reasoning = |block: &Block| !matches!(block.part, Part::Thinking(_)) || block.replay.is_some();
            let keeps_ids = blocks.iter().all(has_reasoning);
            let items = blocks.iter().filter_map(|block| replayed(block, keeps_ids));
            items.map(|item| Piece::new(Place::Assistant, &item)).collect()
        }
    }
}

fn content(said: &Said) -> Value {
    if said.images.is_empty() {
        return json!(said.text);
    }
    let images = said
        .images
        .iter()
        .map(|image| json!({ "type": "input_image", "image_url": data_url(image), "detail": "auto" }));
    images.chain([json!({ "type": "input_text", "text": said.text })]).collect()
}

fn replayed(block: &Block, keeps_ids: bool) -> Option<Value> {
    let mut item = match &block.part {
        Part::Thinking(_) => return block.replay.clone(),
        Part::Text(text) => {
            let content = json!([{ "type": "output_text", "text": text, "annotations": [] }]);
            json!({ "type": "message", "role": "assistant", "content": content })
        }
        Part::Call(call) => {
            json!({ "type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments })
        }
    };
    item["status"] = "completed".into();
    for field in ["id", "phase"].into_iter().filter(|field| keeps_ids || *field != "id") {
        if let Some(value) = block.replay.as_ref().and_then(|replay| replay.get(field)) {
            item[field] = value.clone();
        }
    }
    Some(item)
}
