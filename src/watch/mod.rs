//! What a command changed in the workspace, so that it can be reviewed and undone.
//!
//! The tracker remembers the content of every file that is neither ignored nor secret, and looks again whenever a
//! command starts or ends. What changed between two looks belongs to the newest command that was running, and to none
//! if none was. Each change is therefore reported once, however commands overlap.
//!
//! Undo deletes what a command created and overwrites what it changed, so a change that is in any doubt is named in a
//! note and left alone.

mod claims;
mod copies;
pub(crate) mod file;
mod git;
pub(crate) mod notify;
mod tree;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use claims::Claims;
use parking_lot::Mutex;
use tree::Tree;

use crate::text::FileContent;
use crate::workspace::{Workspace, paths};

/// What the tracker will spend. Whatever is over a cap is named in [`Changes::note`].
#[derive(Clone, Copy, Debug)]
pub struct Caps {
    /// Files and folders in the workspace. With more, nothing is tracked.
    pub entries: usize,
    pub file_bytes: u64,
    /// Copies of the files that git does not hold, in all.
    pub copied_bytes: u64,
    /// Files changed by one command.
    pub changed_files: usize,
    /// Their sizes before and after, in all.
    pub changed_bytes: u64,
    /// How long a command is taken to be the author of what changes. Beyond that it is most likely a server, and the
    /// author the user.
    pub command_time: Duration,
    /// How long one look may hold a command up.
    pub look_time: Duration,
    /// The number of entries from which the kernel is asked to report changes, since looking at each takes too long.
    pub notify_from: usize,
}

impl Default for Caps {
    fn default() -> Self {
        Self {
            entries: 250_000,
            file_bytes: 8 << 20,
            copied_bytes: 256 << 20,
            changed_files: 5000,
            changed_bytes: 64 << 20,
            command_time: Duration::from_secs(600),
            look_time: Duration::from_secs(20),
            notify_from: 500,
        }
    }
}

/// Follows the files of one workspace for one session. It does nothing until the first command, or between commands.
pub struct Tracker {
    state: Arc<Mutex<State>>,
    caps: Caps,
}

/// A command that is running. Dropping it gives up on the command's changes.
pub struct Mark(Result<Arc<Mutex<Claims>>>);

/// What one command changed.
#[derive(Default)]
pub struct Changes {
    /// Sorted by path. A file is here more than once, oldest first, if someone else changed it in between.
    pub files: Vec<Change>,
    /// For the user and the model: what cannot be undone, and why.
    pub note: Option<String>,
}

pub struct Change {
    pub path: PathBuf,
    pub before: FileContent,
    pub after: FileContent,
    /// The permissions that the file had before.
    pub mode: Option<u32>,
}

struct State {
    workspace: Arc<Workspace>,
    caps: Caps,
    /// Once there is too much to follow, that is not found out again for each command.
    tree: Result<Tree, String>,
    /// Oldest first.
    running: Vec<Weak<Mutex<Claims>>>,
    looked: Instant,
}

impl Tracker {
    pub fn new(workspace: Arc<Workspace>) -> Self {
        Self::with_caps(workspace, Caps::default())
    }

    pub fn with_caps(workspace: Arc<Workspace>, caps: Caps) -> Self {
        let tree = Ok(Tree::new(workspace.clone(), caps));
        let state = State { workspace, caps, tree, running: Vec::new(), looked: Instant::now() };
        Self { state: Arc::new(Mutex::new(state)), caps }
    }

    /// Leaves out folders that pilcrow itself writes to while a command runs, should they be in the workspace.
    pub fn leaving_out(self, folders: &[&Path]) -> Self {
        if let Ok(tree) = &mut self.state.lock().tree {
            tree.left_out = folders.iter().filter_map(|folder| paths::follow_links(folder).ok()).collect();
        }
        self
    }

    /// Takes the first look, which is by far the longest, ahead of a command that is likely to come.
    pub async fn prepare(&self) {
        // What fails now fails again for the command, which reports it.
        _ = self
            .with_state(|state| if state.tree.as_ref().is_ok_and(Tree::is_new) { state.look() } else { Ok(()) })
            .await;
    }

    /// Call this just before a command starts.
    pub async fn before(&self) -> Mark {
        Mark(self.with_state(State::begin).await)
    }

    /// Call this once the command has ended.
    pub async fn after(&self, mark: Mark) -> Changes {
        let changes = async {
            let claims = mark.0?;
            self.with_state(move |state| state.end(claims)).await
        };
        changes.await.unwrap_or_else(|error| Changes {
            files: Vec::new(),
            note: Some(format!("Undo does not cover what this command may have changed: {error:#}.")),
        })
    }

    async fn with_state<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut State) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (state, limit) = (self.state.clone(), self.caps.look_time);
        let task = tokio::task::spawn_blocking(move || {
            work(&mut *state.try_lock_for(limit).context("an earlier look at the workspace has not ended")?)
        });
        tokio::time::timeout(limit, task).await.ok().context("looking through the workspace takes too long")??
    }
}

impl State {
    fn begin(&mut self) -> Result<Arc<Mutex<Claims>>> {
        self.running.retain(|claims| claims.strong_count() > 0);
        if let Ok(tree) = &mut self.tree
            && self.running.is_empty()
        {
            tree.tidy();
        }
        self.look()?;
        let claims = Arc::new(Mutex::new(Claims::new(self.caps)));
        self.running.push(Arc::downgrade(&claims));
        Ok(claims)
    }

    fn end(&mut self, claims: Arc<Mutex<Claims>>) -> Result<Changes> {
        self.look()?;
        self.running.retain(|other| other.as_ptr() != Arc::as_ptr(&claims));
        Ok(claims.lock().settle(&self.workspace))
    }

    fn look(&mut self) -> Result<()> {
        let since = std::mem::replace(&mut self.looked, Instant::now());
        let tree = self.tree.as_mut().map_err(|reason| anyhow::anyhow!("{reason}"))?;
        let differences = tree.look().inspect_err(|error| self.tree = Err(error.to_string()))?;
        if !differences.is_empty()
            && let Some(author) = self.running.iter().rev().find_map(Weak::upgrade)
        {
            author.lock().add(differences, self.workspace.written_since(since));
        }
        Ok(())
    }
}
