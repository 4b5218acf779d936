//! Replies from Anthropic's Messages API.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use crate::conversation::Stop;
use crate::provider::fault::{Fault, Kind};
use crate::provider::reply::{Draft, Progress};
use crate::provider::wire::{Decoder, Text, items, not_a_reply, parse, parse_event, string};

#[derive(Default)]
pub struct Events {
    /// From the stream's index of each open block to the draft's, with the arguments that the block began with.
    open: HashMap<u64, (usize, Option<String>)>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event<'a> {
    #[serde(borrow, rename = "type")]
    kind: Text<'a>,
    index: u64,
    #[serde(borrow)]
    delta: Change<'a>,
    content_block: Value,
    message: Value,
    usage: Value,
    error: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Change<'a> {
    #[serde(borrow, alias = "thinking", alias = "partial_json")]
    text: Text<'a>,
    #[serde(borrow)]
    signature: Text<'a>,
    #[serde(borrow)]
    stop_reason: Text<'a>,
}

impl Decoder for Events {
    fn event(&mut self, json: &str, draft: &mut Draft) -> Result<(), Fault> {
        let event: Event = parse_event(json, &["message_", "content_block_", "error"])?;
        if !event.error.is_null() {
            return Err(Fault::of_event(&event.error));
        }
        match &*event.kind {
            "message_start" => count(&event.message["usage"], draft),
            "content_block_start" => self.start(event.index, &event.content_block, draft),
            "content_block_delta" => {
                if let Some(&(block, _)) = self.open.get(&event.index) {
                    draft.append(block, &event.delta.text);
                    sign(block, &event.delta.signature, draft);
                }
            }
            "content_block_stop" => self.stop(event.index, draft),
            "message_delta" => {
                count(&event.usage, draft);
                self.conclude(&event.delta.stop_reason, draft)?;
            }
            "message_stop" => draft.progress = Progress::Ended,
            _ => {}
        }
        Ok(())
    }

    fn document(&mut self, json: &str, draft: &mut Draft) -> Result<(), Fault> {
        let message: Value = parse(json)?;
        if !message["content"].is_array() {
            return Err(message.get("error").map_or_else(not_a_reply, Fault::of_event));
        }
        let last = items(&message["content"]).count() as u64;
        for (index, block) in (1..).zip(items(&message["content"])) {
            self.start(index, block, draft);
            // The arguments of a call that the limit cut come as an object all the same.
            if index != last || message["stop_reason"] != "max_tokens" {
                self.stop(index, draft);
            }
        }
        count(&message["usage"], draft);
        self.conclude(string(&message["stop_reason"]), draft)
    }
}

impl Events {
    fn start(&mut self, index: u64, content: &Value, draft: &mut Draft) {
        let kind = string(&content["type"]);
        let block = match kind {
            "text" => draft.open_text(),
            "thinking" | "redacted_thinking" => draft.open_thinking(),
            "tool_use" => draft.open_call(string(&content["id"]), string(&content["name"])),
            _ => return,
        };
        draft.append(block, string(&content[kind]));
        sign(block, string(&content["signature"]), draft);
        if let Some(data) = content["data"].as_str() {
            draft.replay(block, data.len())["redacted"] = data.into();
        }
        let input = content.get("input").map(Value::to_string).filter(|input| input != "{}");
        draft.charge(input.as_ref().map_or(0, String::len));
        self.open.insert(index, (block, input));
    }

    fn stop(&mut self, index: u64, draft: &mut Draft) {
        if let Some((block, Some(input))) = self.open.remove(&index)
            && draft.content(block).is_empty()
        {
            draft.append(block, &input);
        }
    }

    fn conclude(&mut self, reason: &str, draft: &mut Draft) -> Result<(), Fault> {
        draft.stop = match reason {
            "" => return Ok(()),
            "max_tokens" | "model_context_window_exceeded" => Stop::Length,
            "refusal" => Stop::Refusal,
            "pause_turn" => Stop::Pause,
            "schema_enforcement_failed" => return Err(Fault::new(Kind::Transient, "a call did not fit its schema")),
            _ => Stop::End,
        };
        draft.progress = Progress::Complete;
        if draft.stop != Stop::End {
            for (block, _) in self.open.values() {
                draft.call(*block).into_iter().for_each(|call| call.cut_off = true);
            }
        }
        Ok(())
    }
}

fn sign(block: usize, piece: &str, draft: &mut Draft) {
    if !piece.is_empty() {
        match &mut draft.replay(block, piece.len())["signature"] {
            Value::String(signature) => signature.push_str(piece),
            unsigned => *unsigned = piece.into(),
        }
    }
}

/// Counts are running totals, and an event gives only some of them.
fn count(usage: &Value, draft: &mut Draft) {
    let totals = [
        ("input_tokens", &mut draft.usage.input),
        ("cache_read_input_tokens", &mut draft.usage.cache_read),
        ("cache_creation_input_tokens", &mut draft.usage.cache_write),
        ("output_tokens", &mut draft.usage.output),
    ];
    for (name, total) in totals {
        *total = usage[name].as_u64().unwrap_or(*total);
    }
}
