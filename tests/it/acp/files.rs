//! The client's file methods.

use super::client::Client;
use crate::harness::*;

#[test]
fn unsaved_text_is_read_and_typing_during_the_request_is_kept() {
    let replies = [call("read_file", json!({"path": "a.txt"})), edit("a.txt", "unsaved", "changed"), say("Done.")];
    let mut c = Client::with_files(&Setup::new().file("a.txt", "saved\n").replies(replies));
    c.buffers.insert("a.txt".into(), "😀\n\n\nunsaved\n".into());
    c.prompt("Go");
    let request = c.permission();
    c.buffers.insert("a.txt".into(), "typed\n😀\n\n\nunsaved\n".into());
    c.answer(&request, "allow_once");
    c.finish();
    assert_has(&c.tool_results()[0], "unsaved");
    assert_eq!((c.read("a.txt"), &c.written[..]), ("typed\n😀\n\n\nchanged\n".into(), &["a.txt".to_owned()][..]));
}

#[test]
fn typing_in_the_hunk_wins() {
    let mut c =
        Client::with_files(&Setup::new().file("a.txt", "one\n").replies([edit("a.txt", "one", "two"), say("Oh.")]));
    c.prompt("Go");
    let request = c.permission();
    c.buffers.insert("a.txt".into(), "mine\n".into());
    c.answer(&request, "allow_once");
    c.finish();
    assert!(c.written.is_empty());
    assert_has(c.text("agent_message_chunk"), "your text was kept");
}

#[test]
fn bytes_that_the_client_hides_are_kept() {
    let cases: [(&[u8], Option<&str>, &[u8]); 3] = [
        (b"a\r\none\nb\r\n", Some("a\none\nb\n"), b"a\r\ntwo\nb\r\n"),
        (b"\xef\xbb\xbfone\n", Some("one\n"), b"\xef\xbb\xbftwo\n"),
        (b"\xff\xfeo\0n\0e\0", None, b"\xff\xfet\0w\0o\0"),
    ];
    for (before, shown, after) in cases {
        let mut c = Client::with_files(
            &Setup::new().file("a.txt", before).replies([edit("a.txt", "one", "two"), say("Done.")]),
        );
        c.buffers.extend(shown.map(|shown| ("a.txt".into(), shown.into())));
        c.allow_turn();
        assert_eq!(c.bytes("a.txt"), after);
    }

    let latin = b"caf\xe9\none\n";
    let mut c =
        Client::with_files(&Setup::new().file("a.txt", latin).replies([edit("a.txt", "one", "two"), say("Oh.")]));
    c.prompt("Go");
    c.finish();
    assert_eq!(c.bytes("a.txt"), latin);
}

#[test]
fn a_new_file_is_created_and_a_turn_undone() {
    let write = call("write_file", json!({"path": "new/b.txt", "content": "new\n"}));
    let setup = Setup::new().file("a.txt", "one\n").replies([write, edit("a.txt", "one", "two"), say("Done.")]);
    let mut c = Client::with_files(&setup);
    c.prompt("Go");
    let request = c.permission();
    c.answer(&request, "allow_always");
    c.finish();
    assert_eq!([c.read("new/b.txt"), c.read("a.txt")], ["new\n", "two\n"]);
    c.prompt("/undo");
    c.finish();
    assert_eq!((c.exists("new/b.txt"), c.read("a.txt")), (false, "one\n".into()));
}

#[test]
fn a_client_that_only_reads_never_has_unsaved_text_passed_over() {
    let replies = [edit("a.txt", "one", "two"), say("Oh."), edit("a.txt", "one", "two"), say("Done.")];
    let setup = Setup::new().file("a.txt", "one\n").replies(replies);
    let mut c = Client::connect_with(&setup, json!({"fs": {"readTextFile": true}})).with_session();
    c.buffers.insert("a.txt".into(), "one\n\n\nmine\n".into());
    c.allow_turn();
    assert_has(&c.tool_results()[0], "must save it first");
    assert_eq!(c.read("a.txt"), "one\n");

    c.write("a.txt", "one\n\n\nmine\n");
    c.allow_turn();
    assert_eq!(c.read("a.txt"), "two\n\n\nmine\n");
}

#[test]
fn a_search_does_not_find_text_that_the_user_has_since_discarded() {
    let search = || call("search", json!({"pattern": "draft"}));
    let replies = [call("read_file", json!({"path": "a.txt"})), search(), say("Found."), search(), say("Gone.")];
    let mut c = Client::with_files(&Setup::new().file("a.txt", "saved\n").replies(replies));
    c.buffers.insert("a.txt".into(), "draft\n".into());
    for _ in 0..2 {
        c.prompt("Go");
        c.finish();
        c.buffers.clear();
    }
    assert_has(&c.tool_results()[1], "a.txt");
    assert_lacks(&c.tool_results()[2], "a.txt");
}

#[test]
fn a_folder_behind_a_link_keeps_the_clients_name() {
    let mut setup = Setup::new().file("a.txt", "saved\n").replies([edit("a.txt", "unsaved", "changed"), say("Done.")]);
    let link = setup.outer.join("link");
    std::os::unix::fs::symlink(&setup.root, &link).unwrap();
    setup.place.root = link.clone();
    let mut c = Client::with_files(&setup);
    c.buffers.insert("a.txt".into(), "unsaved\n".into());
    assert_eq!(c.allow_turn()["content"][0]["path"], json!(link.join("a.txt")));
    assert_eq!(c.read("a.txt"), "changed\n");
}
