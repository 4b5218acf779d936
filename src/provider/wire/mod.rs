//! The four APIs: how each spells a request, and how its events are read.

mod anthropic;
mod chat;
mod ollama;
mod responses;

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::{Value, json};

use super::fault::{Fault, Kind};
use super::reply::{Draft, Progress};
use super::request::{Item, Piece, Target};
use crate::config::ModelFacts;
use crate::conversation::{Block, Image, Part, ToolSpec};
use crate::protocol::Thinking;
use crate::seam::Request;

/// A format for requests and replies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wire {
    /// Anthropic Messages.
    Anthropic,
    /// OpenAI Responses.
    Responses,
    /// Chat Completions, as OpenAI-compatible servers speak it.
    Chat,
    /// Ollama's own API.
    Ollama,
}

/// Reads one response into a draft.
pub(super) trait Decoder: Send {
    /// Takes one event of a stream.
    fn event(&mut self, json: &str, draft: &mut Draft) -> Result<(), Fault>;

    /// Takes a response that was not streamed.
    fn document(&mut self, json: &str, draft: &mut Draft) -> Result<(), Fault>;

    /// Takes `[DONE]`.
    fn done(&mut self, draft: &mut Draft) {
        if draft.progress == Progress::Complete {
            draft.progress = Progress::Ended;
        }
    }
}

impl Wire {
    /// Where requests go, below the base address.
    pub(super) fn path(self) -> &'static str {
        match self {
            Self::Anthropic => "v1/messages",
            Self::Responses => "responses",
            Self::Chat => "chat/completions",
            Self::Ollama => "api/chat",
        }
    }

    /// What holds for a model about which nothing else is known.
    pub(super) fn usual_facts(self) -> ModelFacts {
        use Thinking::{High, Low, Max, Medium, Off, Xhigh};
        let thinking_levels = match self {
            Self::Anthropic => Some(vec![Off, Low, Medium, High, Xhigh, Max]),
            Self::Ollama => Some(vec![Off, Low, Medium, High, Max]),
            Self::Responses | Self::Chat => None,
        };
        ModelFacts { thinking_levels, ..ModelFacts::default() }
    }

    /// Every field of the body but the messages.
    pub(super) fn settings(self, target: &Target, request: Request<'_>) -> Value {
        match self {
            Self::Anthropic => anthropic::settings(target, request),
            Self::Responses => responses::settings(target, request),
            Self::Chat => chat::settings(target, request),
            Self::Ollama => ollama::settings(target, request),
        }
    }

    /// The system prompt, where it is the first message.
    pub(super) fn opening(self, target: &Target, system: &str) -> Option<Piece> {
        (matches!(self, Self::Chat | Self::Ollama) && !system.is_empty()).then(|| chat::opening(target, system))
    }

    pub(super) fn pieces(self, target: &Target, item: &Item) -> Vec<Piece> {
        match self {
            Self::Anthropic => vec![anthropic::piece(item)],
            Self::Responses => responses::pieces(item),
            Self::Chat => chat::pieces(target, item),
            Self::Ollama => vec![ollama::piece(item)],
        }
    }

    pub(super) fn decoder(self) -> Box<dyn Decoder> {
        match self {
            Self::Anthropic => Box::<anthropic::Events>::default(),
            Self::Responses => Box::<responses::Events>::default(),
            Self::Chat => Box::<chat::Events>::default(),
            Self::Ollama => Box::<ollama::Events>::default(),
        }
    }
}

/// A string that is borrowed from its event unless it has escapes. Null is empty.
#[derive(Default, Deserialize)]
struct Text<'a>(#[serde(borrow)] Option<Borrowed<'a>>);

/// serde borrows a `Cow` only where it is a field's whole type.
#[derive(Deserialize)]
struct Borrowed<'a>(#[serde(borrow)] Cow<'a, str>);

impl std::ops::Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        self.0.as_ref().map_or("", |text| &text.0)
    }
}

fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, Fault> {
    serde_json::from_str(json).map_err(|error| Fault::new(Kind::Transient, format!("the reply is malformed ({error})")))
}

/// Parses an event that has a `type`. One of a type that is not among `known` may have any shape, and reads as empty.
fn parse_event<'a, T: Deserialize<'a> + Default>(json: &'a str, known: &[&str]) -> Result<T, Fault> {
    parse(json).or_else(|fault| {
        let event: Value = parse(json)?;
        if known.iter().any(|start| string(&event["type"]).starts_with(start)) { Err(fault) } else { Ok(T::default()) }
    })
}

fn not_a_reply() -> Fault {
    Fault::new(Kind::WrongAddress, "the answer holds no reply")
}

/// A string field, or nothing.
fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn data_url(image: &Image) -> String {
    format!("data:{};base64,{}", image.media_type, image.data)
}

/// The tools as Chat Completions and Ollama take them.
fn functions(tools: &[ToolSpec]) -> Value {
    tools.iter().map(|tool| json!({ "type": "function", "function": tool })).collect()
}

/// Anthropic and OpenAI refuse a union at the root of a schema, so its members' properties are offered side by side.
fn plain_schema(spec: &ToolSpec) -> Value {
    let mut schema = spec.parameters.as_object().cloned().unwrap_or_default();
    for union in ["anyOf", "oneOf", "allOf"] {
        let Some(members) = schema.shift_remove(union) else { continue };
        let Value::Object(properties) = schema.entry("properties").or_insert(json!({})) else { continue };
        for (name, property) in items(&members).filter_map(|member| member["properties"].as_object()).flatten() {
            properties.entry(name).or_insert(property.clone());
        }
    }
    schema.retain(|keyword, _| keyword != "enum" && keyword != "not");
    schema.insert("type".into(), "object".into());
    schema.into()
}

/// A reply's text and its reasoning, each joined.
fn text_and_thinking(blocks: &[Block]) -> (String, String) {
    let (mut text, mut thinking) = (String::new(), String::new());
    for block in blocks {
        match &block.part {
            Part::Text(piece) => text += piece,
            Part::Thinking(piece) => thinking += piece,
            Part::Call(_) => {}
        }
    }
    (text, thinking)
}
