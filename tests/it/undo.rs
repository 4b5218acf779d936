//! Taking turns back.

use pilcrow::protocol::{Decision, Mode, TurnId};

use crate::harness::*;
use crate::review::numbered;

fn turn_of(t: &mut Server, replies: impl IntoIterator<Item = Reply>) -> TurnId {
    t.model.push(replies.into_iter().chain([say("ok")]));
    t.turn_answering("go", Decision::Accept).done().id
}

fn changes(t: &mut Server, turn: &TurnId) -> Vec<Value> {
    let files = t.ask("pilcrow/turn/changes", json!({"turnId": turn}));
    files["files"].as_array().unwrap().iter().flat_map(|file| file["hunks"].as_array().unwrap().clone()).collect()
}

#[test]
fn undo_keeps_what_the_user_wrote_since_also_after_a_restart() {
    let mut t = Setup::new().file("a", numbered(50)).file("b", "b\n").start();
    t.commit();
    let turn = turn_of(&mut t, [edit("a", "line 5.", "five")]);
    t.write("a", "top\n".to_owned() + &t.read("a").replace("line 40.", "mine"));
    t.write("b", "mine\n");
    let git = t.sh("find .git -type f | sort | xargs cksum");
    t.restart();
    t.resume();
    assert!(t.undo(&turn).conflicts.is_empty());
    assert_eq!(
        (t.read("a"), t.read("b")),
        ("top\n".to_owned() + &numbered(50).replace("line 40.", "mine"), "mine\n".into())
    );
    assert_eq!(t.sh("find .git -type f | sort | xargs cksum"), git);
    turn_of(&mut t, []);
    assert_has(t.last_request().text(), "The user undid earlier changes");
}

#[test]
fn hunks_are_undone_by_the_ids_they_were_proposed_with_and_put_back() {
    let mut t = Setup::new()
        .file("a", numbered(9))
        .replies([edit("a", "line 2.\n", ""), edit("a", "line 8.", "eight"), say("ok")])
        .start();
    t.open("a");
    let turn = t.turn_answering("go", Decision::Accept);
    let (changed, id) = (t.buffer("a"), turn.approvals()[0].files[0].hunks[0].id.clone());
    let undone = t.ask("pilcrow/turn/undo", json!({"turnId": turn.id, "hunks": [id]}));
    t.ask("pilcrow/turn/undo", json!({"turnId": turn.id, "hunks": [id]}));
    assert_eq!((t.buffer("a"), changes(&mut t, &turn.id).len()), (numbered(9).replace("line 8.", "eight"), 1));
    t.ask("pilcrow/turn/undo", json!({"turnId": undone["undoId"]}));
    assert_eq!((t.buffer("a"), changes(&mut t, &turn.id).len()), (changed, 2));
    let session = t.session();
    for (params, cause) in [
        (json!({"sessionId": session, "turnId": "nope"}), "unknown turn"),
        (json!({"sessionId": session, "turnId": turn.id, "hunks": ["x"]}), "no hunk x"),
    ] {
        assert_has(t.raw("pilcrow/turn/undo", params).unwrap_err().message, cause);
    }
}

#[test]
fn a_turns_changes_are_its_net_effect_in_todays_text() {
    let mut t = Setup::new().mode(Mode::Auto).file("a", numbered(9)).start();
    let turn = turn_of(
        &mut t,
        [
            edit("a", "line 5.", "draft"),
            edit("a", "draft", "final"),
            edit("a", "line 9.", "x"),
            edit("a", "x", "line 9."),
        ],
    );
    t.write("a", "top\n".to_owned() + &t.read("a"));
    let [hunk] = changes(&mut t, &turn).try_into().unwrap();
    assert_eq!(
        (&hunk["oldText"], &hunk["newText"], &hunk["range"]["start"]["line"]),
        (&json!("line 5.\n"), &json!("final\n"), &json!(5))
    );
    t.write("a", t.read("a").replace("final", "mine"));
    assert_eq!(json!(t.undo(&turn).conflicts), json!([hunk["id"]]));
    assert_has(t.read("a"), "mine");
}

#[test]
fn undo_restores_deleted_files_and_removes_only_untouched_new_ones() {
    let mut t = Setup::new().mode(Mode::Auto).file("gone.sh", "\u{feff}old\r\n").file("from", "text").start();
    t.sh("chmod 755 gone.sh");
    let write = |path: &str| call("write_file", json!({"path": path, "content": "new\n"}));
    let moves = call("move_file", json!({"path": "gone.sh", "delete": true}))
        .call("move_file", json!({"path": "from", "to": "to"}));
    let turn = turn_of(
        &mut t,
        [
            edit("gone.sh", "old", "newer"),
            moves,
            write("plain"),
            edit("plain", "new", "newer"),
            write("saved"),
            write("typed"),
        ],
    );
    t.write("saved", "new\nmine\n");
    t.open("typed");
    t.type_after("typed", "new", "!");
    assert_eq!(t.undo(&turn).conflicts.len(), 2);
    assert_eq!(t.sh("ls; test -x gone.sh; cat gone.sh"), "from\ngone.sh\nsaved\ntyped\n\u{feff}old\r\n");
}

#[test]
fn rewind_forks_before_a_prompt_and_takes_the_later_changes_back() {
    let mut t = Setup::new().mode(Mode::Auto).file("a", "0\n\nuser\n").start();
    let turns = ["01", "12", "23"].map(|step| turn_of(&mut t, [edit("a", &step[..1], &step[1..])]));
    t.write("a", "3\n\nmine\n");
    let rewound = t.ask("pilcrow/session/rewind", json!({"turnId": turns[1]}));
    assert_eq!(
        (t.read("a"), &rewound["text"], &rewound["conflicts"]),
        ("1\n\nmine\n".into(), &json!("go"), &json!([]))
    );
    t.session_id = Some(rewound["sessionId"].as_str().unwrap().into());
    turn_of(&mut t, []);
    assert_eq!(t.tool_results().len(), 1);
    t.undo(&turns[0]);
    assert_eq!(t.read("a"), "0\n\nmine\n");
}

#[test]
fn the_files_of_a_move_are_undone_together_or_not_at_all() {
    let mut t = Setup::new().mode(Mode::Auto).file("a", "text").start();
    let moved = |from: &str, to: &str| call("move_file", json!({"path": from, "to": to}));
    let turn = turn_of(&mut t, [moved("a", "b"), moved("b", "c"), edit("c", "text", "more")]);
    t.write("a", "mine");
    assert_eq!((t.undo(&turn).conflicts.len(), t.sh("cat a c")), (1, "minemore".into()));
    t.sh("rm a");
    t.ask("pilcrow/turn/undo", json!({"turnId": turn, "hunks": ["h5"]}));
    assert_eq!(t.sh("ls; cat a"), "a\ntext");
}

#[test]
fn the_undo_command_passes_over_a_turn_that_is_all_conflicts() {
    let mut t = Setup::new().mode(Mode::Auto).file("a", "1").file("b", "1").start();
    for file in ["b", "a"] {
        turn_of(&mut t, [edit(file, "1", "2")]);
    }
    t.write("a", "mine");
    assert_eq!((t.turn("/undo").text(), t.sh("cat a b")), ("Undid the changes to b.".into(), "mine1".into()));
}
