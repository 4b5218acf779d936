//! `pilcrow client SCRIPT` and `pilcrow demo`.

use super::*;

const REVIEW: &str = include_str!("../../../testdata/scripts/review.txt");

fn play(script: &str) -> Ran {
    pilcrow(&Setup::new().file("script", script), &["client", "script"])
}

#[test]
fn the_sample_script_passes_in_both_encodings_however_it_is_saved() {
    assert_has(play(REVIEW).exits(0).stdout, "steps passed");
    play(&format!("\u{feff}utf8\n{REVIEW}").replace('\n', "\r\n")).exits(0);
}

#[test]
fn the_script_in_the_manual_passes() {
    let manual = include_str!("../../../docs/terminal.md");
    play(manual.split("```text").nth(1).unwrap().split("```").next().unwrap()).exits(0);
}

#[test]
fn each_kind_of_expectation_can_fail_and_names_its_line() {
    for (expectation, why) in [
        (r#"expect-reply "Bye""#, r#"the reply is "Hi""#),
        (r#"expect {"type": "approval"}"#, "the turn ended first"),
        (r#"expect-file "a" "2""#, r#"the file holds "1""#),
        (r#"expect-buffer "a" "2""#, r#"the buffer holds "1""#),
        (r#"expect-sent "absent""#, "does not hold"),
        ("accept", "asked nothing"),
        (r#"request "pilcrow/nothing" {}"#, "unknown method"),
        (r#"file "../out" """#, "not inside"),
    ] {
        let stderr =
            play(&format!("file \"a\" \"1\"\nmodel \"Hi\"\nopen \"a\"\nsend \"Go\"\n{expectation}")).exits(1).stderr;
        assert_has(&stderr, "script:5");
        assert_has(&stderr, why);
    }
}

#[test]
fn a_broken_script_runs_no_step() {
    for (line, why) in [("sned \"Go\"", "sned"), ("send Go", "double quotes"), ("type \"a\"", "3 elements")] {
        let ran = play(&format!("file \"a\" \"\"\n{line}")).exits(1);
        assert_has(&ran.stderr, "script:2");
        assert_has(&ran.stderr, why);
        assert_eq!(ran.stdout, "");
    }
}

#[test]
fn the_demo_fixes_its_project_with_none_of_the_users_set_up() {
    let t = Setup::new().config("mode = 'plan'");
    let ran = pilcrow(&t, &["demo"]).exits(0);
    ["bundled script", "2 failed", "0 failed", "tests pass"].iter().for_each(|part| assert_has(&ran.stderr, part));
    assert_has(ran.stdout, "all four checks pass");
    assert!(t.model.requests().is_empty());
    assert_eq!(t.sh("ls ../tmp ../home"), "../home:\nconfig.toml\n\n../tmp:\n");
}

#[test]
fn the_demo_fails_if_the_project_is_not_fixed() {
    assert_has(pilcrow(&Setup::new(), &["demo", "--mode", "plan"]).exits(1).stderr, "still fail");
}

#[test]
fn the_live_demo_uses_the_users_provider() {
    let t = Setup::new().replies([run("sh test.sh"), say("I see.")]);
    assert_eq!(pilcrow(&t, &["demo", "--live", "--yes"]).exits(0).stdout, "I see.\n");
    assert_has(&t.tool_results()[0], "2 failed");
}
