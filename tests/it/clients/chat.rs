//! `pilcrow chat`, and `pilcrow run` on a terminal.

use super::tmux::Tmux;
use super::*;

fn chat(t: &Setup, line: &str) -> Tmux {
    let tmux = Tmux::start(t, line);
    tmux.wait_for_prompt("›");
    tmux
}

/// Sends a prompt, and waits for `expected` and the next prompt.
#[track_caller]
fn exchange(tmux: &Tmux, line: &str, expected: &str) {
    tmux.enter(line);
    tmux.wait_for(expected);
    tmux.wait_for_prompt("›");
}

#[test]
fn piped_input_is_one_prompt_a_line() {
    let t = Setup::new().replies([say("One."), say("Two.")]);
    assert_eq!(pilcrow_reading(&t, &["chat"], "first\r\n\r\nsecond\r\n").exits(0).stdout, "One.\nTwo.\n");
    assert_has(t.last_request().text(), "One.");
}

#[test]
#[ignore = "needs tmux"]
fn hunks_are_decided_one_by_one_and_a_turn_is_cancelled() {
    let t = Setup::new().file("menu.txt", MENU).replies([two_hunks(), say("Edited."), say("Thinking it over").stall()]);
    let tmux = chat(&t, "pilcrow");
    tmux.enter("Capitals, please");
    assert_lacks(tmux.wait_for("Accept hunk 1 of 2?"), "CAKE");
    assert!(tmux.styled().lines().any(|line| line.contains("SOUP") && line.contains("\x1b[38;5;2m")));
    tmux.enter("n");
    assert_has(tmux.wait_for("Accept hunk 2 of 2?"), "10 + CAKE");
    exchange(&tmux, "y", "Edited.");
    assert_eq!(t.read("menu.txt"), MENU.replace("cake", "CAKE"));

    tmux.enter("More");
    tmux.wait_for("Thinking it over");
    tmux.press(&["C-c"]);
    tmux.wait_for("Cancelled.");
    tmux.wait_for_prompt("›");
    tmux.press(&["C-c"]);
    tmux.exits(130);
}

#[test]
#[ignore = "needs tmux"]
fn keys_typed_before_a_question_do_not_answer_it() {
    let hold = pilcrow::client::model::Hold::default();
    let t = Setup::new()
        .replies([say("Wait").hold(&hold).call("run_command", json!({"command": "touch made"})), say("Fine.")]);
    let tmux = chat(&t, "pilcrow chat");
    tmux.enter("Go");
    tmux.wait_for("Wait");
    tmux.enter("y");
    tmux.press(&["-l", "not that wa"]);
    tmux.wait_for("not that wa");
    hold.release();
    tmux.wait_for("Run it?");
    tmux.enter("y");
    tmux.wait_for("it is no answer");
    tmux.wait_for_prompt("?]");
    tmux.enter("f");
    tmux.wait_for_prompt("Feedback:");
    exchange(&tmux, "use make", "Fine.");
    assert!(!t.exists("made"));
    assert_has(&t.tool_results()[0], "use make");
}

#[test]
#[ignore = "needs tmux"]
fn a_named_session_and_the_history_come_back_and_commands_complete() {
    let t = Setup::new().replies([say("Noted.")]);
    let tmux = chat(&t, "pilcrow chat --session birds; clear; export NO_COLOR=1; pilcrow chat --session birds");
    exchange(&tmux, "The word is heron", "Noted.");
    tmux.press(&["-l", "/usa\t"]);
    tmux.wait_for_prompt("/usage");
    tmux.press(&["C-u", "C-d"]);
    eventually("the second chat starts", || !tmux.styled().contains('\x1b') && tmux.screen().trim_end().ends_with('›'));
    assert_has(tmux.screen(), "Noted.");
    tmux.press(&["Up"]);
    tmux.wait_for_prompt("› The word is heron");
    tmux.press(&["C-u"]);
    exchange(&tmux, "/mode plan", "plan");
    tmux.press(&["C-d"]);
    tmux.exits(0);
}

#[test]
#[ignore = "needs tmux"]
fn a_job_that_ends_at_the_prompt_is_announced() {
    let job = call("run_command", json!({"command": "until [ -e go ]; do sleep 0.02; done", "background": true}));
    let t = Setup::new().replies([job, say("Started."), say("It has finished."), say("Welcome.")]);
    let tmux = chat(&t, "pilcrow --yes");
    exchange(&tmux, "Go", "Started.");
    t.write("go", "");
    tmux.wait_for("Press Enter");
    t.model_request(3);
    exchange(&tmux, "Thanks", "Welcome.");
    assert_has(tmux.screen(), "It has finished.");
    t.sh("kill $(cat ../pid)");
    tmux.exits(143);
}

#[test]
#[ignore = "needs tmux"]
fn run_asks_on_the_terminal_while_its_input_and_output_are_piped() {
    let t = Setup::new().file("menu.txt", MENU).replies([two_hunks(), say("Edited.")]);
    let tmux = Tmux::start(&t, "echo context | pilcrow run Go > ../out");
    tmux.wait_for("Accept hunk 1 of 2?");
    tmux.enter("a");
    tmux.exits(0);
    assert_eq!([t.read("menu.txt"), t.read("../out")], [MENU.to_uppercase(), "Edited.\n".into()]);
}
