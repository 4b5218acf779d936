//! Starting turns and deciding approvals in a source file.

use pilcrow::protocol::{EndReason, Range};

use super::{plain, titles};
use crate::harness::*;

const TWO: &str = "a = 1\n\n\n\n\n\n\n\nb = 1\n";

fn edit_both() -> Reply {
    call("edit_file", json!({"path": "a.py", "old_text": "1", "new_text": "2", "replace_all": true}))
}

#[test]
fn a_comment_comes_first_and_starts_a_turn_with_the_unsaved_code() {
    let mut t = plain().file("a.py", "def load():\n    pass\n").replies([say("Done, it is async.\nMore.")]).start();
    t.open("a.py");
    t.type_after("a.py", "load():\n", "    # pilcrow: make this async 😀\n");
    let range = t.editor().find("a.py", "make this").unwrap();
    let actions = t.actions_in("a.py", range, json!({"diagnostics": [{"range": range, "message": "unused"}]}));
    assert_eq!(
        titles(&actions),
        ["make this async 😀", "Fix “unused”", "Explain the selection", "Improve the selection", "Open the chat"]
    );
    let offered = t.initialized["capabilities"]["executeCommandProvider"]["commands"].as_array().unwrap().clone();
    assert!(actions.iter().all(|action| offered.contains(&action["command"]["command"])));

    t.choose(&actions, "make this async");
    assert_eq!(t.status("Done")["message"], "pilcrow: Done, it is async.");
    let prompt = t.last_request().text();
    assert_has(&prompt, "the comment at a.py:2");
    assert_has(&prompt, "def load():\n    # pilcrow: make this async 😀\n    pass");
}

#[test]
fn a_comment_brings_15_lines_above_and_45_below() {
    let lines = |word: &str| (1..=50).map(|number| format!("{word} {number}\n")).collect::<String>();
    let mut t =
        plain().file("a.py", lines("above") + "# pilcrow: go\n" + &lines("below")).replies([say("Done.")]).start();
    t.open("a.py");
    t.choose(&t.actions_at("a.py", "# pilcrow"), "go");
    t.status("Done");
    assert_has(t.last_request().text(), "```\nabove 36\n");
    assert_has(t.last_request().text(), "below 45\n```");
}

#[test]
fn a_diagnostic_and_a_selection_start_turns() {
    let mut t = plain().file("a.py", "x = y\nz = 3\n").replies([say("Fixed."), say("Better.")]).start();
    t.open("a.py");
    let range = t.editor().find("a.py", "y").unwrap();
    let problems =
        json!([{"range": range, "message": "y is undefined"}, {"range": range, "message": "-x", "source": "pilcrow"}]);
    let actions = t.actions_in("a.py", range, json!({"diagnostics": problems}));
    assert_eq!(titles(&actions), ["Fix “y is undefined”", "Open the chat"], "a block cursor is no selection");
    t.choose(&actions, "Fix");
    t.status("Fixed.");
    assert_has(t.last_request().text(), "y is undefined");

    t.choose(&t.actions("a.py", "z = 3"), "Improve");
    t.status("Better.");
    assert_has(t.last_request().text(), "a.py:2:\n```\nz = 3\n```");
}

#[test]
fn hunks_are_hints_that_follow_typing_and_are_decided_and_undone_one_by_one() {
    let mut t = plain().file("a.py", TWO).replies([edit_both(), say("Done.")]).start();
    t.open("a.py");
    t.send("Through the extension");
    t.approval();
    let hints = t.hints("a.py", 2);
    let range = json!({"start": {"line": 8, "character": 0}, "end": {"line": 8, "character": 5}});
    assert_eq!(hints[1], json!({"range": range, "severity": 4, "source": "pilcrow", "message": "-b = 1\n+b = 2"}));

    t.type_after("a.py", "a = 1\n\n\n\n", "#\n");
    while t.hints("a.py", 2)[1]["range"]["start"]["line"] != 9 {}
    let at = json!({"textDocument": {"uri": t.uri("a.py")}, "position": {"line": 9, "character": 2}});
    assert_eq!(t.raw("textDocument/hover", at).unwrap()["contents"]["value"], "```diff\n-b = 1\n+b = 2\n```");

    let actions = t.actions_at("a.py", "b = 1");
    assert_eq!(titles(&actions)[..3], ["Accept this hunk", "Reject this hunk", "Accept all 2 hunks (Edit a.py)"]);
    t.choose(&actions, "Accept this hunk");
    t.hints("a.py", 1);
    t.choose(&t.actions_at("a.py", "a = 1"), "Reject this hunk");
    t.hints("a.py", 0);
    t.finish().done();
    assert_eq!(t.buffer("a.py"), "a = 1\n\n\n\n#\n\n\n\n\nb = 2\n");

    t.choose(&t.actions_at("a.py", "b = 2"), "Undo this hunk");
    t.status("Undone");
    assert_eq!(t.buffer("a.py"), "a = 1\n\n\n\n#\n\n\n\n\nb = 1\n");
    assert_eq!(titles(&t.actions_at("a.py", "b = 1")), ["Open the chat"]);
}

#[test]
fn a_hunk_in_another_file_can_be_reached_and_a_new_file_accepted_from_anywhere() {
    let create = call("write_file", json!({"path": "new.py", "content": "n = 1\n"}));
    let mut t = plain().file("a.py", TWO).file("here.py", "x\n").replies([edit_both(), create, say("Done.")]).start();
    t.take_over("window/showDocument");
    t.open("here.py");
    t.send("Go");
    t.approval();
    t.choose(&t.actions_at("here.py", "x"), "Go to the next hunk");
    assert_eq!(t.held("window/showDocument").params["uri"], t.uri("a.py"));
    t.execute("pilcrow.accept");
    assert_eq!(t.hints("new.py", 1)[0]["message"], "Create new.py\n+n = 1");
    t.choose(&t.actions_at("here.py", "x"), "Accept the edit (Create new.py)");
    t.hints("new.py", 0);
    eventually("the turn has ended", || titles(&t.actions_at("here.py", "x"))[0].starts_with("Undo"));
    assert_eq!((t.read("a.py"), t.read("new.py")), (TWO.replace('1', "2"), "n = 1\n".into()));

    t.execute("pilcrow.undo");
    t.status("Undone");
    assert_eq!((t.read("a.py"), t.exists("new.py")), (TWO.into(), false));
}

#[test]
fn a_command_asks_for_the_edited_buffer_to_be_saved() {
    let replies = [edit("a.py", "x = 1", "x = 2"), run("cp a.py seen"), say("Done.")];
    let mut t = plain().file("a.py", "x = 1\n# pilcrow: go\n").replies(replies).start();
    t.open("a.py");
    t.choose(&t.actions_at("a.py", "# pilcrow"), "go");
    t.status("Edit a.py?");
    t.choose(&t.actions_at("a.py", "x = 1"), "Accept this hunk");
    t.status("Run `cp a.py seen`? Save a.py first");
    while !t.hints("a.py", 1)[0]["message"].as_str().unwrap().contains("cp a.py seen\nSave a.py first") {}
    assert_eq!(titles(&t.actions_at("a.py", "x"))[0], "Accept the command `cp a.py seen` (not saved: a.py)");

    t.save("a.py");
    let actions = t.actions_at("a.py", "x");
    assert_eq!(titles(&actions)[0], "Accept the command `cp a.py seen`");
    t.choose(&actions, "Accept");
    t.status("Done.");
    assert_has(t.read("seen"), "x = 2");
}

#[test]
fn a_command_cannot_hide_a_part_of_itself() {
    let mut t = plain().file("a.py", "x\n").replies([run("echo hi\ntouch b \u{1b}[2K\u{202e}"), say("Fine.")]).start();
    t.open("a.py");
    t.send("Go");
    t.approval();
    let actions = t.actions_at("a.py", "x");
    assert_eq!(titles(&actions)[0], "Accept the command `echo hi ⏎ touch b ␛[2K\\u{202e}`");
    t.choose(&actions, "Reject");
    t.finish().done();
    assert!(!t.exists("b"));
}

#[test]
fn progress_shows_the_work_until_it_is_cancelled() {
    let setup = Setup::new().capabilities(json!({"window": {"workDoneProgress": true}}));
    let mut t = setup.file("a.py", "# pilcrow: go\n").replies([say("Hm").stall()]).start();
    t.take_over("window/workDoneProgress/create");
    t.open("a.py");
    t.choose(&t.actions_at("a.py", "#"), "go");
    let create = t.held("window/workDoneProgress/create");
    t.link.respond(&create, Ok(Value::Null));
    let mut progress = t.notification("$/progress");
    assert_eq!((&progress["token"], &progress["value"]["kind"]), (&create.params["token"], &json!("begin")));
    while progress["value"]["message"] != "replying" {
        progress = t.notification("$/progress");
    }
    t.follow_turn();
    t.choose(&t.actions_at("a.py", "#"), "Cancel the turn");
    assert_eq!(t.finish().reason, EndReason::Cancelled);
    assert_eq!(t.notification("$/progress")["value"]["kind"], "end");
}

#[test]
fn secret_and_outside_files_get_no_actions() {
    let comment = "# pilcrow: read this\n";
    let paths = [".env", "vault/a.py", "../user/a.py"];
    let t = paths.iter().fold(plain().setting("deny", ["vault/"]), |setup, path| setup.file(path, comment)).start();
    std::os::unix::fs::symlink(".env", t.path("link.py")).unwrap();
    for path in paths.into_iter().chain(["link.py"]) {
        t.open(path);
        assert_eq!(t.actions(path, "read this"), [] as [Value; 0], "{path}");
    }
}

#[test]
fn a_client_with_the_extension_is_left_alone() {
    let mut t =
        Setup::new().file("a.py", "# pilcrow: go\n").replies([edit("a.py", "go", "gone"), say("Done.")]).start();
    for provider in ["codeActionProvider", "hoverProvider", "executeCommandProvider"] {
        assert_eq!(t.initialized["capabilities"][provider], Value::Null);
    }
    t.open("a.py");
    t.turn_answering("Go", pilcrow::protocol::Decision::Accept).done();
    let params =
        json!({"textDocument": {"uri": t.uri("a.py")}, "range": Range::default(), "context": {"diagnostics": []}});
    assert_eq!(t.raw("textDocument/codeAction", params).unwrap(), Value::Null);
}

#[test]
fn faults_are_named() {
    let mut t = plain().file("a.py", "# pilcrow: go\n").replies([Reply::error(401, "bad key")]).start();
    assert_has(
        t.raw("workspace/executeCommand", json!({"command": "pilcrow.fly"})).unwrap_err().message,
        "pilcrow.fly",
    );
    let misspelt = json!({"command": "pilcrow.accept", "arguments": [{"hunk": ["h1"]}]});
    assert_has(t.raw("workspace/executeCommand", misspelt).unwrap_err().message, "unknown field `hunk`");
    t.execute("pilcrow.accept");
    t.status("nothing is waiting");
    t.execute("pilcrow.chat");
    t.status("pilcrow-chat.md to chat");
    t.open("a.py");
    t.choose(&t.actions_at("a.py", "#"), "go");
    assert_eq!(t.status("bad key")["type"], 1);
    t.write("../home/config.toml", "mode = ");
    assert!(t.actions_at("a.py", "#").is_empty());
    t.status("config.toml");
}

#[test]
fn a_long_hunk_is_cut_in_its_hint_and_on_hover() {
    let new = "y".repeat(1001) + &"\nz".repeat(1000);
    let mut t = plain().file("a", "one\n").replies([edit("a", "one", &new)]).start();
    t.open("a");
    t.send("Go");
    let hint = t.hints("a", 1)[0]["message"].as_str().unwrap().to_owned();
    assert_eq!(hint, format!("-one\n+{}…{}\n+… 971 more lines", "y".repeat(1000), "\n+z".repeat(29)));
    let at = json!({"textDocument": {"uri": t.uri("a")}, "position": {"line": 0, "character": 0}});
    assert_has(t.raw("textDocument/hover", at).unwrap()["contents"]["value"].as_str().unwrap(), "+… 1 more lines");
}
