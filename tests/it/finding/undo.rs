//! What a command changes joins the turn's changes, and is undone like an edit.

use pilcrow::protocol::method::{TurnChanges, TurnUndo};
use pilcrow::protocol::{Decision, FileDiff, HunkId, Mode, Operation, TurnParams, UndoParams};

use crate::harness::*;

/// Waits until the test makes `../tmp/go`.
const WAIT: &str = "touch ../tmp/waiting; until [ -e ../tmp/go ]; do sleep 0.01; done";

fn numbered() -> String {
    (1..=30).map(|number| format!("line {number}\n")).collect()
}

fn command(t: &mut Server, line: &str) -> Turn {
    t.model.push([run(line), say("Done.")]);
    t.turn_answering("Go", Decision::Accept).done()
}

fn changes(t: &mut Server, turn: &Turn) -> Vec<FileDiff> {
    let session_id = t.session();
    t.request::<TurnChanges>(TurnParams { session_id, turn_id: turn.id.clone() }).files
}

fn undo_hunk(t: &mut Server, turn: &Turn, hunk: &HunkId) {
    let (session_id, turn_id, hunks) = (t.session(), turn.id.clone(), Some(vec![hunk.clone()]));
    assert_eq!(t.request::<TurnUndo>(UndoParams { session_id, turn_id, hunks }).conflicts, []);
}

#[test]
fn deleted_files_come_back_one_by_one_with_their_bytes_and_modes() {
    let setup = Setup::new().file("d/image.png", b"\x89PNG\0\xff").file("résumé 日本.sh", "\u{feff}a\r\nb");
    setup.sh("chmod 750 *.sh");
    let mut t = setup.start();
    let turn = command(&mut t, "rm -r d *.sh; echo new > made");
    let files = changes(&mut t, &turn);
    let listed = Vec::from_iter(files.iter().map(|file| (file.path.as_str(), file.operation)));
    let (deleted, created) = (Operation::Delete, Operation::Create);
    assert_eq!(listed, [("d/image.png", deleted), ("made", created), ("résumé 日本.sh", deleted)]);

    undo_hunk(&mut t, &turn, &files[2].hunks[0].id);
    assert_eq!(t.read("résumé 日本.sh"), "\u{feff}a\r\nb");
    assert_has(t.sh("ls -l *.sh"), "-rwxr-x---");
    assert!(!t.exists("d") && t.exists("made"));
    t.undo(&turn.id);
    assert_eq!(t.bytes("d/image.png"), b"\x89PNG\0\xff");
    assert!(!t.exists("made"));
}

#[test]
#[ignore = "needs git"]
fn one_hunk_of_what_sed_changed_is_undone_and_the_users_later_change_stays() {
    let setup = Setup::new().file("a.txt", numbered());
    setup.commit();
    let mut t = setup.start();
    let turn = command(&mut t, "sed -i.old -e 's/line 2$/two/' -e 's/line 28/twenty-eight/' a.txt; rm a.txt.old");
    t.write("a.txt", t.read("a.txt").replace("line 15", "mine"));
    let files = changes(&mut t, &turn);
    assert_eq!(Vec::from_iter(files[0].hunks.iter().map(|hunk| &hunk.new_text)), ["two\n", "twenty-eight\n"]);
    undo_hunk(&mut t, &turn, &files[0].hunks[0].id);
    assert_eq!(t.read("a.txt"), numbered().replace("line 15", "mine").replace("line 28", "twenty-eight"));
}

#[test]
#[ignore = "needs rustfmt"]
fn one_hunk_of_what_a_formatter_changed_is_undone() {
    let source = |first: &str, last: &str| format!("{first}\n\n{}\n{last}\n", numbered().replace("line", "// line"));
    let mut t = Setup::new().file("a.rs", source("fn a( ) {}", "fn b( ) {}")).start();
    // rustup's proxy does not work in a clean home folder.
    let rustfmt = std::path::Path::new(env!("CARGO")).with_file_name("rustfmt");
    let turn = command(&mut t, &format!("'{}' a.rs", rustfmt.display()));
    assert_eq!(t.read("a.rs"), source("fn a() {}", "fn b() {}"));
    let files = changes(&mut t, &turn);
    undo_hunk(&mut t, &turn, &files[0].hunks[1].id);
    assert_eq!(t.read("a.rs"), source("fn a() {}", "fn b( ) {}"));
}

#[test]
fn an_edit_and_a_command_on_one_file_are_undone_together() {
    let replies = [run("true"), edit("a.txt", "line 3\n", "three\n"), run("echo end >> a.txt"), say("Done.")];
    let mut t = Setup::new().file("a.txt", numbered()).replies(replies).start();
    let turn = t.turn_answering("Go", Decision::Accept).done();
    assert_eq!(changes(&mut t, &turn)[0].hunks.len(), 2);
    t.undo(&turn.id);
    assert_eq!(t.read("a.txt"), numbered());
}

#[test]
fn what_the_user_saves_while_a_command_runs_survives_its_undo() {
    let replies = [run(&format!("{WAIT}; echo end >> both; echo new > made")), say("Done.")];
    let setup = Setup::new().file("both", numbered()).file("open", "1\n").file("closed", "\u{feff}1\r\n");
    let mut t = setup.replies(replies).start();
    t.send("Go");
    let approval = t.approval();
    t.accept(&approval);
    eventually("the command runs", || t.exists("../tmp/waiting"));
    for path in ["both", "open", "closed"] {
        t.open(path);
        t.type_after(path, "1", " mine");
        t.save(path);
    }
    t.close("both");
    t.close("closed");
    let saved = ["both", "open", "closed"].map(|path| t.read(path));
    // The server has seen every notification once it answers a request.
    t.raw("pilcrow/session/list", json!({})).unwrap();
    t.write("../tmp/go", "");
    let turn = t.finish().done();
    assert_eq!(turn.changed, ["both", "made"]);
    t.undo(&turn.id);
    assert_eq!(["both", "open", "closed"].map(|path| t.read(path)), saved);
}

#[test]
fn a_job_is_undone_without_the_edits_and_commands_of_later_turns() {
    let job = json!({ "command": format!("{WAIT}; echo job > a"), "background": true });
    let setup = Setup::new().file("a", "1\n").file("b", "1\n").file("c", "1\n");
    let mut t = setup.replies([call("run_command", job), say("Started.")]).start();
    let first = t.turn_answering("Go", Decision::Accept).done();
    t.model.push([run("echo 2 > b"), edit("c", "1", "2"), say("Done."), say("The job has ended.")]);
    t.turn_answering("Go on", Decision::Accept).done();
    t.write("../tmp/go", "");
    t.wait_for_text("The job has ended.");
    t.finish().done();
    t.undo(&first.id);
    assert_eq!(["a", "b", "c"].map(|path| t.read(path)), ["1\n", "2\n", "2\n"]);
}

#[test]
fn the_model_and_the_user_are_told_what_cannot_be_undone() {
    let setup = Setup::new().file("a", "");
    std::fs::File::create(setup.path("data.bin")).unwrap().set_len(9 << 20).unwrap();
    let mut t = setup.start();
    let turn = command(&mut t, "rm data.bin; chmod +x a; ln -s a link");
    let note =
        "Undo does not cover the changes to data.bin (over 8 MiB); link (symbolic link); a (the permissions only).";
    assert_has(&t.tool_results()[0], note);
    assert_eq!(turn.notices(), note);
}

#[test]
#[ignore = "needs the sandbox"]
fn the_sandbox_adds_no_changes_of_its_own() {
    let replies = [run("rm a; (sleep 60 &)"), say("Done.")];
    let mut t = Setup::new().file("a", "1\n").mode(Mode::Auto).replies(replies).start();
    let turn = t.turn("Go").done();
    assert_eq!(turn.changed, ["a"]);
    assert_lacks(&t.tool_results()[0], "Undo does not cover");
    t.undo(&turn.id);
    assert_eq!(t.read("a"), "1\n");
}

#[test]
fn undo_reaches_the_disk_behind_a_buffer_that_was_not_reloaded() {
    let mut t = Setup::new().file("a", "1\n").start();
    t.open("a");
    let turn = command(&mut t, "echo 2 >> a");
    t.undo(&turn.id);
    assert_eq!([t.read("a"), t.buffer("a")], ["1\n", "1\n"]);
}
