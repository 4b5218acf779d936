//! Instructions in comments, such as `// pilcrow: make this async`.

use std::sync::LazyLock;

use regex::Regex;
use ropey::Rope;

use crate::protocol::Range;

const MAX_LINES: usize = 500;
const MAX_LINE_BYTES: usize = 10_000;
const MARK: &str = "pilcrow:";

/// The text of the line before the mark. LSP does not tell a language's comment leader, so any common one will do.
static LEADER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(//[/!]?|/\*+|\(\*|\{-|[#;%]|--|^\s*[*"'!])\s*$"#).expect("a valid pattern"));

/// The line and the instruction of the first such comment in `range`, or else on the line above it.
pub(super) fn find(text: &Rope, range: Range) -> Option<(u32, String)> {
    let lines = (range.start.line..=super::actions::last_line(range)).take(MAX_LINES);
    lines.chain(range.start.line.checked_sub(1)).find_map(|number| {
        let line = text.get_line(number as usize).filter(|line| line.len_bytes() <= MAX_LINE_BYTES)?;
        Some((number, instruction(&String::from(line))?.to_owned()))
    })
}

fn instruction(line: &str) -> Option<&str> {
    let (at, _) = line.match_indices(MARK).find(|&(at, _)| LEADER.is_match(&line[..at]))?;
    let rest = line[at + MARK.len()..].trim();
    let closed = ["*/}", "*/", "-->", "*)", "-}", "#}"].iter().find_map(|closer| rest.strip_suffix(closer));
    // `pilcrow::serve` is a path, not an instruction.
    Some(closed.unwrap_or(rest).trim_end()).filter(|text| !text.is_empty() && !text.starts_with(':'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_instruction_is_found_in_any_common_comment() {
        for line in [
            "// pilcrow: go\r\n",
            "  x = 1  # pilcrow: go",
            "/* pilcrow: go */",
            " * pilcrow:go",
            "<!-- pilcrow: go -->",
            "-- pilcrow: go",
            ";; pilcrow: go",
            "{/* pilcrow: go */}",
            "\" pilcrow: go",
        ] {
            assert_eq!(instruction(line), Some("go"), "{line}");
        }
        for line in ["pilcrow: go", "// pilcrow:", "// pilcrow::serve()", "// see pilcrow: go", "say(\"pilcrow: go\")"]
        {
            assert_eq!(instruction(line), None, "{line}");
        }
    }
}
