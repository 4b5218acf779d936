//! Replies from Chat Completions. Any field may be null or missing.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::conversation::Stop;
use crate::protocol::Usage;
use crate::provider::fault::{Fault, Kind};
use crate::provider::reply::{Draft, Progress, Server};
use crate::provider::wire::{Decoder, Text, items, not_a_reply, parse, string};

/// The draft's blocks.
#[derive(Default)]
pub struct Events {
    text: Option<usize>,
    thinking: Option<usize>,
    calls: HashMap<i64, usize>,
    latest_call: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Chunk<'a> {
    #[serde(borrow)]
    choices: Option<Vec<Choice<'a>>>,
    usage: Value,
    error: Value,
    #[serde(borrow)]
    system_fingerprint: Text<'a>,
    timings: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Choice<'a> {
    #[serde(borrow)]
    delta: Option<Change<'a>>,
    #[serde(borrow)]
    message: Option<Box<Change<'a>>>,
    #[serde(borrow)]
    finish_reason: Text<'a>,
    #[serde(borrow)]
    native_finish_reason: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Change<'a> {
    /// A string or, from Mistral, a list of parts.
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    #[serde(borrow)]
    refusal: Text<'a>,
    #[serde(borrow)]
    reasoning_content: Text<'a>,
    #[serde(borrow)]
    reasoning: Text<'a>,
    reasoning_details: Option<Vec<Value>>,
    tool_calls: Option<Vec<Value>>,
}

impl Decoder for Events {
    fn event(&mut self, json: &str, draft: &mut Draft) -> Result<(), Fault> {
        self.take(&parse(json)?, draft)
    }

    fn document(&mut self, json: &str, draft: &mut Draft) -> Result<(), Fault> {
        let chunk = parse(json)?;
        self.take(&chunk, draft)?;
        chunk.choices.map(drop).ok_or_else(not_a_reply)
    }

    fn done(&mut self, draft: &mut Draft) {
        draft.progress = Progress::Ended;
    }
}

impl Events {
    fn take(&mut self, chunk: &Chunk, draft: &mut Draft) -> Result<(), Fault> {
        count(&chunk.usage, "prompt_tokens", "completion_tokens", draft);
        if !chunk.error.is_null() {
            return Err(Fault::of_event(&chunk.error));
        }
        if chunk.timings.is_some() {
            draft.server = Server::LlamaCpp;
        } else if &*chunk.system_fingerprint == "fp_ollama" {
            draft.server = Server::Ollama;
        }
        let Some(choice) = chunk.choices.iter().flatten().next() else { return Ok(()) };
        if let Some(change) = choice.delta.as_ref().or(choice.message.as_deref()) {
            self.change(change, draft)?;
        }
        match (&*choice.finish_reason, &*choice.native_finish_reason) {
            ("", _) => return Ok(()),
            ("error" | "insufficient_system_resource", _) => {
                return Err(Fault::new(Kind::Transient, "the server failed in the middle of the reply"));
            }
            ("length" | "model_length", _) | (_, "max_output_tokens" | "max_tokens") => draft.stop = Stop::Length,
            ("content_filter", _) => draft.stop = Stop::Refusal,
            _ => {}
        }
        draft.progress = Progress::Complete;
        Ok(())
    }

    fn change(&mut self, change: &Change, draft: &mut Draft) -> Result<(), Fault> {
        let fields = [("reasoning_content", &*change.reasoning_content), ("reasoning", &*change.reasoning)];
        if let Some((field, piece)) = fields.into_iter().find(|(_, piece)| !piece.is_empty()) {
            let block = self.think(piece, draft);
            if !draft.has_replay(block) {
                draft.replay(block, 0)["field"] = field.into();
            }
        }
        for detail in change.reasoning_details.iter().flatten() {
            let block = self.think("", draft);
            add_detail(&mut draft.replay(block, detail.to_string().len())["reasoning_details"], detail);
        }
        match change.content.map(RawValue::get) {
            Some(parts) if parts.starts_with('[') => {
                for part in items(&parse(parts)?) {
                    for thought in items(&part["thinking"]) {
                        self.think(string(&thought["text"]), draft);
                    }
                    self.say(string(&part["text"]), draft);
                }
            }
            Some(text) => self.say(&parse::<Text>(text)?, draft),
            None => {}
        }
        if !change.refusal.is_empty() {
            self.say(&change.refusal, draft);
            draft.stop = Stop::Refusal;
        }
        change.tool_calls.iter().flatten().for_each(|fragment| self.call(fragment, draft));
        Ok(())
    }

    fn say(&mut self, piece: &str, draft: &mut Draft) {
        if !piece.is_empty() {
            let block = *self.text.get_or_insert_with(|| draft.open_text());
            draft.append(block, piece);
        }
    }

    fn think(&mut self, piece: &str, draft: &mut Draft) -> usize {
        let block = *self.thinking.get_or_insert_with(|| draft.open_thinking());
        draft.append(block, piece);
        block
    }

    fn call(&mut self, fragment: &Value, draft: &mut Draft) {
        let (index, function) = (fragment["index"].as_i64(), &fragment["function"]);
        let (id, name) = (string(&fragment["id"]), string(&function["name"]));
        let current = index.map_or(self.latest_call, |index| self.calls.get(&index).copied());
        let continued = current.filter(|block| {
            let Some(call) = draft.call(*block) else { return false };
            let has_other_id = !id.is_empty() && !call.id.0.is_empty() && call.id.0 != id;
            let has_second_name = !name.is_empty() && !call.name.is_empty();
            // Some servers give every call the index 0, and some give each fragment a new id.
            if index.is_some() {
                !(has_other_id && has_second_name)
            } else {
                !(has_other_id || (has_second_name && id.is_empty()))
            }
        });
        let block = continued.unwrap_or_else(|| draft.open_call(id, name));
        self.calls.extend(index.map(|index| (index, block)));
        self.latest_call = Some(block);
        draft.charge(id.len() + name.len() + 1);
        if let Some(call) = draft.call(block) {
            for (field, given) in [(&mut call.id.0, id), (&mut call.name, name)] {
                if field.is_empty() {
                    field.push_str(given);
                }
            }
        }
        match &function["arguments"] {
            Value::String(piece) => draft.append(block, piece),
            Value::Null => {}
            whole => draft.append(block, &whole.to_string()),
        }
        // Gemini's signature of its reasoning.
        if let Some(extra) = fragment.get("extra_content").filter(|extra| !extra.is_null()) {
            draft.replay(block, extra.to_string().len())["extra_content"] = extra.clone();
        }
    }
}

/// OpenRouter streams each detail in pieces, which go back joined. Encrypted ones are whole already.
fn add_detail(details: &mut Value, piece: &Value) {
    let Value::Array(details) = details else { return *details = Value::Array(vec![piece.clone()]) };
    let continues = |last: &Value| {
        last["type"] == piece["type"] && last["index"] == piece["index"] && piece["type"] != "reasoning.encrypted"
    };
    let (Some(Value::Object(last)), Some(fields)) =
        (details.last_mut().filter(|last| continues(last)), piece.as_object())
    else {
        return details.push(piece.clone());
    };
    for (name, value) in fields.iter().filter(|(_, value)| !value.is_null() && *value != "") {
        match last.entry(name).or_insert(Value::Null) {
            Value::String(text) if matches!(&**name, "text" | "summary") => text.push_str(string(value)),
            field => *field = value.clone(),
        }
    }
}

/// Takes usage in either of OpenAI's formats, whose input count includes the cached tokens.
pub fn count(usage: &Value, input: &str, output: &str, draft: &mut Draft) {
    if !usage.is_object() {
        return;
    }
    let details = &usage[format!("{input}_details")];
    let number = |value: &Value| value.as_u64().unwrap_or(0);
    let cache_read = number(&details["cached_tokens"]).max(number(&usage["prompt_cache_hit_tokens"]));
    let cache_write = number(&details["cache_write_tokens"]);
    draft.usage = Usage {
        input: number(&usage[input]).saturating_sub(cache_read).saturating_sub(cache_write),
        cache_read,
        cache_write,
        // Gemini bills its reasoning as output, but counts it only in the total.
        output: number(&usage[output]).max(number(&usage["total_tokens"]).saturating_sub(number(&usage[input]))),
        cost_usd: usage["cost"].as_f64().filter(|cost| *cost >= 0.0),
    };
}
