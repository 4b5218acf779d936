//! Cleans up after the server, however it ends.
//!
//! One small shell, started with the first child or temporary file, waits on a pipe that only the server holds. The
//! kernel closes that pipe even when the server is killed.

use std::collections::HashSet;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process_group};

use super::tree::Label;

static WATCHDOG: LazyLock<Mutex<Watchdog>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct Watchdog {
    shell: Option<Child>,
    groups: HashSet<Pid>,
}

/// Tells every child to end, and has the temporary files removed. Those that ignore TERM are killed a second later.
pub fn end_all() {
    let mut watchdog = WATCHDOG.lock();
    for group in watchdog.groups.drain() {
        let _ = kill_process_group(group, Signal::TERM);
    }
    watchdog.shell = None;
}

/// Tells this server's processes and files from any other's. It cannot be guessed.
pub(super) fn server_id() -> &'static str {
    static ID: LazyLock<String> = LazyLock::new(|| format!("{:016x}", uuid::Uuid::new_v4().as_u64_pair().1));
    &ID
}

/// The folder that is removed when the server ends. It need not exist yet.
pub(super) fn folder() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let temporary = std::env::temp_dir().canonicalize().unwrap_or_else(|_| "/tmp".into());
        temporary.join(format!("pilcrow-{}", server_id()))
    });
    &FOLDER
}

/// Makes sure that the watchdog is running.
pub(super) fn start() -> io::Result<()> {
    let mut watchdog = WATCHDOG.lock();
    if watchdog.shell.as_mut().is_some_and(|shell| matches!(shell.try_wait(), Ok(None))) {
        return Ok(());
    }
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", include_str!("watchdog.sh"), "pilcrow-watchdog"]);
    shell.arg(format!("{}={}-", Label::VARIABLE, server_id())).arg(folder());
    shell.env_clear().env("PATH", "/usr/bin:/bin:/run/current-system/sw/bin").current_dir("/").process_group(0);
    watchdog.shell = Some(shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
    for group in watchdog.groups.clone() {
        watchdog.tell('+', group);
    }
    Ok(())
}

pub(super) fn watch(group: Pid) {
    let mut watchdog = WATCHDOG.lock();
    watchdog.groups.insert(group);
    watchdog.tell('+', group);
}

pub(super) fn forget(group: Pid) {
    let mut watchdog = WATCHDOG.lock();
    watchdog.groups.remove(&group);
    watchdog.tell('-', group);
}

impl Watchdog {
    fn tell(&mut self, sign: char, group: Pid) {
        if let Some(pipe) = self.shell.as_mut().and_then(|shell| shell.stdin.as_mut()) {
            // If the shell has died, the next `start` tells its successor everything.
            let _ = pipe.write_all(format!("{sign}{}\n", group.as_raw_nonzero()).as_bytes());
        }
    }
}
