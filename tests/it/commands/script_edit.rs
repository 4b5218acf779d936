//! Scripts that edit copies of files.

use pilcrow::protocol::{ApprovalKind, Decision, EndReason};

use super::*;

const UPPER: &str = "text = open('a.txt').read()\nopen('a.txt', 'w').write(text.replace('two', 'TWO'))\n";

fn script(t: &mut Server, code: &str, paths: &[&str]) -> Outcome {
    t.tool("script_edit", json!({"code": code, "paths": paths}))
}

#[test]
#[ignore = "needs python3"]
fn a_script_is_approved_sees_the_buffer_and_ends_in_a_proposal() {
    let mut t = Setup::new().file("a.txt", "one\n").start();
    t.open("a.txt");
    t.type_after("a.txt", "one\n", "two\n");
    t.model.push([call("script_edit", json!({"code": UPPER, "paths": ["a.txt"]})), say("Done.")]);
    let approvals = t.turn_answering("Go", Decision::Accept).done().approvals();
    assert_eq!((approvals[0].kind, approvals[0].command.as_deref()), (ApprovalKind::Command, Some(UPPER)));
    assert_eq!(approvals[1].files[0].hunks[0].new_text, "TWO\n");
    assert_eq!((&*t.buffer("a.txt"), &*t.read("a.txt")), ("one\nTWO\n", "one\n"));
}

#[test]
#[ignore = "needs python3"]
fn a_rejected_script_does_not_run() {
    let mut t = Setup::new().start();
    let code = format!("open({:?}, 'w')", t.path("marker"));
    t.model.push([call("script_edit", json!({"code": code, "paths": ["a.txt"]})), say("Done.")]);
    assert_has(&t.turn_answering("Go", Decision::Reject).outcomes()[0].output, "rejected");
    assert!(!t.exists("marker"));
}

#[test]
#[ignore = "needs python3"]
fn line_ends_encodings_and_links_are_kept() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let mut t = unconfined().file("real.txt", "").start();
    t.sh("ln -s real.txt a.txt");
    for (before, after) in [
        (b"one\r\ntwo\r\nmixed\nend".to_vec(), b"one\r\nTWO\r\nmixed\nend".to_vec()),
        ("\u{feff}é two\n".into(), "\u{feff}é TWO\n".into()),
        (utf16("\u{feff}é\r\ntwo\r\n"), utf16("\u{feff}é\r\nTWO\r\n")),
    ] {
        t.write("real.txt", before);
        assert!(script(&mut t, UPPER, &["a.txt"]).ok);
        assert_eq!(t.bytes("real.txt"), after);
        assert_has(script(&mut t, UPPER, &["./a.txt"]).output, "changed nothing");
    }
    assert!(t.path("a.txt").is_symlink());
}

#[test]
#[ignore = "needs node"]
fn a_node_script_creates_and_deletes_only_what_it_listed() {
    let mut t = unconfined().file("old é.txt", "text\n").start();
    let code = "const fs = require('fs'); fs.renameSync('old é.txt', 'new/b.txt'); fs.writeFileSync('stray', '');";
    let result = t.tool("script_edit", json!({"code": code, "paths": ["old é.txt", "new/b.txt"], "lang": "node"}));
    assert_has(result.output, "not in `paths`: stray");
    assert_eq!(t.sh("ls; cat new/b.txt"), "new\ntext\n");
    let code = "import fs from 'node:fs';\nconsole.log(fs.readFileSync('new/b.txt', 'utf8').length * 11);";
    assert_has(t.tool("script_edit", json!({"code": code, "paths": ["new/b.txt"], "lang": "node"})).output, "55");
}

#[test]
#[ignore = "needs python3"]
fn a_failure_time_out_or_cancel_changes_nothing() {
    let mut t = unconfined().file("a.txt", "two\n").start();
    let failed = script(&mut t, &format!("{UPPER}raise ValueError('no good')"), &["a.txt"]);
    assert!(!failed.ok);
    assert_has(failed.output, "ValueError: no good");

    let pulse = Pulse::new(&t);
    let slow = format!("{UPPER}import os; os.system('exec 9>{}; echo ready; sleep 600')", t.path("pulse").display());
    assert_has(t.tool("script_edit", json!({"code": slow, "paths": ["a.txt"], "timeout": 1})).output, "timed out");
    pulse.await_end();

    t.model.push([call("script_edit", json!({"code": slow, "paths": ["a.txt"], "timeout": 600}))]);
    t.send("Go");
    t.wait_for_text("ready");
    t.cancel();
    assert_eq!(t.finish().reason, EndReason::Cancelled);
    pulse.await_end();
    assert_eq!(t.read("a.txt"), "two\n");
}

#[test]
#[ignore = "needs python3"]
fn a_script_is_given_no_secret_and_nothing_outside() {
    let mut t = unconfined().file(".env", "A=1\n").file("a.txt", "one\n").file("sub/b.txt", "").start();
    assert_has(script(&mut t, "", &[".env"]).output, "denied");
    assert_has(script(&mut t, "", &["../user/x"]).output, "outside the workspace");
    assert_has(script(&mut t, "", &["sub"]).output, "folder");
    let link = format!("import os; os.remove('a.txt'); os.symlink({:?}, 'a.txt')", t.path(".env"));
    assert_has(script(&mut t, &link, &["a.txt"]).output, "a link");
    assert_eq!(t.read("a.txt"), "one\n");
}
