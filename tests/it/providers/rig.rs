//! A provider in this process, with the harness's clean environment and loopback model.

use std::sync::Arc;
use std::time::Duration;

use pilcrow::config::Config;
use pilcrow::conversation::{self, Content, Image, Message, Part, Prefix, ToolCall, ToolResult, ToolSpec};
use pilcrow::protocol::Thinking;
use pilcrow::provider::{Choice, Connection, connect};
use pilcrow::seam::{Delta, ProviderError, Request};
use tokio::runtime::Runtime;

use super::wires;
use crate::harness::*;

pub const WIRES: [&str; 4] = ["anthropic", "openai", "openai-chat", "ollama"];

/// A set-up whose settings choose this provider and model, at the scripted model's address.
pub fn setup(provider: &str, model: &str) -> Setup {
    let setup = Setup::new();
    let url = base_url(provider, &setup.model.origin());
    setup.model.route("/api/show", wires::shown(&["completion", "tools", "thinking", "vision"], 32_768));
    setup.env("PILCROW_PROVIDER", provider).env("PILCROW_MODEL", model).env("PILCROW_BASE_URL", url)
}

/// A set-up that chooses nothing. Ollama is looked for at the scripted model's address.
pub fn unset() -> Setup {
    Setup::new().without_env("PILCROW_PROVIDER").without_env("PILCROW_MODEL").without_env("PILCROW_BASE_URL")
}

pub fn base_url(provider: &str, origin: &str) -> String {
    if matches!(provider, "anthropic" | "ollama") { origin.to_owned() } else { format!("{origin}/v1") }
}

/// A loopback address that refuses connections for as long as the socket is kept.
pub fn closed_port() -> (String, tokio::net::TcpSocket) {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    (format!("http://{}", socket.local_addr().unwrap()), socket)
}

pub fn config(setup: &Setup) -> Config {
    let environment = setup.environment.clone().into_iter().collect();
    Config::load(&environment, Some(&setup.root), &setup.initialize["initializationOptions"]).unwrap()
}

pub fn runtime() -> Runtime {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap()
}

pub struct Rig {
    pub setup: Setup,
    pub connection: Connection,
    pub prefix: Prefix,
    pub messages: Vec<Arc<Message>>,
    pub thinking: Thinking,
    runtime: Runtime,
}

/// All that one request reported.
#[derive(Debug, Default)]
pub struct Heard {
    /// The pieces of text since the last retry.
    pub pieces: Vec<String>,
    pub thinking: String,
    pub notices: String,
    pub retries: Vec<(String, Duration)>,
    pub reply: conversation::Reply,
    pub error: Option<ProviderError>,
}

impl Heard {
    pub fn hear(&mut self, delta: Delta<'_>) {
        match delta {
            Delta::Text(piece) => self.pieces.push(piece.into()),
            Delta::Thinking(piece) => self.thinking += piece,
            Delta::Notice(notice) => self.notices += notice,
            Delta::Retry { message, wait } => {
                self.retries.push((message.into(), wait));
                (self.pieces, self.thinking) = Default::default();
            }
        }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.error, None);
        self
    }

    /// The error, which must be one line and not an overflow.
    #[track_caller]
    pub fn failure(&self) -> &str {
        let Some(ProviderError::Failed(message)) = &self.error else { panic!("expected a failure: {self:?}") };
        assert_lacks(message, "\n");
        message
    }

    pub fn overflowed(&self) -> bool {
        matches!(self.error, Some(ProviderError::Overflow(_)))
    }

    /// Each call's name and arguments; null for one that was cut off or is not JSON.
    pub fn calls(&self) -> Value {
        let arguments = |call: &ToolCall| serde_json::from_str::<Value>(&call.arguments).ok().filter(|_| !call.cut_off);
        self.reply.calls().map(|call| json!({"name": call.name, "arguments": arguments(call)})).collect()
    }
}

impl Rig {
    #[track_caller]
    pub fn new(setup: Setup) -> Self {
        Self::choosing(setup, &Choice::default()).unwrap()
    }

    pub fn choosing(setup: Setup, choice: &Choice) -> Result<Self, String> {
        let runtime = runtime();
        let connection = runtime.block_on(connect(&config(&setup), choice)).map_err(|error| format!("{error:#}"))?;
        let prefix = Prefix { system: "You are a coding agent.".into(), tools: vec![read_file()], model: "".into() };
        Ok(Self { setup, connection, prefix, messages: Vec::new(), thinking: Thinking::Unset, runtime })
    }

    /// Why this set-up cannot connect.
    #[track_caller]
    pub fn refusal(setup: Setup) -> String {
        Self::choosing(setup, &Choice::default()).err().expect("it connected")
    }

    pub fn push(&mut self, messages: impl IntoIterator<Item = Message>) {
        self.messages.extend(messages.into_iter().map(Arc::new));
    }

    /// Adds the user's words, and sends the conversation to a model that gives these replies.
    pub fn ask(&mut self, text: &str, replies: impl IntoIterator<Item = Reply>) -> Heard {
        self.push([user(text)]);
        self.send(replies)
    }

    /// Sends the conversation, and adds the reply to it.
    pub fn send(&mut self, replies: impl IntoIterator<Item = Reply>) -> Heard {
        self.setup.model.push(replies);
        let (mut heard, prefix, messages) = (Heard::default(), &self.prefix, &self.messages);
        let request = Request { prefix, messages, thinking: self.thinking, cache_key: "the-session" };
        let mut hear = |delta: Delta<'_>| heard.hear(delta);
        let reply = self.connection.provider.stream(request, &mut hear);
        match self.runtime.block_on(async { tokio::time::timeout(5 * PATIENCE, reply).await }).expect("no reply") {
            Ok(reply) => {
                self.push([Message::Assistant(reply.clone())]);
                heard.reply = reply;
            }
            Err(error) => heard.error = Some(error),
        }
        heard
    }

    /// Answers each of the reply's calls.
    pub fn answer(&mut self, heard: &Heard, text: &str) {
        self.push(heard.reply.calls().map(|call| result(call.id.as_str(), text)));
    }

    /// The latest request's body.
    pub fn sent(&self) -> Value {
        self.setup.last_request().json()
    }

    /// The latest request's messages, without the system prompt.
    pub fn sent_messages(&self) -> Vec<Value> {
        let sent = self.sent();
        let messages = sent.get("input").unwrap_or(&sent["messages"]).as_array().unwrap();
        messages[usize::from(messages[0]["role"] == "system")..].to_vec()
    }

    pub fn header(&self, name: &str) -> Option<String> {
        Some(self.setup.last_request().headers.get(name)?.to_str().unwrap().to_owned())
    }
}

pub fn read_file() -> ToolSpec {
    let parameters = json!({"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]});
    ToolSpec { name: "read_file".into(), description: "Read a file".into(), parameters }
}

pub fn user(text: &str) -> Message {
    Message::User(text.into())
}

pub fn assistant(parts: impl IntoIterator<Item = Part>) -> Message {
    Message::Assistant(conversation::Reply::new(parts))
}

pub fn called(id: &str, name: &str, arguments: &str) -> Part {
    Part::Call(ToolCall { id: id.into(), name: name.into(), arguments: arguments.into(), cut_off: false })
}

pub fn result(id: &str, content: impl Into<Content>) -> Message {
    Message::Result(ToolResult { call_id: id.into(), name: "read_file".into(), ok: true, content: content.into() })
}

pub fn picture(text: &str) -> Content {
    Content { text: text.into(), images: vec![Image { media_type: "image/png".into(), data: "UElYRUxT".into() }] }
}
