//! What is over a cap is named, and left alone.

use std::time::Duration;

use super::*;

fn tracked(caps: Caps) -> Tracked {
    Tracked::new(Setup::new().file("a", "1").file("b", "22").file("big", "0123456789"), caps)
}

#[test]
fn a_file_that_is_too_big_is_named_only_when_it_changes() {
    let t = tracked(Caps { file_bytes: 9, ..Caps::default() });
    assert_eq!(t.run("ln big ../tmp/big"), NOTHING);
    assert_eq!(t.run("printf x >> big; rm a"), ["a: 1 -> -", "Undo does not cover the changes to big (over 9 bytes)."]);
}

#[test]
fn what_may_be_the_last_copy_of_a_deleted_file_is_not_called_new() {
    let t = tracked(Caps { file_bytes: 9, ..Caps::default() });
    let note = "Undo does not cover the changes to big (over 9 bytes); \
                packed (new, and may hold what a deleted file held).";
    assert_eq!(t.run("head -c 3 big > packed; rm big; printf 2 > a"), ["a: 1 -> 2", note]);
}

#[test]
fn the_smallest_files_get_the_room_for_copies() {
    let t = tracked(Caps { copied_bytes: 5, ..Caps::default() });
    let changes = t.run("printf 333 | tee a b big");
    assert_eq!(changes[..2], ["a: 1 -> 333", "b: 22 -> 333"]);
    assert_has(&changes[2], "big (no room for a copy: the cap is 5 bytes");
}

#[test]
fn a_command_that_changes_too_much_is_covered_in_part() {
    let t = tracked(Caps { changed_files: 2, ..Caps::default() });
    let note = "Undo does not cover the changes to 3, 4, 5, 6, 7 and 2 more \
                (over the cap of 2 files or 64 MiB a command).";
    assert_eq!(t.run("touch 1 2 3 4 5 6 7 8 9"), ["1: - -> ", "2: - -> ", note]);
    let t = tracked(Caps { changed_bytes: 5, ..Caps::default() });
    assert_has(t.run("rm a b big").join("\n"), "a: 1 -> -\nb: 22 -> -\nUndo does not cover the changes to big (over");
}

#[test]
fn a_workspace_with_too_many_files_is_not_followed() {
    let t = tracked(Caps { entries: 2, ..Caps::default() });
    for command in ["rm a", "true"] {
        assert_has(t.run(command).concat(), "the workspace has over 2 files and folders that are not ignored");
    }
}

#[test]
fn a_command_that_runs_for_very_long_is_not_taken_for_the_author() {
    let t = tracked(Caps { command_time: Duration::ZERO, ..Caps::default() });
    let note = "Undo does not cover the changes to a (the command ran for over 0 s, so the user may have made them).";
    assert_eq!(t.run("printf 2 > a"), [note]);
}
