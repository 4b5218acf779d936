//! An open proposal: it follows the user's typing, and is decided hunk by hunk.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::anyhow;
use tokio::time::{Instant, sleep_until};

use super::Edits;
use super::hunk::{self, Hunk};
use super::ledger::Author;
use super::problems::Watch;
use super::report::Fate;
use super::view::{self, Direction};
use crate::permission::Answer;
use crate::protocol::{AnswerParams, AnswerResponse, Approval, Decision, Severity};
use crate::seam::Call;

/// The first keystroke moves the hunks at once; those that follow it this closely are shown together.
const REFRESH_INTERVAL: Duration = Duration::from_millis(50);

impl Edits {
    pub(super) async fn review(
        &self,
        mut hunks: Vec<Hunk>,
        author: &Author,
        call: &Call,
        problems: &mut Watch<'_>,
    ) -> Vec<(Hunk, Fate)> {
        let mut changes = self.workspace.documents.subscribe();
        let mut question = self.gate.open(self.show(&mut hunks, call).await);
        let mut next_refresh = Instant::now();
        let mut fates = Vec::new();
        loop {
            let typing = async {
                let _ = changes.clone().changed().await;
                if Instant::now() < next_refresh {
                    sleep_until(next_refresh).await;
                }
            };
            let answer = tokio::select! {
                biased;
                () = call.cancel.cancelled() => break,
                answer = question.answer() => Some(answer),
                () = typing => None,
            };
            let mut outcome = None;
            if let Some(Answer { params, reply }) = answer {
                outcome = Some((reply, self.decide(params, &mut hunks, &mut fates, author, call, problems).await));
            }
            if !hunks.is_empty() {
                changes.mark_unchanged();
                let started = Instant::now();
                question.update(self.show(&mut hunks, call).await);
                // A huge proposal takes at most a tenth of the time while the user types.
                next_refresh = Instant::now() + REFRESH_INTERVAL.max(started.elapsed() * 10);
            }
            if let Some((reply, outcome)) = outcome {
                let _ = reply.send(outcome);
            }
            if hunks.is_empty() {
                break;
            }
        }
        fates.extend(hunks.into_iter().map(|hunk| (hunk, Fate::Withdrawn)));
        fates
    }

    async fn show(&self, hunks: &mut Vec<Hunk>, call: &Call) -> Approval {
        view::approval(&self.workspace, &call.id, self.view(hunks, Direction::Forward).await)
    }

    async fn decide(
        &self,
        answer: AnswerParams,
        hunks: &mut Vec<Hunk>,
        fates: &mut Vec<(Hunk, Fate)>,
        author: &Author,
        call: &Call,
        problems: &mut Watch<'_>,
    ) -> anyhow::Result<AnswerResponse> {
        let open: HashSet<_> = hunks.iter().map(Hunk::id).collect();
        if let Some(unknown) = answer.hunks.iter().flatten().find(|id| !open.contains(id)) {
            return Err(anyhow!("unknown hunk {unknown}: it is not in this approval, or is already decided"));
        }
        let named: Option<HashSet<_>> = answer.hunks.map(HashSet::from_iter);
        let chosen: Vec<_> =
            hunks.extract_if(.., |hunk| named.as_ref().is_none_or(|named| named.contains(hunk.id()))).collect();
        if answer.decision == Decision::Reject {
            fates.extend(chosen.into_iter().map(|hunk| (hunk, Fate::Rejected(answer.feedback.clone()))));
            return Ok(AnswerResponse::default());
        }
        if answer.decision == Decision::Always {
            self.gate.accept_all_edits();
        }
        problems.before().await;
        let decided = self.land(chosen, hunks, author, &call.cancel).await;
        if let Some((hunk, _)) = decided.iter().find(|(_, fate)| matches!(fate, Fate::Conflict(_))) {
            let name = self.workspace.display(&hunk.path);
            self.events
                .notice(Severity::Warning, format!("Conflict in {name}: a hunk was left out, and your text was kept."));
        }
        let conflicts = hunk::ids(decided.iter().filter(|(_, fate)| *fate != Fate::Landed).map(|(hunk, _)| hunk));
        fates.extend(decided);
        Ok(AnswerResponse { conflicts })
    }
}
