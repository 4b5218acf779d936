//! The input box, with its history and completion.

use std::path::PathBuf;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui_textarea::{TextArea, WrapMode};
use rustyline::history::FileHistory;

use crate::client::completion::{Candidate, Completions, last_word};
use crate::client::keyboard::{load_history, remember};
use crate::client::view::text::{prose, wrap};

const MAX_ROWS: usize = 8;
const MENU_ROWS: usize = 6;

pub struct Composer {
    pub area: TextArea<'static>,
    completions: Completions,
    /// What the word before the cursor could become, and which of them is chosen.
    menu: Vec<Candidate>,
    chosen: usize,
    history: FileHistory,
    history_file: Option<PathBuf>,
    /// How many prompts back the box shows, and what it held before that.
    recalled: usize,
    draft: String,
}

impl Composer {
    pub fn new(completions: Completions, history_file: Option<PathBuf>) -> Self {
        let mut area = TextArea::default();
        area.set_wrap_mode(WrapMode::WordOrGlyph);
        area.set_cursor_line_style(Style::new());
        area.set_placeholder_style(Style::new().dim());
        let history = load_history(history_file.as_ref());
        Self {
            area,
            completions,
            menu: Vec::new(),
            chosen: 0,
            history,
            history_file,
            recalled: 0,
            draft: String::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.area.is_empty()
    }

    pub fn text(&self) -> String {
        self.area.lines().join("\n")
    }

    /// Whether a Tab here would be meant to complete a command or a path.
    pub fn is_completing(&self) -> bool {
        last_word(&self.before_cursor()).starts_with(['/', '@'])
    }

    /// Empties the box into the history.
    pub fn clear(&mut self) {
        let text = self.text();
        remember(&mut self.history, self.history_file.as_ref(), &text);
        self.recalled = 0;
        self.show("");
    }

    /// Terminals send a pasted line break as CR.
    pub fn paste(&mut self, text: &str) {
        self.area.insert_str(prose(&text.replace("\r\n", "\n").replace('\r', "\n")));
        self.menu.clear();
    }

    /// Lets the open menu take a key. Returns whether it did.
    pub fn menu_key(&mut self, key: KeyEvent) -> bool {
        let Some(chosen) = self.menu.get(self.chosen).map(|candidate| candidate.text.clone()) else { return false };
        let before = self.before_cursor();
        let word = last_word(&before);
        match key.code {
            KeyCode::Up => self.chosen = (self.chosen + self.menu.len() - 1) % self.menu.len(),
            KeyCode::Down => self.chosen = (self.chosen + 1) % self.menu.len(),
            KeyCode::Esc => self.menu.clear(),
            KeyCode::Enter if self.menu.iter().any(|candidate| candidate.text == word) && self.chosen == 0 => {
                return false;
            }
            KeyCode::Tab | KeyCode::Enter => {
                word.chars().for_each(|_| _ = self.area.delete_char());
                self.area.insert_str(chosen + " ");
                self.menu.clear();
            }
            _ => return false,
        }
        true
    }

    pub fn key(&mut self, key: KeyEvent) {
        let cursor = self.area.cursor();
        let edited = match (key.code, key.modifiers) {
            (KeyCode::Char('j'), KeyModifiers::CONTROL) => self.area.input(KeyEvent::from(KeyCode::Enter)),
            (KeyCode::Char('u'), KeyModifiers::CONTROL) => self.area.delete_line_by_head(),
            (KeyCode::Char('z'), KeyModifiers::CONTROL) => self.area.undo(),
            _ => self.area.input(key),
        };
        self.chosen = 0;
        self.menu = if edited { self.completions.of(&self.before_cursor()).1 } else { Vec::new() };
        match key.code {
            KeyCode::Up if self.area.cursor() == cursor => self.recall(self.recalled + 1),
            KeyCode::Down if self.area.cursor() == cursor && self.recalled > 0 => self.recall(self.recalled - 1),
            _ => {}
        }
    }

    /// How many rows the text needs.
    pub fn height(&self, width: usize) -> usize {
        let rows = |line: &String| wrap(&Line::from(line.as_str()), &[], &[], width).len();
        self.area.lines().iter().take(MAX_ROWS).map(rows).sum::<usize>().min(MAX_ROWS)
    }

    /// The rows of the menu.
    pub fn menu(&self) -> Vec<Line<'static>> {
        let width = self.menu.iter().map(|candidate| candidate.text.chars().count()).max().unwrap_or(0);
        let row = |(index, candidate): (usize, &Candidate)| {
            let style = if index == self.chosen { Style::new().cyan().reversed() } else { Style::new().cyan() };
            let text = format!(" {:width$} ", candidate.text);
            Line::from(vec![" ".into(), Span::styled(text, style), format!(" {}", candidate.description).dim()])
        };
        self.menu
            .iter()
            .enumerate()
            .skip((self.chosen + 1).saturating_sub(MENU_ROWS))
            .take(MENU_ROWS)
            .map(row)
            .collect()
    }

    fn before_cursor(&self) -> String {
        let cursor = self.area.cursor();
        let line: String = self.area.lines()[cursor.0].chars().take(cursor.1).collect();
        if cursor.0 == 0 { line } else { format!("\n{line}") }
    }

    fn recall(&mut self, back: usize) {
        if self.recalled == 0 {
            self.draft = self.text();
        }
        let text = if back == 0 { Some(self.draft.clone()) } else { self.history.iter().nth_back(back - 1).cloned() };
        if let Some(text) = text {
            self.recalled = back;
            self.show(&text);
        }
    }

    fn show(&mut self, text: &str) {
        self.area.clear();
        self.paste(text);
    }
}
