//! Which commands the built-in search answers, and what sets it apart from the shell.

use pilcrow::protocol::Mode;
use pilcrow::tools::finding::route::parse;

use super::routed;
use crate::harness::*;

#[test]
fn anything_inexact_is_left_for_the_shell() {
    let commands = r#"
        rg x | head
        rg x > out
        rg x 2>/dev/null
        rg "$NAME"
        rg $(cat x)
        rg x *.rs
        rg x ~/src
        rg x; rm a
        rg x &
        LC_ALL=C grep -r x
        ./rg x
        nice rg x
        rg
        rg x -
        rg x ''
        rg -A
        rg -A three x
        rg -e=x
        rg --pre cat x
        rg -U 'a.b'
        rg -r y x
        rg -P x
        rg -q x
        rg -lc x
        rg -ov x
        rg -C1 -A2 x
        rg --json x
        rg --color always x
        rg --hidden=yes x
        grep x
        grep -rP x
        grep -rEF x
        grep -r '\(a\)\1'
        grep -r '\d'
        grep -r '*a'
        grep -r '[:alpha:]'
        grep -r '[A-z]'
        grep -r '[[:punct:]]'
        grep -r '[a'
        grep -rE 'a{1'
        grep -rE 'a+?'
        grep -rE '(?i)a'
        grep -rE 'a)'
        grep -roE 'a|ab'
        grep -rwE '|]'
        grep -r --include=src/a x
        grep -r '--exclude-dir=.*' x .
        find . -delete
        find . -name a -exec rm {} +
        find . -mtime 1
        find -L . -name a
        find . -name
        find . \( -name a
        find . -name a -o
        find . -name a \)"#;
    for command in commands.trim().lines() {
        assert!(parse(command, &[]).is_none(), "{command} was routed");
    }
    assert!(parse(&format!("find . {}-name a", "! ".repeat(400)), &[]).is_none());
}

#[test]
fn no_mixture_of_words_upsets_the_parser() {
    let pieces = r"-e -A -E -r -o -w -- - --include= -name -path ! \( \) -o -a 1 é [ ] [: :] ^ $ \ { } , * | ( ) - a";
    let pieces = Vec::from_iter(pieces.split(' '));
    let mut random = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for _ in 0..3000 {
        let mut command = random.choice(["rg", "grep -r", "grep -rE", "find -name"]).unwrap().to_owned();
        for _ in 0..random.usize(1..4) {
            let word: String = (0..random.usize(1..5)).map(|_| *random.choice(&pieces).unwrap()).collect();
            command += &format!(" '{word}'");
        }
        accepted += usize::from(parse(&command, &[]).is_some());
    }
    assert!((300..2700).contains(&accepted), "{accepted} were accepted");
}

#[test]
fn a_routed_command_needs_no_approval_and_sees_unsaved_text_even_in_plan_mode() {
    for mode in [Mode::Ask, Mode::Plan] {
        let mut t = Setup::new().file("a.txt", "one\n").mode(mode).start();
        t.open("a.txt");
        t.type_after("a.txt", "one", " two");
        for command in ["rg two", "grep -rn two .", "egrep 'two|three' a.txt"] {
            assert_eq!(routed(&mut t, command), "a.txt:1: one two");
        }
        assert_eq!(routed(&mut t, "find . -name '*.txt'"), "a.txt");
    }
}

#[test]
fn wrappers_from_the_settings_are_taken_off() {
    let wrappers = json!({ "wrappers": ["nice", "nice -n 5", "command", ""] });
    let mut t = Setup::new().file("a", "x").setting("search", wrappers).start();
    for command in ["nice rg x", "command nice -n 5 grep -r x"] {
        assert_eq!(routed(&mut t, command), "a:1: x");
    }
}

#[test]
fn a_routed_command_obeys_the_deny_list_and_stays_inside() {
    let setup = Setup::new().file(".env", "TOKEN=dummy-41").file("d/a", "TOKEN").file("../outside/b", "TOKEN private");
    setup.sh("ln -s .env settings; ln -s ../outside away; ln -s d alias");
    let mut t = setup.start();
    for command in ["grep -r TOKEN .", "rg -uuu TOKEN"] {
        assert_eq!(routed(&mut t, command), "d/a:1: TOKEN");
    }
    for command in ["grep -R TOKEN .", "rg -L --hidden TOKEN"] {
        assert_eq!(
            routed(&mut t, command),
            "alias/a:1: TOKEN\nd/a:1: TOKEN\n[Not followed out of the workspace: away.]"
        );
    }
    for command in ["grep TOKEN .env", "rg TOKEN settings", "rg -g .env TOKEN", "find . -name .env"] {
        assert_has(routed(&mut t, command), "deny list");
    }
    assert_lacks(t.tool_results().concat(), "dummy-41");
}

#[test]
fn what_depends_on_the_machine_is_asked_about() {
    let setup = Setup::new().file("d/a", "x").file("../outside/b", "x").env("RIPGREP_CONFIG_PATH", "ripgreprc");
    setup.sh("ln -s d link");
    let mut t = setup.start();
    for command in ["grep -r x ../outside", "grep x d", "find link", "rg x"] {
        t.model.push([run(command), say("Done.")]);
        let turn = t.turn_answering("Go", pilcrow::protocol::Decision::Reject);
        assert_eq!(turn.approvals().len(), 1, "{command}");
    }
    assert_eq!(routed(&mut t, "rg --no-config x"), "d/a:1: x");
}

#[test]
fn ignored_files_are_searched_when_the_command_or_a_setting_asks() {
    let setup = Setup::new().file(".ignore", "out").file("out/a", "built");
    let mut t = setup.start();
    assert_has(routed(&mut t, "rg built"), "No matches found.\n[Ignored and hidden files, such as ");
    for command in ["rg -u built", "rg --no-ignore built", "grep -r built"] {
        assert_eq!(routed(&mut t, command), "out/a:1: built");
    }
    assert_eq!(routed(&mut setup.setting("search", json!({ "ignored": true })).start(), "rg built"), "out/a:1: built");
}

#[test]
fn the_caps_are_settings() {
    let caps = json!({ "max_matches": 2, "max_line_bytes": 4 });
    let mut t = Setup::new().file("a", "0\nx123456\n2\n3\n4\nx\nx\n").setting("search", caps).start();
    let rows = "a-1- 0\na:2: x123[3 bytes cut]\n--\na-5- 4\na:6: x\n[Cut to the first 2 of 3 matches.";
    assert_has(routed(&mut t, "rg -B1 x"), rows);
}

#[test]
fn a_search_that_runs_out_of_time_says_so() {
    let setup = Setup::new().setting("search", json!({ "timeout_ms": 1 }));
    // A sparse terabyte takes no room, and cannot be read in time.
    std::fs::File::create(setup.path("huge")).unwrap().set_len(1 << 40).unwrap();
    assert_has(routed(&mut setup.start(), "grep x huge"), "The search ran out of time");
}

#[test]
fn a_mistake_in_a_routed_command_names_its_cause() {
    let mut t = Setup::new().start();
    for (command, cause) in
        [("rg 'a('", "unclosed group"), ("rg -t nonsense a", "unrecognized file type"), ("find gone", "does not exist")]
    {
        assert_has(routed(&mut t, command), cause);
    }
}
