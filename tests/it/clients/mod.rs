//! The command line and the bundled client.

mod chat;
mod commands;
mod diff;
mod model;
mod run;
mod script;
pub mod tmux;
mod tui;

use std::io::{Seek, Write};
use std::process::Command;

use crate::harness::*;

/// A process that has ended.
#[derive(Debug)]
struct Ran {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Ran {
    /// Asserts the exit code.
    #[track_caller]
    fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }
}

/// A process whose output goes to files.
struct Running {
    child: std::process::Child,
    output: [tempfile::NamedTempFile; 2],
}

impl Running {
    fn start(command: &mut Command) -> Self {
        let output = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
        let child = command.stdout(output[0].reopen().unwrap()).stderr(output[1].reopen().unwrap()).spawn().unwrap();
        Self { child, output }
    }

    fn signal(&self, signal: rustix::process::Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.child), signal).unwrap();
    }

    #[track_caller]
    fn finish(mut self) -> Ran {
        eventually("pilcrow exits", || self.child.try_wait().unwrap().is_some());
        let [stdout, stderr] = self.output.each_ref().map(|file| std::fs::read_to_string(file).unwrap());
        Ran { code: self.child.wait().unwrap().code().unwrap(), stdout, stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[track_caller]
fn pilcrow(place: &Place, arguments: &[&str]) -> Ran {
    Running::start(&mut place.pilcrow(arguments)).finish()
}

#[track_caller]
fn pilcrow_reading(place: &Place, arguments: &[&str], input: impl AsRef<[u8]>) -> Ran {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_ref()).and_then(|()| file.rewind()).unwrap();
    Running::start(place.pilcrow(arguments).stdin(file)).finish()
}

const MENU: &str = "soup\n1\n2\n3\n4\n5\n6\n7\n8\ncake\n";

/// A reply that changes the first and last lines of [`MENU`].
fn two_hunks() -> Reply {
    edit("menu.txt", MENU, &MENU.to_uppercase())
}
