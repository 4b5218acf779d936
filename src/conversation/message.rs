//! What the model is sent and what it answers, in no vendor's format.
//!
//! These types are stored as JSON, so a change to them is a change to the store's format.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::protocol::{CallId, Usage};

/// The part of every request that comes before the messages. It does not change within a conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Prefix {
    /// The system prompt.
    pub system: String,
    /// The tools on offer.
    pub tools: Vec<ToolSpec>,
    /// The provider and model that the prefix was made for. Reasoning is never replayed to another.
    pub model: String,
}

/// A tool, as the model sees it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    /// Matches `[a-zA-Z0-9_-]{1,64}`.
    pub name: String,
    /// When and how to use it.
    pub description: String,
    /// The JSON Schema of its arguments: an object.
    pub parameters: Value,
}

/// One item of the conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    /// What the user wrote and attached.
    User(Content),
    /// An instruction from the program around the agent. Never sent as the user's.
    Developer(String),
    /// Context from pilcrow itself, in its `<context>` tags. Sent in the user's role.
    Note(String),
    /// The model's answer.
    Assistant(Reply),
    /// The outcome of one tool call.
    Result(ToolResult),
}

/// Text and pictures.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Content {
    /// The text.
    pub text: String,
    /// The pictures that go with it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
}

/// A picture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    /// Such as `image/png`.
    pub media_type: String,
    /// Base64.
    pub data: String,
}

/// The answer to one request.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    /// Its parts, in the order in which they came.
    pub blocks: Vec<Block>,
    /// Why it ended.
    pub stop: Stop,
    /// What the request used.
    pub usage: Usage,
}

/// A part of a reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    /// What it says.
    pub part: Part,
    /// What the vendor needs back with it, word for word: a signature, encrypted reasoning, an item id. Only the
    /// provider that wrote it reads it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<Value>,
}

/// The content of a block.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// Words for the user.
    Text(String),
    /// Reasoning, or its summary. May be empty.
    Thinking(String),
    /// A request to run a tool.
    Call(ToolCall),
}

/// A request to run a tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// Never empty, and unique within its reply.
    pub id: CallId,
    /// The tool's name, which the model may have made up.
    pub name: String,
    /// The arguments as the model wrote them, which need not be valid JSON.
    pub arguments: String,
    /// The reply ended before the call did, so it must not run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cut_off: bool,
}

/// Why a reply ended. Whether tools run is decided by the calls in it, not by this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// The model finished.
    #[default]
    End,
    /// The output limit was reached.
    Length,
    /// The model or a filter declined.
    Refusal,
    /// The provider asks for the same conversation again, to go on.
    Pause,
    /// The user or a guard stopped the stream.
    Cancelled,
}

/// The outcome of one tool call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    /// The call that it answers.
    pub call_id: CallId,
    /// The tool's name.
    pub name: String,
    /// Whether the tool did what was asked.
    pub ok: bool,
    /// What the model is told.
    pub content: Content,
}

impl Message {
    /// A context note.
    pub fn note(text: &str) -> Self {
        Self::Note(format!("<context>\n{text}\n</context>"))
    }

    /// A generous guess at its size in tokens, for when no provider has counted it.
    pub fn estimated_tokens(&self) -> u64 {
        const FRAMING: u64 = 8;
        const IMAGE: u64 = 1600;
        let of_content = |content: &Content| estimate_tokens(&content.text) + IMAGE * content.images.len() as u64;
        let of_block = |block: &Block| match &block.part {
            Part::Text(text) | Part::Thinking(text) => estimate_tokens(text),
            Part::Call(call) => FRAMING + estimate_tokens(&call.arguments),
        };
        FRAMING
            + match self {
                Self::User(content) | Self::Result(ToolResult { content, .. }) => of_content(content),
                Self::Developer(text) | Self::Note(text) => estimate_tokens(text),
                Self::Assistant(reply) => reply.blocks.iter().map(of_block).sum(),
            }
    }
}

impl Image {
    /// The picture in `bytes`, or `None` if they are not of a kind that models take.
    pub fn of(bytes: &[u8]) -> Option<anyhow::Result<Self>> {
        // Providers take at most 5 MB of Base64.
        const MAX_BYTES: usize = 3_750_000;
        let media_type = match bytes {
            [0x89, b'P', b'N', b'G', ..] => "image/png",
            [0xff, 0xd8, 0xff, ..] => "image/jpeg",
            [b'G', b'I', b'F', b'8', ..] => "image/gif",
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
            _ => return None,
        };
        Some(match bytes.len() {
            ..=MAX_BYTES => Ok(Self { media_type: media_type.into(), data: BASE64_STANDARD.encode(bytes) }),
            _ => Err(anyhow::anyhow!("the picture is over the limit of {MAX_BYTES} bytes")),
        })
    }
}

impl Prefix {
    /// A generous guess at its size in tokens.
    pub fn estimated_tokens(&self) -> u64 {
        let tools = serde_json::to_string(&self.tools).unwrap_or_default();
        estimate_tokens(&self.system) + estimate_tokens(&tools)
    }
}

/// Code runs at about 3.5 bytes a token, and prose at a little more.
pub fn estimate_tokens(text: &str) -> u64 {
    text.len() as u64 * 2 / 7
}

impl Reply {
    /// A finished reply made of these parts.
    pub fn new(parts: impl IntoIterator<Item = Part>) -> Self {
        Self { blocks: parts.into_iter().map(Block::from).collect(), ..Self::default() }
    }

    /// Its words for the user, joined.
    pub fn text(&self) -> String {
        self.blocks
            .iter()
            .filter_map(|block| if let Part::Text(text) = &block.part { Some(&**text) } else { None })
            .collect()
    }

    /// Its tool calls, in order.
    pub fn calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.blocks.iter().filter_map(|block| if let Part::Call(call) = &block.part { Some(call) } else { None })
    }

    /// The reply as any model can be sent it: without reasoning or anything else that is tied to one conversation.
    pub fn portable(&self) -> Self {
        let parts = self.blocks.iter().map(|block| &block.part).filter(|part| !matches!(part, Part::Thinking(_)));
        Self { stop: self.stop, usage: self.usage, ..Self::new(parts.cloned()) }
    }
}

impl ToolCall {
    /// The files and folders that its arguments name.
    pub(crate) fn paths(&self) -> Vec<String> {
        serde_json::from_str(&self.arguments).map(|arguments| paths_in(&arguments)).unwrap_or_default()
    }
}

/// The files and folders that a built-in tool's arguments name.
pub fn paths_in(arguments: &Value) -> Vec<String> {
    let named =
        [&arguments["path"], &arguments["to"]].into_iter().chain(arguments["paths"].as_array().into_iter().flatten());
    let patched = arguments["input"].as_str().unwrap_or_default().lines();
    let patched = patched.filter_map(|line| Some(line.strip_prefix("*** ")?.split_once(": ")?.1));
    named.filter_map(Value::as_str).chain(patched).map(str::to_owned).collect()
}

impl From<Part> for Block {
    fn from(part: Part) -> Self {
        Self { part, replay: None }
    }
}

impl<T: Into<String>> From<T> for Content {
    fn from(text: T) -> Self {
        Self { text: text.into(), images: Vec::new() }
    }
}
