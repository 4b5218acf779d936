//! Tells the model what really happened to its hunks.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};

use super::hunk::{Body, Hunk, Whole};
use crate::text::{FileContent, clip, lines};
use crate::workspace::{Snapshot, Workspace};

const MAX_EXCERPT_BYTES: usize = 1500;
const MAX_DETAILED_HUNKS: usize = 20;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Fate {
    Landed,
    /// With the user's feedback.
    Rejected(Option<String>),
    /// With what is there now.
    Conflict(String),
    Failed(String),
    Unconfirmed,
    /// The turn was stopped before the user decided.
    Withdrawn,
}

impl Fate {
    /// `now` is what the hunk was last rebased on.
    pub fn conflict(hunk: &Hunk, now: &Result<Snapshot>) -> Self {
        Self::Conflict(match (now.as_ref().map(|now| &now.content), hunk.lines()) {
            (Err(error), _) => format!("{error:#}."),
            (Ok(FileContent::Missing), _) if hunk.conflict => "The file no longer exists.".into(),
            (Ok(FileContent::Bytes(_)), Some(_)) => "The file is no longer UTF-8 text.".into(),
            (Ok(FileContent::Text(text, _)), Some(lines)) => {
                let there = clip(&String::from(text.byte_slice(lines.near.clone())), MAX_EXCERPT_BYTES);
                let line = text.byte_to_line(lines.near.start) + 1;
                if there.is_empty() {
                    "Those lines are gone.".into()
                } else {
                    format!("From line {line} it now reads:\n{there}")
                }
            }
            _ if hunk.conflict => "The file was created or changed meanwhile, or has unsaved changes.".into(),
            _ => "The other half of the move could not be made.".into(),
        })
    }
}

/// The tool's result, which is an error if nothing landed.
pub(super) fn for_model(workspace: &Workspace, fates: &[(Hunk, Fate)]) -> Result<String> {
    let (landed, missed): (Vec<_>, Vec<_>) = fates.iter().partition(|(_, fate)| *fate == Fate::Landed);
    let mut report = summary(workspace, landed.iter().map(|(hunk, _)| hunk));
    if !missed.is_empty() {
        report.push(format!("{} of {} hunks landed.", landed.len(), fates.len()));
    }
    let mut feedback = Vec::new();
    for (index, (hunk, fate)) in missed.iter().enumerate() {
        let what = match fate {
            Fate::Rejected(said) => {
                feedback
                    .extend(said.iter().filter(|said| !said.is_empty()).map(|said| format!("The user said: {said}")));
                "rejected by the user".to_owned()
            }
            Fate::Conflict(now) => {
                format!("conflict. It changed meanwhile, and the user's text stays. {}", now.trim_end())
            }
            Fate::Failed(reason) => format!("failed, {reason}"),
            Fate::Unconfirmed => "the editor did not confirm it. Read the file to see whether it landed".to_owned(),
            Fate::Withdrawn | Fate::Landed => "not applied, as the turn was cancelled".to_owned(),
        };
        if index < MAX_DETAILED_HUNKS {
            report.push(format!(
                "A hunk of {}: {what}\nThe hunk was:\n{}",
                workspace.display(&hunk.path),
                excerpt(hunk)
            ));
        }
    }
    if missed.len() > MAX_DETAILED_HUNKS {
        report.push(format!("{} more hunks did not land. Read the files again.", missed.len() - MAX_DETAILED_HUNKS));
    }
    // One comment on many hunks is said once.
    feedback.dedup();
    report.extend(feedback);
    if landed.is_empty() { Err(anyhow!(report.join("\n"))) } else { Ok(report.join("\n")) }
}

pub(super) fn of_undo<'a>(workspace: &Workspace, hunks: impl Iterator<Item = &'a Hunk> + Clone) -> String {
    let excerpts = hunks.clone().filter(|hunk| hunk.lines().is_some()).take(5).map(excerpt);
    let lines: Vec<_> = summary(workspace, hunks).into_iter().chain(excerpts).collect();
    format!(
        "The user undid earlier changes. Do not redo them unasked, and read these files again before editing.\n{}",
        lines.join("\n")
    )
}

/// A line for each file.
fn summary<'a>(workspace: &Workspace, hunks: impl Iterator<Item = &'a Hunk>) -> Vec<String> {
    let mut files: BTreeMap<_, Vec<_>> = BTreeMap::new();
    hunks.for_each(|hunk| files.entry(workspace.display(&hunk.path)).or_default().push(hunk));
    let describe = |(name, hunks): (String, Vec<&Hunk>)| match &hunks[0].body {
        Body::Whole(Whole { from: FileContent::Missing, .. }) => format!("Created {name}."),
        Body::Whole(Whole { to: FileContent::Missing, .. }) => format!("Deleted {name}."),
        Body::Whole(_) => format!("Replaced {name}."),
        Body::Lines(first) => {
            let places = if hunks.len() > 1 { format!(" in {} places", hunks.len()) } else { String::new() };
            format!("Edited {name}{places} from line {}.", first.anchor.byte_to_line(first.splice.range.start) + 1)
        }
    };
    files.into_iter().map(describe).collect()
}

fn excerpt(hunk: &Hunk) -> String {
    let (old, new) = hunk.texts();
    let side = |sign: char, text: &str| -> String {
        lines(&clip(text, MAX_EXCERPT_BYTES / 2)).map(|line| format!("{sign}{}\n", line.trim_end())).collect()
    };
    (side('-', &old) + &side('+', &new)).trim_end().to_owned()
}
