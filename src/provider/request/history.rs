//! Stored messages as every API accepts them: nothing empty, arguments that are objects, and ids that are well formed
//! and unique.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use serde::de::IgnoredAny;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{Target, prompted};
use crate::conversation::{Block, Content, Image, Message, Part, Reply, ToolCall};
use crate::protocol::CallId;
use crate::provider::truncation::least_tokens;
use crate::provider::wire::Wire;

/// A message that is fit to send.
pub enum Item<'a> {
    User(Said<'a>),
    Developer(&'a str),
    /// Holds at least one call or some text, and does not end with reasoning.
    Assistant(Vec<Block>),
    Result(Answer<'a>),
}

/// Text that is not blank, and pictures.
pub struct Said<'a> {
    pub text: Cow<'a, str>,
    pub images: &'a [Image],
}

/// The result of a call.
pub struct Answer<'a> {
    pub call_id: String,
    pub name: String,
    pub ok: bool,
    pub said: Said<'a>,
}

/// What is known from the messages so far.
#[derive(Default)]
pub struct History {
    calls_as_text: bool,
    used_ids: HashSet<String>,
    /// The ids under which the latest reply's calls were sent.
    sent_ids: HashMap<CallId, String>,
    pub has_dropped_images: bool,
    pub least_tokens: u64,
}

impl History {
    pub fn new(calls_as_text: bool) -> Self {
        Self { calls_as_text, ..Self::default() }
    }

    /// The next message, unless there is nothing in it to send.
    pub fn item<'a>(&mut self, target: &Target, message: &'a Message, keeps_reasoning: bool) -> Option<Item<'a>> {
        Some(match message {
            Message::User(content) => Item::User(self.said(target, content)),
            Message::Note(text) => Item::User(Said { text: self.text(text).into(), images: &[] }),
            Message::Developer(_) if target.model.facts.developer_role == Some(false) => return None,
            Message::Developer(text) => Item::Developer(self.text(text)),
            Message::Assistant(reply) => Item::Assistant(self.blocks(target, reply, keeps_reasoning)?),
            Message::Result(result) => {
                let call_id = self.sent_ids.get(&result.call_id).unwrap_or(&result.call_id.0).clone();
                let said = self.said(target, &result.content);
                let answer = Answer { call_id, name: tool_name(&result.name), ok: result.ok, said };
                if self.calls_as_text { Item::User(prompted::result(answer)) } else { Item::Result(answer) }
            }
        })
    }

    fn text<'a>(&mut self, text: &'a str) -> &'a str {
        self.least_tokens += least_tokens(text);
        if text.trim().is_empty() { "(empty)" } else { text }
    }

    fn said<'a>(&mut self, target: &Target, content: &'a Content) -> Said<'a> {
        let text = self.text(&content.text);
        if content.images.is_empty() || target.model.facts.images != Some(false) {
            return Said { text: text.into(), images: &content.images };
        }
        self.has_dropped_images = true;
        Said { text: format!("{text}\n[An image is left out: this model cannot see it.]").into(), images: &[] }
    }

    fn blocks(&mut self, target: &Target, reply: &Reply, keeps_reasoning: bool) -> Option<Vec<Block>> {
        let mut blocks =
            if keeps_reasoning && !self.calls_as_text { reply.blocks.clone() } else { reply.portable().blocks };
        blocks.retain(|block| !matches!(&block.part, Part::Text(text) if text.trim().is_empty()));
        blocks.truncate(blocks.iter().rposition(|block| !matches!(block.part, Part::Thinking(_)))? + 1);
        self.sent_ids.clear();
        for block in &mut blocks {
            match &mut block.part {
                Part::Text(text) => self.least_tokens += least_tokens(text),
                Part::Call(call) => self.mend(target.wire, call),
                Part::Thinking(_) => {}
            }
        }
        Some(if self.calls_as_text { vec![prompted::reply(&blocks)] } else { blocks })
    }

    fn mend(&mut self, wire: Wire, call: &mut ToolCall) {
        call.name = tool_name(&call.name);
        if !call.arguments.trim_start().starts_with('{') || serde_json::from_str::<IgnoredAny>(&call.arguments).is_err()
        {
            call.arguments = "{}".to_owned();
        }
        let mut id = call.id.0.clone();
        let is_well_formed = match wire {
            // Some open models need their own ids back, such as `functions.read_file:0`.
            Wire::Chat | Wire::Ollama => id.len() <= 40,
            Wire::Anthropic | Wire::Responses => id.len() <= 64 && id.chars().all(is_portable),
        };
        if !is_well_formed || self.used_ids.contains(&id) {
            let digest = Sha256::digest(format!("{}:{id}", self.used_ids.len()));
            id = digest[..10].iter().fold("call_".to_owned(), |id, byte| format!("{id}{byte:02x}"));
        }
        self.used_ids.insert(id.clone());
        self.sent_ids.insert(std::mem::replace(&mut call.id, CallId(id.clone())), id);
    }
}

impl ToolCall {
    /// The arguments of a call in an [`Item`], for APIs that take them as an object.
    pub(in crate::provider) fn input(&self) -> Value {
        serde_json::from_str(&self.arguments).unwrap_or_else(|_| Value::Object(Default::default()))
    }
}

/// A name that the model made up may be one that the API refuses.
fn tool_name(name: &str) -> String {
    let name: String = name.chars().take(64).map(|letter| if is_portable(letter) { letter } else { '_' }).collect();
    if name.is_empty() { "unnamed".to_owned() } else { name }
}

fn is_portable(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '-')
}
