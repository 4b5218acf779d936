//! From a conversation to the bytes of a request.
//!
//! The messages come last in the body and each is encoded once, so that, cache markers aside, every request extends
//! the one before byte for byte. The bytes depend on nothing but the conversation, so this holds across a restart.

mod body;
mod history;
mod prompted;

use std::sync::Arc;

use bytes::Bytes;
use serde_json::{Map, Value};

pub use self::body::{Piece, Place};
use self::history::History;
pub use self::history::{Answer, Item, Said};
use super::catalog::{Model, level_name};
use super::reply::Markup;
use super::truncation::least_tokens;
use super::wire::Wire;
use crate::config::PromptCache;
use crate::conversation::{Message, Prefix, Stop};
use crate::protocol::Thinking;
use crate::seam::Request;

/// Sent after a reply that nothing else follows, since models refuse a conversation that ends with their own words.
const GO_ON: &str = "Continue.";

/// The model that requests are made for.
#[derive(Clone, Debug)]
pub struct Target {
    pub wire: Wire,
    /// The name of the preset whose habits the server has.
    pub dialect: &'static str,
    pub is_vendor: bool,
    pub name: String,
    pub model: Model,
    pub context_window: u64,
    pub max_output_tokens: u64,
    /// The user set `max_output_tokens`, so it is sent even where it is optional.
    pub limits_output: bool,
    pub stream: bool,
    pub cache: PromptCache,
    pub extra_body: Map<String, Value>,
    /// The tools are described in the prompt, and calls are read from the text.
    pub prompted: bool,
    /// The chat template refuses two user messages in a row.
    pub alternating: bool,
    /// How many messages, from the first, go without their reasoning.
    pub forgotten: usize,
    /// JSON pointers to optional fields that the server has refused.
    pub omitted: Vec<&'static str>,
}

impl Target {
    /// Which tags in a reply's text mean something.
    pub fn markup(&self, prefix: &Prefix) -> Markup {
        match () {
            () if self.prompted && !prefix.tools.is_empty() => Markup::Prompted,
            () if self.model.is_from("anthropic") || self.model.is_from("openai") => Markup::None,
            () if prefix.tools.is_empty() => Markup::Thinking,
            () => Markup::Stray,
        }
    }

    /// Whether caching has to be asked for, with markers.
    pub fn marks_cache(&self) -> bool {
        let is_claude = self.wire == Wire::Anthropic || (self.dialect == "openrouter" && self.name.contains("claude"));
        is_claude && self.cache != PromptCache::Off
    }
}

/// Makes requests, and remembers the last one's parts for the next.
pub struct Encoder {
    target: Target,
    last: Option<Parts>,
}

/// A request's body.
pub struct Encoded {
    pub body: Bytes,
    /// What the user should know about it.
    pub notices: Vec<String>,
    /// A number of tokens that the prompt cannot be below.
    pub least_tokens: u64,
}

struct Parts {
    prefix: Prefix,
    thinking: Thinking,
    cache_key: String,
    /// The body up to where the messages begin.
    head: Vec<u8>,
    messages: Vec<Arc<Message>>,
    pieces: Vec<Piece>,
    history: History,
    /// The last message that was sent is a finished reply.
    ends_with_reply: bool,
    system_tokens: u64,
}

impl Encoder {
    pub fn new(target: Target) -> Self {
        Self { target, last: None }
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    /// The target, to be changed.
    pub fn retarget(&mut self) -> &mut Target {
        self.last = None;
        &mut self.target
    }

    pub fn encode(&mut self, request: Request<'_>) -> Result<Encoded, String> {
        // A shorter conversation is a new one, whose reasoning has not been refused.
        if request.messages.len() < self.target.forgotten {
            self.retarget().forgotten = 0;
        }
        let target = &self.target;
        let mut notices = Vec::from_iter(check_developer_role(target, request.messages)?);
        let thinking = target.model.nearest_level(request.thinking);
        if thinking != request.thinking {
            let (name, wanted) = (&target.name, level_name(request.thinking));
            notices.push(match thinking {
                Thinking::Unset => format!("{name} has no thinking levels, so `{wanted}` has no effect."),
                level => format!("{name} has no thinking level `{wanted}`; using `{}`.", level_name(level)),
            });
        }
        let request = Request { thinking, ..request };

        self.last.take_if(|last| !last.is_start_of(request));
        let parts = self.last.get_or_insert_with(|| Parts::new(target, request));
        for message in &request.messages[parts.messages.len()..] {
            parts.add(target, message);
        }
        if parts.history.has_dropped_images {
            notices.push(format!("{} takes no images, so they are left out.", target.name));
        }
        let ending = if parts.ends_with_reply { go_on(target) } else { Vec::new() };
        // A lone question without tools, such as a request for a summary, is never extended.
        let is_one_off = request.prefix.tools.is_empty() && request.messages.len() == 1;
        let pieces: Vec<_> = parts.pieces.iter().chain(&ending).collect();
        let body = body::join(target, &parts.head, &pieces, target.marks_cache() && !is_one_off);
        Ok(Encoded { body, notices, least_tokens: parts.system_tokens + parts.history.least_tokens })
    }
}

impl Parts {
    fn new(target: &Target, request: Request<'_>) -> Self {
        let is_prompted = target.markup(request.prefix) == Markup::Prompted;
        let described = is_prompted.then(|| prompted::prefix(request.prefix));
        let prefix = described.as_ref().unwrap_or(request.prefix);
        Self {
            prefix: request.prefix.clone(),
            thinking: request.thinking,
            cache_key: request.cache_key.to_owned(),
            head: body::head(target, target.wire.settings(target, Request { prefix, ..request })),
            messages: Vec::new(),
            pieces: target.wire.opening(target, &prefix.system).into_iter().collect(),
            // Without tools on offer, APIs refuse calls in the history too.
            history: History::new(prefix.tools.is_empty()),
            ends_with_reply: false,
            system_tokens: least_tokens(&prefix.system),
        }
    }

    fn is_start_of(&self, request: Request<'_>) -> bool {
        self.messages.len() <= request.messages.len()
            && self.messages.iter().zip(request.messages).all(|(old, new)| Arc::ptr_eq(old, new))
            && (self.thinking, &*self.cache_key, &self.prefix) == (request.thinking, request.cache_key, request.prefix)
    }

    fn add(&mut self, target: &Target, message: &Arc<Message>) {
        let keeps_reasoning = self.messages.len() >= target.forgotten;
        self.messages.push(message.clone());
        let Some(item) = self.history.item(target, message, keeps_reasoning) else { return };
        let is_reply = matches!(item, Item::Assistant(_));
        if is_reply && self.ends_with_reply {
            self.pieces.extend(go_on(target));
        }
        self.ends_with_reply = matches!(&**message, Message::Assistant(reply) if reply.stop != Stop::Pause);
        self.pieces.extend(target.wire.pieces(target, &item));
    }
}

fn go_on(target: &Target) -> Vec<Piece> {
    target.wire.pieces(target, &Item::User(Said { text: GO_ON.into(), images: &[] }))
}

/// Where the model has no such role, a developer message fails its own turn and is left out of later ones.
fn check_developer_role(target: &Target, messages: &[Arc<Message>]) -> Result<Option<String>, String> {
    if target.model.facts.developer_role != Some(false) {
        return Ok(None);
    }
    let Some(last) = messages.iter().rposition(|message| matches!(**message, Message::Developer(_))) else {
        return Ok(None);
    };
    let name = &target.name;
    if messages[last..].iter().any(|message| matches!(**message, Message::User(_) | Message::Assistant(_))) {
        return Ok(Some(format!("{name} has no developer role, so developer messages are left out.")));
    }
    Err(format!("{name} has no role for developer messages; send the text as the user, or choose another model"))
}
