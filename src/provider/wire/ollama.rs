//! Ollama's own API: the only one of its four that can set the context size.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Decoder, Text, functions, parse, string, text_and_thinking};
use crate::conversation::{Part, Stop};
use crate::protocol::Thinking;
use crate::provider::catalog::level_name;
use crate::provider::fault::Fault;
use crate::provider::reply::{Draft, Progress};
use crate::provider::request::{Item, Piece, Place, Said, Target};
use crate::seam::Request;

pub fn settings(target: &Target, request: Request<'_>) -> Value {
    // Left to itself, Ollama drops the oldest messages and says nothing.
    let mut body = json!({
        "model": target.name,
        "stream": target.stream,
        "truncate": false,
        "shift": false,
        "options": { "num_ctx": target.context_window },
    });
    if target.limits_output {
        body["options"]["num_predict"] = target.max_output_tokens.into();
    }
    match request.thinking {
        Thinking::Unset => {}
        Thinking::Off => body["think"] = false.into(),
        level => body["think"] = level_name(level).into(),
    }
    if !request.prefix.tools.is_empty() {
        body["tools"] = functions(&request.prefix.tools);
    }
    body
}

pub fn piece(item: &Item) -> Piece {
    match item {
        Item::User(said) => Piece::new(Place::User, &message("user", said)),
        Item::Developer(text) => Piece::new(Place::System, &json!({ "role": "system", "content": text })),
        Item::Result(answer) => {
            let mut result = message("tool", &answer.said);
            result["tool_name"] = answer.name.as_str().into();
            result["tool_call_id"] = answer.call_id.as_str().into();
            Piece::new(Place::ToolMessage, &result)
        }
        Item::Assistant(blocks) => {
            let (text, thinking) = text_and_thinking(blocks);
            let mut reply = json!({ "role": "assistant", "content": text });
            if !thinking.is_empty() {
                reply["thinking"] = thinking.into();
            }
            let calls = blocks.iter().filter_map(|block| match &block.part {
                Part::Call(call) => {
                    Some(json!({ "id": call.id, "function": { "name": call.name, "arguments": call.input() } }))
                }
                _ => None,
            });
            let calls: Vec<_> = calls.collect();
            if !calls.is_empty() {
                reply["tool_calls"] = calls.into();
            }
            Piece::new(Place::Assistant, &reply)
        }
    }
}

fn message(role: &str, said: &Said) -> Value {
    let mut message = json!({ "role": role, "content": said.text });
    if !said.images.is_empty() {
        message["images"] = said.images.iter().map(|image| image.data.as_str()).collect();
    }
    message
}

/// The draft's blocks.
#[derive(Default)]
pub struct Events {
    text: Option<usize>,
    thinking: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line<'a> {
    #[serde(borrow)]
    message: Change<'a>,
    done: bool,
    #[serde(borrow)]
    done_reason: Text<'a>,
    prompt_eval_count: u64,
    eval_count: u64,
    error: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Change<'a> {
    #[serde(borrow)]
    content: Text<'a>,
    #[serde(borrow)]
    thinking: Text<'a>,
    tool_calls: Option<Vec<Value>>,
}

impl Decoder for Events {
    fn event(&mut self, json: &str, draft: &mut Draft) -> Result<(), Fault> {
        let Line { message, done, done_reason, prompt_eval_count, eval_count, error } = parse(json)?;
        if !error.is_null() {
            return Err(Fault::of_event(&error));
        }
        if !message.thinking.is_empty() {
            let block = *self.thinking.get_or_insert_with(|| draft.open_thinking());
            draft.append(block, &message.thinking);
        }
        if !message.content.is_empty() {
            let block = *self.text.get_or_insert_with(|| draft.open_text());
            draft.append(block, &message.content);
        }
        for call in message.tool_calls.iter().flatten() {
            let block = draft.open_call(string(&call["id"]), string(&call["function"]["name"]));
            draft.append(block, &call["function"]["arguments"].to_string());
        }
        if done {
            (draft.usage.input, draft.usage.output) = (prompt_eval_count, eval_count);
            draft.stop = if &*done_reason == "length" { Stop::Length } else { Stop::End };
            draft.progress = Progress::Ended;
        }
        Ok(())
    }

    fn document(&mut self, json: &str, draft: &mut Draft) -> Result<(), Fault> {
        self.event(json, draft)
    }
}
