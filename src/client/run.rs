//! `pilcrow run`: one turn, and the turns that its background jobs start.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use anyhow::Result;
use ratatui::style::Style;
use ratatui::text::Line;
use serde_json::json;

use super::keyboard::Keyboard;
use super::patch::Patch;
pub use super::printer::Output;
use super::printer::Printer;
use super::prompter::{Prompter, Stop};
use super::view::text::{colours, paint, span};
use super::{Launch, Session, Which, exit};
use crate::protocol::method::SessionResume;
use crate::protocol::*;

/// How long after the time limit the server is given to end the turn by itself, with its own explanation.
const GRACE: Duration = Duration::from_millis(250);

/// What to run.
pub struct Run {
    pub which: Which,
    /// Without one, the session's last turn is continued.
    pub prompt: Option<String>,
    /// Piped input that goes with the prompt.
    pub context: Option<String>,
    pub yes: bool,
    pub output: Output,
}

/// Runs the turn, and returns the exit code.
pub fn run(mut launch: Launch, run: Run) -> Result<u8> {
    if run.output == Output::Patch {
        // Every edit must ask, so that its file is opened first, and nothing else may write.
        let disabled = launch.options["disabled_tools"].as_array().cloned().unwrap_or_default();
        launch.options["disabled_tools"] =
            disabled.into_iter().chain(["run_command".into(), "script_edit".into()]).collect();
        launch.options["allow_tools"] = json!([]);
        launch.options["mode"] = json!(Mode::Ask);
        launch.services.deletes = true;
    }
    let mut session = Session::open(&launch, &run.which)?;
    session.client.catch_signals()?;
    let started = Instant::now();
    let attachments = run.context.map(|text| vec![Attachment::Text { name: "stdin".into(), text }]);
    match &run.prompt {
        Some(prompt) => session.send(prompt, attachments)?,
        None => session.go_on()?,
    }
    let keyboard = Keyboard::open(&session.client, None)?;
    let patch = (run.output == Output::Patch).then(|| Patch::new(session.client.editor.clone(), &launch.root));
    let mut prompter = Prompter::new(session, Printer::new(run.output), keyboard, run.yes);
    prompter.patch = patch;
    let limit = launch.config().ok().and_then(|config| config.settings.agent.time_limit);
    prompter.deadline = limit.and_then(|limit| (started + GRACE).checked_add(Duration::try_from_secs_f64(limit).ok()?));

    let stop = prompter.follow(has_work_left)?;
    if let Stop::OutOfTime = stop {
        prompter.deadline = None;
        prompter.session.cancel();
        prompter.follow(|_| false)?;
        let message = format!("the run reached its time limit of {} s", limit.unwrap_or_default());
        prompter.printer.notice(Severity::Warning, &message)?;
    }
    let code = stop.code();
    prompter.printer.flush()?;
    let Some(patch) = &prompter.patch else { return Ok(code) };
    print_patch(&patch.text()?)?;
    Ok(if patch.incomplete && code == exit::DONE { exit::ERROR } else { code })
}

/// Whether a job that was moved to the background still runs, or has just started a turn.
fn has_work_left(session: &Session) -> bool {
    let asked = || {
        let params = ResumeParams { session_id: session.view.session_id.clone(), mode: None };
        session.client.link.request::<SessionResume>(params)
    };
    session.view.running_jobs().any(|(job, _)| job.moved)
        || !session.view.jobs.is_empty() && asked().is_ok_and(|now| now.running.is_some() || now.seq > session.view.seq)
}

fn print_patch(patch: &str) -> io::Result<()> {
    let mut stdout = io::stdout();
    if !stdout.is_terminal() {
        return stdout.write_all(patch.as_bytes());
    }
    let coloured = |line: &str| {
        let style = match line.chars().next() {
            Some('+') => Style::new().green(),
            Some('-') => Style::new().red(),
            Some('@') => Style::new().cyan(),
            _ => Style::new(),
        };
        Line::from(span(line, style))
    };
    stdout.write_all(paint(&patch.lines().map(coloured).collect::<Vec<_>>(), colours(&stdout)).as_bytes())
}
