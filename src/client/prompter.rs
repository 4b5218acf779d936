//! Follows a session in lines: prints its events, and settles its approvals by rule or by asking.
//!
//! `run` and `chat` are each a short loop around [`Prompter::follow`].

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use ratatui::style::Stylize;
use ratatui::text::Line;
use rustyline::error::ReadlineError;

use super::keyboard::{Keyboard, Purpose};
use super::patch::Patch;
use super::printer::Printer;
use super::review::{self, Choice, Review};
use super::session::SERVER_GONE;
use super::view::text::{hang, one_line};
use super::view::{Entry, diff, render};
use super::{Input, Session, exit};
use crate::protocol::*;

pub struct Prompter {
    pub session: Session,
    pub printer: Printer,
    pub keyboard: Option<Keyboard>,
    /// Accepts every approval but `trust`.
    pub yes: bool,
    /// Collects edits in place of making them.
    pub patch: Option<Patch>,
    /// Moves on by the time that the user takes to decide.
    pub deadline: Option<Instant>,
    /// What arrived while the user was typing.
    backlog: VecDeque<Input>,
}

/// Why [`Prompter::follow`] returned.
pub enum Stop {
    Ended(EndReason),
    /// The process is to end with this code.
    Exit(u8),
    OutOfTime,
}

impl Stop {
    /// The exit code that reports it.
    pub fn code(&self) -> u8 {
        match self {
            Self::Ended(EndReason::Done) => exit::DONE,
            Self::Ended(EndReason::Error) => exit::ERROR,
            Self::Ended(EndReason::Guard) | Self::OutOfTime => exit::GUARD,
            Self::Ended(EndReason::Cancelled) => exit::CANCELLED,
            Self::Exit(code) => *code,
        }
    }
}

impl Prompter {
    pub fn new(session: Session, printer: Printer, keyboard: Option<Keyboard>, yes: bool) -> Self {
        Self { session, printer, keyboard, yes, patch: None, deadline: None, backlog: VecDeque::new() }
    }

    /// Prints events until no turn runs and `waits` is false. Ctrl+C cancels the turn, and a second one exits.
    pub fn follow(&mut self, waits: impl Fn(&Session) -> bool) -> Result<Stop> {
        let (mut ended, mut cancelled, mut switch) = (EndReason::Done, false, None);
        let mut review = Review::default();
        loop {
            let waiting = self.backlog.pop_front().or_else(|| self.session.client.inputs.try_recv().ok());
            if waiting.is_none() {
                self.printer.flush()?;
                if let Some(approval) = self.session.view.approvals.first().filter(|_| !cancelled).cloned() {
                    cancelled = !self.settle(&approval, &mut review)?;
                    continue;
                }
                if self.session.view.running.is_none() && (ended != EndReason::Done || !waits(&self.session)) {
                    switch.map(|to| self.session.switch(to)).transpose()?;
                    return Ok(Stop::Ended(ended));
                }
            }
            let left = self.deadline.map_or(Duration::MAX, |it| it.saturating_duration_since(Instant::now()));
            if left.is_zero() {
                waiting.into_iter().for_each(|input| self.backlog.push_front(input));
                return Ok(Stop::OutOfTime);
            }
            match waiting.or_else(|| self.session.client.next(left)) {
                Some(Input::Event(event)) if self.session.view.wants(&event) => {
                    match &event.kind {
                        EventKind::TurnEnded { reason, .. } => (ended, cancelled) = (*reason, false),
                        EventKind::Switched { to } => switch = Some(to.clone()),
                        _ => {}
                    }
                    let changed = self.session.apply(&event);
                    self.printer.event(&event, &self.session.view, changed)?;
                }
                Some(Input::Interrupt) if cancelled || self.session.view.running.is_none() => {
                    return Ok(Stop::Exit(exit::CANCELLED));
                }
                Some(Input::Interrupt) => {
                    cancelled = true;
                    self.session.cancel();
                }
                Some(Input::Terminate(code)) => return Ok(Stop::Exit(code)),
                Some(Input::Closed) => bail!(SERVER_GONE),
                _ => {}
            }
        }
    }

    /// Gives an approval one answer. Returns false if the turn was cancelled instead.
    fn settle(&mut self, approval: &Approval, review: &mut Review) -> Result<bool> {
        let width = self.printer.width();
        let trust = approval.kind == ApprovalKind::Trust;
        let by_rule = (self.yes || self.patch.is_some()) && !trust || self.keyboard.is_none();
        // With nobody to ask, the call's own row may already say it all.
        let says_it = |entry: &Entry| matches!(entry, Entry::Tool(tool) if approval.command.as_ref().is_none_or(|it| tool.title.ends_with(it)));
        let said = by_rule && approval.detail.is_none() && self.session.view.entries.last().is_some_and(says_it);
        let mut rows = if said || review.has_begun(approval) { Vec::new() } else { render::question(approval, width) };
        let next = review::hunks(approval).first().copied();
        for file in &approval.files {
            let shown = diff::proposed(file, width).filter(|(hunk, _)| by_rule || Some(&hunk.id) == next);
            for (index, (_, hunk)) in shown.enumerate() {
                rows.extend(if index == 0 {
                    hang("  ".into(), [diff::heading(file)], width)
                } else {
                    vec![diff::gap()]
                });
                rows.extend(hunk);
            }
        }
        if self.patch.is_none() || approval.kind != ApprovalKind::Edit {
            self.printer.rows(&rows)?;
        }
        let answer = if by_rule { Some(self.rule(approval)?) } else { self.ask(approval, review)? };
        let Some(answer) = answer else {
            self.session.cancel();
            return Ok(false);
        };
        match self.session.answer(answer) {
            Ok(None) => {}
            Ok(Some(warning)) => self.printer.notice(Severity::Warning, &warning)?,
            Err(error) => {
                self.printer.notice(Severity::Error, &error.to_string())?;
                if by_rule {
                    self.session.cancel();
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn rule(&mut self, approval: &Approval) -> Result<AnswerParams> {
        let (notice, feedback) = match (&mut self.patch, approval.kind) {
            (_, ApprovalKind::Trust) => {
                ("Going on without these settings; --trust-workspace applies them.".into(), None)
            }
            (Some(patch), ApprovalKind::Edit) => match patch.hold(&approval.files) {
                Ok(()) => return Ok(review::whole(approval, Decision::Accept, None)),
                Err(error) => (format!("Rejected: {error:#}"), Some(format!("{error:#}"))),
            },
            (Some(_), _) => {
                ("Rejected: --diff runs nothing.".into(), Some("Only file edits are possible here.".into()))
            }
            (None, _) if self.yes => return Ok(review::whole(approval, Decision::Accept, None)),
            (None, _) => ("Rejected: there is no terminal to ask on; --yes accepts.".into(), None),
        };
        self.printer.notice(Severity::Warning, &notice)?;
        Ok(review::whole(approval, Decision::Reject, feedback))
    }

    fn ask(&mut self, approval: &Approval, review: &mut Review) -> Result<Option<AnswerParams>> {
        let choices = review::choices(approval);
        let keys: Vec<_> = choices.iter().map(|(key, ..)| key.to_string()).collect();
        let prompt = format!("{} [{},?] ", review.question(approval), keys.join(","));
        loop {
            let was_typing = self.keyboard.as_ref().is_some_and(|keyboard| keyboard.discard_typed().unwrap_or(true));
            let Ok(line) = self.read(&prompt, Purpose::Answer) else { return Ok(None) };
            if was_typing {
                self.printer.notice(Severity::Info, "That line was begun before the question, so it is no answer.")?;
                continue;
            }
            let key = match line.trim() {
                "yes" | "Y" => Some('y'),
                "no" | "N" => Some('n'),
                key => key.parse().ok(),
            };
            match key.and_then(|key| review::choice(approval, key)) {
                Some(Choice::Explain) => {
                    let feedback = self.read("Feedback: ", Purpose::Answer).ok();
                    return Ok(feedback.and_then(|feedback| review.answer(approval, Choice::Explain, &feedback)));
                }
                Some(choice) => {
                    if let (Choice::Always, Some(what)) = (choice, &approval.always) {
                        self.printer.notice(Severity::Info, &format!("Allowed from now on: {what}"))?;
                    }
                    return Ok(review.answer(approval, choice, ""));
                }
                None => {
                    let help = |(key, _, meaning): &(char, _, String)| {
                        Line::from(vec![format!("  {key} ").bold(), one_line(meaning).into()])
                    };
                    self.printer.rows(&choices.iter().map(help).collect::<Vec<_>>())?;
                }
            }
        }
    }

    /// Reads a line, keeping what else arrives for later. If the process must end, that reads as the end of input.
    pub fn read(&mut self, prompt: &str, purpose: Purpose) -> Result<String, ReadlineError> {
        let keyboard = self.keyboard.as_mut().ok_or(ReadlineError::Eof)?;
        let asked = Instant::now();
        let style = if purpose == Purpose::Prompt { prompt.cyan() } else { prompt.yellow() };
        keyboard.ask((prompt.into(), self.printer.prompt(style.bold())), purpose);
        loop {
            match self.session.client.next(Duration::MAX) {
                Some(Input::Line(line)) => {
                    keyboard.is_waiting = false;
                    self.deadline = self.deadline.map(|deadline| deadline + asked.elapsed());
                    return line;
                }
                Some(last @ (Input::Terminate(_) | Input::Closed)) => {
                    self.backlog.push_front(last);
                    return Err(ReadlineError::Eof);
                }
                Some(Input::Event(event)) => {
                    if matches!(event.kind, EventKind::TurnStarted { cause: TurnCause::Job, .. }) {
                        keyboard.tell("A background job ended and the agent is at work. Press Enter to follow it.");
                    }
                    self.backlog.push_back(Input::Event(event));
                }
                _ => {}
            }
        }
    }

    /// The exit code, after [`Prompter::read`] has found the end of input.
    pub fn last_word(&self) -> Result<u8> {
        match self.backlog.front() {
            Some(Input::Terminate(code)) => Ok(*code),
            Some(Input::Closed) => bail!(SERVER_GONE),
            _ => Ok(exit::DONE),
        }
    }
}
