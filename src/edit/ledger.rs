//! The record of every change that landed, from which undo works.
//!
//! A change is stored before it is made, so a crash cannot leave a deleted file without its copy. A file's text is
//! stored once for each run of the server; later changes store only how it drifted in between.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use parking_lot::Mutex;
use ropey::Rope;
use serde::{Deserialize, Serialize};

use super::hunk::{self, Body, Hunk};
use super::texts::Texts;
use crate::protocol::{HunkId, TurnId};
use crate::store::{Log, StoredChange};
use crate::text::{FileContent, Format, Splice, apply, diff};

/// Who made a change.
#[derive(Clone)]
pub(super) struct Author {
    pub turn: TurnId,
    pub undoes: Option<TurnId>,
}

/// One change to one file.
pub(super) struct Step {
    pub before: FileContent,
    pub after: FileContent,
    pub made: Made,
}

pub(super) enum Made {
    /// Splices of `before`, each with its hunk's ids.
    Lines(Vec<(Vec<HunkId>, Splice)>),
    Whole {
        ids: Vec<HunkId>,
        mode: Option<u32>,
    },
}

/// A step as it is stored. This is part of the store's format.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Stored {
    Lines {
        base: Base,
        hunks: Vec<(Vec<HunkId>, Splice)>,
    },
    /// The files' bytes are in Base64.
    Whole {
        ids: Vec<HunkId>,
        mode: Option<u32>,
        before: Option<String>,
        after: Option<String>,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Base {
    Text(String),
    /// From the text after the file's previous `Lines` step, landed or not.
    Drift(Vec<Splice>),
}

pub(super) struct Ledger {
    pub log: Arc<Log>,
    /// The text after each file's latest `Lines` step. The lock keeps that and the store in step.
    latest: Mutex<Texts>,
}

impl Step {
    /// The step that makes one file's hunks, which fit `before`.
    pub fn new(before: FileContent, hunks: &[Hunk]) -> Self {
        if let [Hunk { body: Body::Whole(whole), ids, .. }] = hunks {
            return Self { before, after: whole.to.clone(), made: Made::Whole { ids: ids.clone(), mode: whole.mode } };
        }
        let splices = hunk::splices(hunks);
        let after = before.with_text(apply(before.text().unwrap_or(&Rope::new()), &splices));
        Self { before, after, made: Made::Lines(hunks.iter().map(|hunk| hunk.ids.clone()).zip(splices).collect()) }
    }

    pub fn mode(&self) -> Option<u32> {
        if let Made::Whole { mode, .. } = self.made { mode } else { None }
    }

    pub fn ids(&self) -> Vec<&HunkId> {
        match &self.made {
            Made::Lines(hunks) => hunks.iter().flat_map(|(ids, _)| ids).collect(),
            Made::Whole { ids, .. } => ids.iter().collect(),
        }
    }
}

impl Ledger {
    pub fn new(log: Arc<Log>) -> Self {
        Self { log, latest: Mutex::default() }
    }

    /// Stores a step, and returns what [`Ledger::retract`] takes.
    pub fn add(&self, path: &Path, author: &Author, step: &Step) -> Result<i64> {
        let latest = self.latest.lock();
        let stored = match &step.made {
            Made::Lines(hunks) => {
                let before = step.before.text().context("only text has lines")?;
                let base =
                    latest.get(path).map_or_else(|| Base::Text(before.into()), |text| Base::Drift(diff(&text, before)));
                Stored::Lines { base, hunks: hunks.clone() }
            }
            Made::Whole { ids, mode } => {
                let [before, after] =
                    [&step.before, &step.after].map(|it| it.encode().map(|bytes| BASE64_STANDARD.encode(bytes)));
                Stored::Whole { ids: ids.clone(), mode: *mode, before, after }
            }
        };
        let Author { turn, undoes } = author.clone();
        let body = serde_json::value::to_raw_value(&stored)?;
        // It may hold the whole file, of which SQLite makes two more copies.
        drop(stored);
        let at = jiff::Timestamp::now().as_millisecond();
        let change = StoredChange { turn, undoes, at, path: path.to_owned(), landed: true, body };
        let record = self.log.add_change(&change)?;
        if let (Made::Lines(_), Some(after)) = (&step.made, step.after.text()) {
            latest.insert(path, after.clone());
        }
        Ok(record)
    }

    /// If this fails, an undo finds that the step's lines are not there and reports a conflict, which does no harm.
    pub fn retract(&self, record: i64) {
        if let Err(error) = self.log.retract(record) {
            tracing::warn!("cannot retract a change that did not land: {error:#}");
        }
    }
}

/// Every step that landed in a file, oldest first.
pub(super) fn steps(log: &Log, path: &Path) -> Result<Vec<(Author, Step)>> {
    let mut steps = Vec::new();
    let mut latest = Rope::new();
    for StoredChange { turn, undoes, landed, body, .. } in log.changes_to(path)? {
        let step =
            read(body.get(), &mut latest).with_context(|| format!("the record of {} is damaged", path.display()))?;
        steps.extend(landed.then_some((Author { turn, undoes }, step)));
    }
    Ok(steps)
}

pub(super) fn read(body: &str, latest: &mut Rope) -> Result<Step> {
    Ok(match serde_json::from_str(body)? {
        Stored::Lines { base, hunks } => {
            let before = match base {
                Base::Text(text) => text.into(),
                Base::Drift(splices) => checked_apply(latest, splices.iter().collect())?,
            };
            *latest = checked_apply(&before, hunks.iter().map(|(_, splice)| splice).collect())?;
            let [before, after] = [before, latest.clone()].map(|text| FileContent::Text(text, Format::Utf8));
            Step { before, after, made: Made::Lines(hunks) }
        }
        Stored::Whole { ids, mode, before, after } => {
            let content = |bytes: Option<String>| -> Result<_> {
                Ok(bytes
                    .map(|it| BASE64_STANDARD.decode(it))
                    .transpose()?
                    .map_or(FileContent::Missing, FileContent::decode))
            };
            Step { before: content(before)?, after: content(after)?, made: Made::Whole { ids, mode } }
        }
    })
}

fn checked_apply(text: &Rope, splices: Vec<&Splice>) -> Result<Rope> {
    let in_order = splices.is_sorted_by(|a, b| a.range.end <= b.range.start);
    ensure!(in_order && splices.iter().all(|splice| splice.fits(text)), "a change does not fit its text");
    Ok(apply(text, splices))
}
