//! Follows one command from its start to its end, without ever waiting on what it left behind.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::process::Command;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use super::tree::GRACE;
use super::{Supervised, spawn_supervised};

/// How long output is still read after the command has exited, if a child holds the pipe.
const LAST_WORDS: Duration = Duration::from_millis(200);
const PIECE_BYTES: usize = 64 << 10;

/// Nobody is there to page, edit or answer.
const UNATTENDED: &[(&str, &str)] = &[
    ("DEBIAN_FRONTEND", "noninteractive"),
    ("EDITOR", "false"),
    ("GIT_EDITOR", "true"),
    ("GIT_PAGER", "cat"),
    ("GIT_SEQUENCE_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("MANPAGER", "cat"),
    ("PAGER", "cat"),
    ("PYTHONUNBUFFERED", "1"),
    ("TERM", "dumb"),
    ("VISUAL", "false"),
];

/// A command whose stdout and stderr share one pipe, so that their order is kept.
pub struct Running {
    process: Supervised,
    /// `None` once every writer has closed it.
    output: Option<pipe::Receiver>,
    piece: Vec<u8>,
    status: Option<Exit>,
    /// When to stop waiting for the pipe, or for a process that even KILL does not end.
    deadline: Option<Instant>,
}

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    Unknown,
}

/// What [`Running::next`] saw.
pub enum Step<'a> {
    Output(&'a [u8]),
    Ended(Exit),
}

impl Running {
    pub fn start(mut command: Command) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        command.envs(UNATTENDED.iter().copied()).stdout(writer.try_clone()?).stderr(writer);
        let output = Some(pipe::Receiver::from_owned_fd(reader.into())?);
        let process = spawn_supervised(command)?;
        Ok(Self { process, output, piece: Vec::with_capacity(PIECE_BYTES), status: None, deadline: None })
    }

    /// Ends the whole tree. [`Running::next`] goes on until it is gone.
    pub fn stop(&mut self) {
        self.process.tree.end();
        self.deadline.get_or_insert(Instant::now() + GRACE + LAST_WORDS);
    }

    /// The next piece of output, or the end. Safe to drop and call again.
    pub async fn next(&mut self) -> Step<'_> {
        loop {
            if let (None, Some(exit)) = (&self.output, self.status) {
                return Step::Ended(exit);
            }
            self.piece.clear();
            tokio::select! {
                biased;
                () = until(self.deadline) => return Step::Ended(self.status.unwrap_or(Exit::Unknown)),
                status = self.process.child.wait(), if self.status.is_none() => {
                    let exit = status.ok().and_then(|it| it.code().map(Exit::Code).or(it.signal().map(Exit::Signal)));
                    self.status = Some(exit.unwrap_or(Exit::Unknown));
                    self.deadline.get_or_insert(Instant::now() + LAST_WORDS);
                    // What the command itself wrote is in the pipe by now, and must not lose a race with the deadline.
                    if let Some(pipe) = &self.output {
                        self.piece.reserve(rustix::io::ioctl_fionread(pipe).unwrap_or(0) as usize);
                        if rustix::io::read(pipe, rustix::buffer::spare_capacity(&mut self.piece)) == Ok(0) {
                            self.output = None;
                        }
                    }
                }
                () = read(&mut self.output, &mut self.piece) => {}
            }
            if !self.piece.is_empty() {
                return Step::Output(&self.piece);
            }
        }
    }

    pub fn has_exited(&self) -> bool {
        self.status.is_some()
    }

    /// Whether something that the command started still holds its output.
    pub fn is_held_open(&self) -> bool {
        self.output.is_some()
    }

    /// Lets what the command left behind run, unheard, until it ends or `stop` fires.
    pub async fn linger(mut self, stop: CancellationToken) {
        // An empty group must be let go of before its id is used again, and nothing announces that it is empty.
        let mut pause = LAST_WORDS;
        while self.is_held_open() || self.process.tree.is_alive() {
            self.piece.clear();
            tokio::select! {
                () = stop.cancelled() => return self.process.tree.end(),
                () = read(&mut self.output, &mut self.piece) => {}
                () = sleep(pause) => pause = (pause * 2).min(Duration::from_secs(10)),
            }
            self.process.tree.release_if_empty();
        }
    }
}

/// Reads one piece, or notes that the pipe is closed. Never returns if it was closed before.
async fn read(output: &mut Option<pipe::Receiver>, piece: &mut Vec<u8>) {
    let Some(pipe) = output else { return std::future::pending().await };
    if !matches!(pipe.read_buf(piece).await, Ok(1..)) {
        *output = None;
    }
}

/// Waits for a deadline, or for ever if there is none.
pub async fn until(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => sleep_until(deadline).await,
        None => std::future::pending().await,
    }
}
