//! Makes plain text of what a program wrote for a terminal.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// The most that is held back while waiting for the end of an escape sequence.
const MAX_HELD: usize = 4096;

/// A control sequence, a string such as a title or link, a short escape, a line end, or any other control character
/// but tab and line feed. No sequence crosses a line end, so one that is never closed cannot swallow the output.
static CONTROL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x) \x1b\[ [0-?]* [\x20-/]* [@-~] | \x1b[\]PX^_] [^\x07\x1b\n]* (?:\x07|\x1b\\)
        | \x1b [\x20-/]* [0-~] | \r+\n? | [\x00-\x08\x0b-\x1f\x7f-\x9f]";
    Regex::new(pattern).expect("the pattern is valid")
});

/// The start of one of those, at the end of the text.
static UNFINISHED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x) (?: \x1b\[ [0-?]* [\x20-/]* | \x1b[\]PX^_] [^\x07\x1b\n]* \x1b? | \x1b [\x20-/]* | \r+ ) \z";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Gives the same text however the bytes are split.
pub struct PlainText {
    decoder: encoding_rs::Decoder,
    held: String,
}

impl Default for PlainText {
    fn default() -> Self {
        Self { decoder: encoding_rs::UTF_8.new_decoder_without_bom_handling(), held: String::new() }
    }
}

impl PlainText {
    /// The text that `bytes` complete.
    pub fn push(&mut self, bytes: &[u8]) -> String {
        self.convert(bytes, false)
    }

    /// The text that was held back.
    pub fn finish(&mut self) -> String {
        std::mem::take(self).convert(&[], true)
    }

    fn convert(&mut self, bytes: &[u8], last: bool) -> String {
        let mut text = std::mem::take(&mut self.held);
        text.reserve(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        let _ = self.decoder.decode_to_string(bytes, &mut text, last);
        // 0xC2 leads the controls from U+0080 to U+009F.
        if !text.bytes().any(|byte| matches!(byte, 0..=8 | 0x0b..=0x1f | 0x7f | 0xc2)) {
            return text;
        }
        let window = text.ceil_char_boundary(text.len().saturating_sub(MAX_HELD));
        if !last && let Some(unfinished) = UNFINISHED.find_at(&text, window) {
            self.held = text.split_off(unfinished.start());
        }
        let replacement = |control: &Captures| match control[0].as_bytes()[0] {
            b'\r' => "\n",
            0 => " ",
            _ => "",
        };
        CONTROL.replace_all(&text, replacement).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(bytes: &[u8], expected: &str) {
        for size in 1..=bytes.len() {
            let mut plain = PlainText::default();
            let text: String = bytes.chunks(size).map(|piece| plain.push(piece)).collect();
            assert_eq!(text + &plain.finish(), expected, "in pieces of {size}");
        }
    }

    #[test]
    fn escapes_go_and_tabs_stay() {
        check(b"\x1b[1;31mred\x1b(B\x1b[m\ttab\x1b[?25l\x07\n", "red\ttab\n");
        check(b"\x1b]52;c;aGk=\x07a\x1b]8;;file:///x\x1b\\link\x1b]8;;\x1b\\", "alink");
        check("a\u{9b}2Jb £".as_bytes(), "a2Jb £");
    }

    #[test]
    fn an_unclosed_sequence_loses_no_later_line() {
        check(b"\x1b]0;title\nnext\n\x1b", "0;title\nnext\n");
    }

    #[test]
    fn every_kind_of_line_end_is_a_line_feed() {
        check(b"a\r\nb\r\r\n10%\r20%\r", "a\nb\n10%\n20%\n");
    }

    #[test]
    fn invalid_bytes_are_replaced_and_split_characters_are_not() {
        check(b"caf\xe9 \xf0\x9f\x98\x80\0\xf0\x9f", "caf\u{fffd} 😀 \u{fffd}");
    }
}
