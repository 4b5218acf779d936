//! Line editing, on a thread of its own so that events and signals still arrive while the user types.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, OwnedFd};
use std::path::PathBuf;
use std::sync::mpsc;

use anyhow::Result;
use rustix::termios::{self, LocalModes, OptionalActions, Termios};
use rustyline::completion::Completer;
use rustyline::history::{FileHistory, History};
use rustyline::{Behavior, Cmd, CompletionType, Config, Editor, ExternalPrinter, KeyCode, KeyEvent, Modifiers};

use super::completion::Completions;
use super::{Client, Input, Launch, Which};
use crate::config::Folders;

const HISTORY_LINES: usize = 1000;

/// A prompt, plain and coloured.
pub type Prompt = (String, String);

/// What a line is read for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// A prompt, which joins the history.
    Prompt,
    /// An answer, which does not.
    Answer,
}

/// The user's terminal. Each line that is asked for arrives as [`Input::Line`].
pub struct Keyboard {
    asks: mpsc::Sender<(Prompt, Purpose)>,
    above: Option<Box<dyn ExternalPrinter>>,
    terminal: OwnedFd,
    modes: Termios,
    /// A line has been asked for, and has not arrived.
    pub is_waiting: bool,
}

impl Keyboard {
    /// `None` if nobody is there to ask. With piped input, the terminal that shows the progress is used.
    pub fn open(client: &Client, history: Option<PathBuf>) -> Result<Option<Self>> {
        let terminal: OwnedFd = if io::stdin().is_terminal() {
            io::stdin().as_fd().try_clone_to_owned()?
        } else if let Some(Ok(terminal)) = io::stderr().is_terminal().then(|| File::open("/dev/tty")) {
            terminal.into()
        } else {
            return Ok(None);
        };
        let direct = io::stdin().is_terminal() && io::stdout().is_terminal();
        let config = config().behavior(if direct { Behavior::Stdio } else { Behavior::PreferTerm }).build();
        let mut editor = Editor::with_history(config, load_history(history.as_ref()))?;
        editor.set_helper(Some(Helper(Completions::new(client.link.clone()))));
        editor.bind_sequence(KeyEvent(KeyCode::Enter, Modifiers::ALT), Cmd::Newline);
        let above = editor.create_external_printer().ok().map(|printer| Box::new(printer) as _);
        let (asks, asked) = mpsc::channel::<(Prompt, Purpose)>();
        let sender = client.sender.clone();
        std::thread::spawn(move || {
            for (prompt, purpose) in asked {
                let line = editor.readline(&prompt);
                if let (Ok(line), Purpose::Prompt) = (&line, purpose) {
                    remember(editor.history_mut(), history.as_ref(), line);
                }
                let _ = sender.send(Input::Line(line));
            }
        });
        Ok(Some(Self { asks, above, modes: termios::tcgetattr(&terminal)?, terminal, is_waiting: false }))
    }

    /// Shows a message above the line that is being typed.
    pub fn tell(&mut self, message: &str) {
        let _ = self.above.as_mut().map(|above| above.print(format!("{message}\n")));
    }

    /// Asks for a line.
    pub fn ask(&mut self, prompt: Prompt, purpose: Purpose) {
        self.is_waiting = true;
        let _ = self.asks.send((prompt, purpose));
    }

    /// Throws away what has been typed so far. Returns whether that ends in the middle of a line.
    pub fn discard_typed(&self) -> io::Result<bool> {
        // A terminal in line mode keeps an unfinished line to itself.
        let mut by_key = self.modes.clone();
        by_key.local_modes -= LocalModes::ICANON;
        termios::tcsetattr(&self.terminal, OptionalActions::Now, &by_key)?;
        let mut typed = vec![0; rustix::io::ioctl_fionread(&self.terminal)? as usize];
        let length = rustix::io::read(&self.terminal, &mut typed[..])?;
        termios::tcsetattr(&self.terminal, OptionalActions::Now, &self.modes)?;
        Ok(typed[..length].last().is_some_and(|last| !matches!(last, b'\r' | b'\n')))
    }
}

/// The process can end while the other thread has the terminal in raw mode.
impl Drop for Keyboard {
    fn drop(&mut self) {
        if self.is_waiting {
            let _ = termios::tcsetattr(&self.terminal, OptionalActions::Now, &self.modes);
            let _ = rustix::io::write(&self.terminal, b"\x1b[?2004l\n");
        }
    }
}

/// Where a workspace's prompts are remembered. An unsaved session leaves none.
pub fn history_file(launch: &Launch, which: &Which) -> Option<PathBuf> {
    let folder = Folders::find(&launch.environment).ok()?.workspace_data(&launch.root);
    (*which != Which::Unsaved && Folders::create_private(&folder).is_ok()).then(|| folder.join("history"))
}

/// The remembered prompts. A history that cannot be read or written never stops a chat.
pub fn load_history(file: Option<&PathBuf>) -> FileHistory {
    let mut history = FileHistory::with_config(&config().build());
    let _ = file.map(|file| history.load(file));
    history
}

pub fn remember(history: &mut FileHistory, file: Option<&PathBuf>, line: &str) {
    let _ = history.add(line);
    let _ = file.map(|file| history.append(file));
}

fn config() -> rustyline::config::Builder {
    let config = Config::builder().completion_type(CompletionType::List);
    config.max_history_size(HISTORY_LINES).expect("the size is not zero")
}

struct Helper(Completions);

impl Completer for Helper {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &rustyline::Context) -> rustyline::Result<(usize, Vec<String>)> {
        let (start, candidates) = self.0.of(&line[..cursor]);
        Ok((start, candidates.into_iter().map(|candidate| candidate.text).collect()))
    }
}

impl rustyline::hint::Hinter for Helper {
    type Hint = String;
}

impl rustyline::highlight::Highlighter for Helper {}
impl rustyline::validate::Validator for Helper {}
impl rustyline::Helper for Helper {}
