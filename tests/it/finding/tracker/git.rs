//! What git holds is not copied, and git is only read.

use super::*;

/// Commits files that are older than the index, so that git can vouch for them.
fn commit(setup: &Setup) {
    let_files_age(setup);
    setup.commit();
}

/// With no room for copies, only what git holds can come back.
fn without_copies() -> Caps {
    Caps { copied_bytes: 0, ..Caps::default() }
}

#[test]
#[ignore = "needs git"]
fn committed_and_staged_files_need_no_copy() {
    let setup = Setup::new().file("a", "1").file("d/résumé\n日本", "2").file("dirty", "3").file("staged", "4");
    commit(&setup);
    setup.sh("printf 5 | tee dirty staged");
    let_files_age(&setup);
    setup.sh("git add staged");
    let t = Tracked::new(setup, without_copies());
    let changes = t.run("rm -r a d dirty staged");
    assert_eq!(changes[..3], ["a: 1 -> -", "d/résumé\n日本: 2 -> -", "staged: 5 -> -"]);
    assert_has(&changes[3], "dirty (no room for a copy");
}

#[test]
#[ignore = "needs git"]
fn a_subfolder_a_linked_work_tree_and_a_nested_repository_use_git_too() {
    let setup = Setup::new().file("sub/a", "1").file("nested/b", "2");
    let_files_age(&setup);
    setup.sh("cd nested && git init -q && git add b && cd .. && echo nested > .gitignore");
    commit(&setup);
    setup.sh("rm .gitignore; git worktree add -q ../linked");
    let_files_age(&setup);
    setup.sh("cd ../linked && git update-index --force-write-index");
    for (root, command, expected) in [
        ("work/sub", "rm sub/a", "a: 1 -> -"),
        ("linked", "rm ../linked/sub/a", "sub/a: 1 -> -"),
        ("work", "rm nested/b", "nested/b: 2 -> -"),
    ] {
        assert_eq!(Tracked::over(&[setup.outer.join(root)], setup.clone(), without_copies()).run(command), [expected]);
    }
}

#[test]
#[ignore = "needs git"]
fn files_that_git_converts_come_back_as_they_were_on_disk() {
    let attributes = "eol text\nrotated filter=rot\nid ident\n";
    let setup = Setup::new().file(".gitattributes", attributes).file("rotated", "abc").file("id", "$Id: x $");
    let setup = setup.file("eol", "1\r\n").file("auto", "2\r\n");
    setup.sh("git init -q; git config core.autocrlf true; git config filter.rot.clean 'tr a-y b-z'");
    commit(&setup);
    assert_eq!(setup.sh("git cat-file -p :rotated; git cat-file -p :auto"), "bcd2\n");
    let changes = Tracked::new(setup, Caps::default()).run("rm eol rotated id auto");
    assert_eq!(changes, [r"auto: 2\r\n -> -", r"eol: 1\r\n -> -", "id: $Id: x $ -> -", "rotated: abc -> -"]);
}

#[test]
#[ignore = "needs git"]
fn git_is_not_believed_about_a_file_that_it_was_told_to_overlook() {
    let setup = Setup::new().file("a", "1");
    commit(&setup);
    setup.sh("git update-index --assume-unchanged a; cp -p a ../tmp/a; printf 2 > a; touch -r ../tmp/a a");
    assert_eq!(Tracked::new(setup, Caps::default()).run("rm a"), ["a: 2 -> -"]);
}

#[test]
#[ignore = "needs git"]
fn nothing_that_the_repository_names_is_run_and_nothing_in_it_is_written() {
    let setup = Setup::new().file("a", "1").file("b", "2").file("c", "3").file(".gitattributes", "b filter=f diff=f\n");
    commit(&setup);
    let program = setup.outer.join("tmp/program");
    setup.write(&program, format!("#!/bin/sh\ntouch {}.ran\n", program.display()));
    let keys = "core.fsmonitor core.pager filter.f.clean filter.f.smudge diff.f.textconv remote.origin.uploadpack";
    setup.sh(&format!("chmod +x {0}; for key in {keys}; do git config $key {0}; done", program.display()));
    // A partial clone fetches an object that it lacks.
    setup.sh("rm -f .git/objects/$(printf 3 | git hash-object --stdin | sed 's|..|&/|')");
    setup.sh("git config remote.origin.url \"$PWD\"; git config remote.origin.promisor true");
    let state = "find .git -exec ls -ldi {} + | sort; cksum .git/index";
    let before = setup.sh(state);

    let t = Tracked::new(setup, Caps::default());
    assert_eq!(t.run("rm a b c"), ["a: 1 -> -", "b: 2 -> -", "c: 3 -> -"]);
    assert!(!t.exists("../tmp/program.ran"));
    assert_eq!(t.sh(state), before);
    t.sh("git ls-files");
    assert!(t.exists("../tmp/program.ran"), "the same command, unguarded, runs the program");
}

#[test]
#[ignore = "needs git"]
fn a_file_that_went_with_the_repository_is_named() {
    let setup = Setup::new().file("a", "1");
    commit(&setup);
    let note = "Undo does not cover the changes to a (git no longer holds the old content).";
    assert_eq!(Tracked::new(setup, Caps::default()).run("rm -rf .git a"), [note]);
}

#[test]
fn a_broken_repository_costs_only_copies() {
    let t = Tracked::new(Setup::new().file(".git/index", "junk").file("a", "1"), Caps::default());
    assert_eq!(t.run("rm a"), ["a: 1 -> -"]);
}
