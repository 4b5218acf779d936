//! The names under which the model sees MCP tools.

use std::collections::HashMap;

use sha2::{Digest, Sha256};

/// What every provider accepts.
const MAX_LENGTH: usize = 64;
/// How much of a server's name stays in a name that is too long.
const SERVER_LENGTH: usize = 20;

/// `mcp__SERVER__TOOL` for each (server, tool). A name that is too long, or that two tools would share, ends in a
/// digest of the pair, so it is the same in every session and never passes from one tool to another.
pub(super) fn names(tools: &[(&str, &str)]) -> Vec<String> {
    let plain = |(server, tool): &(&str, &str)| format!("mcp__{}__{}", sanitize(server), sanitize(tool));
    let mut holders = HashMap::<_, usize>::new();
    for pair in tools {
        *holders.entry(plain(pair)).or_default() += 1;
    }
    let name = |pair @ (server, tool): &(&str, &str)| match plain(pair) {
        name if name.len() <= MAX_LENGTH && holders[&name] == 1 => name,
        _ => {
            let digest = Sha256::digest(format!("{server}\0{tool}"));
            let digest = u32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]]);
            let start = format!("mcp__{:.SERVER_LENGTH$}__{}", sanitize(server), sanitize(tool));
            format!("{start:.kept$}_{digest:08x}", kept = MAX_LENGTH - 9)
        }
    };
    tools.iter().map(name).collect()
}

fn sanitize(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn names_are_valid_distinct_and_plain_where_they_can_be() {
        let long = "x".repeat(128);
        let longer = format!("{long}y");
        let names = names(&[
            ("git hub", "issues.list"),
            ("a", "b.c"),
            ("a", "b_c"),
            ("a__b", "c"),
            ("a", "b__c"),
            ("é", &long),
            ("é", &longer),
            (&long, "run"),
        ]);
        assert_eq!(names[0], "mcp__git_hub__issues_list");
        assert!(names[7].contains("__run_"));
        assert_eq!(names.iter().collect::<HashSet<_>>().len(), names.len());
        let valid = regex::Regex::new("^mcp__[a-zA-Z0-9_-]{1,59}$").unwrap();
        assert!(names.iter().all(|name| valid.is_match(name)), "{names:?}");
    }
}
