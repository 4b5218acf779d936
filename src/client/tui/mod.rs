//! `pilcrow chat --tui`: the chat on a screen of its own.

mod composer;
mod dialog;
mod draw;
mod keys;
mod screen;
mod transcript;

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use composer::Composer;
use dialog::Dialog;
use transcript::Transcript;

use super::completion::Completions;
use super::keyboard::history_file;
use super::review;
use super::session::SERVER_GONE;
use super::{Input, Launch, Session, Which};
use crate::protocol::*;

/// How often the spinner moves.
const TICK: Duration = Duration::from_millis(100);
/// However fast events come, the screen is drawn at most this often, unless an input is urgent.
const FRAME: Duration = Duration::from_millis(25);
/// A long reply is slow to lay out, so the pause after a frame is at least this many times what the frame took.
const REST: u32 = 9;

struct App {
    session: Session,
    transcript: Transcript,
    composer: Composer,
    dialog: Dialog,
    /// Accepts every approval but `trust`.
    yes: bool,
    /// The last key was Ctrl+C.
    leaving: bool,
    turn_started: Instant,
    /// The session to show once the turn has ended.
    switch: Option<SessionId>,
    exit: Option<u8>,
}

/// Chats until the user leaves, and returns the exit code.
pub fn chat(mut launch: Launch, which: &Which, yes: bool) -> Result<u8> {
    launch.capture_log = true;
    let mut session = Session::open(&launch, which)?;
    session.client.catch_signals()?;
    if let Some(problem) = session.learn_model() {
        session.view.notice(Severity::Warning, problem);
    }
    let mut screen = screen::Screen::enter(session.client.sender.clone())?;
    let mut app = App {
        composer: Composer::new(Completions::new(session.client.link.clone()), history_file(&launch, which)),
        session,
        transcript: Transcript::default(),
        dialog: Dialog::default(),
        yes,
        leaving: false,
        turn_started: Instant::now(),
        switch: None,
        exit: None,
    };
    loop {
        let began = Instant::now();
        screen.draw(|frame| app.draw(frame))?;
        let mut due = Instant::now() + FRAME.max(began.elapsed() * REST);
        let mut input = app.session.client.next(app.still_for());
        // Input that never lets up must not keep the screen from being drawn.
        let overdue = due.max(Instant::now()) + TICK;
        while let Some(next) = input {
            if is_urgent(&next) {
                due = began;
            }
            app.take(next)?;
            if let Some(code) = app.exit {
                return Ok(code);
            }
            let now = Instant::now();
            input = (now < overdue).then(|| app.session.client.next(due.saturating_duration_since(now))).flatten();
        }
    }
}

/// Whether the user is waiting to see it.
fn is_urgent(input: &Input) -> bool {
    match input {
        Input::Event(event) => matches!(event.kind, EventKind::Approval(_) | EventKind::TurnEnded { .. }),
        other => matches!(other, Input::Terminal(_)),
    }
}

impl App {
    /// How long the screen stays right with no input.
    fn still_for(&self) -> Duration {
        let view = &self.session.view;
        if view.running.is_some() && view.approvals.is_empty() {
            TICK
        } else if view.running_jobs().next().is_some() {
            Duration::from_secs(1)
        } else {
            Duration::MAX
        }
    }

    fn take(&mut self, input: Input) -> Result<()> {
        let outcome = match input {
            Input::Event(event) if self.session.view.wants(&event) => self.event(&event),
            Input::Terminal(event) => self.terminal_event(event),
            Input::Interrupt => {
                self.interrupt();
                Ok(())
            }
            Input::Log(line) => {
                self.session.view.notice(Severity::Info, line);
                Ok(())
            }
            Input::Terminate(code) => {
                self.exit = Some(code);
                Ok(())
            }
            Input::Closed => bail!(SERVER_GONE),
            Input::Event(_) | Input::Line(_) => Ok(()),
        };
        if let Err(error) = outcome {
            self.session.view.notice(Severity::Error, format!("{error:#}"));
        }
        Ok(())
    }

    fn event(&mut self, event: &Event) -> Result<()> {
        let first = self.session.apply(event);
        self.transcript.forget_from(first);
        match &event.kind {
            EventKind::TurnStarted { .. } => self.turn_started = Instant::now(),
            EventKind::Approval(approval) if self.yes && approval.kind != ApprovalKind::Trust => {
                self.answer(review::whole(approval, Decision::Accept, None))?;
            }
            EventKind::Approval(_) => self.dialog.refresh(),
            EventKind::ApprovalClosed { approval_id } => {
                self.dialog.focus.take_if(|focus| focus == approval_id);
                self.dialog.refresh();
            }
            EventKind::Switched { to } => self.switch = Some(to.clone()),
            _ => {}
        }
        if let Some(to) = self.switch.take_if(|_| self.session.view.running.is_none()) {
            self.session.switch(to)?;
            self.transcript = Transcript::default();
        }
        Ok(())
    }

    fn answer(&mut self, answer: AnswerParams) -> Result<()> {
        let warning = self.session.answer(answer)?;
        warning.into_iter().for_each(|warning| self.session.view.notice(Severity::Warning, warning));
        Ok(())
    }
}
