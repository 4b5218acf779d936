//! `pilcrow chat`: prompts and replies in the terminal's own scrollback.

use std::io::{self, BufRead, IsTerminal, Read};

use anyhow::{Context, Result, ensure};
use ratatui::style::Stylize;
use ratatui::text::Line;
use rustyline::error::ReadlineError;

use super::input::MAX_INPUT_BYTES;
use super::keyboard::{Keyboard, Purpose, history_file};
use super::printer::{Output, Printer};
use super::prompter::{Prompter, Stop};
use super::session::Entered;
use super::view::{Entry, render};
use super::{Launch, Session, Which, exit};
use crate::protocol::{EndReason, Severity};

/// How many of a resumed session's turns are printed again.
const RECAP_TURNS: usize = 3;

/// Chats until the user leaves, and returns the exit code. Piped input is one prompt a line.
pub fn chat(launch: &Launch, which: &Which, yes: bool) -> Result<u8> {
    let session = Session::open(launch, which)?;
    let printer = Printer::new(Output::Replies);
    if !io::stdin().is_terminal() {
        return piped(Prompter::new(session, printer, None, yes));
    }
    session.client.catch_signals()?;
    let keyboard = Keyboard::open(&session.client, history_file(launch, which))?;
    let mut prompter = Prompter::new(session, printer, keyboard, yes);
    greet(&mut prompter)?;
    let mut leaving = false;
    loop {
        prompter.printer.rows(&[Line::default()])?;
        let line = match prompter.read("› ", Purpose::Prompt) {
            Ok(line) => line,
            Err(ReadlineError::Interrupted) if leaving => return Ok(exit::CANCELLED),
            Err(ReadlineError::Interrupted) => {
                leaving = true;
                prompter.printer.notice(Severity::Info, "Press Ctrl+C again, or Ctrl+D, to leave.")?;
                continue;
            }
            Err(ReadlineError::Eof) => return prompter.last_word(),
            Err(error) => return Err(error.into()),
        };
        match prompter.session.enter(&line) {
            Ok(Entered::Exit) => return Ok(exit::DONE),
            Ok(Entered::Sent) => {}
            Err(error) => prompter.printer.notice(Severity::Error, &format!("{error:#}"))?,
        }
        let shown = prompter.session.view.session_id.clone();
        match prompter.follow(|_| false)? {
            Stop::Exit(code) => return Ok(code),
            Stop::Ended(EndReason::Guard) => prompter.printer.notice(Severity::Info, "/continue goes on from here.")?,
            Stop::Ended(_) | Stop::OutOfTime => {}
        }
        leaving =
            matches!(prompter.session.view.entries.last(), Some(Entry::End(end)) if end.reason == EndReason::Cancelled);
        if prompter.session.view.session_id != shown {
            recap(&mut prompter)?;
        }
    }
}

fn piped(mut prompter: Prompter) -> Result<u8> {
    let mut code = exit::DONE;
    while let Some(line) = next_line().context("cannot read stdin")? {
        if prompter.session.enter(line.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']))? == Entered::Exit
        {
            break;
        }
        code = code.max(prompter.follow(|_| false)?.code());
    }
    Ok(code)
}

fn next_line() -> Result<Option<String>> {
    let mut line = Vec::new();
    io::stdin().lock().take(MAX_INPUT_BYTES as u64 + 1).read_until(b'\n', &mut line)?;
    ensure!(line.len() <= MAX_INPUT_BYTES, "a line is over the limit of {} MiB", MAX_INPUT_BYTES >> 20);
    Ok(Some(String::from_utf8(line).context("it is not UTF-8")?).filter(|line| !line.is_empty()))
}

fn greet(prompter: &mut Prompter) -> Result<()> {
    let problem = prompter.session.learn_model();
    let status = format!("  {}", render::status(&prompter.session.view.state));
    let keys = "/help lists commands · @ and Tab attach a file · Ctrl+C cancels · Ctrl+D leaves";
    prompter.printer.rows(&[Line::from(vec!["¶ pilcrow".bold().magenta(), status.into()]), keys.dim().into()])?;
    problem.map(|problem| prompter.printer.notice(Severity::Warning, &problem)).transpose()?;
    recap(prompter)
}

/// Prints the end of a resumed session.
fn recap(prompter: &mut Prompter) -> Result<()> {
    let view = &prompter.session.view;
    let prompts = view.entries.iter().enumerate().rev().filter(|(_, entry)| matches!(entry, Entry::Prompt(_)));
    let start = prompts.take(RECAP_TURNS).last().map_or(0, |(index, _)| index);
    prompter.printer.history(&view.entries[start..])?;
    if view.interrupted {
        prompter.printer.notice(Severity::Info, "The last turn stopped short; /continue goes on with it.")?;
    }
    Ok(())
}
