//! When to replace old messages with a summary, and which.
//!
//! A compaction is one more entry in the log. One that fails changes nothing, and is not tried again until the
//! conversation has grown.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::{Agent, Turn};
use crate::conversation::{Compaction, Conversation, Entry, Message};
use crate::protocol::Severity;

impl Turn<'_> {
    /// Compacts if the next request would fill more than four fifths of the window. The rest is for the reply.
    pub(super) async fn make_room(&mut self) {
        let Turn { agent, .. } = *self;
        let window = agent.context_window;
        let size = || agent.memory.read(Conversation::tokens);
        if size() <= (window / 5 * 4).max(self.compact_above) {
            return;
        }
        if let Some(cut) = agent.memory.read(|it| cut(it, window / 5, window / 2))
            && let Some(Err(error)) = self.cancel.run_until_cancelled(agent.compact_before(cut)).await
        {
            agent.memory.events.notice(Severity::Warning, format!("{error:#}"));
        }
        self.compact_above = size() + window / 20;
    }

    /// The provider has just said that the conversation is too long, so the window that was assumed is no guide.
    pub(super) async fn compact_after_overflow(&self, why: &str) -> Result<()> {
        let agent = self.agent;
        let size = agent.memory.read(Conversation::tokens).min(agent.context_window);
        let cut = agent.memory.read(|it| cut(it, size / 5, size / 2));
        let cut = cut.with_context(|| {
            format!("{why} (there is nothing to compact; shorten the prompt, or use a larger model)")
        })?;
        self.cancel.run_until_cancelled(agent.compact_before(cut)).await.unwrap_or(Ok(())).context(why.to_owned())
    }
}

impl Agent {
    /// Summarises all but the last turn, or if there is no other, that turn's steps.
    pub async fn compact(&self) -> Result<()> {
        let cut = self.memory.read(|it| {
            let last_turn = it.messages().iter().position(|message| it.is_current_prompt(message));
            last_turn.filter(|&cut| gains(it, cut)).or_else(|| cut(it, 0, self.context_window / 2))
        });
        match cut {
            Some(cut) => self.compact_before(cut).await,
            None => Ok(()),
        }
    }

    async fn compact_before(&self, dropped: usize) -> Result<()> {
        let conversation = self.memory.read(Conversation::clone);
        let old = &conversation.messages()[..dropped];
        let written = self.summarise(old).await.context("The compaction failed, and nothing was changed")?;
        ensure!(!written.trim().is_empty(), "The compaction failed, and nothing was changed: the summary was empty");
        let files = super::summary::files(&conversation.files, old);
        let pinned = (0..dropped).filter(|&at| conversation.is_current_prompt(&old[at])).collect();
        let summary = super::summary::note(&written, &files, &conversation);
        self.memory.append([Entry::Compaction(Compaction { summary, dropped, pinned, files })])
    }
}

/// Where to cut so that the steps that stay hold about `wanted` tokens. The last stays if it holds at most `most`.
fn cut(conversation: &Conversation, wanted: u64, most: u64) -> Option<usize> {
    let messages = conversation.messages();
    let mut cut = messages.len();
    let mut kept = 0;
    for (index, message) in messages.iter().enumerate().rev() {
        kept += if conversation.is_current_prompt(message) { 0 } else { message.estimated_tokens() };
        if kept > if cut == messages.len() { most } else { wanted } {
            break;
        }
        if !matches!(**message, Message::Result(_)) {
            cut = index;
        }
    }
    // The budget may have covered everything, while the provider counts otherwise.
    (cut..=messages.len())
        .filter(|&cut| !matches!(messages.get(cut).map(|message| &**message), Some(Message::Result(_))))
        .find(|&cut| gains(conversation, cut))
}

/// Whether a cut drops more than an earlier summary and what would be kept anyway.
fn gains(conversation: &Conversation, cut: usize) -> bool {
    let messages = conversation.messages();
    // Prompts that no reply followed, as when each was too long, count once there is no reply left to drop.
    let is_reply = |message: &Arc<Message>| matches!(**message, Message::Assistant(_));
    let is_old_prompt =
        |message| matches!(Arc::as_ref(message), Message::User(_)) && !conversation.is_current_prompt(message);
    messages[..cut].iter().any(is_reply)
        || (!messages.iter().any(is_reply) && messages[..cut].iter().any(is_old_prompt))
}
