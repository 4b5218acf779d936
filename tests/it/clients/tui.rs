//! `pilcrow chat --tui`.

use pilcrow::client::model::Hold;

use super::tmux::Tmux;
use super::*;

fn tui(t: &Setup, flags: &str) -> Tmux {
    let tmux = Tmux::start(t, &format!("pilcrow chat --tui {flags}"));
    tmux.wait_for("Ask something");
    tmux
}

#[test]
#[ignore = "needs tmux"]
fn a_turn_with_thinking_an_approval_and_markdown_then_a_cancel() {
    let first = Reply::default().thinking("a private thought").call("read_file", json!({"path": "absent"}));
    let t = Setup::new().file("menu.txt", MENU).replies([
        first,
        two_hunks(),
        say("- **Edited**\x1b]2;owned\x07"),
        say("Hm").stall(),
    ]);
    let tmux = tui(&t, "");
    tmux.enter("Capitals, please");
    assert_has(tmux.wait_for("Accept hunk 1 of 2?"), "10 + CAKE");
    tmux.press(&["Tab", "y"]);
    tmux.wait_for("Accept hunk 2 of 2?");
    tmux.press(&["n"]);
    let screen = tmux.wait_for("± menu.txt +1 -1");
    ["✗ read_file absent", "✓ edit_file menu.txt", "• Edited␛]2;owned␇", " out"]
        .iter()
        .for_each(|it| assert_has(&screen, it));
    assert_lacks(screen, "private");
    assert_eq!(t.read("menu.txt"), MENU.replace("soup", "SOUP"));
    tmux.press(&["C-t"]);
    tmux.wait_for("a private thought");

    tmux.enter("More");
    tmux.wait_for("Hm");
    tmux.press(&["C-c"]);
    tmux.wait_for("Cancelled.");
    tmux.press(&["C-c"]);
    tmux.exits(130);
}

#[test]
#[ignore = "needs tmux"]
fn a_sentence_in_progress_cannot_answer_an_approval() {
    let hold = Hold::default();
    let t = Setup::new()
        .replies([say("Wait").hold(&hold).call("run_command", json!({"command": "touch made"})), say("Fine.")]);
    let tmux = tui(&t, "");
    tmux.enter("Go");
    tmux.press(&["-l", "not that wa"]);
    tmux.wait_for("not that wa");
    hold.release();
    tmux.wait_for("Run it?");
    tmux.enter("y");
    tmux.wait_for("Fine.");
    assert!(!t.exists("made"));
    assert_has(&t.tool_results()[0], "not that way");
}

#[test]
#[ignore = "needs tmux"]
fn an_approval_takes_no_key_until_the_user_turns_to_it_and_the_next_one_does_not_either() {
    let t = Setup::new().replies([run("touch first"), run("touch second"), run("touch third"), say("Fine.")]);
    let tmux = tui(&t, "");
    tmux.enter("Go");
    tmux.wait_for("$ touch first");
    tmux.press(&["Enter"]);
    tmux.enter("yes @nothing\tAnd also");
    tmux.wait_for("$ touch second");
    tmux.press(&["Tab", "y"]);
    tmux.wait_for("$ touch third");
    tmux.enter("y");
    tmux.wait_for("Fine.");
    assert_eq!(["first", "second", "third"].map(|name| t.exists(name)), [false, true, false]);
    assert_has(&t.tool_results()[0], "yes @nothingAnd also");
}

#[test]
#[ignore = "needs tmux"]
fn scrolling_up_with_keys_and_the_wheel_reaches_the_start_of_a_long_session() {
    let tmux = tui(&Setup::new().stored_session(1200), "--last");
    assert_lacks(tmux.wait_for("Answer 60."), "Answer 58.");
    tmux.press(&["-l", &"\x1b[<64;5;5M".repeat(12)]);
    tmux.wait_for("Answer 58.");
    tmux.press(&["PageUp"; 60]);
    tmux.wait_for("Prompt 1.");
}

#[test]
#[ignore = "needs tmux"]
fn paste_scrolling_and_resizing_work() {
    let long: String = (1..=100).map(|number| format!("row-{number}-end\n")).collect();
    let t = Setup::new().replies([say(&format!("{long}{}", "word ".repeat(16)))]);
    let tmux = tui(&t, "");
    tmux.paste("first line\nsecond line");
    tmux.wait_for("second line");
    tmux.press(&["Enter"]);
    assert_lacks(tmux.wait_for("word word"), "row-1-end");
    assert_has(t.last_request().text(), "first line\nsecond line");
    tmux.press(&["PageUp"; 4]);
    tmux.wait_for("row-1-end");
    tmux.press(&["Escape"]);
    tmux.wait_for("row-100-end");
    tmux.command(&["resize-window", "-x", "3", "-y", "2"]);
    tmux.command(&["resize-window", "-x", "30", "-y", "20"]);
    tmux.wait_until("every word, wrapped", |screen| screen.matches("word").count() == 16 && screen.contains('╮'));
    tmux.press(&["C-d"]);
    tmux.exits(0);
}

#[test]
#[ignore = "needs tmux"]
fn jobs_are_shown_and_a_signal_restores_the_terminal() {
    let t = Setup::new()
        .replies([call("run_command", json!({"command": "sleep 600", "background": true})), say("Started.")]);
    let tmux = tui(&t, "--yes");
    tmux.enter("Go");
    tmux.wait_for("» bg-1");
    t.sh("kill $(cat ../pid)");
    tmux.exits(143);
}

#[test]
#[ignore = "needs tmux"]
fn the_menu_completes_files_and_commands_and_new_switches_session() {
    let t = Setup::new().file("notes/birds.txt", "heron\n").replies([say("Seen.")]);
    let tmux = tui(&t, "");
    tmux.press(&["-l", "Read @bir"]);
    tmux.wait_for("@notes/birds.txt");
    tmux.press(&["Tab", "Enter"]);
    tmux.wait_for("Seen.");
    tmux.wait_for("Ask something");
    assert_has(t.last_request().text(), "heron");
    tmux.enter("/new");
    tmux.wait_until("an empty chat", |screen| !screen.contains("Seen."));
}

#[test]
#[ignore = "needs tmux"]
fn the_end_of_the_server_restores_the_terminal_and_is_reported() {
    let t = Setup::new();
    let tmux = tui(&t, "");
    t.sh("kill -9 $(pgrep -P $(cat ../pid))");
    tmux.exits(1);
    tmux.wait_for("the server ended");
}
