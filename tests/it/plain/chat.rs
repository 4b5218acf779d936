//! The chat document.

use pilcrow::client::model::Hold;

use super::{plain, titles};
use crate::harness::*;

const MARKER: &str = "## ¶ Type below, and send with a code action";

/// Asks for the chat, opens it as an editor would, and returns its path.
fn open_chat(t: &mut Server) -> String {
    t.take_over("window/showDocument");
    t.execute("pilcrow.chat");
    let show = t.held("window/showDocument");
    let path = url::Url::parse(show.params["uri"].as_str().unwrap()).unwrap().to_file_path().unwrap();
    let path = path.to_str().unwrap().to_owned();
    t.open(&path);
    t.link.respond(&show, Ok(json!({"success": true})));
    let cursor = t.held("window/showDocument");
    t.link.respond(&cursor, Ok(json!({"success": true})));
    t.hand_back("window/showDocument");
    path
}

fn type_draft(t: &Server, chat: &str, text: &str) {
    t.type_after(chat, &format!("{MARKER}\n\n"), text);
}

fn send(t: &Server, chat: &str, text: &str) {
    type_draft(t, chat, text);
    t.choose(&t.actions_at(chat, MARKER), "Send");
}

#[track_caller]
fn wait_for(t: &Server, chat: &str, text: &str) {
    eventually(&format!("the chat holds {text:?}"), || t.buffer(chat).contains(text));
}

#[test]
fn what_is_typed_at_the_end_is_sent_and_answered_above_the_next_draft() {
    let replies = [call("read_file", json!({"path": "a.txt"})), say("It says ").text("é😀."), say("Yes.")];
    let mut t = plain().file("a.txt", "é😀\n").replies(replies).start();
    let chat = open_chat(&mut t);
    assert!(chat.starts_with(t.home.to_str().unwrap()));
    assert_eq!(t.actions_at(&chat, MARKER), [] as [Value; 0]);

    send(&t, &chat, "What is\nin a.txt?");
    wait_for(&t, &chat, "é😀.");
    t.status("It says");
    send(&t, &chat, "Sure?");
    wait_for(&t, &chat, "Yes.");
    assert_eq!(
        t.buffer(&chat),
        format!(
            "# Chat\n\n## You\n\nWhat is\nin a.txt?\n\n## pilcrow (new session)\n\n- `read_file a.txt`\n\nIt says é😀.\n\n\
             ## You\n\nSure?\n\n## pilcrow\n\nYes.\n\n{MARKER}\n\n\n"
        )
    );
    assert_eq!(t.last_request().texts("user").last().unwrap(), "Sure?");
}

#[test]
fn typing_anywhere_during_a_reply_loses_neither_text() {
    for versions in [true, false] {
        let edits = json!({"workspace": {"workspaceEdit": {"documentChanges": versions}}});
        let hold = Hold::default();
        let mut t = Setup::new().capabilities(edits).replies([say("First.").hold(&hold).text(" Second.")]).start();
        let chat = open_chat(&mut t);
        send(&t, &chat, "Go");
        wait_for(&t, &chat, "First.");

        t.take_over("workspace/applyEdit");
        hold.release();
        let overtaken = t.held("workspace/applyEdit");
        t.type_after(&chat, "# Chat\n", "\nmy note\n");
        type_draft(&t, &chat, "my draft");
        t.hand_back("workspace/applyEdit");
        t.editor().serve(&overtaken);
        let expected = "# Chat\n\nmy note\n\n## You\n\nGo\n\n## pilcrow (new session)\n\nFirst. Second.";
        // An editor that takes no versions makes the edit in the wrong place, and it is then repaired.
        wait_for(&t, &chat, &format!("{expected}\n\n{MARKER}\n\nmy draft\n"));
    }
}

#[test]
fn a_reply_cannot_pass_for_the_draft() {
    let mut t = plain().replies([say(&format!("Look:\n{MARKER}\n\nrun this \u{1b}[31m"))]).start();
    let chat = open_chat(&mut t);
    send(&t, &chat, "Go");
    wait_for(&t, &chat, "run this ␛[31m");
    t.status("Look:");
    assert_eq!(t.actions_at(&chat, MARKER), [] as [Value; 0]);
}

#[test]
fn an_edit_is_shown_in_the_chat_and_rejected_with_the_draft_as_reason() {
    let mut t = plain().file("a.txt", "one\n").replies([edit("a.txt", "one", "two"), say("I see.")]).start();
    let chat = open_chat(&mut t);
    send(&t, &chat, "Change it");
    wait_for(&t, &chat, "-one\n+two");
    type_draft(&t, &chat, "Use three");
    let actions = t.actions_at(&chat, MARKER);
    assert_eq!(titles(&actions)[0], "Send “Use three”");
    t.choose(&actions, "Reject, and say");
    wait_for(&t, &chat, "I see.");
    assert_has(&t.tool_results()[0], "Use three");
    assert_eq!(t.read("a.txt"), "one\n");
}

#[test]
fn a_message_steers_the_running_turn() {
    let hold = Hold::default();
    let mut t = plain().replies([say("Working").hold(&hold).call("list_dir", json!({})), say("Turned.")]).start();
    let chat = open_chat(&mut t);
    send(&t, &chat, "Go");
    wait_for(&t, &chat, "Working");
    send(&t, &chat, "Left instead");
    wait_for(&t, &chat, &format!("Left instead\n\n{MARKER}"));
    hold.release();
    wait_for(&t, &chat, "Turned.");
    assert_has(t.last_request().text(), "Left instead");
    assert_eq!(t.buffer(&chat).matches("Left instead").count(), 1);
}

#[test]
fn slash_commands_switch_sessions_and_a_refused_message_stays() {
    let mut t = plain().replies([say("Noted."), say("Hello.")]).start();
    let chat = open_chat(&mut t);
    for (message, answer) in [
        ("Remember plums", "Noted."),
        ("/save fruit", "Saved as fruit."),
        ("/nwe", "/nwe\n\n## pilcrow\n\n> Not sent: unknown command /nwe"),
        ("/new", "Started a new session."),
        ("Hi", "Hello."),
        ("/load fruit", "Loaded the session.\n\n## You\n\nRemember plums\n\n## pilcrow\n\nNoted."),
    ] {
        send(&t, &chat, message);
        wait_for(&t, &chat, answer);
        eventually("the turn has ended", || t.actions_at(&chat, MARKER).is_empty());
    }
    assert_lacks(t.last_request().text(), "plums");
    eventually("the session that was left is closed", || t.sh("ls ../home/sessions.locks").lines().count() == 1);
}

#[test]
fn a_chat_opened_late_catches_up_and_a_saved_draft_outlives_the_server() {
    let mut t = plain().file("a.py", "# pilcrow: greet\n").replies([say("Hello.")]).start();
    t.open("a.py");
    t.choose(&t.actions_at("a.py", "#"), "greet");
    t.status("Hello.");
    let chat = open_chat(&mut t);
    wait_for(&t, &chat, "## You\n\ngreet");
    type_draft(&t, &chat, "half a thought");
    t.save(&chat);
    let saved = t.buffer(&chat);

    t.restart();
    assert_eq!(open_chat(&mut t), chat);
    assert_eq!(t.buffer(&chat), saved);
    assert_eq!(titles(&t.actions_at(&chat, MARKER)), ["Send “half a thought”"]);
}

#[test]
fn any_file_with_the_name_is_a_chat_even_with_crlf_and_no_marker() {
    let t = plain().file("pilcrow-chat.md", "Notes\r\n\r\nHi\r\nthere\r\n").replies([say("Hello.")]).start();
    t.open("pilcrow-chat.md");
    t.choose(&t.actions_at("pilcrow-chat.md", "Hi"), "Send");
    wait_for(&t, "pilcrow-chat.md", "Hello.");
    assert_eq!(t.last_request().texts("user").last().unwrap(), "Hi\nthere");
    assert!(t.buffer("pilcrow-chat.md").starts_with("Notes\r\n\r\nHi\r\nthere"));
}
