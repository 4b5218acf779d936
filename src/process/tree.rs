//! A process and all that it started.
//!
//! Most of a tree shares the leader's process group. On Linux, those that leave it are found by a label in their
//! environment.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use std::{fs, thread};

use rustix::process::{Pid, Signal, getpgid, kill_process, kill_process_group, test_kill_process_group};

use super::watchdog;

/// How long a process has between TERM and KILL.
pub(super) const GRACE: Duration = Duration::from_secs(3);

/// Ends its processes when it is dropped, unless the group is already empty.
pub struct Tree {
    group: Pid,
    /// `None` once the tree has been told to end, or was released.
    label: Option<Label>,
}

impl Tree {
    pub(super) fn new(group: Pid, label: Label) -> Self {
        watchdog::watch(group);
        Self { group, label: Some(label) }
    }

    /// Whether any process is left to end. A leader that has not been awaited counts.
    pub(super) fn is_alive(&self) -> bool {
        self.label.is_some() && test_kill_process_group(self.group).is_ok()
    }

    /// Lets go of an empty group, whose id the system may give to another.
    pub(super) fn release_if_empty(&mut self) {
        if !self.is_alive() && self.label.take().is_some() {
            watchdog::forget(self.group);
        }
    }

    /// Sends TERM and returns. KILL follows after three seconds.
    pub fn end(&mut self) {
        let Some(label) = self.label.take() else { return };
        let group = self.group;
        let _ = kill_process_group(group, Signal::TERM);
        // A thread, because this must also work while the runtime shuts down.
        let finishing = thread::Builder::new().name("end-tree".into()).spawn(move || {
            if label.signal_strays(group, Signal::TERM) || test_kill_process_group(group).is_ok() {
                thread::sleep(GRACE);
                let _ = kill_process_group(group, Signal::KILL);
                label.signal_strays(group, Signal::KILL);
            }
            watchdog::forget(group);
        });
        if finishing.is_err() {
            let _ = kill_process_group(group, Signal::KILL);
            watchdog::forget(group);
        }
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.release_if_empty();
        self.end();
    }
}

/// The value of [`Label::VARIABLE`] in one tree: the server's id and a number.
pub(super) struct Label(String);

impl Label {
    pub const VARIABLE: &str = "PILCROW_TREE";

    pub fn next() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self(format!("{}-{}", watchdog::server_id(), COUNT.fetch_add(1, Ordering::Relaxed)))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Signals the processes that carry this label but have left `group`, and the groups that they lead. Returns
    /// whether there were any.
    fn signal_strays(&self, group: Pid, signal: Signal) -> bool {
        let mut found = false;
        let entry = format!("{}={}\0", Self::VARIABLE, self.0);
        for process in fs::read_dir("/proc").into_iter().flatten().flatten() {
            if let Some(pid) = process.file_name().to_str().and_then(|name| Pid::from_raw(name.parse().ok()?))
                && let Ok(environment) = fs::read(process.path().join("environ"))
                && memchr::memmem::find(&environment, entry.as_bytes()).is_some()
                && getpgid(Some(pid)) != Ok(group)
            {
                let _ = kill_process_group(pid, signal).or_else(|_| kill_process(pid, signal));
                found = true;
            }
        }
        found
    }
}
