//! The one way in which a user's file changes: a proposal of hunks, reviewed, merged into the current text, and
//! recorded so that it can be undone.
//!
//! The user's text always wins. A hunk replaces only lines that still read exactly as they did when it was made;
//! otherwise it is a conflict, and is left out.

mod buffer;
mod closed;
mod diffs;
mod hunk;
mod inverse;
mod land;
mod ledger;
mod problems;
#[cfg(test)]
mod properties;
mod rebase;
mod report;
mod review;
mod seen;
mod texts;
mod undo;
mod view;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result, bail, ensure};
pub use buffer::{Applied, edit as edit_buffer};
pub use diffs::diffs;
use hunk::{Body, Hunk};
use ledger::{Author, Ledger, Step};
use parking_lot::Mutex;
pub use problems::describe;
pub use seen::Excerpt;
use seen::Seen;

use crate::config::{Config, Folders};
use crate::events::Events;
use crate::permission::Gate;
use crate::permission::rules::Mask;
use crate::protocol::{HunkId, Mode, TurnId};
use crate::seam::Call;
use crate::store::Log;
use crate::text::{FileContent, MAX_FILE_BYTES};
use crate::workspace::{Journal, Workspace, disk, offload};

/// One session's edits.
pub struct Edits {
    workspace: Arc<Workspace>,
    gate: Arc<Gate>,
    events: Events,
    folders: Folders,
    diagnostics_wait_ms: u64,
    journal: Journal,
    ledger: Arc<Ledger>,
    last_id: AtomicU64,
    pub seen: Seen,
    /// The files whose buffers were edited and may not have been saved.
    edited: Mutex<BTreeSet<PathBuf>>,
}

/// What a tool wants one file to become.
#[derive(Clone)]
pub struct Draft {
    pub path: PathBuf,
    /// The content that the tool worked from. It need not be the current one.
    pub base: FileContent,
    pub new: FileContent,
}

/// A change to one or more files.
#[derive(Default)]
pub struct Proposal {
    pub drafts: Vec<Draft>,
    /// Pairs of a deleted and a created path that land together or not at all.
    pub moves: Vec<(PathBuf, PathBuf)>,
    /// Put to the user whatever the mode.
    pub always_ask: bool,
    /// One decision: all of it lands, or none.
    pub indivisible: bool,
}

impl From<Vec<Draft>> for Proposal {
    fn from(drafts: Vec<Draft>) -> Self {
        Self { drafts, ..Self::default() }
    }
}

/// The buffers that a command will not see, by display name.
#[derive(Debug, Default)]
pub struct Unsaved {
    /// Edited by the agent, in an editor that does not save for it.
    pub ask_to_save: Vec<String>,
    /// The user's own unsaved work.
    pub differing: Vec<String>,
}

impl Edits {
    pub fn new(workspace: Arc<Workspace>, gate: Arc<Gate>, events: Events, log: Arc<Log>, config: &Config) -> Self {
        let folders = &config.folders;
        let journal = Journal::new(folders);
        journal.recover();
        Self {
            workspace,
            gate,
            events,
            folders: folders.clone(),
            diagnostics_wait_ms: config.settings.agent.diagnostics_wait_ms,
            journal,
            ledger: Arc::new(Ledger::new(log)),
            last_id: AtomicU64::new(0),
            seen: Seen::default(),
            edited: Mutex::default(),
        }
    }

    /// Puts a change to the user if the mode says so, lands what is accepted, and says what came of it. That is an
    /// error if nothing landed.
    pub async fn propose(&self, proposal: impl Into<Proposal>, call: &Call) -> Result<String> {
        self.check_mode()?;
        let Proposal { drafts, moves, always_ask, indivisible } = proposal.into();
        for draft in &drafts {
            self.check(draft).with_context(|| self.workspace.display(&draft.path))?;
        }
        let asks = always_ask || drafts.iter().any(|draft| self.is_protected(&draft.path)) || self.gate.reviews_edits();

        let size = drafts.iter().map(|draft| draft.base.size() + draft.new.size()).sum();
        let split = if indivisible { Hunk::one_for } else { Hunk::split };
        let mut hunks: Vec<_> = offload(size, move || drafts.into_iter().flat_map(split).collect()).await;
        ensure!(!hunks.is_empty(), "Nothing changed: the new text is the same as the old.");
        check_size(&hunks)?;
        self.number(&mut hunks);
        moves.iter().for_each(|(from, to)| hunk::link(&mut hunks, from, to));
        if indivisible && let [first, rest @ ..] = hunks.as_mut_slice() {
            rest.iter_mut().for_each(|hunk| hunk.ids.clone_from(&first.ids));
        }
        hunks.iter().try_for_each(Hunk::check_for_mask)?;

        let author = Author { turn: call.turn.clone(), undoes: None };
        let mut problems = problems::Watch::new(&self.workspace, &hunks, self.diagnostics_wait_ms);
        let fates = if asks {
            self.review(hunks, &author, call, &mut problems).await
        } else {
            problems.before().await;
            self.land(hunks, &mut [], &author, &call.cancel).await
        };
        let report = report::for_model(&self.workspace, &fates)?;
        Ok(report + &call.cancel.run_until_cancelled(problems.new_errors()).await.unwrap_or_default())
    }

    /// Fails in plan mode.
    pub fn check_mode(&self) -> Result<()> {
        ensure!(
            self.gate.mode() != Mode::Plan,
            "Refused: nothing may be changed in plan mode. Describe the change instead."
        );
        Ok(())
    }

    /// Adds a change that a command has already made to the turn's, so that it can be reviewed and undone.
    pub fn record(&self, turn: &TurnId, change: Draft, mode: Option<u32>) -> Result<()> {
        let before = change.base.clone();
        let mut hunks = Hunk::split(change);
        self.number(&mut hunks);
        if let [Hunk { body: Body::Whole(whole), .. }] = hunks.as_mut_slice() {
            whole.mode = mode;
        }
        let Some(path) = hunks.first().map(|hunk| hunk.path.clone()) else { return Ok(()) };
        self.ledger.add(&path, &Author { turn: turn.clone(), undoes: None }, &Step::new(before, &hunks)).map(drop)
    }

    /// Has the editor save the buffers that the agent edited, and says which files still differ on disk.
    pub async fn before_command(&self) -> Unsaved {
        let edited: Vec<_> = self.edited.lock().iter().cloned().collect();
        self.workspace.sync(&edited).await;
        let (ours, theirs): (Vec<_>, Vec<_>) =
            self.workspace.unsaved().into_iter().map(|(path, _)| path).partition(|path| edited.contains(path));
        self.edited.lock().retain(|path| ours.contains(path));
        let names = |paths: Vec<PathBuf>| paths.iter().map(|path| self.workspace.display(path)).collect();
        Unsaved { ask_to_save: names(ours), differing: names(theirs) }
    }

    fn number(&self, hunks: &mut [Hunk]) {
        for hunk in hunks {
            hunk.ids = vec![HunkId(format!("h{}", self.last_id.fetch_add(1, Ordering::Relaxed) + 1))];
        }
    }

    fn check(&self, draft: &Draft) -> Result<()> {
        if draft.new.size() as u64 > MAX_FILE_BYTES {
            bail!("the new text is over the limit of {} MiB", MAX_FILE_BYTES >> 20);
        }
        ensure!(!self.workspace.is_secret(&draft.path), "it is on the deny list");
        disk::check_writable(&draft.path)
    }

    /// Whether a change to this file could run a program or widen a permission.
    fn is_protected(&self, path: &Path) -> bool {
        let within = self.workspace.roots().iter().find_map(|root| path.strip_prefix(root).ok());
        let is_special =
            |part: &std::ffi::OsStr| part.eq_ignore_ascii_case(".git") || part.eq_ignore_ascii_case(".pilcrow");
        // A workspace inside pilcrow's folder is still a workspace; pilcrow's folder inside a workspace is not.
        let is_ours = |folder: &PathBuf| {
            folder
                .canonicalize()
                .is_ok_and(|folder| path.starts_with(&folder) && folder.starts_with(self.workspace.root()))
        };
        path.is_absolute()
            && (within.is_none_or(|within| within.iter().any(is_special))
                || [&self.folders.config, &self.folders.data].into_iter().any(is_ours))
    }
}

/// An approval holds its text several times over.
fn check_size(hunks: &[Hunk]) -> Result<()> {
    ensure!(
        hunks.iter().map(Hunk::size).sum::<usize>() as u64 <= MAX_FILE_BYTES,
        "Refused: the text removed and added is over the limit of {} MiB. Change less at once, or use run_command.",
        MAX_FILE_BYTES >> 20
    );
    Ok(())
}

impl Hunk {
    fn check_for_mask(&self) -> Result<()> {
        let (old, new) = self.texts();
        ensure!(
            new.matches(Mask::MARK).count() <= old.matches(Mask::MARK).count(),
            "Refused: the new text holds {}, which stands for a secret that is hidden from you. Leave that text as it is.",
            Mask::MARK
        );
        Ok(())
    }
}
