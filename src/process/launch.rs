//! Starts programs that cannot see the provider's keys, reach the user's terminal or outlive the server.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::LazyLock;

use rustix::fs::Access;
use tokio::process::{Child, Command};

use super::tree::{Label, Tree};
use super::watchdog;
use crate::config::Environment;

/// A running program. Dropping `tree` ends it, with all that it started.
pub struct Supervised {
    pub tree: Tree,
    pub child: Child,
}

/// A command with `environment` less the variables named in `keys`. Its three streams start out closed, because the
/// server's own carry the protocol.
pub fn command(program: impl AsRef<OsStr>, environment: &Environment, keys: &[String]) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(environment.iter().filter(|(name, _)| !keys.iter().any(|key| **name == **key)));
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// Starts a command in a process group of its own.
pub fn spawn_supervised(mut command: Command) -> io::Result<Supervised> {
    static HAS_TERMINAL: LazyLock<bool> = LazyLock::new(|| File::open("/dev/tty").is_ok());
    if *HAS_TERMINAL {
        // Only a new session keeps a password prompt off the terminal. It costs a fork, so it is not the only path.
        // SAFETY: the closure makes one async-signal-safe system call, and does not allocate.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    } else {
        command.process_group(0);
    }
    watchdog::start()?;
    let label = Label::next();
    let child = command.env(Label::VARIABLE, label.as_str()).spawn()?;
    let leader = child.id().and_then(|id| rustix::process::Pid::from_raw(id as i32));
    Ok(Supervised { tree: Tree::new(leader.expect("a child that was not awaited has an id"), label), child })
}

/// Finds a program on `PATH`. Relative entries and those under `distrusted` are skipped, since a command may have
/// written there.
pub fn find_program(name: &str, environment: &Environment, distrusted: &[PathBuf]) -> Option<PathBuf> {
    let is_trusted = |folder: &Path| folder.is_absolute() && !distrusted.iter().any(|root| folder.starts_with(root));
    std::env::split_paths(environment.get("PATH").unwrap_or("/usr/bin:/bin"))
        .filter(|folder| is_trusted(folder))
        .map(|folder| folder.join(name))
        .find(|file| file.is_file() && rustix::fs::access(file, Access::EXEC_OK).is_ok())
}
