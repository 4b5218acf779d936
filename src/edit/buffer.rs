//! Editing an open buffer, and finding out what really happened.
//!
//! An editor's reply cannot be relied on: some skip a stale edit and say that they applied it, and some take no
//! versions and apply it to whatever text they have by then. So the verdict comes from the texts that the buffer
//! passes through, and an edit that hit the wrong text is taken back.

use std::time::Duration;

use futures::FutureExt;
use futures::future::Fuse;
use ropey::Rope;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::hunk::{self, Body, Hunk, Lines};
use super::rebase;
use crate::protocol::{DocumentEdit, DocumentVersion, HunkId, TextEdit};
use crate::text::{Encoding, Splice, apply, diff, invert, looks_the_same};
use crate::workspace::{Buffer, Workspace};

const REPLY_WAIT: Duration = Duration::from_secs(30);
/// How long the change may follow the reply. Editors hold changes back while the user types.
const CHANGE_WAIT: Duration = Duration::from_secs(2);
/// How long the typing that explains a refusal may follow it.
const TYPING_WAIT: Duration = Duration::from_millis(400);
const CANCEL_WAIT: Duration = Duration::from_secs(1);
/// Giving up an edit costs nothing, but giving up a repair would cost the user's text.
const REPAIR_ATTEMPTS: usize = 100;

pub enum Applied {
    Landed,
    /// The user typed first. The buffer holds no trace of the edit, which can be merged and sent again.
    Moved,
    Refused(String),
    /// The editor has not shown whether it landed.
    Unconfirmed,
}

enum Verdict {
    Plain(Applied),
    /// The edit was made to `right`, where its positions meant something else, and gave `wrong`.
    Misapplied {
        right: Rope,
        wrong: Rope,
    },
}

/// Asks the editor to make `splices` in `buffer`.
pub async fn edit(workspace: &Workspace, buffer: &Buffer, splices: &[Splice], cancel: &CancellationToken) -> Applied {
    let (right, wrong) = match send(workspace, buffer, splices, cancel).await {
        Verdict::Plain(applied) => return applied,
        Verdict::Misapplied { right, wrong } => (right, wrong),
    };
    let mut repair = anchored(&wrong, diff(&wrong, &right));
    for _ in 0..REPAIR_ATTEMPTS {
        let Some(now) = workspace.documents.buffer(&buffer.uri) else { break };
        rebase::onto(&mut repair, &now.text, Some(&now));
        match send(workspace, &now, &restoring(&repair), cancel).await {
            Verdict::Plain(Applied::Landed) => return Applied::Moved,
            Verdict::Plain(Applied::Moved) => {}
            Verdict::Plain(_) => break,
            // The repair was overtaken too. The next one goes straight to what this one should have given.
            Verdict::Misapplied { right, wrong } => {
                let repaired = apply(&right, &restoring(&rebased(&repair, &right)));
                repair = anchored(&wrong, diff(&wrong, &repaired));
            }
        }
    }
    Applied::Unconfirmed
}

/// The splices of a repair. Where the user has typed in the damaged lines, the lost ones go back in above them.
fn restoring(hunks: &[Hunk]) -> Vec<Splice> {
    let mut end = 0;
    let restore = |hunk: &Hunk| {
        let Lines { splice, near, .. } = hunk.lines()?;
        let at = near.start.max(end);
        let range = if hunk.conflict || at > near.start { at..at } else { near.clone() };
        end = range.end;
        Some(Splice { range, text: splice.text.clone() })
    };
    hunks.iter().filter_map(restore).collect()
}

async fn send(workspace: &Workspace, buffer: &Buffer, splices: &[Splice], cancel: &CancellationToken) -> Verdict {
    let mut changes = workspace.documents.subscribe();
    let Some(trail) = buffer.trail(splices.len()) else { return Verdict::Plain(Applied::Moved) };
    let sent = Sent::new(&buffer.text, splices, workspace.documents.encoding);
    if sent.expected == buffer.text {
        return Verdict::Plain(Applied::Landed);
    }
    // Neovim does not check version 0.
    let is_blind = !workspace.editor.takes_versions() || buffer.version == 0;
    let text_document = DocumentVersion { uri: buffer.uri.clone(), version: Some(buffer.version) };
    let mut reply = workspace.editor.apply(DocumentEdit { text_document, edits: sent.edits.clone() }).fuse();
    let mut cancelled: Fuse<_> = Box::pin(cancel.cancelled()).fuse();
    let mut deadline = Instant::now() + REPLY_WAIT;
    // `Err` holds the reason for a refusal.
    let mut answer: Option<Result<(), String>> = None;
    loop {
        let is_late = tokio::select! {
            biased;
            reply = &mut reply => {
                answer = Some(match reply {
                    Ok(reply) if reply.applied => Ok(()),
                    Ok(reply) => Err(reply.failure_reason.unwrap_or_else(|| "it gave no reason".into())),
                    Err(error) => Err(format!("{error:#}")),
                });
                deadline = Instant::now() + if answer == Some(Ok(())) { CHANGE_WAIT } else { TYPING_WAIT };
                false
            }
            _ = changes.changed() => false,
            () = &mut cancelled => {
                deadline = deadline.min(Instant::now() + CANCEL_WAIT);
                false
            }
            () = sleep_until(deadline) => true,
        };
        let texts = trail.texts();
        if is_blind
            && answer == Some(Ok(()))
            && let Some(verdict) = sent.traced_in(&texts)
        {
            return verdict;
        }
        let applied = match &answer {
            None if is_blind && !is_late => continue,
            _ if texts.contains(&sent.expected) => Applied::Landed,
            Some(Err(_)) if !texts.is_empty() || buffer.has_moved() => Applied::Moved,
            Some(Err(reason)) if is_late => Applied::Refused(reason.clone()),
            Some(Ok(())) if (is_late || !is_blind) && sent.is_in(&texts) => Applied::Landed,
            Some(Ok(())) if is_late && !is_blind && !texts.is_empty() => Applied::Moved,
            _ if is_late => Applied::Unconfirmed,
            _ => continue,
        };
        return Verdict::Plain(applied);
    }
}

/// An edit on its way.
struct Sent {
    encoding: Encoding,
    base: Rope,
    edits: Vec<TextEdit>,
    hunks: Vec<Hunk>,
    inverse: Vec<Hunk>,
    expected: Rope,
}

impl Sent {
    fn new(text: &Rope, splices: &[Splice], encoding: Encoding) -> Self {
        let edit =
            |splice: &Splice| TextEdit { range: encoding.range(text, &splice.range), new_text: splice.text.clone() };
        let expected = apply(text, splices);
        Self {
            encoding,
            base: text.clone(),
            edits: splices.iter().map(edit).collect(),
            hunks: anchored(text, splices.to_vec()),
            inverse: anchored(&expected, invert(text, splices)),
            expected,
        }
    }

    /// The verdict, if the texts show which of them the edit's positions were applied to.
    fn traced_in(&self, texts: &[Rope]) -> Option<Verdict> {
        let texts: Vec<_> = std::iter::once(&self.base).chain(texts).collect();
        // The latest is taken, since the user may have made a change like it just before.
        let (typed, result) = (1..texts.len()).rev().find_map(|end| {
            // An editor reports the edit as one change for each splice, or as one for all.
            let stepwise =
                end.checked_sub(self.edits.len()).filter(|&start| self.is_first_step(texts[start], texts[start + 1]));
            let mut starts = stepwise.into_iter().chain([end - 1]).map(|start| texts[start]);
            starts.find(|typed| self.blindly(typed, &self.edits) == *texts[end]).map(|typed| (typed, texts[end]))
        })?;
        let merged = rebased(&self.hunks, typed);
        let was_right = merged.iter().all(|hunk| !hunk.conflict) && apply(typed, &hunk::splices(&merged)) == *result;
        Some(if was_right {
            Verdict::Plain(Applied::Landed)
        } else {
            Verdict::Misapplied { right: typed.clone(), wrong: result.clone() }
        })
    }

    /// Whether a change is the first of several that make the edit, from either end.
    fn is_first_step(&self, before: &Rope, after: &Rope) -> bool {
        let [first, .., last] = &self.edits[..] else { return false };
        [first, last].into_iter().any(|edit| self.blindly(before, std::slice::from_ref(edit)) == *after)
    }

    /// What an editor gets by applying positions to a text that they may not be meant for.
    fn blindly(&self, text: &Rope, edits: &[TextEdit]) -> Rope {
        let offset = |position| self.encoding.floor(text, position);
        let splice = |edit: &TextEdit| Splice {
            range: offset(edit.range.start)..offset(edit.range.end),
            text: edit.new_text.clone(),
        };
        apply(text, &edits.iter().map(splice).collect::<Vec<_>>())
    }

    /// Whether the edit is there though the expected text never was: the editor may have changed the line ends, or
    /// reported the edit and later typing as one change.
    fn is_in(&self, texts: &[Rope]) -> bool {
        texts.last().is_some_and(|last| {
            looks_the_same(last, &self.expected)
                || rebased(&self.inverse, last).iter().all(|hunk| !hunk.conflict && !hunk.texts().0.is_empty())
                    && rebased(&self.hunks, last).iter().all(|hunk| hunk.conflict)
        })
    }
}

fn anchored(text: &Rope, splices: Vec<Splice>) -> Vec<Hunk> {
    let path = std::sync::Arc::from(std::path::Path::new(""));
    let hunk = |splice| Hunk {
        ids: vec![HunkId::default()],
        path: std::sync::Arc::clone(&path),
        conflict: false,
        body: Body::Lines(Lines::new(text, splice)),
    };
    splices.into_iter().map(hunk).collect()
}

fn rebased(hunks: &[Hunk], text: &Rope) -> Vec<Hunk> {
    let mut hunks = hunks.to_vec();
    rebase::onto(&mut hunks, text, None);
    hunks
}
