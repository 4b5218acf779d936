//! Files of every kind, and the tools that change them.

use std::os::unix::fs::PermissionsExt;

use pilcrow::protocol::{Decision, Mode};

use crate::harness::*;
use crate::review::numbered;

fn auto() -> Setup {
    Setup::new().mode(Mode::Auto)
}

fn replace(t: &mut Server, path: &str, old: &str, new: &str) -> Outcome {
    t.tool("edit_file", json!({"path": path, "old_text": old, "new_text": new}))
}

fn mode(t: &Server, path: &str) -> u32 {
    t.path(path).metadata().unwrap().permissions().mode() & 0o777
}

fn patch(t: &mut Server, body: &str) -> Outcome {
    t.tool("apply_patch", json!({"input": format!("*** Begin Patch\n{body}\n*** End Patch")}))
}

#[test]
fn bytes_outside_the_hunk_stay_through_an_edit_a_rewrite_and_their_undo() {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect::<Vec<_>>()
    };
    type Form<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let forms: [Form<'_>; 7] = [
        &|text| text.into(),
        &|text| text.replace('\n', "\r\n").into(),
        &|text| text.replace('\n', "\r").into(),
        &|text| text.replacen('\n', "\r\n", 1).into(),
        &|text| format!("\u{feff}{text}").into(),
        &|text| utf16(text, u16::to_le_bytes),
        &|text| utf16(&text.replace('\n', "\r\n"), u16::to_be_bytes),
    ];
    let (old, new) = ("é😀 k=1\n\tone\ntwo\nj=2", "é😀 k=3\n\tone\nmid\ntwo\nj=2");
    let (mut t, name) = (auto().start(), "résumé [日本] 1.txt");
    for form in forms {
        t.write(name, form(old));
        let rewrite = call("write_file", json!({"path": name, "content": new}));
        for reply in [edit(name, "k=1\n\tone\ntwo", "k=3\n\tone\nmid\ntwo"), rewrite] {
            t.model.push([call("read_file", json!({"path": name})), reply, say("ok")]);
            let turn = t.turn("go").done();
            assert_eq!(t.bytes(name), form(new));
            t.undo(&turn.id);
            assert_eq!(t.bytes(name), form(old));
        }
    }
}

#[test]
fn an_open_file_keeps_its_mark_and_its_positions_in_both_encodings() {
    for (setup, mark) in [(auto(), "\u{feff}"), (auto().utf8(), "\u{feff}"), (auto(), ""), (auto().utf8(), "")] {
        let mut t = setup.service("sync").file("a", format!("{mark}f(\"é😀\", a)\r\nend")).start();
        t.open("a");
        t.type_after("a", "😀", "日🙂");
        assert!(replace(&mut t, "a", ", a)", ", b)").ok);
        t.save("a");
        assert_eq!(t.read("a"), format!("{mark}f(\"é😀日🙂\", b)\r\nend"));
    }
}

#[test]
fn a_file_that_is_not_utf8_is_read_and_edited_only_through_the_editor() {
    let mut t = auto().file("a", b"x = 1\ncaf\xe9\n").replies([]).start();
    assert_has(t.tool("read_file", json!({"path": "a"})).output, "x = 1\ncaf\u{fffd}");
    assert_has(replace(&mut t, "a", "1", "2").output, "not valid UTF-8");
    assert_has(t.tool("write_file", json!({"path": "a", "content": "x"})).output, "not valid UTF-8");
    open_as(&t, "a", "x = 1\ncafé\n");
    assert_eq!(edit_by_hand(&mut t, "a", "café", "thé", "x = 1\nthé\n")["newText"], "thé\n");
    assert_eq!(t.bytes("a"), b"x = 1\ncaf\xe9\n");
}

/// Opens a file with the text that an editor has made of it.
fn open_as(t: &Server, path: &str, text: &str) {
    t.link.notify("textDocument/didOpen", json!({"textDocument": {"uri": t.uri(path), "version": 1, "text": text}}));
}

#[test]
fn a_buffer_that_lost_bytes_when_it_was_read_is_never_saved() {
    let mut t = auto().service("sync").setting("sandbox", false).file("a", b"caf\xe9\nold\n").start();
    open_as(&t, "a", "caf\u{fffd}\nold\n");
    assert_has(replace(&mut t, "a", "old", "new").output, "in its own encoding");

    let typed = json!([{"text": "caf\u{fffd}\nold\ntyped"}]);
    let document = json!({"uri": t.uri("a"), "version": 1});
    t.link.notify("textDocument/didChange", json!({"textDocument": document, "contentChanges": typed}));
    edit_by_hand(&mut t, "a", "old", "new", "caf\u{fffd}\nnew\ntyped");
    t.tool("run_command", json!({"command": "true"}));
    assert!(t.asked("pilcrow/editor/sync").iter().all(|asked| asked["save"] == json!([])));
}

#[test]
fn line_ends_that_the_editor_has_made_uniform_stay_as_they_are_on_disk() {
    for (file, opens_late) in [("a\r\nb\nold\r\nc\n", false), ("a\r\nb\nold\r\nc\n", true), ("a\rb\rold\rc\r", false)] {
        let mut t = Setup::new().file("a", file).replies([edit("a", "old", "new"), say("ok")]).start();
        if opens_late {
            t.send("go");
            t.approval();
        }
        open_as(&t, "a", "a\nb\nold\nc\n");
        if !opens_late {
            t.send("go");
        }
        let approval = t.approval();
        let hunk = &approval.files[0].hunks[0];
        assert_eq!((hunk.range.start.line, hunk.range.end.line, hunk.conflict), (2, 3, false));
        assert!(t.accept(&approval).conflicts.is_empty());
        assert_eq!(t.read("a"), file.replace("old", "new"));
    }
}

/// Has the model edit a buffer that the stand-in editor does not hold, and returns the text edit.
fn edit_by_hand(t: &mut Server, path: &str, old: &str, new: &str, result: &str) -> Value {
    t.take_over("workspace/applyEdit");
    t.model.push([edit(path, old, new), say("ok")]);
    t.send("go");
    let request = t.held("workspace/applyEdit");
    let change = &request.params["edit"]["documentChanges"][0];
    let document = json!({"uri": change["textDocument"]["uri"], "version": 2});
    t.link.notify("textDocument/didChange", json!({"textDocument": document, "contentChanges": [{"text": result}]}));
    t.link.respond(&request, Ok(json!({"applied": true})));
    assert!(t.finish().outcomes()[0].ok);
    change["edits"][0].clone()
}

#[test]
fn an_untitled_buffer_is_attached_and_edited() {
    let mut t = auto().replies([say("ok")]).start();
    t.link.notify(
        "textDocument/didOpen",
        json!({"textDocument": {"uri": "untitled:Untitled-1", "version": 1, "text": "draft"}}),
    );
    t.ask("pilcrow/turn/send", json!({"text": "see", "attachments": [{"type": "file", "uri": "untitled:Untitled-1"}]}));
    t.finish().done();
    assert_has(t.last_request().text(), "untitled:Untitled-1:\n```\ndraft");
    assert_eq!(edit_by_hand(&mut t, "untitled:Untitled-1", "draft", "final", "final")["newText"], "final");
    assert_eq!(t.sh("ls"), "");
}

#[test]
fn modes_and_links_survive() {
    let mut t = auto()
        .file("run.sh", "one")
        .file("private", "one")
        .file("conf/a", "one")
        .file("hard", "one")
        .file("locked", "one")
        .start();
    t.sh("chmod 755 run.sh; chmod 600 private; chmod 444 locked; ln -s conf/a soft; ln hard twin");
    ["run.sh", "private", "soft", "hard"].iter().for_each(|path| assert!(replace(&mut t, path, "one", "2").ok));
    assert_has(replace(&mut t, "locked", "one", "2").output, "read-only");
    assert_eq!((mode(&t, "run.sh"), mode(&t, "private"), t.path("soft").is_symlink()), (0o755, 0o600, true));
    assert_eq!(["conf/a", "twin", "locked"].map(|path| t.read(path)), ["2", "2", "one"]);
    assert_lacks(t.sh("ls -A . conf"), ".pilcrow");
}

#[test]
fn extended_attributes_survive() {
    let mut t = auto().file("a", "one").start();
    xattr::set(t.path("a"), "user.tag", b"red").expect("the temporary folder takes no extended attributes");
    assert!(replace(&mut t, "a", "one", "two").ok);
    assert_eq!((t.read("a"), xattr::get(t.path("a"), "user.tag").unwrap()), ("two".into(), Some(b"red".into())));
}

#[test]
fn what_is_no_text_file_is_refused_with_the_cause() {
    let mut t = auto().file("binary", b"a\0b").file("folder/a", "").start();
    t.sh("mkfifo fifo");
    std::fs::File::create(t.path("huge")).unwrap().set_len(1 << 30).unwrap();
    for (path, read, edited) in [
        ("binary", "binary", "binary"),
        ("fifo", "FIFO", "FIFO"),
        ("folder", "folder,", "folder,"),
        ("huge", "binary", "too large"),
        ("none", "not exist", "not exist"),
    ] {
        assert_has(t.tool("read_file", json!({"path": path})).output, read);
        assert_has(replace(&mut t, path, "a", "b").output, edited);
    }
}

#[test]
fn reads_are_bounded_and_say_how_to_go_on() {
    let mut t = auto()
        .file("bundle.js", "ab😀".repeat(500_000))
        .file("long", numbered(3000))
        .file("log", numbered(20_000))
        .start();
    std::fs::File::options().append(true).open(t.path("log")).unwrap().set_len(1 << 30).unwrap();
    let bundle = t.tool("read_file", json!({"path": "bundle.js"})).output;
    assert!(bundle.len() < 11_000 && bundle.contains("line cut"));
    assert!(
        t.tool("read_file", json!({"path": "long"}))
            .output
            .ends_with("line 2000.\n[Lines 1-2000 of 3000; cut, go on with offset 2001]")
    );
    assert_eq!(
        t.tool("read_file", json!({"path": "long", "offset": 3000})).output,
        "line 3000.\n[Lines 3000-3000 of 3000]"
    );
    assert_has(t.tool("read_file", json!({"path": "long", "offset": 3001})).output, "only 3000 lines");
    assert_eq!(
        t.tool("read_file", json!({"path": "log", "limit": 5})).output,
        numbered(5) + "[Lines 1-5; cut, go on with offset 6]"
    );
}

#[test]
fn the_uri_comes_back_as_the_editor_spelled_it() {
    for brackets in ["[v2]", "%5Bv2%5D", "%5bv2%5d"] {
        let mut setup = Setup::in_folder("my work [v2]").file("é.txt", "one\n");
        let root = format!("file://{}/my%20work%20{brackets}", setup.outer.display());
        setup.initialize["rootUri"] = json!(root);
        setup.initialize["workspaceFolders"] = Value::Null;
        let mut t = setup.replies([edit("é.txt", "one typed", "two"), say("ok")]).start();
        t.editor().open_as("é.txt", &format!("{root}/é.txt")).unwrap();
        t.type_after("é.txt", "one", " typed");
        assert_eq!(t.turn_answering("go", Decision::Accept).approvals()[0].files[0].uri, format!("{root}/é.txt"));
        assert_eq!(t.buffer("é.txt"), "two\n");
        assert_lacks(t.sh("ls .."), "%20");
    }
}

#[test]
fn edits_in_one_reply_compose_and_an_ambiguous_one_changes_nothing() {
    let second = json!({"path": "a", "old_text": "line 190.", "new_text": "$& $1 \\1"});
    let ambiguous = json!({"path": "a", "old_text": "line 19", "new_text": "x"});
    let mut t = Setup::new()
        .file("a", numbered(200))
        .replies([edit("a", "line 10.", "ten\nmore").call("edit_file", second).call("edit_file", ambiguous), say("ok")])
        .start();
    assert_has(&t.turn_answering("go", Decision::Accept).outcomes()[2].output, "10 matches, at lines 20, 192");
    assert_eq!(t.read("a"), numbered(200).replace("line 10.", "ten\nmore").replace("line 190.", "$& $1 \\1"));
}

#[test]
fn a_file_is_moved_or_deleted_unless_it_has_unsaved_changes() {
    let mut t = auto().file("a", b"\xff\0").file("b", "text").file("c", "text").start();
    t.sh("chmod 750 a");
    assert!(t.tool("move_file", json!({"path": "a", "to": "d/e"})).ok);
    assert_eq!((t.exists("a"), t.bytes("d/e"), mode(&t, "d/e")), (false, b"\xff\0".into(), 0o750));
    assert_has(t.tool("move_file", json!({"path": "b", "to": "c"})).output, "already exists");
    t.open("c");
    t.type_after("c", "text", "!");
    assert_has(t.tool("move_file", json!({"path": "c", "delete": true})).output, "unsaved changes");
    assert!(t.tool("move_file", json!({"path": "b", "delete": true})).ok && !t.exists("b"));
}

#[test]
fn gpt_models_get_patches_that_land_whole_or_not_at_all() {
    let mut t =
        auto().env("PILCROW_MODEL", "gpt-6.2-sol").file("a", "one\r\n").file("b", "one\n").file("c", "one\n").start();
    let good = "*** Update File: a\n@@\n-one\n+two\n*** Add File: new/d\n+made\n*** Delete File: b\n*** Update File: c\n*** Move to: e\n-one\n+three";
    for bad in ["*** Update File: a\n-absent\n+x", "*** Add File: a/under\n+x", "*** Delete File: ../b"] {
        assert!(!patch(&mut t, &format!("{good}\n{bad}")).ok, "{bad}");
        assert_eq!(t.sh("ls -A; cat a b c"), "a\nb\nc\none\r\none\none\n");
    }
    assert!(patch(&mut t, good).ok);
    assert_eq!(t.sh("ls -A; cat a e new/d"), "a\ne\nnew\ntwo\r\nthree\nmade\n");
    assert!(!t.last_request().tool_names().contains(&"edit_file".into()));
}

#[test]
fn a_write_that_fails_at_the_last_moment_changes_no_other_file() {
    let input = "*** Begin Patch\n*** Update File: a\n-one\n+two\n*** Add File: new/b\n+x\n*** Update File: c\n-one\n+two\n*** End Patch";
    let setup = Setup::new().env("PILCROW_MODEL", "gpt-6.2-sol").file("a", "one\n").file("c", "one\n");
    let mut t = setup.replies([call("apply_patch", json!({"input": input})), say("ok")]).start();
    t.send("go");
    let approval = t.approval();
    t.sh("chmod 444 c");
    assert_eq!(t.accept(&approval).conflicts.len(), 3);
    assert_has(&t.finish().outcomes()[0].output, "read-only");
    assert_eq!(t.sh("ls -A; cat a"), "a\nc\none\n");
}

#[test]
fn a_patch_stops_reading_files_at_its_limit() {
    let mut t = Setup::new().mode(Mode::Auto).env("PILCROW_MODEL", "gpt-6.2-sol").start();
    t.sh("for file in a b c; do dd of=$file bs=1048576 seek=43 count=0; done");
    let refused = patch(&mut t, "*** Delete File: a\n*** Delete File: b\n*** Delete File: c");
    assert_has(refused.output, "over the limit of 128 MiB");
    assert_eq!(t.sh("ls"), "a\nb\nc\n");
}
