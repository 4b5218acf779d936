//! One run of a program, shared by the task that follows it and by whoever waits for it.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use parking_lot::Mutex;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::output::Output;
use crate::config::CommandSettings;
use crate::process::{Exit, Running, Step, until};
use crate::protocol::JobState;

/// How long a cancel waits, so that a command that obeys TERM has its changes listed with the turn.
const CANCEL_WAIT: Duration = Duration::from_millis(20);

/// What programs print when the sandbox stops them.
const SIGNS_OF_BLOCKING: &[&str] = &[
    "read-only file system",
    "permission denied",
    "operation not permitted",
    "resource busy",
    "network is unreachable",
    "not resolve",
    "name resolution",
    "failed to connect",
    "connection refused",
    "eai_again",
    "econnrefused",
    "enetunreach",
    "bwrap:",
    // git, about a hidden file that it tracks.
    "can only add regular files",
    "unsupported file type",
];
const LEFT_RUNNING: &str = "It left a process running, whose output is dropped and which ends with the session. For \
    one that you can follow and stop, use `background: true` in place of `&`.";

pub(super) struct Execution {
    /// Ends the program and all that it started.
    pub stop: CancellationToken,
    /// In the sandbox: what to say if the program seems to have been blocked.
    if_blocked: Option<String>,
    started: Instant,
    output: Mutex<Output>,
    outcome: OnceLock<Outcome>,
    ended: CancellationToken,
}

#[derive(Clone, Copy)]
pub(super) enum Ending {
    Exited { exit: Exit, left_running: bool },
    Killed,
    TimedOut(Duration),
}

struct Outcome {
    ending: Ending,
    elapsed: Duration,
    notes: Vec<String>,
}

impl Execution {
    pub fn new(output: Output, stop: CancellationToken, sandbox: Option<&CommandSettings>) -> Arc<Self> {
        let (started, output, ended) = (Instant::now(), Mutex::new(output), CancellationToken::new());
        Arc::new(Self { stop, if_blocked: sandbox.map(blocked), started, output, outcome: OnceLock::new(), ended })
    }

    /// Collects the program's output until it ends, and stops it when told to or when its time is up.
    pub async fn follow(&self, running: &mut Running, timeout: Option<Duration>) -> Ending {
        let deadline = timeout.map(|timeout| self.started + timeout);
        let mut stopped = None;
        loop {
            let due = self.output.lock().due();
            let may_time_out = stopped.is_none() && !running.has_exited();
            tokio::select! {
                biased;
                () = self.stop.cancelled(), if stopped.is_none() => stopped = Some(Ending::Killed),
                () = until(deadline), if may_time_out => stopped = timeout.map(Ending::TimedOut),
                () = until(due) => self.output.lock().show(),
                step = running.next() => match step {
                    Step::Output(bytes) => {
                        self.output.lock().push(bytes);
                        // A program that prints without pause must not keep the runtime to itself.
                        tokio::task::yield_now().await;
                    }
                    Step::Ended(exit) => {
                        return stopped.unwrap_or(Ending::Exited { exit, left_running: running.is_held_open() });
                    }
                },
            }
            if stopped.is_some() {
                running.stop();
            }
        }
    }

    pub fn end(&self, ending: Ending, notes: Vec<String>) {
        self.output.lock().finish();
        self.outcome.get_or_init(|| Outcome { ending, elapsed: self.started.elapsed(), notes });
        self.ended.cancel();
    }

    pub async fn ended(&self) {
        self.ended.cancelled().await;
    }

    /// Waits for the end, until `deadline` at the latest. A cancel stops the program, and is an error.
    pub async fn wait(&self, deadline: Option<Instant>, cancel: &CancellationToken) -> Result<()> {
        let abandoned = self.stop.drop_guard_ref();
        tokio::select! {
            biased;
            () = self.ended() => {}
            () = cancel.cancelled() => {
                self.stop.cancel();
                let _ = tokio::time::timeout(CANCEL_WAIT, self.ended()).await;
                self.output.lock().detach();
                return Err(anyhow!(with_notes(self.output(), ["Cancelled while it ran."])));
            }
            () = until(deadline) => self.output.lock().detach(),
        }
        abandoned.disarm();
        Ok(())
    }

    /// Stops streaming to the call.
    pub fn detach(&self) {
        self.output.lock().detach();
    }

    pub fn output(&self) -> String {
        self.output.lock().text()
    }

    pub fn elapsed(&self) -> Duration {
        self.outcome.get().map_or_else(|| self.started.elapsed(), |outcome| outcome.elapsed)
    }

    pub fn state(&self) -> JobState {
        match self.outcome.get().map(|outcome| outcome.ending) {
            None => JobState::Running,
            Some(Ending::Exited { .. }) => JobState::Exited,
            Some(Ending::Killed) => JobState::Killed,
            Some(Ending::TimedOut(_)) => JobState::TimedOut,
        }
    }

    /// As a shell would give it.
    pub fn exit_code(&self) -> Option<i32> {
        match self.outcome.get()?.ending {
            Ending::Exited { exit: Exit::Code(code), .. } => Some(code),
            Ending::Exited { exit: Exit::Signal(signal), .. } => Some(128 + signal),
            _ => None,
        }
    }

    /// How it stands, in a few words.
    pub fn status(&self) -> String {
        match self.outcome.get().map(|outcome| outcome.ending) {
            None => "running".into(),
            Some(Ending::Exited { exit: Exit::Code(code), .. }) => format!("exit code {code}"),
            Some(Ending::Exited { exit: Exit::Signal(signal), .. }) => format!("ended by signal {signal}"),
            Some(Ending::Exited { exit: Exit::Unknown, .. }) => "ended, with no exit code".into(),
            Some(Ending::Killed) => "killed".into(),
            Some(Ending::TimedOut(limit)) => format!("timed out after {} s", limit.as_secs_f64()),
        }
    }

    /// The output, and whatever else the model should know, but for the status.
    pub fn report(&self) -> String {
        let output = self.output();
        let Some(outcome) = self.outcome.get() else { return output };
        let blocked = self.if_blocked.as_deref().filter(|_| {
            let output = output.to_ascii_lowercase();
            SIGNS_OF_BLOCKING.iter().any(|sign| output.contains(sign))
        });
        let left_running = matches!(outcome.ending, Ending::Exited { left_running: true, .. });
        let notes = [blocked, left_running.then_some(LEFT_RUNNING)].into_iter().flatten();
        with_notes(output, notes.chain(outcome.notes.iter().map(String::as_str)))
    }

    /// The report of a program that has ended. It is an error, with the status, unless the exit code is 0.
    pub fn result(&self) -> Result<String> {
        let place = if self.if_blocked.is_some() { ", in the sandbox" } else { "" };
        ensure!(self.exit_code() == Some(0), with_notes(self.report(), [format!("{}{place}", self.status())]));
        Ok(self.report())
    }
}

fn blocked(settings: &CommandSettings) -> String {
    let network = if settings.sandbox_network { "" } else { "there is no network but its own loopback, " };
    let more: String = settings.sandbox_writable.iter().map(|folder| format!(", {}", folder.display())).collect();
    format!(
        "The sandbox may have blocked it: {network}it can write only to the workspace{more} and $TMPDIR, and secrets \
         are unreadable. If it needs more, use run_command with `unsandboxed: true`, which asks the user."
    )
}

/// Output followed by pilcrow's own remarks, each in brackets on a line of its own.
pub(super) fn with_notes(mut text: String, notes: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    for note in notes {
        let separator = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
        text += &format!("{separator}[{}]", note.as_ref());
    }
    text
}

/// A `timeout` argument.
pub(super) fn seconds(timeout: f64) -> Result<Duration> {
    const WEEK: f64 = 7.0 * 24.0 * 3600.0;
    ensure!(timeout > 0.0, "`timeout` is in seconds, and must be above 0.");
    Ok(Duration::from_secs_f64(timeout.min(WEEK)))
}
