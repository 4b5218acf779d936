//! `run` and `chat`.

use std::io::{self, BufRead, IsTerminal};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;

use super::print::tell;
use super::{Misuse, Setup};
use crate::client::input::{MAX_INPUT_BYTES, read_within};
use crate::client::run::{self, Output};
use crate::client::{Which, chat, tui};
use crate::protocol::Severity;

/// A CI runner may leave a pipe on stdin that it never writes to or closes.
const SILENT_INPUT: Duration = Duration::from_secs(5);

#[derive(Args)]
struct Common {
    /// Accept every approval, except trust in a repository's settings
    #[arg(short, long)]
    yes: bool,
    /// Resume the session with this name or id, or start one with this name
    #[arg(short, long, value_name = "NAME", group = "which")]
    session: Option<String>,
    /// Resume the workspace's most recent session
    #[arg(long, group = "which")]
    last: bool,
    /// Do not store the session
    #[arg(long, group = "which")]
    unsaved: bool,
}

impl Common {
    fn which(&self) -> Which {
        match &self.session {
            Some(name) => Which::Named(name.clone()),
            None if self.last => Which::Last,
            None if self.unsaved => Which::Unsaved,
            None => Which::New,
        }
    }
}

#[derive(Args)]
pub struct Chat {
    /// Use the whole screen
    #[arg(long)]
    tui: bool,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    setup: Setup,
}

impl Chat {
    pub fn execute(self) -> Result<u8> {
        let (launch, which) = (self.setup.launch()?, self.common.which());
        if !self.tui {
            return chat::chat(&launch, &which, self.common.yes);
        }
        ensure!(io::stdin().is_terminal() && io::stdout().is_terminal(), Misuse("--tui needs a terminal"));
        tui::chat(launch, &which, self.common.yes)
    }
}

#[derive(Args)]
pub struct Run {
    /// What to do. Piped input goes with it; with no prompt, or `-`, piped input is the prompt
    prompt: Vec<String>,
    /// Print every event as a line of JSON
    #[arg(long)]
    json: bool,
    /// Print the edits as a patch for `git apply`; change no file and run no command
    #[arg(long, conflicts_with_all = ["json", "session", "last"])]
    diff: bool,
    /// Wait for piped input, however long it is silent
    #[arg(long)]
    stdin: bool,
    /// Go on with a turn that stopped short, in --session or else the most recent session
    #[arg(long = "continue", conflicts_with_all = ["prompt", "stdin", "diff", "unsaved"])]
    go_on: bool,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    setup: Setup,
}

impl Run {
    pub fn execute(self) -> Result<u8> {
        let launch = self.setup.launch()?;
        let (prompt, context) = match self.prompt.join(" ").as_str() {
            _ if self.go_on => (None, None),
            "-" => (read_input(Duration::MAX)?, None),
            "" if self.prompt.is_empty() && !io::stdin().is_terminal() => (read_input(Duration::MAX)?, None),
            prompt if prompt.trim().is_empty() => (None, None),
            prompt if self.stdin => (Some(prompt.into()), read_input(Duration::MAX)?),
            prompt if io::stdin().is_terminal() => (Some(prompt.into()), None),
            prompt => (Some(prompt.into()), read_input(SILENT_INPUT)?),
        };
        if prompt.is_none() && !self.go_on {
            bail!(Misuse("there is no prompt; give one as an argument or on stdin"));
        }
        let which = match self.common.which() {
            _ if self.diff => Which::Unsaved,
            Which::New if self.go_on => Which::Last,
            Which::Named(name) if self.go_on => Which::Stored(name),
            which => which,
        };
        let output = match (self.diff, self.json) {
            (true, _) => Output::Patch,
            (_, true) => Output::Json,
            _ => Output::Replies,
        };
        run::run(launch, run::Run { which, prompt, context, yes: self.common.yes, output })
    }
}

/// All of stdin, unless it is blank, or its first byte does not come within `patience`.
fn read_input(patience: Duration) -> Result<Option<String>> {
    let (begun, has_begun) = mpsc::channel();
    let reader = std::thread::spawn(move || {
        let mut stdin = io::stdin().lock();
        stdin.fill_buf()?;
        let _ = begun.send(());
        read_within(stdin, MAX_INPUT_BYTES)
    });
    if has_begun.recv_timeout(patience) == Err(mpsc::RecvTimeoutError::Timeout) {
        let advice = "--stdin waits for it, and `< /dev/null` skips this wait";
        tell(Severity::Warning, &format!("stdin was silent for {patience:?}, so it is left out; {advice}"));
        return Ok(None);
    }
    let bytes = reader.join().expect("reading does not panic").context("cannot read stdin")?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!text.contains('\0'), "stdin is not text");
    if malformed {
        tell(Severity::Warning, "stdin is not all UTF-8; the other bytes are sent as \u{fffd}");
    }
    Ok(Some(text.into_owned()).filter(|text| !text.trim().is_empty()))
}
