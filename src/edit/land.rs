//! Merges accepted hunks into the current text, and makes the change in the editor or on disk.
//!
//! Closed files are staged before anything is touched, and committed last, together: if one fails, those before it
//! are put back.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use tokio_util::sync::CancellationToken;

use super::buffer::{self, Applied};
use super::closed::{Batch, Write};
use super::hunk::{self, Body, Hunk, same_file};
use super::ledger::{Author, Step};
use super::report::Fate;
use super::{Draft, Edits, rebase};
use crate::protocol::Severity;
use crate::text::{FileContent, diff};
use crate::workspace::{Buffer, Snapshot, in_thread, offload};

/// How often a landing is merged anew because the text has moved.
const ATTEMPTS: usize = 8;

/// One file's share of a landing.
struct Plan {
    path: Arc<Path>,
    hunks: Vec<Hunk>,
    step: Arc<Step>,
    route: Route,
    was_clean: bool,
}

enum Route {
    Disk,
    Buffer(Buffer),
    /// The editor deletes the file with this URI.
    Editor(String),
}

/// What a landing has settled so far.
struct Progress<'a> {
    fates: Vec<(Hunk, Fate)>,
    /// Hunks that are still open, and are moved over what lands.
    undecided: &'a mut [Hunk],
    to_save: Vec<PathBuf>,
    /// An open file was changed behind its buffer.
    needs_sync: bool,
}

impl Edits {
    pub(super) async fn land(
        &self,
        mut hunks: Vec<Hunk>,
        undecided: &mut [Hunk],
        author: &Author,
        cancel: &CancellationToken,
    ) -> Vec<(Hunk, Fate)> {
        let _alone = self.workspace.documents.editing.lock().await;
        let mut progress = Progress { fates: Vec::new(), undecided, to_save: Vec::new(), needs_sync: false };
        let mut failure = anyhow!("the file kept changing while the edit was being applied");
        for _ in 0..ATTEMPTS {
            if hunks.is_empty() {
                break;
            }
            let mut plans = self.plan(hunks, &mut progress.fates).await;
            let outcome = self.carry_out(&mut plans, &mut progress, author, cancel).await;
            hunks = plans.into_iter().flat_map(|plan| plan.hunks).collect();
            if let Err(error) = outcome {
                failure = error;
                break;
            }
        }
        if !hunks.is_empty() {
            self.events.notice(Severity::Error, format!("The edit failed: {failure:#}"));
            progress.fates.extend(hunks.into_iter().map(|hunk| (hunk, Fate::Failed(format!("{failure:#}")))));
        }
        if progress.needs_sync || !progress.to_save.is_empty() {
            cancel.run_until_cancelled(self.workspace.sync(&progress.to_save)).await;
        }
        progress.fates
    }

    /// Rebases hunks on the current text of their files, which is returned for each run of hunks.
    pub(super) async fn refresh(&self, hunks: &mut Vec<Hunk>) -> Vec<Result<Snapshot>> {
        let mut snapshots = Vec::new();
        for file in hunks.chunk_by(same_file) {
            snapshots.push(self.workspace.read(&file[0].path).await);
        }
        // Typing that is followed by arithmetic costs nothing, but a diff can.
        let is_followed = |hunk: &Hunk| !hunk.conflict && hunk.lines().is_some_and(|lines| lines.revision.is_some());
        let files =
            hunks.chunk_by(same_file).zip(&snapshots).filter_map(|(file, now)| Some((file, now.as_ref().ok()?)));
        let size = files
            .filter(|(file, now)| now.disk.is_some() || !file.iter().all(is_followed))
            .map(|(_, now)| now.content.size())
            .sum();
        let mut moved = std::mem::take(hunks);
        (*hunks, snapshots) = offload(size, move || {
            for (file, now) in moved.chunk_by_mut(same_file).zip(&snapshots) {
                match now {
                    Ok(now) => rebase::onto_snapshot(file, now),
                    Err(_) => file.iter_mut().for_each(|hunk| hunk.conflict = true),
                }
            }
            (moved, snapshots)
        })
        .await;
        snapshots
    }

    /// Sets the conflicts aside, and works out what each file becomes.
    async fn plan(&self, mut hunks: Vec<Hunk>, fates: &mut Vec<(Hunk, Fate)>) -> Vec<Plan> {
        if hunks.iter().any(|hunk| self.workspace.documents.is_open(&hunk.path)) {
            self.workspace.sync(&[]).await;
        }
        let snapshots = self.refresh(&mut hunks).await;
        let mut routes = Vec::new();
        for (file, now) in hunks.chunk_by_mut(same_file).zip(&snapshots) {
            let route = now.as_ref().ok().and_then(|now| self.route(&file[0], now));
            file.iter_mut().for_each(|hunk| hunk.conflict |= route.is_none());
            routes.push(route);
        }
        // The halves of a move share an id, and a fate.
        let conflicts: HashSet<_> = hunks.iter().filter(|hunk| hunk.conflict).map(Hunk::id).collect();
        let mut plans = Vec::new();
        for ((file, now), route) in hunks.chunk_by(same_file).zip(snapshots).zip(routes) {
            let (left_out, fitting): (Vec<_>, Vec<_>) =
                file.iter().cloned().partition(|hunk| conflicts.contains(hunk.id()));
            fates.extend(left_out.into_iter().map(|hunk| (hunk.clone(), Fate::conflict(&hunk, &now))));
            if let (Ok(now), Some(route), Some(first)) = (now, route, fitting.first()) {
                let before = if first.lines().is_some() { &now.content } else { now.whole() };
                let step = Arc::new(Step::new(before.clone(), &fitting));
                // A stale buffer may hold the new text already, and then it is the disk that has to change.
                let is_ahead =
                    now.is_stale() && matches!(&route, Route::Buffer(it) if step.after.text() == Some(&it.text));
                let route = if is_ahead && now.content != FileContent::Missing { Route::Disk } else { route };
                plans.push(Plan {
                    path: first.path.clone(),
                    step,
                    hunks: fitting,
                    route,
                    was_clean: now.disk.is_some(),
                });
            }
        }
        plans
    }

    /// How a file can be changed, or `None` if that would pass over the user's unsaved text.
    fn route(&self, hunk: &Hunk, now: &Snapshot) -> Option<Route> {
        let Some(buffer) = now.buffer.clone() else { return Some(Route::Disk) };
        let Body::Whole(whole) = &hunk.body else {
            return Some(if now.is_normalised() { Route::Disk } else { Route::Buffer(buffer) });
        };
        let has_file = hunk.path.exists() && hunk.path.is_absolute();
        match &whole.to {
            FileContent::Missing if self.workspace.editor.services().deletes => Some(Route::Editor(buffer.uri)),
            // Emptying a buffer that has no file is all there is to deleting it.
            FileContent::Missing if !has_file => Some(Route::Buffer(buffer)),
            FileContent::Text(..) if now.disk.is_none() || buffer.is_blank() && !has_file => {
                Some(Route::Buffer(buffer))
            }
            FileContent::Bytes(_) if self.workspace.editor.services().deletes => None,
            _ => now.disk.is_some().then_some(Route::Disk),
        }
    }

    /// Takes each plan out of `plans` as it is settled. Those that remain after a success must be merged again.
    async fn carry_out(
        &self,
        plans: &mut Vec<Plan>,
        progress: &mut Progress<'_>,
        author: &Author,
        cancel: &CancellationToken,
    ) -> Result<()> {
        let name = |path: &Path| self.workspace.display(path);
        plans.sort_by_key(|plan| (matches!(plan.route, Route::Disk), plan.step.after == FileContent::Missing));
        let closed = plans.iter().filter(|plan| matches!(plan.route, Route::Disk));
        let write = |Plan { path, step, .. }: &Plan| Write {
            draft: Draft { path: path.to_path_buf(), base: step.before.clone(), new: step.after.clone() },
            mode: step.mode(),
            name: name(path),
        };
        let writes: Vec<_> = closed.map(write).collect();
        // Flushing can take long however small the file.
        let staged = if writes.is_empty() { Batch::default() } else { in_thread(|| Batch::stage(writes)).await? };

        while let Some(plan) = plans.first().filter(|plan| !matches!(plan.route, Route::Disk)) {
            let record = self.store(plan, author).await?;
            let applied = self.ask_editor(plan, cancel).await;
            if matches!(applied, Applied::Moved | Applied::Refused(_)) {
                self.ledger.retract(record);
            }
            match applied {
                Applied::Landed => self.settle(plans.remove(0), Fate::Landed, author, progress),
                Applied::Unconfirmed => self.settle(plans.remove(0), Fate::Unconfirmed, author, progress),
                Applied::Moved => return Ok(()),
                Applied::Refused(reason) => bail!("the editor refused to edit {}: {reason}", name(&plan.path)),
            }
        }

        let mut records = Vec::new();
        let committed = async {
            for plan in plans.iter() {
                records.push(self.store(plan, author).await?);
            }
            let journal = self.journal.clone();
            offload(plans.iter().map(|plan| plan.step.before.size()).sum(), move || staged.commit(&journal)).await
        };
        match committed.await {
            Ok(true) => plans.drain(..).for_each(|plan| self.settle(plan, Fate::Landed, author, progress)),
            other => {
                records.into_iter().for_each(|record| self.ledger.retract(record));
                other?;
            }
        }
        Ok(())
    }

    async fn store(&self, Plan { path, step, .. }: &Plan, author: &Author) -> Result<i64> {
        let (ledger, path, step, author) = (self.ledger.clone(), path.clone(), step.clone(), author.clone());
        offload(step.before.size().max(step.after.size()), move || ledger.add(&path, &author, &step)).await
    }

    async fn ask_editor(&self, plan: &Plan, cancel: &CancellationToken) -> Applied {
        match &plan.route {
            Route::Buffer(buffer) => {
                let exact = plan.step.before.text().is_some_and(|before| before.is_instance(&buffer.text));
                let splices = match plan.hunks[0].lines() {
                    Some(_) if exact => hunk::splices(&plan.hunks),
                    // A stale buffer is brought up to date by the same edit.
                    _ => diff(&buffer.text, plan.step.after.text().unwrap_or(&"".into())),
                };
                buffer::edit(&self.workspace, buffer, &splices, cancel).await
            }
            Route::Editor(uri) => match cancel.run_until_cancelled(self.workspace.editor.delete(uri.clone())).await {
                Some(Ok(reply)) if reply.applied => Applied::Landed,
                Some(Ok(reply)) => Applied::Refused(reply.failure_reason.unwrap_or_default()),
                Some(Err(error)) => Applied::Refused(format!("{error:#}")),
                None => Applied::Unconfirmed,
            },
            Route::Disk => unreachable!("closed files are committed together"),
        }
    }

    fn settle(&self, plan: Plan, fate: Fate, author: &Author, progress: &mut Progress<'_>) {
        let Plan { path, hunks, step, route, was_clean } = plan;
        if let (Some(before), Some(after)) = (step.before.text(), step.after.text()) {
            for file in progress.undecided.chunk_by_mut(same_file).filter(|file| file[0].path == path) {
                rebase::carry(file, before, &hunk::splices(&hunks), after);
            }
        }
        match hunks[0].body {
            _ if author.undoes.is_some() => self.seen.reset(&path, None),
            Body::Lines(_) => self.seen.edited(&path, &hunks),
            Body::Whole(_) => self.seen.reset(&path, step.after.text()),
        }
        match route {
            Route::Disk => {
                self.workspace.note_written(&path, step.after.clone());
                progress.needs_sync |= self.workspace.documents.is_open(&path);
            }
            Route::Buffer(_) if path.is_absolute() && step.after != FileContent::Missing => {
                self.edited.lock().insert(path.to_path_buf());
                progress.to_save.extend(was_clean.then(|| path.to_path_buf()));
            }
            Route::Buffer(_) | Route::Editor(_) => {}
        }
        progress.fates.extend(hunks.into_iter().map(|hunk| (hunk, fate.clone())));
    }
}
