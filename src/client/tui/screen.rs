//! Taking the terminal over, and giving it back however the chat ends.

use std::io;
use std::sync::mpsc;

use crossterm::event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture};
use ratatui::style::Color;
use ratatui::{DefaultTerminal, Frame};

use crate::client::Input;
use crate::client::view::text::colours;

const HANGUP: u8 = 129;

pub struct Screen {
    terminal: DefaultTerminal,
    colour: bool,
}

impl Screen {
    /// Enters the alternate screen, and sends the terminal's events to `inputs`.
    pub fn enter(inputs: mpsc::Sender<Input>) -> io::Result<Self> {
        let screen = Self { terminal: ratatui::try_init()?, colour: colours(&io::stdout()) };
        crossterm::execute!(io::stdout(), EnableBracketedPaste, EnableMouseCapture)?;
        std::thread::spawn(move || {
            while let Ok(event) = crossterm::event::read() {
                let _ = inputs.send(Input::Terminal(event));
            }
            let _ = inputs.send(Input::Terminate(HANGUP));
        });
        Ok(screen)
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> io::Result<()> {
        self.terminal.draw(|frame| {
            draw(frame);
            if !self.colour {
                frame.buffer_mut().content.iter_mut().for_each(|cell| cell.fg = Color::Reset);
            }
        })?;
        Ok(())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        let _ = crossterm::execute!(io::stdout(), DisableMouseCapture, DisableBracketedPaste);
        let _ = ratatui::try_restore();
    }
}
