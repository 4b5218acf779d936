//! Undo: the inverse of a turn's changes, landed like any other hunks.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};
use tokio_util::sync::CancellationToken;

use super::Edits;
use super::hunk::{self, Body, Hunk};
use super::inverse::{invert_file, join_moves};
use super::ledger::{self, Author};
use super::report::Fate;
use super::view::Direction;
use crate::protocol::{FileDiff, HunkId, TurnId};
use crate::workspace::{Access, in_thread};

/// What came of an undo.
pub struct Undone {
    /// The id under which the undo is itself recorded.
    pub id: TurnId,
    pub hunks: Vec<HunkId>,
    pub conflicts: Vec<HunkId>,
    /// For the model, if anything changed.
    pub note: Option<String>,
}

impl Edits {
    /// The display names of the files that a turn changed.
    pub fn changed_by(&self, turn: &TurnId) -> Result<Vec<String>> {
        Ok(self.ledger.log.changed_by(turn)?.iter().map(|path| self.workspace.display(path)).collect())
    }

    /// What a turn changed and has not been undone, placed in today's text.
    pub async fn changes(&self, turn: &TurnId) -> Result<Vec<FileDiff>> {
        let (mut hunks, _) = self.inverse(turn).await?;
        Ok(self.view(&mut hunks, Direction::Backward).await)
    }

    /// Takes back a turn's changes, or the chosen ones.
    pub async fn undo(&self, turn: &TurnId, chosen: Option<&[HunkId]>) -> Result<Undone> {
        let (mut hunks, known) = self.inverse(turn).await?;
        if let Some(chosen) = chosen {
            if let Some(id) = chosen.iter().find(|id| !known.contains(id)) {
                bail!("turn {turn} has no hunk {id}");
            }
            let chosen: HashSet<_> = chosen.iter().collect();
            hunks.retain(|hunk| hunk.ids.iter().any(|id| chosen.contains(id)));
        }
        let author = Author { turn: TurnId::random(), undoes: Some(turn.clone()) };
        let fates = self.land(hunks, &mut [], &author, &CancellationToken::new()).await;
        let (landed, missed): (Vec<_>, Vec<_>) = fates.iter().partition(|(_, fate)| *fate == Fate::Landed);
        Ok(Undone {
            id: author.turn,
            hunks: hunk::ids(landed.iter().map(|(hunk, _)| hunk)),
            conflicts: hunk::ids(missed.iter().map(|(hunk, _)| hunk)),
            note: (!landed.is_empty())
                .then(|| super::report::of_undo(&self.workspace, landed.iter().map(|(hunk, _)| hunk))),
        })
    }

    /// The hunks that take a turn back, and the ids of all that it ever had.
    async fn inverse(&self, turn: &TurnId) -> Result<(Vec<Hunk>, HashSet<HunkId>)> {
        let log = self.ledger.log.clone();
        let paths = log.changed_by(turn)?;
        ensure!(!paths.is_empty() || log.has_turn(turn)?, "unknown turn {turn}");
        for path in paths.iter().filter(|path| path.is_absolute()) {
            self.workspace.resolve(&path.to_string_lossy(), Access::Read).map(drop).or_else(|error| {
                // pilcrow's own folders are opened to the tools only once a turn has begun.
                if path.starts_with(&self.folders.config) { Ok(()) } else { Err(error) }
            })?;
        }
        let turn = turn.clone();
        in_thread(move || {
            let (mut hunks, mut known) = (Vec::new(), HashSet::new());
            for path in paths {
                let steps = ledger::steps(&log, &path)?;
                known.extend(steps.iter().filter(|(by, _)| by.turn == turn).flat_map(|(_, step)| step.ids()).cloned());
                hunks.extend(invert_file(path.as_path().into(), &steps, &turn));
            }
            join_moves(&mut hunks);
            hunks.retain(|hunk| !matches!(&hunk.body, Body::Whole(whole) if whole.from == whole.to));
            Ok((hunks, known))
        })
        .await
    }
}
