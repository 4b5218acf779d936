//! `pilcrow run`, with no terminal.

use std::path::PathBuf;
use std::process::Stdio;

use pilcrow::client::model::Hold;
use rustix::process::Signal;

use super::*;

#[test]
fn replies_go_to_stdout_and_progress_to_stderr() {
    let read = say("Looking.").call("read_file", json!({"path": "a.txt"}));
    let t = Setup::new().file("a.txt", "one\n").replies([read, say("It says ").text("one.")]);
    let ran = pilcrow(&t, &["run", "What", "is in it?"]).exits(0);
    assert_eq!(ran.stdout, "Looking.\nIt says one.\n");
    assert_has(&ran.stderr, "read_file a.txt");
    assert_has(t.last_request().text(), "What is in it?");
}

#[test]
fn approvals_are_rejected_with_no_terminal_and_accepted_with_yes() {
    let t = Setup::new().file("menu.txt", MENU).replies([two_hunks(), say("No."), two_hunks(), say("Yes.")]);
    assert_has(pilcrow(&t, &["run", "Go"]).exits(0).stderr, "--yes");
    assert_eq!(t.read("menu.txt"), MENU);
    assert_has(pilcrow(&t, &["run", "--yes", "Go"]).exits(0).stderr, "10 + CAKE");
    assert_eq!(t.read("menu.txt"), MENU.to_uppercase());
}

#[test]
fn yes_does_not_trust_a_repository_and_its_own_flag_does() {
    let t = Setup::new().file(".pilcrow/config.toml", "allow_commands = ['touch']");
    t.model.push([say("Hi."), run("touch made"), say("No."), run("touch made"), say("Yes.")]);
    assert_has(pilcrow(&t, &["run", "--yes", "Go"]).exits(0).stderr, "--trust-workspace");
    pilcrow(&t, &["run", "Go"]).exits(0);
    assert!(!t.exists("made"));
    pilcrow(&t, &["run", "--trust-workspace", "Go"]).exits(0);
    assert!(t.exists("made"));
}

#[test]
fn json_prints_every_event_and_nothing_else() {
    let t = Setup::new().replies([say("Hi\u{9b}\x1b")]);
    let stdout = pilcrow(&t, &["run", "--json", "Go"]).exits(0).stdout;
    assert!(!stdout.contains(['\u{9b}', '\x1b']));
    let events: Vec<Value> = stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(events.iter().any(|event| event["text"] == "Hi\u{9b}\x1b"));
    assert!(events.iter().zip(1..).all(|(event, seq)| event["seq"] == seq), "{stdout}");
    assert_eq!(events.last().unwrap()["type"], "turnEnded");
}

#[test]
fn a_pipe_never_gets_the_text_of_a_request_that_failed() {
    let t = Setup::new().replies([say("Half a rep").cut(), say("A whole reply."), say("Half").cut()]);
    assert_eq!(pilcrow(&t, &["run", "Go"]).exits(0).stdout, "A whole reply.\n");
    assert_eq!(pilcrow(&t, &["run", "--max-retries", "0", "Go"]).exits(1).stdout, "");
}

#[test]
fn escape_codes_from_the_model_and_from_tools_are_not_passed_on() {
    let command = run("printf '\\033[31mred\\033]0;title\\007' # \x1b[2K");
    let t = Setup::new().replies([command, edit("\x1b[1m", "a", "b"), say("a\x1b").text("[2Jb")]);
    let ran = pilcrow(&t, &["run", "--yes", "Go"]).exits(0);
    assert_eq!(ran.stdout, "a␛[2Jb\n");
    assert_has(&ran.stderr, "# ␛[2K");
    assert_lacks(&ran.stderr, "\x1b");
}

#[test]
fn the_exit_code_tells_an_error_from_misuse_and_from_a_guard() {
    let t = Setup::new().replies([Reply::error(401, "bad key"), call("list_dir", json!({}))]);
    assert_has(pilcrow(&t, &["run", "Go"]).exits(1).stderr, "bad key");
    assert_has(pilcrow(&t, &["run", "--max-steps", "1", "Go"]).exits(3).stderr, "stopped");
    assert_has(pilcrow(&t, &["run"]).exits(2).stderr, "no prompt");
    assert_has(pilcrow(&t, &["run", "--mode", "fast", "Go"]).exits(2).stderr, "plan, ask, auto");
    assert_has(pilcrow(&t, &["run", "--set", "max_steps=many", "Go"]).exits(2).stderr, "many");
    assert_has(pilcrow(&t, &["run", "--workspace", "nowhere", "Go"]).exits(1).stderr, "nowhere");
}

#[test]
fn an_interrupt_cancels_the_turn_and_keeps_the_text_so_far() {
    let hold = Hold::default();
    let t = Setup::new().replies([say("Wait.").hold(&hold), say("Going on.")]);
    let running = Running::start(&mut t.pilcrow(&["run", "--json", "Go"]));
    eventually("the text has come", || std::fs::read_to_string(&running.output[0]).unwrap().contains("Wait."));
    running.signal(Signal::INT);
    assert_has(running.finish().exits(130).stdout, r#""reason":"cancelled""#);
    assert!(hold.hung_up(PATIENCE));
    assert_eq!(pilcrow(&t, &["run", "--continue"]).exits(0).stdout, "Going on.\n");
    assert_has(t.last_request().text(), "Wait.");
}

#[test]
fn stdin_is_the_prompt_or_goes_with_it() {
    let t = Setup::new().replies([say("1"), say("2")]);
    pilcrow_reading(&t, &["run"], "\u{feff}Explain café\r\n").exits(0);
    assert_has(t.last_request().text(), "Explain café");
    pilcrow_reading(&t, &["run", "Why?"], "error: line 7").exits(0);
    assert_has(t.last_request().text(), "error: line 7");
    assert_has(t.last_request().text(), "Why?");
    assert_has(pilcrow_reading(&t, &["run", "Why?"], b"\x7fELF\0").exits(1).stderr, "not text");
}

#[test]
fn input_with_no_end_is_refused_at_its_limit() {
    let t = Setup::new();
    let commands: [(&[&str], _); 4] =
        [(&["run", "Why?"], 16), (&["chat"], 16), (&["client", "/dev/stdin"], 16), (&["sessions", "import", "-"], 64)];
    for (arguments, limit) in commands {
        let ran = Running::start(t.pilcrow(arguments).stdin(std::fs::File::open("/dev/zero").unwrap())).finish();
        assert_has(ran.exits(1).stderr, &format!("over the limit of {limit} MiB"));
    }
}

#[test]
fn a_pipe_that_is_never_written_to_does_not_hang_the_run() {
    let t = Setup::new().replies([say("Hi.")]);
    let ran = Running::start(t.pilcrow(&["run", "Go"]).stdin(Stdio::piped())).finish().exits(0);
    assert_has(ran.stderr, "--stdin");
}

#[test]
fn a_named_session_is_continued_and_flags_still_apply() {
    let t = Setup::new().replies([say("Noted."), say("Other."), say("Heron.")]);
    pilcrow(&t, &["run", "--session", "birds", "The word is heron"]).exits(0);
    pilcrow(&t, &["run", "Something else"]).exits(0);
    pilcrow(&t, &["run", "--session", "birds", "--model", "larger", "Which word?"]).exits(0);
    assert_has(t.last_request().text(), "The word is heron");
    assert_lacks(t.last_request().text(), "Something else");
    assert_eq!(t.last_request().json()["model"], "larger");
}

#[test]
fn last_passes_over_a_chat_that_was_left_empty() {
    let t = Setup::new().replies([say("Noted."), say("Heron.")]);
    pilcrow(&t, &["run", "The word is heron"]).exits(0);
    pilcrow(&t, &["chat"]).exits(0);
    assert_has(pilcrow(&t, &["run", "--continue", "--session", "typo"]).exits(1).stderr, "typo");
    pilcrow(&t, &["run", "--last", "Which word?"]).exits(0);
    assert_has(t.last_request().text(), "The word is heron");
}

#[test]
fn flags_reach_the_settings() {
    let t = Setup::new().replies([run("touch a"), run("mkdir b"), say("Done.")]);
    let allow = ["--allow-commands", "touch", "--allow-commands", "mkdir"];
    let more = ["--no-stream", "--set", "disabled_tools=['glob']", "--system-prompt", "Be brief."];
    pilcrow(&t, &[&["run", "Go"], &allow[..], &more].concat()).exits(0);
    assert!(t.exists("a") && t.exists("b"));
    let request = t.last_request();
    assert_ne!(request.json()["stream"], true);
    assert!(!request.tool_names().contains(&"glob".into()));
    assert_has(request.text(), "Be brief.");
}

#[test]
fn it_waits_for_a_job_that_was_moved_to_the_background() {
    let t = Setup::new().replies([run("until [ -e go ]; do sleep 0.02; done; echo built-$((6 * 7))"), say("Waiting.")]);
    t.model.push([say("It is built.")]);
    let running = Running::start(&mut t.pilcrow(&["run", "--yes", "--background-after-ms", "1", "Go"]));
    eventually("the first turn ends", || std::fs::read_to_string(&running.output[0]).unwrap().contains("Waiting."));
    t.write("go", "");
    assert_eq!(running.finish().exits(0).stdout, "Waiting.\nIt is built.\n");
    assert_has(t.last_request().text(), "built-42");
}

#[test]
fn it_stops_a_job_that_began_in_the_background() {
    let server = call(
        "run_command",
        json!({"command": "echo $$ > pid.new; mv pid.new pid; exec sleep 600", "background": true}),
    );
    let t = Setup::new().replies([server, run("until [ -e pid ]; do sleep 0.02; done"), say("Started.")]);
    pilcrow(&t, &["run", "--yes", "Go"]).exits(0);
    eventually("the job is gone", || {
        matches!(t.sh("ps -o stat= -p $(cat pid) || true").trim().chars().next(), None | Some('Z'))
    });
}

#[test]
fn the_time_limit_covers_a_stalled_model_and_the_wait_for_a_job() {
    let t = Setup::new();
    t.model.otherwise(|_| say("Hm").stall());
    assert_has(pilcrow(&t, &["run", "--time-limit", "0.2", "Go"]).exits(3).stderr, "time");
    t.model.otherwise(|request| if request.tool_results().is_empty() { run("sleep 600") } else { say("Waiting.") });
    let ran = pilcrow(&t, &["run", "--yes", "--background-after-ms", "1", "--time-limit", "1", "Go"]);
    assert_has(ran.exits(3).stderr, "time");
}

#[test]
#[ignore = "needs cargo, and the source of the strsim crate that it downloaded"]
fn it_fixes_a_broken_line_in_a_published_crate() {
    let home =
        |variable, folder| std::env::var_os(variable).map_or(std::env::home_dir().unwrap().join(folder), PathBuf::from);
    let t =
        Setup::new().env("CARGO_HOME", home("CARGO_HOME", ".cargo")).env("RUSTUP_HOME", home("RUSTUP_HOME", ".rustup"));
    t.sh(r#"set -- "$CARGO_HOME"/registry/src/*/strsim-0.11.*; cp -R "$1"/. . && echo target > .gitignore"#);
    let (original, right, wrong) =
        (t.read("src/lib.rs"), "usize::from(a_elem != b_elem)", "usize::from(a_elem == b_elem)");
    t.write("src/lib.rs", original.replacen(right, wrong, 1));
    let test = || run("cargo test --offline --lib");
    t.model.push([test(), call("search", json!({"pattern": "pub fn generic_levenshtein"}))]);
    t.model.push_with(|request| {
        let line: u32 = request.tool_results()[1].split(':').nth(1).unwrap().parse().unwrap();
        call("read_file", json!({"path": "src/lib.rs", "offset": line, "limit": 40}))
    });
    t.model.push([edit("src/lib.rs", wrong, right), test(), say("Fixed.")]);

    pilcrow(&t, &["run", "--yes", "--background-after-ms", "60000", "The tests fail"]).exits(0);
    let results = t.tool_results();
    assert_has(&results[0], "test result: FAILED");
    assert_has(&results[2], wrong);
    assert_has(&results[4], "test result: ok");
    assert_eq!(t.read("src/lib.rs"), original);
}
