//! Which commands ask, and what "always" remembers.

use pilcrow::permission::rules::plain_words;
use pilcrow::protocol::method::{PermissionList, PermissionRevoke};
use pilcrow::protocol::{Approval, ApprovalKind, Decision, NoParams, RevokeParams};
use proptest::prelude::*;
use proptest::strategy::ValueTree;

use super::*;

#[track_caller]
fn asked(t: &mut Server, line: &str, decision: Decision) -> Approval {
    t.model.push([run(line), say("Done.")]);
    let approvals = t.turn_answering("Go", decision).done().approvals();
    let [approval] = &approvals[..] else { panic!("`{line}` should ask once: {approvals:?}") };
    assert_eq!((approval.kind, approval.command.as_deref()), (ApprovalKind::Command, Some(line)));
    approval.clone()
}

#[test]
fn an_allowed_command_cannot_bring_another_along() {
    let mut t = Setup::new().setting("allow_commands", ["ls", "echo"]).start();
    for line in [
        "ls && touch marker",
        "ls; touch marker",
        "ls\ntouch marker",
        r#"echo "$(touch marker)""#,
        "echo \"`touch marker`\"",
        "echo hi > marker",
    ] {
        asked(&mut t, line, Decision::Reject);
        assert_has(t.tool_results().pop().unwrap(), "rejected");
    }
    assert_eq!(unasked(&mut t, "echo hi && ls").output, "hi\n");
}

#[test]
fn an_obscure_line_asks_and_one_that_only_quotes_signs_does_not() {
    let mut t = Setup::new().setting("allow_commands", ["echo"]).start();
    for line in ["echo <<'' ", "echo $(a <<'' ", "echo <\\\n<'' ", r#"echo "${ touch marker; }""#] {
        asked(&mut t, line, Decision::Reject);
    }
    assert_eq!(unasked(&mut t, "echo '<<' a~9999999999999999999999").output, "<< a~9999999999999999999999\n");
}

#[test]
fn always_lasts_in_this_workspace_until_it_is_revoked() {
    let mut t = Setup::new().start();
    assert_eq!(asked(&mut t, "echo one", Decision::Always).always.as_deref(), Some("echo"));
    assert_eq!(asked(&mut t, "touch $HOME/a", Decision::Always).always, None);
    assert_eq!(t.sh("ls -A"), "");
    t.restart();
    t.resume();
    assert_eq!(unasked(&mut t, "echo two").output, "two\n");
    assert_eq!(t.request::<PermissionList>(NoParams::default()).commands, ["echo"]);

    let mut elsewhere = Setup::new().env("PILCROW_HOME", &t.home).start();
    asked(&mut elsewhere, "echo two", Decision::Reject);

    assert!(t.try_request::<PermissionRevoke>(RevokeParams { command: "ls".into() }).is_err());
    assert!(t.request::<PermissionRevoke>(RevokeParams { command: "echo".into() }).commands.is_empty());
    asked(&mut t, "echo three", Decision::Reject);
}

#[test]
fn strict_mode_runs_only_allowed_programs_and_no_shell() {
    let setup = unconfined().setting("strict_commands", true).setting("allow_commands", ["printenv", "echo"]);
    let mut t = setup.start();
    assert_eq!(unasked(&mut t, "echo 'a  $b' c").output, "a  $b c\n");
    // A shell would have set this.
    assert_eq!(unasked(&mut t, "printenv SHLVL").output, "[exit code 1]");
    for line in ["touch marker", "echo a; touch marker", "echo a > marker", "echo a | echo b", "echo *"] {
        assert_has(unasked(&mut t, line).output, "strict_commands");
    }
    assert_has(t.tool("script_edit", json!({"code": "", "paths": ["marker"]})).output, "strict_commands");
    assert!(!t.exists("marker"));
}

#[test]
#[ignore = "needs bash"]
fn plain_words_are_the_words_that_bash_sees() {
    let pieces = [
        "a", "é", " ", " ", "\t", "'", "'", "\"", "\"", "\\", "\\\n", "\n", "$", "#", "*", "{", "}", ",", "~", "=",
        ":", "[", "]", "!", ";", "|", ")", "`", "\u{a0}", "-",
    ];
    let lines = prop::collection::vec(prop::sample::select(pieces.to_vec()), 1..9).prop_map(|parts| parts.concat());
    let mut runner = prop::test_runner::TestRunner::deterministic();
    let setup = Setup::new().file("a", "");
    let mut compared = 0;
    while compared < 600 {
        let line = format!(r"printf '%s\0' first {}", lines.new_tree(&mut runner).unwrap().current());
        if let Some(words) = plain_words(&line) {
            let seen = String::from_utf8(setup.command("bash").args(["-c", &line]).output().unwrap().stdout).unwrap();
            assert_eq!(seen.split_terminator('\0').collect::<Vec<_>>(), words[2..], "{line:?}");
            compared += 1;
        }
    }
}
