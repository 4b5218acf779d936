//! Text on its way to a reader: shortened, quoted, or made harmless.

/// At most `limit` bytes of `text`, and an ellipsis if there was more.
pub fn clip(text: &str, limit: usize) -> String {
    if text.len() <= limit { text.to_owned() } else { format!("{}…", &text[..text.floor_char_boundary(limit)]) }
}

/// A Markdown code block that nothing in `text` can close.
pub fn fenced(text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end_matches('\n'))
}

/// `text` with every character that could steer a terminal, or reorder a line, replaced by a visible sign.
///
/// Nothing is hidden, since the user may be about to approve it. It works on any piece of a stream.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\n' | '\t' => shown.push(character),
            '\0'..' ' => shown.extend(char::from_u32(0x2400 + character as u32)),
            '\u{7f}'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                shown.extend(character.escape_unicode())
            }
            _ => shown.push(character),
        }
    }
    shown
}
