//! Lines, with their ends.

use std::borrow::Cow;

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

/// `text` with every line end made LF.
pub fn with_lf(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() }
}

/// Whether an editor could show the two as the same. Editors hide a byte order mark, make mixed line ends uniform,
/// and supply a final one.
pub fn looks_the_same(a: &Rope, b: &Rope) -> bool {
    let plain = |text: &Rope| {
        let text = String::from(text);
        with_lf(without_line_end(text.trim_start_matches('\u{feff}'))).into_owned()
    };
    a == b || (a.len_lines().abs_diff(b.len_lines()) <= 1 && plain(a) == plain(b))
}

/// Whether the line ends are neither all LF nor all CRLF. Some editors cannot keep such ends.
pub fn has_odd_ends(text: &Rope) -> bool {
    text.chunks().any(|chunk| chunk.contains('\r')) && {
        let text = Cow::from(text);
        lines(&text).any(|line| !["", "\r\n"].contains(&line_end(line)))
    }
}
