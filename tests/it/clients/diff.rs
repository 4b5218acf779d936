//! `pilcrow run --diff`, checked with the real `git apply`.

use super::*;

fn write(path: &str, content: &str) -> Reply {
    call("write_file", json!({"path": path, "content": content}))
}

/// Runs in `workspace`, asserts that nothing changed, and applies the patch from there.
#[track_caller]
fn apply(t: &Setup, workspace: &str) {
    t.model.push([say("Done.")]);
    t.commit();
    let listing = || t.sh("git status --porcelain; find . -name .git -prune -o -print | sort");
    let before = listing();
    let ran = pilcrow(t, &["run", "--diff", "--yes", "--mode", "auto", "--workspace", workspace, "Go"]).exits(0);
    assert_eq!(listing(), before);
    assert_has(ran.stderr, "Done.");
    t.write("../patch", ran.stdout);
    t.sh(&format!("cd {workspace} && git apply '{}'", t.outer.join("patch").display()));
}

#[test]
#[ignore = "needs git"]
fn edits_build_on_each_other_and_no_file_changes() {
    let t = Setup::new().file("a.txt", "one\ntwo\n").replies([
        edit("a.txt", "one", "uno"),
        edit("a.txt", "uno\ntwo", "uno\ndos"),
        write("new/b.txt", "first\n"),
        edit("new/b.txt", "first", "second"),
        call("search", json!({"pattern": "second|dos"})),
    ]);
    apply(&t, ".");
    assert_eq!([t.read("a.txt"), t.read("new/b.txt")], ["uno\ndos\n", "second\n"]);
    assert_has(&t.tool_results()[4], "a.txt:2: dos");
    assert_has(&t.tool_results()[4], "new/b.txt:1: second");
}

#[test]
#[ignore = "needs git"]
fn the_patch_keeps_every_other_byte_and_any_name() {
    let files = [("crlf", "\u{feff}x\r\ny\r\n"), ("ré sumé", "y\nx"), ("\"tab\t", "y\rx\rz\n")];
    let t = Setup::new();
    for (name, content) in files {
        t.write(name, content);
        t.model.push([edit(name, "x", "é")]);
    }
    t.model.push([write("empty", "")]);
    apply(&t, ".");
    files.iter().for_each(|(name, content)| assert_eq!(t.read(name), content.replace('x', "é")));
    assert_eq!(t.read("empty"), "");
}

#[test]
#[ignore = "needs git"]
fn a_workspace_below_the_top_of_the_repository_gets_paths_from_the_top() {
    let t = Setup::new().file("part/a.txt", "one\n").replies([edit("a.txt", "one", "two")]);
    apply(&t, "part");
    assert_eq!(t.read("part/a.txt"), "two\n");
}

#[test]
#[ignore = "needs git"]
fn a_deletion_is_part_of_the_patch() {
    let patch = "*** Begin Patch\n*** Delete File: old.txt\n*** End Patch";
    let t = Setup::new().config("models.scripted.prefers_patch = true").file("old.txt", "old\n");
    t.model.push([call("apply_patch", json!({"input": patch}))]);
    apply(&t, ".");
    assert!(!t.exists("old.txt"));
}

#[test]
fn a_file_that_is_not_utf8_is_left_alone_and_fails_the_run() {
    let t = Setup::new().file("a.txt", b"\xff\xfeo\0n\0e\0").replies([edit("a.txt", "one", "two"), say("Done.")]);
    let ran = pilcrow(&t, &["run", "--diff", "Go"]).exits(1);
    assert_has(ran.stderr, "a.txt cannot be part of a patch");
    assert_eq!((ran.stdout.as_str(), t.bytes("a.txt")), ("", b"\xff\xfeo\0n\0e\0".to_vec()));
}

#[test]
fn no_command_runs_even_if_it_is_allowed() {
    let t = Setup::new().config("allow_commands = ['touch']").replies([run("touch made"), say("Done.")]);
    assert_eq!(pilcrow(&t, &["run", "--diff", "--yes", "Go"]).exits(0).stdout, "");
    assert!(!t.exists("made"));
}
