//! Proposals while the user types, and editors that misbehave.

use pilcrow::protocol::{Approval, Decision, EventKind, Mode};

use crate::harness::*;

pub fn numbered(count: usize) -> String {
    (1..=count).map(|line| format!("line {line}.\n")).collect()
}

/// A proposal to capitalise lines 2, 10 and 18 of twenty.
fn three_hunks(setup: Setup, is_open: bool) -> (Server, Approval) {
    let new =
        numbered(20).replace("line 2.", "LINE 2.").replace("line 10.", "LINE 10.").replace("line 18.", "LINE 18.");
    let mut t = setup.file("a", numbered(20)).replies([edit("a", &numbered(20), &new), say("ok")]).start();
    if is_open {
        t.open("a");
    }
    t.send("go");
    let approval = t.approval();
    (t, approval)
}

fn capitals(text: &str) -> Vec<&str> {
    text.lines().filter(|line| line.contains("LINE")).collect()
}

#[test]
fn a_proposal_is_a_workspace_edit_with_a_diff() {
    let (t, approval) = three_hunks(Setup::new(), true);
    assert_has(&approval.files[0].diff, "--- a/a\n+++ b/a\n@@ -1,5 +1,5 @@\n line 1.\n-line 2.\n+LINE 2.\n");
    assert_eq!(t.buffer("a"), numbered(20));
    t.editor().apply(&approval.edit.unwrap()).unwrap();
    assert_eq!(capitals(&t.buffer("a")).len(), 3);
}

#[test]
fn hunks_follow_typing_and_are_decided_one_at_a_time() {
    let (mut t, first) = three_hunks(Setup::new(), true);
    t.type_after("a", "", &"typed\n".repeat(100));
    let mut updates = 1;
    while t.approval().files[0].hunks[1].range.start.line != 109 {
        updates += 1;
    }
    assert!(updates < 100, "{updates} events for 600 keys");
    assert!(t.answer_hunks(&first, Decision::Accept, &[1]).conflicts.is_empty());
    assert_eq!(capitals(&t.buffer("a")), ["LINE 10."]);
    let reject = |hunk: &str| json!({"approvalId": first.approval_id, "decision": "reject", "hunks": [hunk], "feedback": "too loud"});
    assert_has(t.raw("pilcrow/approval/answer", reject("nope")).unwrap_err().message, "unknown hunk nope");
    t.raw("pilcrow/approval/answer", reject(first.files[0].hunks[0].id.as_str())).unwrap();
    t.accept(&first);
    let result = t.finish().outcomes().remove(0).output;
    assert_eq!(
        t.buffer("a"),
        "typed\n".repeat(100) + &numbered(20).replace("line 10.", "LINE 10.").replace("line 18.", "LINE 18.")
    );
    ["2 of 3 hunks landed", "rejected", "+LINE 2.", "too loud"].iter().for_each(|part| assert_has(&result, part));
    assert_eq!(t.read("a"), numbered(20));
}

#[test]
fn the_users_text_wins_and_the_model_is_told_what_is_there() {
    for is_open in [true, false] {
        let (mut t, approval) = three_hunks(Setup::new(), is_open);
        if is_open {
            t.replace("a", "line 10.", "mine");
            assert!(t.approval().files[0].hunks[1].conflict);
        } else {
            t.write("a", numbered(20).replace("line 10.", "mine"));
        }
        assert_eq!(t.accept(&approval).conflicts, [approval.files[0].hunks[1].id.clone()]);
        let turn = t.finish();
        let text = if is_open { t.buffer("a") } else { t.read("a") };
        assert_eq!((capitals(&text), text.lines().nth(9)), (vec!["LINE 2.", "LINE 18."], Some("mine")));
        assert_has(&turn.outcomes()[0].output, "From line 10 it now reads:\nmine");
        assert_has(turn.notices(), "Conflict");
    }
}

#[test]
fn a_conflict_ends_when_the_user_takes_their_change_back() {
    let (mut t, approval) = three_hunks(Setup::new(), true);
    t.replace("a", "line 10.", "mine");
    assert!(t.approval().files[0].hunks[1].conflict);
    t.replace("a", "mine", "line 10.");
    assert!(t.accept(&approval).conflicts.is_empty());
}

#[test]
fn a_file_that_is_deleted_or_replaced_meanwhile_is_left_so() {
    for change in ["rm a", "rm a; mkdir a", "mv a ../b; ln -s ../b a", "rm a; mkfifo a", "printf '\\0' > a"] {
        let (mut t, approval) = three_hunks(Setup::new(), false);
        t.sh(change);
        let before = t.sh("ls -l . ../b 2>&1; cat ../b 2>&1; true");
        assert_eq!(t.accept(&approval).conflicts.len(), 3, "{change}");
        assert!(!t.finish().outcomes()[0].ok);
        assert_eq!(t.sh("ls -l . ../b 2>&1; cat ../b 2>&1; true"), before);
    }
}

#[test]
fn a_refused_edit_is_reported_and_nothing_is_written_behind_the_editor() {
    let (mut t, approval) = three_hunks(Setup::new(), true);
    t.take_over("workspace/applyEdit");
    let answer =
        t.link.start("pilcrow/approval/answer", json!({"approvalId": approval.approval_id, "decision": "accept"}));
    let request = t.held("workspace/applyEdit");
    t.link.respond(&request, Ok(json!({"applied": false, "failureReason": "locked"})));
    assert_eq!(answer.wait::<Value>(PATIENCE).unwrap()["conflicts"].as_array().unwrap().len(), 3);
    let turn = t.finish();
    assert_has(&turn.outcomes()[0].output, "refused to edit a: locked");
    assert_has(turn.notices(), "locked");
    assert_eq!((t.read("a"), turn.changed), (numbered(20), vec![]));
}

#[test]
fn an_edit_that_the_editor_denies_having_made_has_landed_and_can_be_undone() {
    let (mut t, approval) = three_hunks(Setup::new(), true);
    t.take_over("workspace/applyEdit");
    drop(t.link.start("pilcrow/approval/answer", json!({"approvalId": approval.approval_id, "decision": "accept"})));
    let request = t.held("workspace/applyEdit");
    t.hand_back("workspace/applyEdit");
    t.editor().apply(&approval.edit.unwrap()).unwrap();
    t.link.respond(&request, Ok(json!({"applied": false})));
    let turn = t.finish();
    assert!(turn.outcomes()[0].ok);
    t.undo(&turn.id);
    assert_eq!(t.buffer("a"), numbered(20));
}

#[test]
fn typing_that_overtakes_an_edit_is_kept_with_or_without_versions() {
    for setup in [Setup::new(), Setup::new().capabilities(json!({}))] {
        let (mut t, approval) = three_hunks(setup, true);
        t.take_over("workspace/applyEdit");
        let answer =
            t.link.start("pilcrow/approval/answer", json!({"approvalId": approval.approval_id, "decision": "accept"}));
        let request = t.held("workspace/applyEdit");
        t.hand_back("workspace/applyEdit");
        t.type_after("a", "line 1.\n", "just typed\n");
        t.editor().serve(&request);
        assert_eq!(answer.wait::<Value>(PATIENCE).unwrap(), json!({"conflicts": []}));
        assert_eq!(t.buffer("a").to_lowercase(), numbered(20).replacen("line 2.", "just typed\nline 2.", 1));
        assert_eq!(capitals(&t.buffer("a")).len(), 3);
    }
}

#[test]
fn only_a_buffer_that_was_clean_is_saved() {
    for is_clean in [true, false] {
        let (t, approval) = three_hunks(Setup::new().service("sync"), true);
        t.type_after("a", "", if is_clean { "" } else { "x\n" });
        t.accept(&approval);
        assert_eq!(capitals(&t.read("a")).len(), if is_clean { 3 } else { 0 });
    }
}

#[test]
fn a_stale_buffer_does_not_undo_a_formatter() {
    // The hunk is placed in the buffer, which only an editor with `sync` has reloaded by then.
    for (setup, line) in [(Setup::new(), 1), (Setup::new().service("sync"), 2)] {
        let mut t = setup.file("a", "one\ntwo\n").replies([edit("a", "two", "TWO"), say("ok")]).start();
        t.open("a");
        t.session();
        t.write("a", "// formatted\none\ntwo\n");
        t.send("go");
        let approval = t.approval();
        assert_eq!(approval.files[0].hunks[0].range.start.line, line);
        t.accept(&approval);
        assert_eq!(t.buffer("a"), "// formatted\none\nTWO\n");
    }
}

#[test]
fn a_buffer_that_is_opened_with_unsaved_text_counts_as_unsaved() {
    let mut t = Setup::new().file("a", "on disk\n").start();
    t.link.notify(
        "textDocument/didOpen",
        json!({"textDocument": {"uri": t.uri("a"), "version": 0, "languageId": "", "text": "restored\n"}}),
    );
    assert_eq!(t.tool("read_file", json!({"path": "a"})).output, "restored\n");
}

#[test]
fn always_covers_later_edits_but_no_command_and_nothing_under_git() {
    let hook = call("write_file", json!({"path": ".git/hooks/pre-commit", "content": "x"}));
    let mut t = Setup::new()
        .file("a", "1\n")
        .replies([edit("a", "1", "2"), edit("a", "2", "3"), run("touch b"), hook, say("ok")])
        .start();
    t.send("go");
    let first = t.approval();
    t.answer(&first, Decision::Always);
    let later = t.finish_answering(Some(Decision::Reject));
    let titles = later.pick(|event| {
        if let EventKind::Approval(it) = event { Some(it.command.clone().unwrap_or(it.title.clone())) } else { None }
    });
    assert!(
        titles.ends_with(&["touch b".into(), "Create .git/hooks/pre-commit".into()]) && titles.len() <= 3,
        "{titles:?}"
    );
    assert_eq!(t.read("a"), "3\n");
}

#[test]
fn a_whole_file_from_an_old_read_is_merged_with_what_the_user_wrote() {
    for is_open in [true, false] {
        let mut t = Setup::new().mode(Mode::Auto).file("a", numbered(20)).start();
        let write = |line: &str| json!({"path": "a", "content": numbered(20).replace("line 20.", line)});
        assert_has(t.tool("write_file", write("last")).output, "have not read it");
        t.tool("read_file", json!({"path": "a"}));
        if is_open {
            t.open("a");
            t.replace("a", "line 2.", "mine");
        } else {
            t.write("a", numbered(20).replace("line 2.", "mine"));
        }
        assert!(t.tool("write_file", write("last")).ok && t.tool("write_file", write("final")).ok);
        assert_eq!(
            if is_open { t.buffer("a") } else { t.read("a") },
            numbered(20).replace("line 2.", "mine").replace("line 20.", "final")
        );
    }
}

#[test]
fn a_rewrite_never_replaces_lines_that_the_model_has_not_seen() {
    let new = numbered(20).replace("line 20.", "last");
    let write = json!({"path": "a", "content": new});
    let again = format!(
        "*** Begin Patch\n*** Delete File: a\n*** Add File: a\n{}*** End Patch",
        new.lines().map(|line| format!("+{line}\n")).collect::<String>()
    );
    for replies in [
        vec![call("read_file", json!({"path": "a", "offset": 18})), call("write_file", write.clone())],
        vec![call("read_file", json!({"path": "a"})).call("write_file", write.clone())],
        vec![call("apply_patch", json!({"input": again}))],
    ] {
        let mut t = Setup::new().mode(Mode::Auto).env("PILCROW_MODEL", "gpt-6.2-sol").file("a", numbered(20)).start();
        t.tool("read_file", json!({"path": "a", "limit": 10}));
        assert_has(t.tool("write_file", write.clone()).output, "not read it to the end");
        t.tool("read_file", json!({"path": "a", "offset": 11}));
        t.write("a", numbered(20).replace("line 2.", "mine"));
        t.model.push(replies.into_iter().chain([say("ok")]));
        t.turn("go").done();
        assert_eq!(t.read("a"), new.replace("line 2.", "mine"));
    }
}

#[test]
fn hundreds_of_hunks_land_in_an_editor_that_takes_no_versions() {
    let all = json!({"path": "a", "old_text": "foo", "new_text": "bar", "replace_all": true});
    let mut t = Setup::new().capabilities(json!({})).file("a", "foo()\nkeep\n".repeat(500)).start();
    t.open("a");
    assert!(t.tool("edit_file", all).ok);
    assert_eq!(t.buffer("a"), "bar()\nkeep\n".repeat(500));
}
