//! Reading `<think>` and `<tool_call>` tags out of text as it streams.
//!
//! Prose is passed on at once; only what may be the start of a tag is held back. The result is the same however the
//! text is cut into pieces, and each byte is looked at a bounded number of times.

use serde_json::{Map, Value};

use crate::conversation::{Part, ToolCall};
use crate::seam::{Delta, OnDelta};

const THINK: &str = "<think>";
const END_THINK: &str = "</think>";
const CALL: &str = "<tool_call>";
const END_CALL: &str = "</tool_call>";
const RESPONSE: &str = "<tool_response";

/// Which tags mean something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Markup {
    None,
    /// A `<think>` that opens the reply, which a server with no reasoning parser leaves in.
    Thinking,
    /// Also calls that the server failed to parse, unless they are quoted as code.
    Stray,
    /// Calls as the prompt asked for them, in a code block or not.
    Prompted,
}

impl Markup {
    pub fn has_calls(self) -> bool {
        matches!(self, Self::Stray | Self::Prompted)
    }
}

/// The parts of a prompted model's text, which arrived in these pieces.
pub fn split_markup(pieces: &[&str], on_delta: OnDelta<'_>) -> Vec<Part> {
    let mut splitter = Splitter::new(Markup::Prompted);
    pieces.iter().for_each(|piece| splitter.push(piece, on_delta));
    splitter.finish(false, on_delta).unwrap_or_else(|| vec![Part::Text(pieces.concat())])
}

pub struct Splitter {
    markup: Markup,
    state: State,
    /// The end of the text, which may become a tag.
    held: String,
    thinking: Option<String>,
    prose: String,
    /// What stood between each pair of call tags.
    calls: Vec<String>,
    quoting: Quoting,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// Nothing but white space has come.
    Start,
    Thinking,
    Prose,
    Call(Json),
    /// The model is making up a result, and what follows from it.
    Inventing,
}

/// Where in a call's JSON the text is: a closing tag inside a string is part of the string.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Json {
    Before,
    Outside,
    InString,
    Escaped,
    /// The call is in another notation.
    Not,
}

/// Where in Markdown the prose is.
#[derive(Default)]
struct Quoting {
    backticks: usize,
    in_span: bool,
    in_fence: bool,
}

impl Splitter {
    pub fn new(markup: Markup) -> Self {
        let (held, prose, calls, quoting) = Default::default();
        Self { markup, state: State::Start, held, thinking: None, prose, calls, quoting }
    }

    pub fn push(&mut self, piece: &str, on_delta: OnDelta<'_>) {
        if self.markup == Markup::None {
            return on_delta(Delta::Text(piece));
        }
        let joined;
        let mut rest = if self.held.is_empty() {
            piece
        } else {
            joined = std::mem::take(&mut self.held) + piece;
            &joined
        };
        while !rest.is_empty() {
            let plain = rest.find('<').unwrap_or(rest.len());
            self.take(&rest[..plain], on_delta);
            rest = &rest[plain..];
            if rest.is_empty() {
                break;
            }
            let tags = self.tags();
            if let Some(tag) = tags.iter().find(|tag| rest.starts_with(**tag)) {
                self.enter(tag);
                rest = &rest[tag.len()..];
            } else if tags.iter().any(|tag| tag.starts_with(rest)) {
                return self.held.push_str(rest);
            } else {
                self.take("<", on_delta);
                rest = &rest[1..];
            }
        }
    }

    pub fn call_count(&self) -> usize {
        self.calls.len()
    }

    /// The text's parts, or nothing if it held no tags. Beside calls that the server parsed, calls in the text are text.
    pub fn finish(mut self, has_native_calls: bool, on_delta: OnDelta<'_>) -> Option<Vec<Part>> {
        // Half a closing tag after a call adds nothing to it.
        if !matches!(self.state, State::Call(Json::Outside)) {
            let held = std::mem::take(&mut self.held);
            self.take(&held, on_delta);
        }
        if self.thinking.is_none() && self.calls.is_empty() {
            return None;
        }
        let unclosed = matches!(self.state, State::Call(_)).then(|| self.calls.len() - 1);
        let mut calls = Vec::new();
        for (index, body) in self.calls.iter().enumerate() {
            let is_closed = unclosed != Some(index);
            let is_mention = !is_closed && !body.trim().is_empty() && !body.trim_start().starts_with(['{', '<']);
            if has_native_calls || is_mention {
                let text = format!("{CALL}{body}{}", if is_closed { END_CALL } else { "" });
                on_delta(Delta::Text(&text));
                self.prose += &text;
            } else {
                calls.push(Part::Call(parse_call(body.trim(), is_closed)));
            }
        }
        Some(self.thinking.map(Part::Thinking).into_iter().chain([Part::Text(self.prose)]).chain(calls).collect())
    }

    /// The tags that mean something here.
    fn tags(&self) -> &'static [&'static str] {
        let Quoting { in_span, in_fence, .. } = self.quoting.settled();
        match self.state {
            State::Start if self.markup.has_calls() => &[THINK, CALL],
            State::Start => &[THINK],
            State::Thinking => &[END_THINK],
            State::Prose if !self.markup.has_calls() || in_span || (in_fence && self.markup == Markup::Stray) => &[],
            State::Prose if self.markup == Markup::Prompted && !self.calls.is_empty() => &[CALL, RESPONSE],
            State::Prose => &[CALL],
            State::Call(Json::InString | Json::Escaped) | State::Inventing => &[],
            State::Call(Json::Outside) => &[END_CALL, CALL],
            State::Call(_) => &[END_CALL],
        }
    }

    fn enter(&mut self, tag: &str) {
        self.state = match tag {
            THINK => {
                self.thinking = Some(String::new());
                State::Thinking
            }
            CALL => {
                self.calls.push(String::new());
                State::Call(Json::Before)
            }
            RESPONSE => State::Inventing,
            _ => State::Prose,
        };
    }

    /// Adds text that holds no tag.
    fn take(&mut self, text: &str, on_delta: OnDelta<'_>) {
        if text.is_empty() {
            return;
        }
        match (self.state, &mut self.thinking, self.calls.last_mut()) {
            (State::Thinking, Some(thinking), _) => {
                thinking.push_str(text);
                on_delta(Delta::Thinking(text));
            }
            (State::Call(json), _, Some(call)) => {
                call.push_str(text);
                self.state = State::Call(text.bytes().fold(json, Json::after));
            }
            (State::Inventing, ..) => {}
            _ => {
                if !text.trim().is_empty() {
                    self.state = State::Prose;
                }
                text.bytes().for_each(|byte| self.quoting.pass(byte));
                self.prose.push_str(text);
                on_delta(Delta::Text(text));
            }
        }
    }
}

impl Json {
    fn after(self, byte: u8) -> Self {
        match (self, byte) {
            (Self::Before, b'{') | (Self::InString, b'"') => Self::Outside,
            (Self::Before, _) if !byte.is_ascii_whitespace() => Self::Not,
            (Self::Outside, b'"') | (Self::Escaped, _) => Self::InString,
            (Self::InString, b'\\') => Self::Escaped,
            _ => self,
        }
    }
}

impl Quoting {
    fn pass(&mut self, byte: u8) {
        if byte == b'`' {
            self.backticks += 1;
        } else {
            *self = self.settled();
            self.in_span &= byte != b'\n';
        }
    }

    /// The state once the current run of backticks has ended.
    fn settled(&self) -> Self {
        let in_span = self.in_span ^ (matches!(self.backticks, 1 | 2) && !self.in_fence);
        Self { backticks: 0, in_span, in_fence: self.in_fence ^ (self.backticks > 2) }
    }
}

/// Whatever stands between the tags is a call: one that cannot be read gets an error that the model can act on.
fn parse_call(body: &str, is_closed: bool) -> ToolCall {
    let call =
        |name: &str, arguments, cut_off| ToolCall { id: "".into(), name: name.trim().into(), arguments, cut_off };
    if let Some((name, parameters)) = body.strip_prefix("<function=").and_then(|rest| rest.split_once('>')) {
        let cut_off = !is_closed && !parameters.contains("</function>");
        return call(name, Value::from(tagged_arguments(parameters)).to_string(), cut_off);
    }
    // Small models often add a brace or a remark after the object.
    match serde_json::Deserializer::from_str(body).into_iter::<Map<String, Value>>().next() {
        Some(Ok(mut object)) => {
            let name = object.shift_remove("name").unwrap_or_default();
            let arguments = object.shift_remove("arguments").or_else(|| object.shift_remove("parameters"));
            call(name.as_str().unwrap_or_default(), arguments.unwrap_or(object.into()).to_string(), false)
        }
        _ => {
            let name = body.split_once("\"name\"").and_then(|(_, rest)| rest.split('"').nth(1));
            let first_word = body.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next();
            call(name.or(first_word).unwrap_or_default(), body.to_owned(), !is_closed)
        }
    }
}

/// Qwen's coder models write `<parameter=NAME>` and then the value, on lines of its own.
fn tagged_arguments(text: &str) -> Map<String, Value> {
    let parameters = text.split("</parameter>").filter_map(|part| part.split_once("<parameter=")?.1.split_once('>'));
    let unwrap = |value: &str| {
        let value = value.strip_prefix('\n').unwrap_or(value);
        Value::from(value.strip_suffix('\n').unwrap_or(value))
    };
    parameters.map(|(name, value)| (name.to_owned(), unwrap(value))).collect()
}
