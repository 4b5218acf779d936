//! `list_dir`, `glob`, `search` and completion, through the server.

use std::os::unix::fs::symlink;

use pilcrow::protocol::FileFindParams;
use pilcrow::protocol::method::FileFind;

use super::spilled;
use crate::harness::*;

fn project() -> Setup {
    Setup::new()
        .file(".gitignore", "target/\n")
        .file(".github/ci.yml", "run: needle\n")
        .file(".git/packed-refs", "needle\n")
        .file("README.md", "A Needle.\n")
        .file("src/main.rs", "fn main() {\n\tneedle();\n}\n")
        .file("src/deep/lib.rs", "fn needle() {}\n")
        .file("target/out.rs", "needle built\n")
}

#[track_caller]
fn output(t: &mut Server, tool: &str, arguments: Value) -> String {
    let outcome = t.tool(tool, arguments);
    assert!(outcome.ok, "{}", outcome.output);
    t.tool_results().pop().unwrap()
}

#[track_caller]
fn error(t: &mut Server, tool: &str, arguments: Value) -> String {
    let outcome = t.tool(tool, arguments);
    assert!(!outcome.ok, "{}", outcome.output);
    outcome.output
}

#[track_caller]
fn search(t: &mut Server, pattern: &str) -> String {
    output(t, "search", json!({ "pattern": pattern }))
}

#[track_caller]
fn glob(t: &mut Server, arguments: Value) -> Vec<String> {
    let mut rows = Vec::from_iter(output(t, "glob", arguments).lines().map(str::to_owned));
    rows.sort();
    rows
}

#[test]
fn search_covers_hidden_files_but_not_ignored_ones_or_gits() {
    let mut t = project().start();
    let rows = ".github/ci.yml:1: run: needle\nsrc/deep/lib.rs:1: fn needle() {}\nsrc/main.rs:2: \tneedle();";
    assert_eq!(search(&mut t, "needle"), rows);
    assert_eq!(search(&mut t, r"(?i)a needle\.$"), "README.md:1: A Needle.");
}

#[test]
fn search_is_narrowed_by_path_and_glob() {
    let mut t = project().start();
    for (mut arguments, files) in [
        (json!({ "path": "src/deep" }), "src/deep/lib.rs"),
        (json!({ "path": "src/main.rs" }), "src/main.rs"),
        (json!({ "path": "target" }), "target/out.rs"),
        (json!({ "glob": "*.rs" }), "src/deep/lib.rs src/main.rs"),
        (json!({ "glob": "!*.rs" }), ".github/ci.yml"),
        (json!({ "glob": "!deep/" }), ".github/ci.yml src/main.rs"),
        (json!({ "path": "src", "glob": "deep/*" }), "src/deep/lib.rs"),
        (json!({ "path": "src", "glob": "src/*.rs" }), "src/main.rs"),
        (json!({ "path": "src/main.rs", "glob": "*.rs" }), "src/main.rs"),
        (json!({ "path": "", "glob": "" }), ".github/ci.yml src/deep/lib.rs src/main.rs"),
    ] {
        arguments["pattern"] = "needle".into();
        let rows = output(&mut t, "search", arguments.clone());
        let found = Vec::from_iter(rows.lines().filter_map(|row| row.split(':').next()));
        assert_eq!(found.join(" "), files, "{arguments}");
    }
}

#[test]
fn an_empty_result_says_whether_ignored_files_were_skipped() {
    let note = "No matches found.\n[Ignored files, such as target, were skipped; `rg -uu` covers them.]";
    assert_eq!(search(&mut project().start(), "built"), note);
    assert_eq!(search(&mut Setup::new().file("a", "x").start(), "built"), "No matches found.");
    let mut t = project().setting("search", json!({ "ignored": true })).start();
    assert_eq!(search(&mut t, "built"), "target/out.rs:1: needle built");
}

#[test]
fn gitignore_counts_outside_a_repository_but_not_from_above_one() {
    let mut t = Setup::new().file(".gitignore", "b").file("a", "x").file("b", "x").start();
    assert_eq!(search(&mut t, "x"), "a:1: x");
    let mut t = Setup::new().file("../.gitignore", "*").file(".git/HEAD", "").file("a", "x").start();
    assert_eq!(search(&mut t, "x"), "a:1: x");
}

#[test]
fn glob_matches_names_at_any_depth_and_paths_from_the_start() {
    let mut t = project().start();
    let absolute = format!("{}/src/*.rs", t.root.display());
    for (pattern, files) in [
        ("*.rs", "src/deep/lib.rs src/main.rs"),
        ("**/*.{md,yml}", ".github/ci.yml README.md"),
        ("src/*", "src/main.rs"),
        ("./src/**/*.rs", "src/deep/lib.rs src/main.rs"),
        ("./*.md", "README.md"),
        ("*/main.rs", "src/main.rs"),
        ("src/main.rs", "src/main.rs"),
        ("deep/", "src/deep/lib.rs"),
        ("target/*.rs", "target/out.rs"),
        (&absolute, "src/main.rs"),
    ] {
        assert_eq!(glob(&mut t, json!({ "pattern": pattern })).join(" "), files, "{pattern}");
    }
    assert_eq!(glob(&mut t, json!({ "pattern": "*.rs", "path": "src/deep" })), ["src/deep/lib.rs"]);
    assert_has(output(&mut t, "glob", json!({ "pattern": "nowhere/*.rs" })), "No paths found.");
}

#[test]
fn glob_finds_names_that_look_like_globs() {
    let mut t = Setup::in_folder("my work [v2]").file("app/[id]/page.tsx", "").file("app/i/page.tsx", "").start();
    assert_eq!(glob(&mut t, json!({ "pattern": "*.tsx", "path": "app/[id]" })), ["app/[id]/page.tsx"]);
    assert_eq!(glob(&mut t, json!({ "pattern": r"app/\[id\]/*" })), ["app/[id]/page.tsx"]);
    assert_eq!(glob(&mut t, json!({ "pattern": "app/[id]/*.tsx" })), ["app/[id]/page.tsx"]);
    let absolute = format!("{}/app/i/*.tsx", t.root.display());
    assert_eq!(glob(&mut t, json!({ "pattern": absolute })), ["app/i/page.tsx"]);
}

#[test]
fn list_dir_puts_folders_first_and_marks_what_is_special() {
    let setup = project().file(".env", "KEY=1").file("two\nlines", "");
    setup.sh("ln -s src link; mkfifo pipe; mkdir empty");
    let mut t = setup.start();
    let rows = ".git/\n.github/\nempty/\nsrc/\ntarget/ (ignored)\n.env (denied)\n.gitignore\nREADME.md\nlink -> src\n\
                pipe (not a regular file)\n\"two\\nlines\"";
    assert_eq!(output(&mut t, "list_dir", json!({})), rows);
    assert_eq!(output(&mut t, "list_dir", json!({ "path": "link" })), "deep/\nmain.rs");
    assert_eq!(output(&mut t, "list_dir", json!({ "path": "empty" })), "empty is empty.");
}

#[test]
fn unsaved_buffers_stand_in_for_their_files_even_if_there_are_none_yet() {
    let mut t = project().start();
    t.open("src/main.rs");
    t.replace("src/main.rs", "needle", "thimble");
    for path in ["new/draft.rs", "target/draft.rs"] {
        let document = json!({ "uri": t.uri(path), "languageId": "rust", "version": 1, "text": "\nthimble" });
        t.link.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }
    assert_eq!(search(&mut t, "thimble"), "new/draft.rs:2: thimble\nsrc/main.rs:2: \tthimble();");
    assert_lacks(search(&mut t, "needle"), "main.rs");
    assert_eq!(output(&mut t, "search", json!({ "pattern": "t", "path": "new/draft.rs" })), "new/draft.rs:2: thimble");
    assert_eq!(glob(&mut t, json!({ "pattern": "draft.*" })), ["new/draft.rs"]);
    assert_eq!(glob(&mut t, json!({ "pattern": "new/*" })), ["new/draft.rs"]);
    assert_has(output(&mut t, "list_dir", json!({})), "new/\n");
    assert_eq!(output(&mut t, "list_dir", json!({ "path": "new" })), "draft.rs (unsaved)");
}

#[test]
fn search_covers_untitled_buffers_unless_it_is_narrowed_to_files() {
    let mut t = Setup::new().file("a.rs", "needle").start();
    let document = json!({ "uri": "untitled:Untitled-1", "languageId": "rust", "version": 1, "text": "\nneedle" });
    t.link.notify("textDocument/didOpen", json!({ "textDocument": document }));
    assert_eq!(search(&mut t, "needle"), "a.rs:1: needle\nuntitled:Untitled-1:2: needle");
    let named = json!({ "pattern": "needle", "path": "untitled:Untitled-1" });
    assert_eq!(output(&mut t, "search", named), "untitled:Untitled-1:2: needle");
    assert_eq!(output(&mut t, "search", json!({ "pattern": "needle", "glob": "*.rs" })), "a.rs:1: needle");
}

#[test]
fn secrets_are_never_searched_whether_closed_open_or_behind_a_link() {
    let setup = Setup::new().file(".env", "TOKEN=dummy-41\n").file(".env.example", "TOKEN=\n");
    let setup = setup.file("vault/a.txt", "TOKEN in the vault").setting("deny", ["vault/"]);
    setup.sh("ln -s .env settings; ln -s vault shortcut");
    let mut t = setup.start();
    assert_eq!(search(&mut t, "TOKEN"), ".env.example:1: TOKEN=");
    t.open(".env");
    t.type_after(".env", "41", "-typed");
    assert_eq!(search(&mut t, "TOKEN"), ".env.example:1: TOKEN=");
    assert_eq!(search(&mut t, "dummy"), "No matches found.\n[Skipped, as on the deny list: .env and 1 more.]");
    for path in [".env", "settings", "shortcut/a.txt"] {
        assert_has(error(&mut t, "search", json!({ "pattern": "TOKEN", "path": path })), "deny list");
    }
    for arguments in [json!({ "pattern": "TOKEN", "path": "shortcut" }), json!({ "pattern": "T", "glob": ".env" })] {
        assert_has(t.tool("search", arguments).output, "deny list");
    }
    assert_lacks(t.tool_results().concat(), "dummy-41");
    assert_lacks(t.tool_results().concat(), "in the vault");
}

#[test]
fn nothing_outside_the_workspace_is_reached() {
    let setup = Setup::new().file("../outside/a.txt", "private");
    symlink("../outside", setup.path("folder")).unwrap();
    symlink("../outside/a.txt", setup.path("file")).unwrap();
    symlink(".", setup.path("loop")).unwrap();
    let mut t = setup.start();
    assert_eq!(search(&mut t, "private"), "No matches found.");
    for path in ["..", "folder", "../outside"] {
        assert_has(error(&mut t, "list_dir", json!({ "path": path })), "outside the workspace");
        assert_has(error(&mut t, "search", json!({ "pattern": "p", "path": path })), "outside the workspace");
        assert_has(error(&mut t, "glob", json!({ "pattern": format!("{path}/*") })), "outside the workspace");
    }
}

#[test]
fn every_workspace_folder_is_covered_once() {
    let mut setup = Setup::new().file("inner/a.rs", "x").file("../second/b.rs", "x");
    let second = setup.outer.join("second").display().to_string();
    let folders = ["", "inner", &second].map(|path| json!({ "uri": setup.uri(path), "name": path }));
    setup.initialize["workspaceFolders"] = json!(folders);
    let mut t = setup.start();
    assert_eq!(search(&mut t, "x"), format!("{second}/b.rs:1: x\ninner/a.rs:1: x"));
    assert_eq!(glob(&mut t, json!({ "pattern": "*.rs" })), [format!("{second}/b.rs"), "inner/a.rs".into()]);
    assert_eq!(
        output(&mut t, "list_dir", json!({})),
        format!("In .:\ninner/\n\nIn inner:\na.rs\n\nIn {second}:\nb.rs")
    );
    assert_eq!(complete(&t, "sec/b"), [format!("{second}/b.rs")]);
}

#[test]
fn files_are_searched_as_people_save_them() {
    let utf16 = |order: fn(u16) -> [u8; 2]| Vec::from_iter("\u{feff}x\r\ncafé\r\n".encode_utf16().flat_map(order));
    let setup = Setup::new()
        .file("be", utf16(u16::to_be_bytes))
        .file("le", utf16(u16::to_le_bytes))
        .file("bom", "\u{feff}café")
        .file("crlf", "café\r\n\r\nend\r\n")
        .file("latin", b"\xe9t\xe9\ncaf\xc3\xa9\nsummer \xe9\x1b[0m\n")
        .file("binary", "café\n\0");
    setup.sh("mkfifo pipe");
    let mut t = setup.start();
    assert_eq!(search(&mut t, "^café$"), "be:2: café\nbom:1: café\ncrlf:1: café\nlatin:2: café\nle:2: café");
    assert_eq!(search(&mut t, "^$"), "crlf:2: ");
    assert_eq!(search(&mut t, r"end\r"), "crlf:3: end");
    assert_eq!(search(&mut t, "summer"), "latin:3: summer \u{fffd}\u{fffd}[0m");
    assert_eq!(output(&mut t, "search", json!({ "pattern": "c", "path": "binary" })), "binary: binary file matches");
    assert_has(error(&mut t, "search", json!({ "pattern": "c", "path": "pipe" })), "not a regular file");
}

#[test]
fn a_match_in_a_line_of_megabytes_is_shown_with_what_is_around_it() {
    let half = "ab😀".repeat(250_000);
    let row = search(&mut Setup::new().file("bundle.js", format!("{half}needle{half}")).start(), "needle");
    assert!(row.starts_with("bundle.js:1: [1499502 bytes cut]ab😀") && row.ends_with("bytes cut]"), "{row}");
    assert_has(&row, "😀needleab");
    assert_lacks(&row, "\u{fffd}");
    assert!(row.len() < 2100);
}

#[test]
fn matches_over_the_cap_go_to_a_file_that_the_model_can_read() {
    let mut t =
        Setup::new().file("a", "x\n".repeat(300)).file("wide", format!("{}\n", "y".repeat(999)).repeat(99)).start();
    let rows = search(&mut t, "x");
    assert_has(&rows, "a:250: x\n[Cut to the first 250 of 300 matches.");
    assert_has(output(&mut t, "read_file", json!({ "path": spilled(&rows).unwrap(), "offset": 299 })), "a:300: x");
    assert_has(search(&mut t, "y"), "y\n[Cut to the first 44 of 99 matches.");
}

#[test]
fn a_search_that_matches_everything_stops_early_and_says_so() {
    let mut t = Setup::new().file("a", format!("{}\n", "x".repeat(1999)).repeat(5000)).start();
    assert_has(search(&mut t, "x"), "of at least 41");
}

#[test]
fn paths_come_newest_first_up_to_the_cap() {
    let setup = Setup::new().setting("search", json!({ "max_paths": 2 }));
    setup.sh("touch -t 202001010000 a; touch -t 202201010000 b; touch -t 202101010000 c");
    let rows = output(&mut setup.start(), "glob", json!({ "pattern": "*" }));
    assert!(rows.starts_with("b\nc\n[Cut to the newest 2 of 3 paths."), "{rows}");
}

#[test]
fn a_long_listing_is_cut() {
    let setup = (0..501).fold(Setup::new(), |setup, index| setup.file(&format!("{index:03}"), ""));
    assert_has(output(&mut setup.start(), "list_dir", json!({})), "499\n[Cut to the first 500 of 501 entries.");
}

#[test]
fn bad_arguments_name_their_cause() {
    let mut t = project().start();
    for (tool, arguments, cause) in [
        ("search", json!({ "pattern": "needle(" }), "unclosed group"),
        ("search", json!({ "pattern": r"a\nb" }), "within one line"),
        ("search", json!({ "pattern": "(".repeat(5000) }), "unclosed group"),
        ("search", json!({ "pattern": r"(\w{999}){999}" }), "size limit"),
        ("search", json!({ "pattern": r"\pL".repeat(6000) }), "over 16384 bytes"),
        ("search", json!({ "pattern": "a", "path": "gone" }), "gone does not exist"),
        ("glob", json!({ "pattern": "*.{rs" }), "unclosed alternate group"),
        ("glob", json!({ "pattern": "{a,".repeat(1000) + &"}".repeat(1000) }), "glob"),
        ("list_dir", json!({ "path": "README.md" }), "README.md is a file"),
        ("list_dir", json!({ "path": "gone" }), "gone does not exist"),
    ] {
        assert_has(error(&mut t, tool, arguments), cause);
    }
}

fn complete(t: &Server, query: &str) -> Vec<String> {
    let files = t.request::<FileFind>(FileFindParams { query: query.into() }).files;
    files.into_iter().map(|file| file.path + if file.folder { "/" } else { "" }).collect()
}

#[test]
fn completion_ranks_names_above_paths_and_leaves_out_what_cannot_be_attached() {
    let setup = project().file("domain/x", "").file("my_animation", "").file("maintain.md", "").file("main.pem", "");
    symlink("main.pem", setup.path("main.txt")).unwrap();
    let t = setup.file("target/main", "").start();
    assert_eq!(complete(&t, "MAIN"), ["src/main.rs", "maintain.md", "domain/", "domain/x", "my_animation"]);
    assert_eq!(complete(&t, "src/"), ["src/deep/", "src/main.rs", "src/deep/lib.rs"]);
    t.open("src/deep/lib.rs");
    assert_eq!(complete(&t, "")[0], "src/deep/lib.rs");
    (0..60).for_each(|index| t.write(format!("many/{index}"), ""));
    assert_eq!(complete(&t, "many").len(), 50);
}

#[test]
fn completion_follows_the_typing_through_many_matches() {
    let setup = Setup::new();
    setup.sh("seq -f file%g 1100 | xargs touch");
    let t = setup.start();
    assert_eq!(complete(&t, "f")[..2], ["file1", "file2"]);
    assert_eq!(complete(&t, "file1099"), ["file1099"]);
    t.write("f", "");
    assert_eq!(complete(&t, "f")[0], "f");
}
