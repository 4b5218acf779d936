//! `run_command`, jobs, `script_edit`, and the rules about what may run and what may be seen.

mod allowlist;
mod jobs;
mod lifecycle;
mod output;
mod sandbox;
mod script_edit;
mod secrets;
mod undo;

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;

use pilcrow::protocol::{EventKind, Job, JobState, Mode};

use crate::harness::*;

/// Commands run unconfined, and nothing asks.
fn unconfined() -> Setup {
    Setup::new().mode(Mode::Auto).setting("sandbox", false)
}

/// Runs a command, and accepts whatever is asked.
#[track_caller]
fn command(t: &mut Server, line: &str) -> Outcome {
    t.tool("run_command", json!({"command": line}))
}

/// Runs a turn with one command that must not ask.
#[track_caller]
fn unasked(t: &mut Server, line: &str) -> Outcome {
    t.model.push([run(line), say("Done.")]);
    t.turn("Go").done().outcomes().remove(0)
}

fn in_background(line: &str) -> Reply {
    call("run_command", json!({"command": line, "background": true}))
}

#[track_caller]
fn job_end(t: &mut Server, id: &str) -> Job {
    let ended = |event: &EventKind| match event {
        EventKind::Job { job } if job.job_id.as_str() == id && job.state != JobState::Running => Some(job.clone()),
        _ => None,
    };
    t.events.iter().find_map(|event| ended(&event.kind)).unwrap_or_else(|| t.wait_for(ended))
}

/// A line that waits until the test writes the file `go`.
const AWAIT_GO: &str = "until [ -e go ]; do sleep 0.02; done";

/// Shows whether any process of a command is alive, in a sandbox too: they all inherit one end of a FIFO.
struct Pulse(File);

impl Pulse {
    /// What the command starts with.
    const HOLD: &str = "exec 9>pulse";

    fn new(place: &Place) -> Self {
        place.sh("mkfifo pulse");
        let flags = rustix::fs::OFlags::NONBLOCK.bits() as i32;
        Self(File::options().read(true).custom_flags(flags).open(place.path("pulse")).unwrap())
    }

    fn beats(&self) -> bool {
        (&self.0).read(&mut [0]).is_err()
    }

    #[track_caller]
    fn await_end(&self) {
        eventually("every process has ended", || !self.beats());
    }
}
