//! Starts a permitted program, in the sandbox if it has one, and notes what it changes.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::Commands;
use super::execution::Execution;
use super::output::Output;
use crate::edit::Draft;
use crate::process::{self, Placeholder, Policy, Rule, Running, Sandbox};
use crate::protocol::{Severity, TurnId};
use crate::provider;
use crate::seam::Call;
use crate::tools::Kit;
use crate::watch::Changes;
use crate::workspace::{in_thread, offload};

/// Each is a mount, and the sandbox slows as they grow.
const MAX_HIDDEN_PATHS: usize = 1000;
const CANCELLED: &str = "Cancelled before it ran.";

pub(super) struct Program {
    pub words: Vec<OsString>,
    pub sandbox: Option<Sandbox>,
    pub timeout: Option<Duration>,
    /// For a script: where it runs, and the folder around that. The sandbox lets it write nowhere else.
    pub copies: Option<(PathBuf, PathBuf)>,
}

impl Commands {
    pub(super) async fn start(&self, program: Program, call: &Call) -> Result<Arc<Execution>> {
        let kit = &self.kit;
        let confine = async {
            let Some(sandbox) = &program.sandbox else {
                kit.mask.refresh_for_command().await;
                return anyhow::Ok((program.words, Vec::new()));
            };
            let (policy, placeholders) = self.policy(program.copies.as_ref().map(|(_, around)| &**around)).await?;
            Ok((sandbox.wrap(&policy, program.words), placeholders))
        };
        let ready = call.cancel.run_until_cancelled(async { tokio::join!(self.tracker.before(), confine) });
        let (mark, confined) = ready.await.context(CANCELLED)?;
        let (words, mut placeholders) = confined?;
        ensure!(!call.cancel.is_cancelled(), CANCELLED);

        let folder = program.copies.as_ref().map_or(kit.workspace.root(), |(folder, _)| folder);
        let mut command = process::command(&words[0], &kit.config.environment, &provider::key_variables(&kit.config));
        command.args(&words[1..]).current_dir(folder).env("PWD", folder);
        let running = Running::start(command)
            .with_context(|| format!("cannot start {} in {}", words[0].display(), folder.display()))?;

        let output = Output::new(kit.mask.clone(), kit.spill.stream(), call.progress.clone());
        let confinement = program.sandbox.as_ref().map(|_| &kit.config.settings.commands);
        let execution = Execution::new(output, self.stop.lock().child_token(), confinement);
        let (kit, tracker, turn, shared) = (kit.clone(), self.tracker.clone(), call.turn.clone(), execution.clone());
        tokio::spawn(async move {
            let mut running = running;
            let ending = shared.follow(&mut running, program.timeout).await;
            // In the sandbox, the pipe stays open for as long as any process lives.
            if !running.is_held_open() {
                placeholders.clear();
            }
            let changes = tracker.after(mark).await;
            drop(tracker);
            kit.mask.refresh().await;
            shared.end(ending, record_aside(kit, turn, changes).await);
            running.linger(shared.stop.clone()).await;
            drop(placeholders);
        });
        Ok(execution)
    }

    /// Adds to the running turn what changes while a program that is no command does its `work`.
    pub async fn track<T>(&self, work: impl Future<Output = T>) -> T {
        let (turn, mark) = (self.kit.events.turn(), self.tracker.before().await);
        let outcome = work.await;
        let changes = self.tracker.after(mark).await;
        if let Some(turn) = turn {
            record_aside(self.kit.clone(), turn, changes).await;
        }
        outcome
    }

    async fn policy(&self, copies: Option<&Path>) -> Result<(Policy, Vec<Placeholder>)> {
        let denied = self.kit.mask.denied_paths().await;
        ensure!(
            denied.len() <= MAX_HIDDEN_PATHS,
            "The sandbox cannot hide the {} denied files of this workspace; its limit is {MAX_HIDDEN_PATHS}. \
             The user can add their folders to `deny`, or you can ask with `unsandboxed`.",
            denied.len()
        );
        let temporary = self.temporary.create().context("cannot create the sandbox's temporary folder")?.to_owned();
        let (kit, copies) = (self.kit.clone(), copies.map(Path::to_owned));
        let build = move || {
            let (mut policy, placeholders) = Policy::of_workspace(&kit.config, kit.workspace.roots(), &temporary);
            policy.add(kit.spill.folder(), Rule::ReadOnly);
            for path in &denied {
                // git cannot work without its settings. Any password in them is masked.
                let is_git = path.ends_with("config") && path.iter().any(|part| part == ".git");
                policy.add(path, if is_git { Rule::ReadOnly } else { Rule::Hidden });
            }
            if let Some(copies) = copies {
                policy.forbid_writes();
                policy.add(&copies, Rule::Writable);
            }
            (policy, placeholders)
        };
        Ok(in_thread(build).await)
    }
}

/// [`record`], on another thread if there are files to store.
async fn record_aside(kit: Arc<Kit>, turn: TurnId, changes: Changes) -> Vec<String> {
    let work = if changes.files.is_empty() { 0 } else { usize::MAX };
    offload(work, move || record(&kit, &turn, changes)).await
}

/// Adds a command's changes to its turn, tells the user what cannot be undone, and returns that for the model.
fn record(kit: &Kit, turn: &TurnId, changes: Changes) -> Vec<String> {
    let mut notes = Vec::from_iter(changes.note);
    let mut failure = None;
    for change in changes.files {
        let name = kit.workspace.display(&change.path);
        let draft = Draft { path: change.path, base: change.before, new: change.after };
        if let Err(error) = kit.edits.record(turn, draft, change.mode) {
            failure.get_or_insert(format!("Not all of its changes can be undone: {name}: {error:#}"));
        }
    }
    notes.extend(failure);
    notes.iter().for_each(|note| kit.events.notice(Severity::Info, note));
    notes
}
