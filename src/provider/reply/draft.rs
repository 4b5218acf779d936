//! A reply while it arrives. The wires fill it in; it reports the pieces and makes the whole fit to use.

use serde_json::Value;

use super::markup::{Markup, Splitter, split_markup};
use super::repair;
use crate::conversation::{Block, Part, Reply, Stop, ToolCall, ToolSpec};
use crate::protocol::Usage;
use crate::seam::{Delta, OnDelta};

/// What a block counts for against the limit on a reply's size, which also bounds how many there can be.
const BLOCK_BYTES: usize = 1024;

pub struct Draft<'a> {
    pub stop: Stop,
    pub usage: Usage,
    pub progress: Progress,
    pub server: Server,
    blocks: Vec<Block>,
    size: usize,
    markup: Markup,
    splitter: Splitter,
    on_delta: OnDelta<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Open,
    /// The model has finished, but the usage or an error may follow.
    Complete,
    /// The last event has come.
    Ended,
}

/// A server with faults of its own, known by its replies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Server {
    Ollama,
    LlamaCpp,
    Other,
}

impl<'a> Draft<'a> {
    pub fn new(markup: Markup, on_delta: OnDelta<'a>) -> Self {
        Self {
            stop: Stop::End,
            usage: Usage::default(),
            progress: Progress::Open,
            server: Server::Other,
            blocks: Vec::new(),
            size: 0,
            markup,
            splitter: Splitter::new(markup),
            on_delta,
        }
    }

    /// Starts an empty block of text, and gives its index.
    pub fn open_text(&mut self) -> usize {
        self.open(Part::Text(String::new()))
    }

    pub fn open_thinking(&mut self) -> usize {
        self.open(Part::Thinking(String::new()))
    }

    pub fn open_call(&mut self, id: &str, name: &str) -> usize {
        self.size += id.len() + name.len();
        self.open(Part::Call(ToolCall { id: id.into(), name: name.into(), arguments: String::new(), cut_off: false }))
    }

    fn open(&mut self, part: Part) -> usize {
        self.size += BLOCK_BYTES;
        self.blocks.push(part.into());
        self.blocks.len() - 1
    }

    /// Adds to a block's text, reasoning or arguments.
    pub fn append(&mut self, block: usize, piece: &str) {
        if piece.is_empty() {
            return;
        }
        self.size += piece.len();
        match &mut self.blocks[block].part {
            Part::Text(text) => {
                text.push_str(piece);
                self.splitter.push(piece, self.on_delta);
            }
            Part::Thinking(text) => {
                text.push_str(piece);
                (self.on_delta)(Delta::Thinking(piece));
            }
            Part::Call(call) => call.arguments.push_str(piece),
        }
    }

    /// A block's text, reasoning or arguments so far.
    pub fn content(&self, block: usize) -> &str {
        match &self.blocks[block].part {
            Part::Text(text) | Part::Thinking(text) => text,
            Part::Call(call) => &call.arguments,
        }
    }

    pub fn call(&mut self, block: usize) -> Option<&mut ToolCall> {
        if let Part::Call(call) = &mut self.blocks[block].part { Some(call) } else { None }
    }

    /// What goes back to the vendor with a block, about to grow by `bytes`.
    pub fn replay(&mut self, block: usize, bytes: usize) -> &mut Value {
        self.size += bytes;
        self.blocks[block].replay.get_or_insert_default()
    }

    pub fn has_replay(&self, block: usize) -> bool {
        self.blocks[block].replay.is_some()
    }

    /// Counts memory that a decoder holds for it.
    pub fn charge(&mut self, bytes: usize) {
        self.size += bytes;
    }

    /// About how much memory it holds.
    pub fn size(&self) -> usize {
        self.size + BLOCK_BYTES * self.splitter.call_count()
    }

    /// The reply, with calls recovered from its text and every call repaired.
    pub fn finish(mut self, tools: &[ToolSpec]) -> Reply {
        let is_call = |block: &Block| matches!(block.part, Part::Call(_));
        let has_native_calls = self.blocks.iter().any(is_call);
        if let Some(parts) = self.splitter.finish(has_native_calls, self.on_delta) {
            let (calls, mut blocks): (Vec<_>, Vec<_>) = self.blocks.into_iter().partition(is_call);
            blocks.retain(|block| !matches!(block.part, Part::Text(_)));
            self.blocks = blocks.into_iter().chain(parts.into_iter().map(Block::from)).chain(calls).collect();
        }
        self.blocks.retain(|block| !matches!(&block.part, Part::Text(text) if text.is_empty()));
        let mut reply = Reply { blocks: self.blocks, stop: self.stop, usage: self.usage };
        if self.markup.has_calls() && reply.stop == Stop::End && reply.calls().next().is_none() {
            recover_from_reasoning(&mut reply, self.on_delta);
        }
        repair::calls(&mut reply, tools);
        reply
    }
}

/// A model may make its call before it has closed its reasoning. If it went on to answer, the call was only a thought.
fn recover_from_reasoning(reply: &mut Reply, on_delta: OnDelta<'_>) {
    let thoughts = reply.blocks.iter().filter_map(|block| match &block.part {
        Part::Thinking(text) if text.contains("<tool_call>") => Some(split_markup(&[text], &mut |_| {})),
        _ => None,
    });
    let calls: Vec<_> = thoughts.flatten().filter(|part| matches!(part, Part::Call(_))).map(Block::from).collect();
    if reply.text().trim().is_empty() {
        reply.blocks.extend(calls);
    } else if !calls.is_empty() {
        on_delta(Delta::Notice("The model wrote a tool call in its reasoning but did not make it, so nothing ran."));
    }
}
