//! Taking turns back: their changes alone, or the conversation too.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::{Host, Session, SessionError};
use crate::conversation::{Entry, Message, Record};
use crate::protocol::{FileDiff, HunkId, RewindResponse, SessionId, TurnId, UndoResponse};
use crate::store::transcript::Transcript;

impl Session {
    pub async fn changes(&self, turn: &TurnId) -> Result<Vec<FileDiff>> {
        self.rig().kit.edits.changes(turn).await
    }

    /// Takes back an earlier turn's changes, and tells the model.
    pub async fn undo(&self, turn: &TurnId, hunks: Option<&[HunkId]>) -> Result<UndoResponse> {
        ensure!(self.running_turn().as_ref() != Some(turn), SessionError::Busy);
        let undone = self.rig().kit.edits.undo(turn, hunks).await?;
        let (undo, conflicts) = (undone.id.clone(), undone.conflicts.clone());
        self.memory.append([Entry::Undone { turn: turn.clone(), undo, hunks: undone.hunks, conflicts }])?;
        undone.note.map(|note| self.memory.queue(Message::note(&note), None)).transpose()?;
        Ok(UndoResponse { conflicts: undone.conflicts, undo_id: undone.id })
    }

    /// The latest turn that has changes which can be undone, with the files that they are in.
    pub async fn last_changed_turn(&self) -> Result<Option<(TurnId, Vec<String>)>> {
        for (turn, undoes) in self.log.changers()?.into_iter().rev() {
            // A fork keeps the record of changes by turns that it does not hold.
            if undoes.is_none() && self.log.has_turn(&turn)? {
                let files =
                    self.changes(&turn).await?.into_iter().filter(|file| file.hunks.iter().any(|hunk| !hunk.conflict));
                let files: Vec<_> = files.map(|file| file.path).collect();
                if !files.is_empty() {
                    return Ok(Some((turn, files)));
                }
            }
        }
        Ok(None)
    }
}

impl Host {
    /// Forks a session just before a turn, and takes back the changes of that turn and all later ones.
    pub async fn rewind(&self, id: &SessionId, turn: &TurnId) -> Result<RewindResponse> {
        let session: Arc<Session> = self.session(id)?;
        let _claim = session.claim(None)?;
        let config = self.place.config()?;
        let mut transcript = self.transcript(id)?;
        let later = transcript.records.split_off(transcript.span(turn)?.0);
        let text = match &later[0].entry {
            Entry::TurnStarted { input, .. } => input.as_ref().map(|input| input.text.clone()),
            _ => None,
        };
        let text = text.with_context(|| format!("turn {turn} has no prompt to go back to"))?;

        let has_undos = later.iter().any(|record| matches!(record.entry, Entry::Undone { .. }));
        let later: HashSet<_> = later.into_iter().filter_map(|record| record.turn).collect();
        let mut conflicts = Vec::new();
        for (turn, _) in session.log.changers()?.iter().rev().filter(|(turn, _)| later.contains(turn)) {
            conflicts.extend(session.undo(turn, None).await?.conflicts);
        }

        // The fork keeps today's mode and model, and the record of these undos, so that earlier turns can be undone too.
        transcript.records.push(Record::now(None, Entry::Choices(session.choices())));
        let transcript = Transcript { changes: self.transcript(id)?.changes, ..transcript };
        let fork = self.start(config, None, session.saved, &transcript)?;
        fork.memory.queue(Message::note(fork.gate.mode().explained()), None)?;
        if has_undos || !conflicts.is_empty() {
            fork.memory.queue(
                Message::note("Files have changed since your last step. Read them again before you edit."),
                None,
            )?;
        }
        Ok(RewindResponse { session: fork.describe()?, text, conflicts })
    }
}
