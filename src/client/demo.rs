//! `pilcrow demo`: the whole job, on a sample project whose tests fail.

use std::io::{self, IsTerminal};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use ratatui::style::Stylize;
use ratatui::text::Line;
use serde_json::{Value, json};

use super::keyboard::Keyboard;
use super::model::{Reply, ScriptedModel};
use super::printer::{Output, Printer};
use super::prompter::Prompter;
use super::view::Entry;
use super::view::text::hang;
use super::{Launch, Session, Which, exit};
use crate::protocol::{Input, Severity};

const LIBRARY: &str = include_str!("../../testdata/demo/dates.sh");
const TESTS: &str = include_str!("../../testdata/demo/test.sh");
const PROMPT: &str = "`sh test.sh` fails. Find out why, fix it, and run it again.";
const SCRIPTED: &str = "The model here is a bundled script, not an AI, so this needs no account. The server, the HTTP \
    adapter, the tools and the approvals are the real ones. `pilcrow demo --live` uses your own provider.";
const LIVE: &str = "This uses your own provider and model.";

/// Runs the demo in a temporary folder, and returns the exit code.
pub fn demo(live: bool, yes: bool, options: Value) -> Result<u8> {
    let folder =
        tempfile::Builder::new().prefix("pilcrow-demo-").tempdir().context("cannot make a temporary folder")?;
    let root = folder.path().join("calendar");
    std::fs::create_dir(&root)?;
    std::fs::write(root.join("dates.sh"), LIBRARY)?;
    std::fs::write(root.join("test.sh"), TESTS)?;
    let mut launch = Launch::new(&root, options)?;
    let model = (!live).then(scripted_model).transpose()?;
    model.iter().for_each(|model| launch.isolate(model, &folder.path().join("home")));

    let session = Session::open(&launch, &Which::Unsaved)?;
    session.client.catch_signals()?;
    let keyboard = Keyboard::open(&session.client, None)?;
    // The script's calls are known to be harmless. A real model's are not.
    let yes = yes || !live && keyboard.is_none();
    let mut prompter = Prompter::new(session, Printer::new(Output::Replies), keyboard, yes);
    let approvals = match (yes, &prompter.keyboard) {
        (true, _) => "Every approval is accepted.",
        (false, Some(_)) => "Answer y or n to each question.",
        (false, None) => "With no terminal and no --yes, every approval is rejected.",
    };
    let about =
        [if live { LIVE } else { SCRIPTED }.to_owned(), format!("The project is a temporary copy. {approvals}")];
    let about = hang("".into(), about.map(Line::from), prompter.printer.width().min(100));
    prompter.printer.rows(&[vec!["¶ pilcrow demo".bold().magenta().into()], about, vec![Line::default()]].concat())?;
    prompter.printer.history(&[Entry::Prompt(Input { text: PROMPT.into(), ..Input::default() })])?;
    prompter.session.send(PROMPT, None)?;
    let code = prompter.follow(|_| false)?.code();
    if code != exit::DONE {
        return Ok(code);
    }

    // What a live model wrote runs only when the user approves it, so it is not run again here.
    if live {
        return Ok(exit::DONE);
    }
    let passed = Command::new("sh").arg("test.sh").current_dir(&root).stdin(Stdio::null()).output()?.status.success();
    if !passed {
        prompter.printer.notice(Severity::Warning, "The project's tests still fail.")?;
        return Ok(exit::ERROR);
    }
    let next = " Next: `pilcrow doctor` checks your provider, and `pilcrow` starts a chat.";
    prompter
        .printer
        .rows(&[Line::default(), Line::from(vec!["✓ The project's tests pass.".green().bold(), next.into()])])?;
    Ok(exit::DONE)
}

fn scripted_model() -> io::Result<ScriptedModel> {
    let test = || json!({"command": "sh test.sh"});
    let (faulty, fixed) = ("[ $(($1 % 100)) -ne 0 ]", "{ [ $(($1 % 100)) -ne 0 ] || [ $(($1 % 400)) -eq 0 ]; }");
    let start = LIBRARY.find(faulty).expect("the sample has the fault");
    let old_text = &LIBRARY[start..];
    let new_text = old_text.replace(faulty, fixed).replace("4 | 6 | 9)", "4 | 6 | 9 | 11)");
    let model = ScriptedModel::start()?;
    model.push([
        spoken("I'll run the tests first.").call("run_command", test()),
        spoken("Now the code that they test.")
            .call("search", json!({"pattern": "days_in_month"}))
            .call("read_file", json!({"path": "dates.sh"})),
        spoken("There are two faults: a year that divides by 400 is a leap year, and November has 30 days.")
            .call("edit_file", json!({"path": "dates.sh", "old_text": old_text, "new_text": new_text})),
        spoken("Now the tests again.").call("run_command", test()),
    ]);
    model.push_with(|request| match request.tool_results().last() {
        Some(result) if result.contains("0 failed") => spoken("Both faults are fixed, and all four checks pass."),
        _ => spoken("I have not seen the tests pass, since not every step was accepted."),
    });
    Ok(model)
}

/// Text that comes word by word, at reading speed if someone is watching.
fn spoken(text: &str) -> Reply {
    let pause = Duration::from_millis(if io::stdout().is_terminal() { 30 } else { 0 });
    text.split_inclusive(' ').fold(Reply::default(), |reply, word| reply.pause(pause).text(word))
}
