//! What each key does.

use anyhow::Result;
use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseEventKind};

use super::App;
use crate::client::exit;
use crate::client::review::{self, Choice};
use crate::client::session::Entered;
use crate::protocol::method::{SessionConfigure, SessionHistory};
use crate::protocol::{Approval, ConfigureParams, HistoryParams, Mode};

const WHEEL_ROWS: isize = 3;

impl App {
    pub(super) fn terminal_event(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Key(key) if !key.is_release() => self.key(key)?,
            Event::Paste(text) => {
                self.dialog.focus = None;
                self.composer.paste(&text);
            }
            Event::Mouse(mouse) => {
                let rows = match mouse.kind {
                    MouseEventKind::ScrollUp => -WHEEL_ROWS,
                    MouseEventKind::ScrollDown => WHEEL_ROWS,
                    _ => return Ok(()),
                };
                if usize::from(mouse.row) < self.transcript.height {
                    self.scroll(rows)?
                } else {
                    self.dialog.scroll(rows)
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Ctrl+C cancels the turn, or else empties the box. A second one leaves.
    pub(super) fn interrupt(&mut self) {
        if std::mem::replace(&mut self.leaving, true) {
            self.exit = Some(exit::CANCELLED);
        } else if self.session.view.running.is_some() {
            self.session.cancel();
        } else {
            self.composer.clear();
        }
    }

    fn key(&mut self, key: KeyEvent) -> Result<()> {
        let control = |letter| key.modifiers == KeyModifiers::CONTROL && key.code == KeyCode::Char(letter);
        if control('c') {
            self.interrupt();
            return Ok(());
        }
        self.leaving = false;
        let approval = self.session.view.approvals.first().cloned();
        let page = (self.transcript.height as isize - 2).max(1);
        match (key.code, &approval) {
            _ if control('d') && self.composer.is_empty() => self.exit = Some(exit::DONE),
            _ if control('t') => self.transcript.look.thinking ^= true,
            _ if control('o') => self.transcript.look.details ^= true,
            (_, Some(approval)) if self.dialog.has_focus(approval) => self.dialog_key(key, approval)?,
            // The rest of the approval is on its way.
            (KeyCode::Char(_), None) if self.dialog.focus.is_some() => {}
            _ if self.composer.menu_key(key) => {}
            (KeyCode::PageUp, _) => self.scroll(-page)?,
            (KeyCode::PageDown, _) => self.scroll(page)?,
            (KeyCode::Tab, Some(approval)) if self.dialog.seen && !self.composer.is_completing() => {
                self.dialog.focus = Some(approval.approval_id.clone());
            }
            (KeyCode::Tab, Some(_)) => {}
            (KeyCode::Esc, _) if !self.transcript.is_following() => self.transcript.follow(),
            (KeyCode::Esc, _) if self.session.view.running.is_some() => self.session.cancel(),
            (KeyCode::BackTab, _) => self.next_mode()?,
            (KeyCode::Enter, Some(_)) if self.composer.is_empty() => {}
            (KeyCode::Enter, Some(approval)) if key.modifiers.is_empty() => {
                self.decide(approval, Choice::Explain, &self.composer.text())?;
                self.composer.clear();
            }
            (KeyCode::Enter, None) if key.modifiers.is_empty() => {
                if self.session.enter(&self.composer.text())? == Entered::Exit {
                    self.exit = Some(exit::DONE);
                }
                self.composer.clear();
                self.transcript.follow();
            }
            _ => self.composer.key(key),
        }
        Ok(())
    }

    fn dialog_key(&mut self, key: KeyEvent, approval: &Approval) -> Result<()> {
        match key.code {
            KeyCode::Up | KeyCode::Char('k') => self.dialog.scroll(-1),
            KeyCode::Down | KeyCode::Char('j') => self.dialog.scroll(1),
            KeyCode::PageUp => self.dialog.scroll(-10),
            KeyCode::PageDown | KeyCode::Char(' ') => self.dialog.scroll(10),
            KeyCode::Tab => self.dialog.focus = None,
            KeyCode::Esc => self.session.cancel(),
            KeyCode::Char(letter) if self.dialog.seen && (key.modifiers - KeyModifiers::SHIFT).is_empty() => {
                match review::choice(approval, letter) {
                    Some(Choice::Explain) => self.dialog.focus = None,
                    Some(choice) => self.decide(approval, choice, "")?,
                    None => {}
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn decide(&mut self, approval: &Approval, choice: Choice, feedback: &str) -> Result<()> {
        match self.dialog.review.answer(approval, choice, feedback) {
            Some(answer) => self.answer(answer)?,
            None => self.session.cancel(),
        }
        self.dialog.refresh();
        Ok(())
    }

    fn scroll(&mut self, rows: isize) -> Result<()> {
        let view = &mut self.session.view;
        if let Some(before) = view.earlier.filter(|_| rows < 0 && self.transcript.is_at_top()) {
            let params = HistoryParams { session_id: view.session_id.clone(), before };
            self.transcript.prepended(view.prepend(self.session.client.link.request::<SessionHistory>(params)?));
        }
        self.transcript.scroll(&view.entries, rows);
        Ok(())
    }

    fn next_mode(&mut self) -> Result<()> {
        let mode = match self.session.view.state.mode {
            Mode::Ask => Mode::Plan,
            Mode::Plan => Mode::Auto,
            Mode::Auto => Mode::Ask,
        };
        let session_id = self.session.view.session_id.clone();
        let params = ConfigureParams { session_id, mode: Some(mode), ..ConfigureParams::default() };
        self.session.view.state.mode = self.session.client.link.request::<SessionConfigure>(params)?.mode;
        Ok(())
    }
}
