//! Replies from OpenAI's Responses API.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use crate::conversation::Stop;
use crate::provider::fault::Fault;
use crate::provider::reply::{Draft, Progress};
use crate::provider::wire::{Decoder, Text, chat, items, not_a_reply, parse, parse_event, string};

#[derive(Default)]
pub struct Events {
    /// The draft's block for each item, by its place in the output and by its ids: servers give one or the other.
    by_index: HashMap<u64, usize>,
    by_id: HashMap<String, usize>,
    latest: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event<'a> {
    #[serde(borrow, rename = "type")]
    kind: Text<'a>,
    output_index: Option<u64>,
    #[serde(borrow)]
    item_id: Text<'a>,
    #[serde(borrow)]
    delta: Text<'a>,
    item: Value,
    response: Value,
    error: Value,
}

impl Decoder for Events {
    fn event(&mut self, json: &str, draft: &mut Draft) -> Result<(), Fault> {
        let event: Event = parse_event(json, &["response.output_", "response.function_call_", "error"])?;
        if !event.error.is_null() {
            return Err(Fault::of_event(&event.error));
        }
        let known = self.find(event.output_index, &event.item_id);
        let known = if event.output_index.is_none() && event.item_id.is_empty() { self.latest } else { known };
        match event.kind.trim_start_matches("response.") {
            "output_item.added" => drop(self.open(event.output_index, &event.item, draft)),
            "output_item.done" => self.close(event.output_index, &event.item, draft),
            kind
            @ ("output_text.delta" | "refusal.delta" | "reasoning_summary_text.delta" | "reasoning_text.delta") => {
                let block = known.unwrap_or_else(|| {
                    let block = if kind.starts_with("reasoning") { draft.open_thinking() } else { draft.open_text() };
                    self.remember(block, event.output_index, &[&event.item_id], draft)
                });
                draft.append(block, &event.delta);
            }
            "function_call_arguments.delta" => known.into_iter().for_each(|block| draft.append(block, &event.delta)),
            "reasoning_summary_part.added" => {
                if let Some(block) = known.filter(|block| !draft.content(*block).is_empty()) {
                    draft.append(block, "\n\n");
                }
            }
            "completed" | "incomplete" | "failed" => self.conclude(&event.response, draft)?,
            "error" => return Err(Fault::of_event(&parse(json)?)),
            _ => {}
        }
        if &*event.kind == "response.refusal.delta" {
            draft.stop = Stop::Refusal;
        }
        Ok(())
    }

    fn document(&mut self, json: &str, draft: &mut Draft) -> Result<(), Fault> {
        let response: Value = parse(json)?;
        if response["output"].is_null() && response["error"].is_null() {
            return Err(not_a_reply());
        }
        self.conclude(&response, draft)
    }
}

impl Events {
    fn find(&self, index: Option<u64>, id: &str) -> Option<usize> {
        index.and_then(|index| self.by_index.get(&index)).or_else(|| self.by_id.get(id)).copied()
    }

    fn remember(&mut self, block: usize, index: Option<u64>, ids: &[&str], draft: &mut Draft) -> usize {
        draft.charge(ids.iter().map(|id| id.len()).sum());
        self.by_index.extend(index.map(|index| (index, block)));
        self.by_id.extend(ids.iter().filter(|id| !id.is_empty()).map(|id| (id.to_string(), block)));
        *self.latest.insert(block)
    }

    fn open(&mut self, index: Option<u64>, item: &Value, draft: &mut Draft) -> Option<usize> {
        let block = match string(&item["type"]) {
            "message" => draft.open_text(),
            "reasoning" => draft.open_thinking(),
            "function_call" => draft.open_call(string(&item["call_id"]), string(&item["name"])),
            _ => return None,
        };
        // Until it is done.
        draft.call(block).into_iter().for_each(|call| call.cut_off = true);
        Some(self.remember(block, index, &ids(item), draft))
    }

    /// Takes an item in its final form.
    fn close(&mut self, index: Option<u64>, item: &Value, draft: &mut Draft) {
        let known = ids(item).into_iter().find_map(|id| self.find(None, id)).or_else(|| {
            // Ollama gives a message and the call after it the same index.
            let is_call = item["type"] == "function_call";
            self.find(index, "").filter(|block| draft.call(*block).is_some() == is_call)
        });
        let Some(block) = known.or_else(|| self.open(index, item, draft)) else { return };
        if let Some(call) = draft.call(block) {
            call.cut_off = matches!(string(&item["status"]), "incomplete" | "in_progress");
            if call.name.is_empty() {
                call.name = string(&item["name"]).to_owned();
            }
            if let Some(arguments) = item.get("arguments").filter(|arguments| *arguments != "") {
                call.arguments.clear();
                draft.append(block, &arguments.as_str().map_or_else(|| arguments.to_string(), String::from));
            }
        } else if draft.content(block).is_empty() {
            let parts = items(&item["summary"]).chain(items(&item["content"]));
            let texts: Vec<_> = parts.filter_map(|part| part["text"].as_str().or(part["refusal"].as_str())).collect();
            draft.append(block, &texts.join(if item["type"] == "reasoning" { "\n\n" } else { "" }));
        }
        if items(&item["content"]).any(|part| part["type"] == "refusal") {
            draft.stop = Stop::Refusal;
        }
        keep(block, item, draft);
    }

    fn conclude(&mut self, response: &Value, draft: &mut Draft) -> Result<(), Fault> {
        let usage = &response["usage"];
        chat::count(usage, "input_tokens", "output_tokens", draft);
        if !response["error"].is_null() || response["status"] == "failed" {
            return Err(Fault::of_event(
                response.get("error").filter(|error| !error.is_null()).unwrap_or(&"failed".into()),
            ));
        }
        // Some servers send the items only here, and Azure adds the encrypted reasoning only here.
        let was_streamed = self.latest.is_some();
        for (index, item) in (0..).zip(items(&response["output"])) {
            match self.find(None, string(&item["id"])) {
                _ if !was_streamed => self.close(Some(index), item, draft),
                Some(block) if item["type"] == "reasoning" && !draft.has_replay(block) => keep(block, item, draft),
                _ => {}
            }
        }
        match string(&response["incomplete_details"]["reason"]) {
            "" => {}
            "content_filter" => draft.stop = Stop::Refusal,
            _ => draft.stop = Stop::Length,
        }
        draft.progress = Progress::Ended;
        Ok(())
    }
}

fn ids(item: &Value) -> [&str; 2] {
    [string(&item["id"]), string(&item["call_id"])]
}

/// Keeps what has to go back with an item. Reasoning is no use without its content, since the server stored nothing.
fn keep(block: usize, item: &Value, draft: &mut Draft) {
    if item["type"] != "reasoning" {
        for field in ["id", "phase"] {
            if let Some(value) = item[field].as_str() {
                draft.replay(block, value.len())[field] = value.into();
            }
        }
    } else if item["encrypted_content"].is_string() || items(&item["content"]).next().is_some() {
        *draft.replay(block, item.to_string().len()) = item.clone();
    }
}
