//! What a command changes belongs to its turn.

use super::*;

#[test]
fn undo_takes_back_what_a_command_did() {
    let line = "echo new > made.txt; rm run.sh; echo more >> a.txt";
    let mut t =
        unconfined().file("a.txt", "one\r\n").file("run.sh", "exit\n").replies([run(line), say("Done.")]).start();
    t.sh("chmod 755 run.sh");
    let turn = t.turn("Go").done();
    assert_eq!(turn.changed, ["a.txt", "made.txt", "run.sh"]);
    assert!(t.undo(&turn.id).conflicts.is_empty());
    assert_eq!(t.sh("./run.sh; ls; cat a.txt"), "a.txt\nrun.sh\none\r\n");
}

#[test]
fn what_the_user_saves_meanwhile_is_not_the_commands() {
    let line = format!("echo ready; {AWAIT_GO}; rm go; echo new > made.txt");
    let mut t = unconfined().file("mine.txt", "one\n").replies([run(&line), say("Done.")]).start();
    t.open("mine.txt");
    t.send("Go");
    t.wait_for_text("ready");
    t.type_after("mine.txt", "one", " typed");
    t.save("mine.txt");
    // The server has seen the save once it answers a later request.
    let session = t.this_session();
    t.request::<pilcrow::protocol::method::JobList>(session);
    t.write("go", "");
    let turn = t.finish().done();
    assert_eq!(turn.changed, ["made.txt"]);
    t.undo(&turn.id);
    assert_eq!(t.read("mine.txt"), "one typed\n");
}

#[test]
fn a_jobs_changes_join_the_turn_that_started_it_and_later_edits_do_not() {
    let line = format!("{AWAIT_GO}; rm go; echo new > made.txt");
    let mut t = unconfined().file("a.txt", "one\n").replies([in_background(&line), say("Done.")]).start();
    let first = t.turn("Go").done();
    t.model.push([edit("a.txt", "one", "two"), say("Done."), say("It ended.")]);
    t.turn("Edit").done();
    t.write("go", "");
    t.finish().done();
    t.undo(&first.id);
    assert_eq!(t.sh("ls; cat a.txt"), "a.txt\ntwo\n");
}
