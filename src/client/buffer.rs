//! An open file of the stand-in editor.
//!
//! It converts positions by itself, so that tests compare the server's idea of a text with an independent one.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::{Path, PathBuf};

use ropey::Rope;

use crate::protocol::{self, Position, TextEdit};

const BOM: &str = "\u{feff}";

/// What a position's `character` counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

/// A text, its version, and what was last loaded or saved.
#[derive(Clone, Debug)]
pub struct Buffer {
    pub uri: String,
    pub path: PathBuf,
    pub text: Rope,
    pub version: i32,
    pub saved: Rope,
    /// An edit deleted the file.
    pub deleted: bool,
    pub encoding: Encoding,
    bom: bool,
}

impl Buffer {
    /// Reads a file as an editor shows it, without its BOM. A missing file is empty.
    pub fn load(path: &Path, uri: &str, encoding: Encoding) -> io::Result<Self> {
        let bytes = match std::fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read?,
        };
        let text = Rope::from_str(&encoding_rs::UTF_8.decode_with_bom_removal(&bytes).0);
        let bom = bytes.starts_with(BOM.as_bytes());
        Ok(Self {
            uri: uri.into(),
            path: path.into(),
            saved: text.clone(),
            text,
            version: 1,
            deleted: false,
            encoding,
            bom,
        })
    }

    /// What saving would write.
    pub fn content(&self) -> String {
        format!("{}{}", if self.bom { BOM } else { "" }, self.text)
    }

    /// Writes the file.
    pub fn save(&mut self) -> io::Result<()> {
        self.path.parent().map(std::fs::create_dir_all).transpose()?;
        std::fs::write(&self.path, self.content())?;
        self.saved = self.text.clone();
        Ok(())
    }

    /// The range of the first `needle`.
    pub fn find(&self, needle: &str) -> Option<protocol::Range> {
        let start = self.text.to_string().find(needle)?;
        let at = |byte| self.position(self.text.byte_to_char(byte));
        Some(protocol::Range { start: at(start), end: at(start + needle.len()) })
    }

    /// The range of the whole text.
    pub fn whole(&self) -> protocol::Range {
        protocol::Range { start: Position::default(), end: self.position(self.text.len_chars()) }
    }

    /// Applies edits whose ranges all refer to the present text. Returns them in the order of a `didChange`.
    pub fn edit(&mut self, edits: &[TextEdit]) -> Result<Vec<TextEdit>, String> {
        let mut placed: Vec<_> =
            edits.iter().map(|edit| (self.index(edit.range.start)..self.index(edit.range.end), edit)).collect();
        placed.sort_by_key(|(range, _)| range.start);
        let backwards = |(range, _): &(Range<usize>, _)| range.start > range.end;
        if placed.iter().any(backwards) || placed.windows(2).any(|pair| pair[0].0.end > pair[1].0.start) {
            return Err(format!("the edits to {} overlap", self.uri));
        }
        self.version += 1;
        let apply = |(range, edit): (Range<usize>, &TextEdit)| {
            let actual = protocol::Range { start: self.position(range.start), end: self.position(range.end) };
            self.text.remove(range.clone());
            self.text.insert(range.start, &edit.new_text);
            TextEdit { range: actual, new_text: edit.new_text.clone() }
        };
        Ok(placed.into_iter().rev().map(apply).collect())
    }

    fn position(&self, index: usize) -> Position {
        let line = self.text.char_to_line(index);
        let before = self.text.slice(self.text.line_to_char(line)..index);
        let character = if self.encoding == Encoding::Utf8 { before.len_bytes() } else { before.len_utf16_cu() };
        Position { line: line as u32, character: character as u32 }
    }

    /// The index of the character at a position, which LSP clamps to its line and to the text.
    fn index(&self, position: Position) -> usize {
        let Some(line) = self.text.get_line(position.line as usize) else { return self.text.len_chars() };
        let ending = line.chars_at(line.len_chars()).reversed().take_while(|it| matches!(it, '\r' | '\n')).count();
        let (line, units) = (line.slice(..line.len_chars() - ending), position.character as usize);
        self.text.line_to_char(position.line as usize)
            + match self.encoding {
                Encoding::Utf8 => line.byte_to_char(units.min(line.len_bytes())),
                Encoding::Utf16 => line.utf16_cu_to_char(units.min(line.len_utf16_cu())),
            }
    }
}
