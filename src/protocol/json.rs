//! Reads another program's JSON into a tree, within a bound on memory.

use serde_json::Value;

/// A value takes 72 bytes in a tree, and can be sent in two.
pub const MAX_VALUES: usize = 4_000_000;

/// The error is the reason why the text cannot be read.
pub fn parse(text: &str) -> Result<Value, String> {
    if has_more_values(text.as_bytes(), MAX_VALUES) {
        return Err(format!("it is over the limit of {MAX_VALUES} values"));
    }
    serde_json::from_str(text).map_err(|error| error.to_string())
}

pub fn has_more_values(json: &[u8], limit: usize) -> bool {
    json.len() > limit && values(json) > limit
}

/// About how many values there are: each but the outermost follows a bracket or a comma that is not in a string.
fn values(json: &[u8]) -> usize {
    let (mut bytes, mut in_string, mut count) = (json.iter(), false, 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'"' => in_string = !in_string,
            b',' | b'[' | b'{' if !in_string => count += 1,
            _ => {}
        }
    }
    count
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_is_in_a_string_is_no_value() {
        assert_eq!(super::values(br#"{"a,[": ["\",{", "\\", 3]}"#), 4);
    }
}
