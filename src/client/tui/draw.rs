//! The layout of the screen, from the top: transcript, dialog, activity, input box, status.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType, Padding, Paragraph};

use super::App;
use crate::client::view::render;
use crate::client::view::text::{duration, one_line};
use crate::protocol::{Mode, TodoStatus};

const SPINNER: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];
const MAX_TODO_ROWS: usize = 5;
const MAX_JOB_ROWS: usize = 3;
const KEYS: [(&str, &str); 8] = [
    ("Enter", "send, or steer the running turn"),
    ("Ctrl+J", "new line"),
    ("/  @", "commands, files"),
    ("Shift+Tab", "ask, plan or auto mode"),
    ("Ctrl+T  Ctrl+O", "show thinking, show output and diffs"),
    ("PgUp  PgDn", "scroll"),
    ("Ctrl+C", "cancel the turn"),
    ("Ctrl+D", "leave"),
];

impl App {
    pub(super) fn draw(&mut self, frame: &mut Frame) {
        let screen = frame.area();
        let (view, width) = (&self.session.view, usize::from(screen.width));
        let approval = view.approvals.first();
        let ticks = self.turn_started.elapsed().as_millis() / super::TICK.as_millis();
        let spinner = if approval.is_some() { "?" } else { SPINNER[ticks as usize % SPINNER.len()] };
        let activity = if approval.is_some() { Vec::new() } else { self.activity(spinner, width) };
        let menu = self.composer.menu();
        let composer_rows = self.composer.height(width.saturating_sub(4)) + 2;
        let room = usize::from(screen.height).saturating_sub(composer_rows + menu.len() + 1);
        let dialog_rows =
            approval.map_or(0, |approval| self.dialog.prepare(approval, screen.width).min(room - room / 6));
        let heights =
            [dialog_rows, activity.len(), composer_rows, menu.len(), 1].map(|rows| Constraint::Length(rows as u16));
        let [transcript, dialog, activity_area, composer, menu_area, status] =
            Layout::vertical([Constraint::Fill(1)].into_iter().chain(heights)).areas(screen);

        let transcript = transcript.inner(Margin::new(1, 0));
        (self.transcript.look.width, self.transcript.height) = (transcript.width.into(), transcript.height.into());
        let rows = if view.entries.is_empty() { welcome() } else { self.transcript.rows(&view.entries, spinner) };
        frame.render_widget(Paragraph::new(rows), transcript);
        if let Some(approval) = approval {
            self.dialog.draw(frame, dialog, approval);
        }
        frame.render_widget(Paragraph::new(activity), activity_area.inner(Margin::new(1, 0)));
        frame.render_widget(Paragraph::new(menu), menu_area);
        self.draw_composer(frame, composer);
        self.draw_status(frame, status.inner(Margin::new(1, 0)));
    }

    /// The open steps of the plan, the running jobs, and the turn.
    fn activity(&self, spinner: &str, width: usize) -> Vec<Line<'static>> {
        let view = &self.session.view;
        let mut rows = vec![Line::default()];
        if let Some(open) = view.state.todo.iter().position(|item| item.status != TodoStatus::Done) {
            rows.extend(
                render::todo(&view.state.todo[open.saturating_sub(1)..], width.saturating_sub(2))
                    .into_iter()
                    .take(MAX_TODO_ROWS),
            );
        }
        rows.extend(view.running_jobs().take(MAX_JOB_ROWS).map(|(job, reported)| {
            let age = duration((job.elapsed_ms + reported.elapsed().as_millis() as u64) / 1000);
            Line::from(vec![
                format!("» {} ", job.job_id).magenta(),
                format!("{age} ").dim(),
                one_line(&job.command).into(),
            ])
        }));
        if let more @ 1.. = view.running_jobs().count().saturating_sub(MAX_JOB_ROWS) {
            rows.push(format!("  and {more} more (/jobs)").dim().into());
        }
        if view.running.is_some() {
            let age = format!(" {} · Esc cancels", duration(self.turn_started.elapsed().as_secs()));
            rows.push(Line::from(vec![format!("{spinner} Working").cyan(), age.dim()]));
        }
        rows
    }

    fn draw_composer(&mut self, frame: &mut Frame, area: Rect) {
        let view = &self.session.view;
        let focused = !view.approvals.first().is_some_and(|approval| self.dialog.has_focus(approval));
        let border = match view.state.mode {
            _ if !focused => Style::new().dim(),
            Mode::Ask => Style::new().cyan(),
            Mode::Plan => Style::new().blue(),
            Mode::Auto => Style::new().magenta(),
        };
        let note = match () {
            () if self.leaving => " Ctrl+C again leaves ",
            () if !self.transcript.is_following() => " ↓ Esc jumps to the end ",
            () => "",
        };
        let placeholder = match () {
            () if !focused => "Tab: say what to do instead",
            () if !view.approvals.is_empty() => "Tab decides, or say what to do instead",
            () if view.running.is_some() => "Add to the running turn",
            () if view.interrupted => "Ask something, or /continue",
            () if view.state.mode == Mode::Plan => "Plan something; /approve carries it out",
            () => "Ask something",
        };
        let block =
            Block::bordered().border_type(BorderType::Rounded).border_style(border).padding(Padding::horizontal(1));
        let text = &mut self.composer.area;
        text.set_block(block.title(Line::from(note).right_aligned()));
        text.set_placeholder_text(placeholder);
        text.set_cursor_style(if focused { Style::new().reversed() } else { Style::new() });
        frame.render_widget(&*text, area);
    }

    fn draw_status(&self, frame: &mut Frame, area: Rect) {
        let state = &self.session.view.state;
        let left = Line::from(render::status(state)).dim();
        let full =
            state.context_window.map(|window| format!(" · context {}%", state.context_tokens * 100 / window.max(1)));
        let right = Line::from(render::usage(&state.usage) + &full.unwrap_or_default()).dim().right_aligned();
        if state.usage.total() > 0 && left.width() + right.width() < area.width.into() {
            frame.render_widget(right, area);
        }
        frame.render_widget(left, area);
    }
}

fn welcome() -> Vec<Line<'static>> {
    let keys = KEYS.iter().map(|(key, meaning)| Line::from(vec![format!("  {key:16}").cyan(), meaning.dim()]));
    [Line::default(), "¶ pilcrow".bold().magenta().into(), Line::default()].into_iter().chain(keys).collect()
}
