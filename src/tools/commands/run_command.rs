//! `run_command`.

use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::time::Instant;

use super::Commands;
use super::execution::{seconds, with_notes};
use super::permit::{Permit, Request};
use super::start::Program;
use crate::permission::rules::plain_words;
use crate::process::{Sandbox, find_program};
use crate::protocol::{Approval, JobState, Severity};
use crate::seam::{Call, Effect, Tool};
use crate::tools::{finding, typed};

/// For a command that was not started as a job. Without it, a headless run could wait for ever.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30 * 60);
/// Linux takes no argument of more than 128 KiB.
const MAX_COMMAND_BYTES: usize = 120_000;
const MAX_NAMED_FILES: usize = 10;

const DESCRIPTION: &str = "Run a bash command in the workspace root; returns stdout and stderr together. No stdin, \
    and no state between calls. A slow command becomes a background job.";
const STRICT_DESCRIPTION: &str = "Run one allowlisted program in the workspace root, with no shell: no pipes, globs \
    or variables. A slow command becomes a background job.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    command: String,
    /// Seconds until it is killed
    timeout: Option<f64>,
    /// Start as a job, e.g. a server
    background: Option<bool>,
    /// Ask to leave the sandbox, if it blocked you
    unsandboxed: Option<bool>,
}

pub(super) fn tool(commands: &Arc<Commands>) -> Arc<dyn Tool> {
    let commands = commands.clone();
    let description =
        if commands.kit.config.settings.commands.strict_commands { STRICT_DESCRIPTION } else { DESCRIPTION };
    typed("run_command", description, Effect::ChangesAndReports, move |arguments, call| {
        run(commands.clone(), arguments, call)
    })
}

async fn run(commands: Arc<Commands>, arguments: Arguments, call: Call) -> Result<String> {
    let (kit, line) = (&commands.kit, arguments.command.as_str());
    let background = arguments.background == Some(true);
    ensure!(!line.trim().is_empty(), "`command` is empty.");
    ensure!(!line.contains('\0'), "A command cannot hold a NUL character.");
    ensure!(line.len() <= MAX_COMMAND_BYTES, "The command is over {MAX_COMMAND_BYTES} bytes. Put it in a file.");
    let timeout = arguments.timeout.map(seconds).transpose()?.or((!background).then_some(DEFAULT_TIMEOUT));
    if let Some(search) = finding::route(kit, line) {
        return call.cancel.run_until_cancelled(search.run()).await.context("Cancelled while it ran.")?;
    }
    if background {
        commands.jobs.check_room()?;
    }

    let permit = commands.judge(Request::Command { line, unsandboxed: arguments.unsandboxed == Some(true) }).await?;
    let words = commands.words(line)?;
    let (sandbox, stale) = commands.save_and_ask(permit, &call).await?;
    let execution = commands.start(Program { words, sandbox, timeout, copies: None }, &call).await?;
    if background {
        execution.detach();
        let id = commands.jobs.add(line, execution, false);
        return Ok(with_notes(format!("Started as background job {id}. You will be told when it ends."), stale));
    }
    let patience = Duration::from_millis(kit.config.settings.commands.background_after_ms);
    let will_move = timeout.is_none_or(|timeout| patience < timeout) && commands.jobs.check_room().is_ok();
    execution.wait(will_move.then(|| Instant::now() + patience), &call.cancel).await?;
    if execution.state() == JobState::Running {
        let output = execution.output();
        let id = commands.jobs.add(line, execution, true);
        let moved = format!("Still running, now as background job {id}. You will be told when it ends; don't poll.");
        return Ok(with_notes(output, stale.into_iter().chain([moved])));
    }
    match execution.result() {
        Ok(report) if report.is_empty() => Ok(with_notes("[exit code 0, no output]".into(), stale)),
        Ok(report) => Ok(with_notes(report, stale)),
        Err(report) => Err(anyhow!(with_notes(report.to_string(), stale))),
    }
}

impl Commands {
    /// Has the agent's edits saved, and obtains the permit. Also returns a note on the files that are still unsaved.
    async fn save_and_ask(&self, mut permit: Permit, call: &Call) -> Result<(Option<Sandbox>, Option<String>)> {
        let mut unsaved = self.kit.edits.before_command().await;
        if !unsaved.ask_to_save.is_empty() {
            let plea = format!("Save {} first: commands see only what is on disk.", names(&unsaved.ask_to_save));
            match &mut permit.approval {
                Some(Approval { detail: Some(detail), .. }) => *detail += &format!("\n{plea}"),
                Some(approval) => approval.detail = Some(plea),
                None => self.kit.events.notice(Severity::Warning, plea),
            }
        }
        let asks = permit.approval.is_some();
        let sandbox = self.obtain(permit, call).await?;
        if asks {
            unsaved = self.kit.edits.before_command().await;
        }
        let files = [unsaved.ask_to_save, unsaved.differing].concat();
        let note = format!("These have unsaved changes in the editor, so they differ on disk: {}", names(&files));
        Ok((sandbox, (!files.is_empty()).then_some(note)))
    }

    /// The program and arguments that run a line.
    fn words(&self, line: &str) -> Result<Vec<OsString>> {
        let (config, workspace) = (&self.kit.config, &self.kit.workspace);
        if config.settings.commands.strict_commands {
            let words = plain_words(line).context(
                "Not allowed: strict_commands is on, so there is no shell. Give one program and its arguments, with \
                 no pipes, `&&`, globs or `~`.",
            )?;
            return Ok(words.into_iter().map(OsString::from).collect());
        }
        let shell = find_program("bash", &config.environment, workspace.roots()).unwrap_or_else(|| "/bin/sh".into());
        Ok(vec![shell.into(), "-c".into(), "--".into(), line.into()])
    }
}

fn names(files: &[String]) -> String {
    match files.split_at_checked(MAX_NAMED_FILES) {
        Some((named, rest)) if !rest.is_empty() => format!("{} and {} more", named.join(", "), rest.len()),
        _ => files.join(", "),
    }
}
