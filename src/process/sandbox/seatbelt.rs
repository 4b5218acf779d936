//! A policy as arguments for macOS's `sandbox-exec`. In a profile, the last rule that matches wins.

use std::ffi::OsString;

use super::{Policy, Rule};

const BASE: &str = r#"(version 1)
(allow default)
(deny appleevent-send lsopen job-creation)
(deny signal)
(allow signal (target same-sandbox))
(deny file-write*)
(allow file-write* (regex #"^/dev/(null|zero|ptmx|dtracehelper|fd/[0-9]+|ttys[0-9]+)$"))
(deny network*)
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
"#;

const NETWORK: &str = r#"(allow network* (local ip) (remote ip))
(allow network-outbound (literal "/private/var/run/mDNSResponder"))
"#;

/// Paths go in as parameters, so that none is ever read as part of the profile.
pub(super) fn wrapper(policy: &Policy) -> Vec<OsString> {
    let mut words = vec![OsString::from("/usr/bin/sandbox-exec")];
    let mut profile = BASE.to_owned() + if policy.network { NETWORK } else { "" };
    for (index, (path, rule)) in [(&policy.temporary, &Rule::Writable)].into_iter().chain(&policy.rules).enumerate() {
        words.extend(["-D".into(), OsString::from_iter([format!("P{index}=").as_ref(), path.as_os_str()])]);
        let under = format!(r#"(subpath (param "P{index}"))"#);
        profile += &match rule {
            Rule::Visible => format!("(allow file-read* {under})\n"),
            Rule::Writable => format!(
                "(allow file-read* file-write* network* {under})\n(deny file-write-unlink (literal (param \"P{index}\")))\n"
            ),
            Rule::ReadOnly => format!("(allow file-read* {under})\n(deny file-write* {under})\n"),
            Rule::Hidden => format!("(deny file-read-data file-write* {under})\n"),
        };
    }
    let temporary = OsString::from_iter(["TMPDIR=".as_ref(), policy.temporary.as_os_str()]);
    words.extend(["-p".into(), profile.into(), "/usr/bin/env".into(), temporary]);
    words
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn paths_stay_out_of_the_profile_and_narrow_rules_come_last() {
        let mut policy = Policy::new(Path::new("/t"));
        policy.rules.extend([("/w\")/.env".into(), Rule::Hidden), ("/w\")".into(), Rule::Writable)]);
        let words: Vec<_> = wrapper(&policy).into_iter().map(|word| word.into_string().unwrap()).collect();
        assert_eq!(words[1..8], ["-D", "P0=/t", "-D", "P1=/w\")", "-D", "P2=/w\")/.env", "-p"]);
        assert!(!words[8].contains("/w") && !words[8].contains("(remote ip))"));
        assert!(words[8].ends_with("(deny file-read-data file-write* (subpath (param \"P2\")))\n"));
    }
}
