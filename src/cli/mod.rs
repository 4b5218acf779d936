//! The command line: what each command takes, and which code runs it.

mod catalog;
mod doctor;
mod flags;
mod print;
mod sessions;
mod settings;
mod talk;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use flags::{Flags, Setup};

use crate::client::{demo, exit, script};
use crate::protocol::Severity;
use crate::server::serve;

/// A coding agent that runs as a language server.
#[derive(Parser)]
#[command(name = "pilcrow", version, after_help = "With no command, in a terminal, pilcrow starts a chat.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Chat in the terminal
    Chat(talk::Chat),
    /// Run one turn and exit
    #[command(after_help = "Exit codes: 0 done, 1 error, 2 usage, 3 stopped by a guard, 130 cancelled.")]
    Run(talk::Run),
    /// Fix a sample project, with no account
    Demo {
        /// Use your own provider in place of the bundled script
        #[arg(long)]
        live: bool,
        /// Accept every approval
        #[arg(short, long)]
        yes: bool,
        #[command(flatten)]
        flags: Flags,
    },
    /// Speak LSP on stdin and stdout, for an editor
    Serve {
        /// Accepted for editors that pass it; there is no other transport
        #[arg(long)]
        stdio: bool,
    },
    /// Speak the Agent Client Protocol on stdin and stdout, for an editor
    Acp(Flags),
    /// List, search, export, import, rename and delete stored sessions
    Sessions(sessions::Sessions),
    /// Write a stored session as one HTML page
    Trace(sessions::Trace),
    /// List the models on offer
    Models(catalog::Models),
    /// List and revoke the commands that were answered "always"
    Permissions(catalog::Permissions),
    /// Write the settings file, or print its path or schema
    #[command(subcommand)]
    Config(settings::Action),
    /// Check the set-up, and say how to fix it
    Doctor(Setup),
    /// Play a script of an editor's actions and expectations against a server
    Client {
        script: PathBuf,
        /// Play it in this folder, in place of an empty temporary one
        #[arg(long, value_name = "DIR")]
        workspace: Option<PathBuf>,
        /// How long one step may wait
        #[arg(long, value_name = "SECONDS", default_value_t = 60)]
        timeout: u32,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    match arguments.iter().skip(1).map(|it| it.to_str().unwrap_or_default()).collect::<Vec<_>>()[..] {
        // An editor waits for the server, so it starts before any flag is built.
        ["serve"] | ["serve", "--stdio"] => return serve(),
        ["-h" | "--help" | "-V" | "--version", ..] => {}
        [] if io::stdin().is_terminal() => arguments.push("chat".into()),
        [flag, ..] if flag.starts_with('-') => arguments.insert(1, "chat".into()),
        _ => {}
    }
    match execute(Cli::parse_from(arguments).command) {
        Ok(code) => code,
        Err(error) if error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe) => {
            exit::BROKEN_PIPE.into()
        }
        Err(error) => {
            print::tell(Severity::Error, &format!("{error:#}"));
            if error.is::<Misuse>() { exit::USAGE } else { exit::ERROR }.into()
        }
    }
}

fn execute(command: Command) -> Result<ExitCode> {
    let done = |()| exit::DONE;
    let code = match command {
        Command::Serve { stdio: _ } => return Ok(serve()),
        Command::Acp(flags) => return Ok(crate::acp::serve(flags.options)),
        Command::Chat(chat) => chat.execute(),
        Command::Run(run) => run.execute(),
        Command::Demo { live, yes, flags } => demo::demo(live, yes, flags.options),
        Command::Sessions(sessions) => sessions.execute().map(done),
        Command::Trace(trace) => trace.execute().map(done),
        Command::Models(models) => models.execute(),
        Command::Permissions(permissions) => permissions.execute().map(done),
        Command::Config(action) => action.execute().map(done),
        Command::Doctor(setup) => doctor::doctor(&setup.launch()?),
        Command::Client { script, workspace, timeout } => {
            script::play(&script, workspace.as_deref(), Duration::from_secs(timeout.into())).map(done)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "pilcrow", &mut script);
            Ok(io::stdout().write_all(&script).map(done)?)
        }
    };
    code.map(ExitCode::from)
}

/// A fault in the command line that the parser cannot see.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Misuse(&'static str);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_setting_clashes_with_a_flag() {
        Cli::command().debug_assert();
    }
}
