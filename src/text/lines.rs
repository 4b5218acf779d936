//! Lines, with their ends.

use ropey::Rope;

/// The lines of `text`, each with its line end. The last may have none.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let end = match memchr::memchr2(b'\n', b'\r', rest.as_bytes()) {
            Some(at) if rest[at..].starts_with("\r\n") => at + 2,
            Some(at) => at + 1,
            None => rest.len(),
        };
        let line;
        (line, rest) = rest.split_at(end);
        (!line.is_empty()).then_some(line)
    })
}

pub fn without_line_end(line: &str) -> &str {
    let line = line.strip_suffix('\n').unwrap_or(line);
    line.strip_suffix('\r').unwrap_or(line)
}

/// The line end that `text` finishes with, or `""`.
pub fn line_end(text: &str) -> &str {
    &text[without_line_end(text).len()..]
}

pub fn is_line_start(text: &Rope, offset: usize) -> bool {
    text.line_to_byte(text.byte_to_line(offset)) == offset
}

/// At most `limit` bytes of `text`, and an ellipsis if there was more.
pub fn clip(text: &str, limit: usize) -> String {
    if text.len() <= limit { text.to_owned() } else { format!("{}…", &text[..text.floor_char_boundary(limit)]) }
}
