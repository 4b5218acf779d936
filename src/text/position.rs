//! LSP positions, in either encoding.

use std::ops::Range as Span;

use ropey::Rope;

use crate::protocol::{Position, Range};

/// What `Position::character` counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

impl Encoding {
    pub fn position(self, text: &Rope, offset: usize) -> Position {
        let line = text.byte_to_line(offset);
        Position {
            line: line as u32,
            character: (self.units(text, offset) - self.units(text, text.line_to_byte(line))) as u32,
        }
    }

    pub fn range(self, text: &Rope, span: &Span<usize>) -> Range {
        Range { start: self.position(text, span.start), end: self.position(text, span.end) }
    }

    /// The offset of a position, or `None` if it lies inside a character.
    ///
    /// As LSP says, a position past the end of its line is at that end, and one past the last line ends the text.
    pub fn offset(self, text: &Rope, position: Position) -> Option<usize> {
        self.locate(text, position).ok()
    }

    /// The same, but a position inside a character is at its start.
    pub fn floor(self, text: &Rope, position: Position) -> usize {
        self.locate(text, position).unwrap_or_else(|start| start)
    }

    fn locate(self, text: &Rope, position: Position) -> Result<usize, usize> {
        let line = position.line as usize;
        if line >= text.len_lines() {
            return Ok(text.len_bytes());
        }
        let start = text.line_to_byte(line);
        let mut end = text.line_to_byte(line + 1);
        while end > start && matches!(text.byte(end - 1), b'\n' | b'\r') {
            end -= 1;
        }
        let wanted = (self.units(text, start) + position.character as usize).min(self.units(text, end));
        let offset = text.char_to_byte(match self {
            Self::Utf8 => text.byte_to_char(wanted),
            Self::Utf16 => text.utf16_cu_to_char(wanted),
        });
        if self.units(text, offset) == wanted { Ok(offset) } else { Err(offset) }
    }

    /// The offsets of a range, or `None` if it is reversed or splits a character.
    pub fn span(self, text: &Rope, range: Range) -> Option<Span<usize>> {
        let start = self.offset(text, range.start)?;
        let end = if range.end == range.start { start } else { self.offset(text, range.end)? };
        (start <= end).then_some(start..end)
    }

    /// The length of a string in this encoding's units.
    pub fn measure(self, text: &str) -> u32 {
        match self {
            Self::Utf8 => text.len() as u32,
            Self::Utf16 => text.encode_utf16().count() as u32,
        }
    }

    fn units(self, text: &Rope, offset: usize) -> usize {
        match self {
            Self::Utf8 => offset,
            Self::Utf16 => text.char_to_utf16_cu(text.byte_to_char(offset)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_round_trip_in_both_encodings() {
        let source = "é😀a\r\n\u{2028}日\rx\n\u{c}";
        let text = Rope::from(source);
        for encoding in [Encoding::Utf8, Encoding::Utf16] {
            let offsets = source.char_indices().map(|(at, _)| at).chain([source.len()]);
            for offset in offsets.filter(|&at| !source[..at].ends_with('\r') || !source[at..].starts_with('\n')) {
                assert_eq!(encoding.offset(&text, encoding.position(&text, offset)), Some(offset));
            }
        }
        assert_eq!(Encoding::Utf16.position(&text, 6), Position { line: 0, character: 3 });
        assert_eq!(Encoding::Utf8.position(&text, source.len()), Position { line: 3, character: 1 });
    }

    #[test]
    fn positions_clamp_to_the_line_but_never_split_a_character() {
        let text = Rope::from("😀\r\nb");
        let offset = |line, character| Encoding::Utf16.offset(&text, Position { line, character });
        assert_eq!([offset(0, 99), offset(9, 0), offset(0, 1)], [Some(4), Some(7), None]);
    }
}
