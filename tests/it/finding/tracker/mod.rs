//! The tracker by itself, where tests can set its caps and the order of events.

mod caps;
mod git;
mod random;

use std::ops::Deref;
use std::sync::Arc;

use pilcrow::seam::NoEditor;
use pilcrow::text::FileContent;
use pilcrow::watch::{Caps, Changes, Mark, Tracker};
use pilcrow::workspace::Workspace;
use tokio::runtime::Runtime;

use crate::harness::*;

struct Tracked {
    setup: Setup,
    workspace: Arc<Workspace>,
    tracker: Tracker,
    runtime: Runtime,
}

impl Tracked {
    fn new(setup: Setup, caps: Caps) -> Self {
        Self::over(std::slice::from_ref(&setup.root), setup.clone(), caps)
    }

    fn over(roots: &[std::path::PathBuf], setup: Setup, caps: Caps) -> Self {
        let workspace = Arc::new(Workspace::new(roots, &[], Arc::default(), Arc::new(NoEditor)).unwrap());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        Self { setup, tracker: Tracker::with_caps(workspace.clone(), caps), workspace, runtime }
    }

    fn start(&self) -> Mark {
        self.runtime.block_on(self.tracker.before())
    }

    fn changes(&self, mark: Mark) -> Changes {
        self.runtime.block_on(self.tracker.after(mark))
    }

    /// A row for each change, as `path: before -> after` with `-` for no file, and then the note.
    fn end(&self, mark: Mark) -> Vec<String> {
        let Changes { files, note } = self.changes(mark);
        let show = |content: &FileContent| content.encode().map_or("-".into(), |it| it.escape_ascii().to_string());
        let name = |path| self.workspace.display(path);
        let rows = files.iter().map(|it| format!("{}: {} -> {}", name(&it.path), show(&it.before), show(&it.after)));
        rows.chain(note).collect()
    }

    #[track_caller]
    fn run(&self, command: &str) -> Vec<String> {
        let mark = self.start();
        self.sh(command);
        self.end(mark)
    }

    /// The user saves a buffer.
    fn save(&self, path: &str, text: &str) {
        self.workspace.documents.open(&self.uri(path), 1, text);
        self.write(path, text);
        self.workspace.documents.save(&self.uri(path));
    }
}

impl Deref for Tracked {
    type Target = Place;

    fn deref(&self) -> &Place {
        &self.setup
    }
}

const NOTHING: [&str; 0] = [];

/// Runs a test twice: with every folder looked at, and with the kernel saying which to look at.
fn both_ways(files: &[(&str, &str)], test: impl Fn(Tracked)) {
    for notify_from in [usize::MAX, 0] {
        let setup = files.iter().fold(Setup::new(), |setup, (path, text)| setup.file(path, text));
        test(Tracked::new(setup, Caps { notify_from, ..Caps::default() }));
    }
}

/// Waits until the file system's clock is well past all that has been written.
fn let_files_age(place: &Place) {
    let now = || {
        place.write("../tmp/clock", "tick");
        place.path("../tmp/clock").metadata().unwrap().modified().unwrap()
    };
    let began = now();
    eventually("the clock moves", || now() > began + std::time::Duration::from_millis(40));
}

#[test]
fn files_that_are_made_changed_moved_and_deleted_are_reported() {
    both_ways(&[("a", "1"), ("b", "2"), ("d/e/c", "3"), ("résumé 日本.txt", "4"), ("same", "5")], |t| {
        let changes = t.run("printf x > a; mv b n; rm -r d rés*; mkdir -p p/q; printf '\\377' > p/q/r; touch same");
        let expected = ["a: 1 -> x", "b: 2 -> -", "d/e/c: 3 -> -", "n: - -> 2", r"p/q/r: - -> \xff"];
        assert_eq!(changes, [&expected[..], &["résumé 日本.txt: 4 -> -"]].concat());
        assert_eq!(t.run("printf y > p/q/r"), [r"p/q/r: \xff -> y"]);
        assert_eq!(t.run("true"), NOTHING);
    });
}

#[test]
fn a_file_and_a_folder_can_trade_places() {
    both_ways(&[("a", "1"), ("d/b", "2"), ("e/b", "3")], |t| {
        let_files_age(&t);
        assert_eq!(t.run("mv d x; mv e d; mv x e"), ["d/b: 2 -> 3", "e/b: 3 -> 2"]);
        assert_eq!(t.run("printf 4 > d/b"), ["d/b: 3 -> 4"]);
        assert_eq!(t.run("mv a x; mv d a; mv x d"), ["a: 1 -> -", "a/b: - -> 4", "d: - -> 1", "d/b: 4 -> -"]);
    });
}

#[test]
fn writes_of_one_size_within_one_tick_are_all_seen() {
    both_ways(&[("a", "000")], |t| {
        for round in 1..200 {
            let mark = t.start();
            t.write("a", format!("{round:03}"));
            assert_eq!(t.end(mark), [format!("a: {:03} -> {round:03}", round - 1)]);
        }
    });
}

#[test]
fn a_write_that_puts_the_time_back_is_seen() {
    both_ways(&[("a", "1")], |t| {
        let_files_age(&t);
        assert_eq!(t.run("cp -p a ../tmp/old; printf 2 > a; touch -r ../tmp/old a"), ["a: 1 -> 2"]);
    });
}

#[test]
fn a_write_through_a_hard_link_is_seen() {
    both_ways(&[("d/a", "1")], |t| {
        t.sh("ln d/a ../tmp/other");
        let_files_age(&t);
        assert_eq!(t.run("printf 2 > ../tmp/other"), ["d/a: 1 -> 2"]);
    });
}

#[test]
fn what_changes_between_commands_belongs_to_none() {
    both_ways(&[("a", "1"), ("b", "1")], |t| {
        assert_eq!(t.run("true"), NOTHING);
        t.sh("printf 2 > a; rm b; printf 3 > c");
        assert_eq!(t.run("printf 4 > a"), ["a: 2 -> 4"]);
    });
}

#[test]
fn what_the_user_saves_during_a_command_is_not_the_commands() {
    both_ways(&[("a", "1"), ("b", "1"), ("c", "1")], |t| {
        let mark = t.start();
        ["a", "b", "c", "new"].into_iter().for_each(|path| t.save(path, "user"));
        t.sh("printf ' tool' >> b; rm c");
        assert_eq!(t.end(mark), ["b: user -> user tool", "c: user -> -"]);
    });
}

#[test]
fn overlapping_commands_each_get_their_own_changes_once() {
    both_ways(&[("a", "1"), ("b", "1"), ("both", "1")], |t| {
        let job = t.start();
        t.sh("printf 2 > a; printf 2 > both; touch brief");
        assert_eq!(t.run("printf 2 > b; printf 3 > both"), ["b: 1 -> 2", "both: 2 -> 3"]);
        t.sh("printf 3 > a; printf 4 > both; rm brief");
        assert_eq!(t.end(job), ["a: 1 -> 3", "both: 1 -> 2", "both: 3 -> 4"]);
    });
}

#[test]
fn a_job_that_was_given_up_claims_nothing_more() {
    both_ways(&[("a", "1")], |t| {
        let job = t.start();
        drop(t.start());
        t.write("a", "2");
        assert_eq!(t.end(job), ["a: 1 -> 2"]);
    });
}

#[test]
fn ignored_and_secret_files_are_not_followed() {
    let files = [(".gitignore", "out/\n"), (".ignore", "a\n"), ("out/x", "1"), (".env", "KEY=1"), ("a", "1")];
    both_ways(&files, |t| {
        assert_eq!(
            t.run("rm .env; printf 2 | tee out/x k.pem a; mkdir .git; touch .git/HEAD; mkfifo pipe"),
            ["a: 1 -> 2"]
        );
    });
}

#[test]
fn what_editors_and_pilcrow_write_for_themselves_is_not_followed() {
    let mut t = Tracked::new(Setup::new().file("home/store.db", "1"), Caps::default());
    t.tracker = t.tracker.leaving_out(&[&t.setup.path("home")]);
    assert_eq!(t.run("printf 2 | tee home/store.db .a.swp '#a#' '.#a' a.swp"), ["a.swp: - -> 2"]);
}

#[test]
fn a_change_of_ignore_rules_neither_makes_nor_deletes_files() {
    both_ways(&[(".gitignore", "d\n*.log\n"), ("d/x", "1"), ("e/y.log", "1"), ("f/z", "1")], |t| {
        assert_eq!(t.run("printf f > .gitignore"), [r".gitignore: d\n*.log\n -> f"]);
        assert_eq!(t.run("printf 2 | tee d/x e/y.log f/z"), ["d/x: 1 -> 2", "e/y.log: 1 -> 2"]);
        assert_eq!(t.run("mkdir v; printf '*' > v/.gitignore; touch v/lib"), NOTHING);
    });
}

#[test]
fn a_file_moved_in_from_an_ignored_place_is_not_called_new() {
    both_ways(&[(".gitignore", "out/\n"), ("out/only-copy", "1")], |t| {
        let_files_age(&t);
        let note = "Undo does not cover the changes to kept (moved in from an ignored or outside place).";
        assert_eq!(t.run("mv out/only-copy kept"), [note]);
    });
}

#[test]
fn links_are_named_and_never_followed() {
    both_ways(&[("a", "1"), ("d/b", "2"), ("../tmp/outside/b", "private")], |t| {
        let changes = t.run("ln -sf ../tmp/outside/b a; rm -r d; ln -s ../tmp/outside d");
        assert_eq!(changes, ["d/b: 2 -> -", "Undo does not cover the changes to a, d (symbolic link)."]);
    });
}

#[test]
fn a_deleted_file_keeps_its_mode() {
    both_ways(&[("run.sh", "1")], |t| {
        t.sh("chmod 750 run.sh");
        let mark = t.start();
        t.sh("rm run.sh");
        assert_eq!(t.changes(mark).files[0].mode, Some(0o750));
    });
}

#[test]
fn every_workspace_folder_is_followed_once() {
    let setup = Setup::new().file("inner/a", "1").file("../second/b", "1");
    let roots = [setup.root.clone(), setup.path("inner"), setup.outer.join("second"), setup.root.clone()];
    let t = Tracked::over(&roots, setup, Caps::default());
    let expected = [format!("{}/second/b: 1 -> 2", t.outer.display()), "inner/a: 1 -> 2".into()];
    assert_eq!(t.run("printf 2 | tee inner/a ../second/b"), expected);
}

#[test]
fn changes_are_found_among_many_folders() {
    both_ways(&[("7/.gitignore", "*\n"), ("7/x", "1"), ("8/a", "1"), ("9/b", "1")], |t| {
        t.sh("seq 200 | xargs mkdir -p");
        let_files_age(&t);
        assert_eq!(t.run("printf 2 > 8/a; rm 9/b; printf 3 > 10/c"), ["10/c: - -> 3", "8/a: 1 -> 2", "9/b: 1 -> -"]);
        assert_eq!(t.run("printf .gitignore > 7/.gitignore"), NOTHING);
        assert_eq!(t.run("printf 2 > 7/x"), ["7/x: 1 -> 2"]);
    });
}

#[test]
fn more_events_than_the_kernel_queues_lose_no_change() {
    both_ways(&[(".gitignore", "*.log"), ("d/a", "1")], |t| {
        let mark = t.start();
        let logs = ["x.log", "y.log"].map(|name| std::fs::File::create(t.path(name)).unwrap());
        (0..20_000).for_each(|index| std::io::Write::write_all(&mut &logs[index % 2], b".").unwrap());
        t.write("d/a", "2");
        assert_eq!(t.end(mark), ["d/a: 1 -> 2"]);
    });
}
