//! What the model is given besides the prompt: attachments, instructions, and the editor's knowledge.

use pilcrow::protocol::Mode;

use crate::harness::*;

fn range(line: u32, from: u32, to: u32) -> Value {
    json!({"start": {"line": line, "character": from}, "end": {"line": line, "character": to}})
}

#[test]
fn every_kind_of_attachment_reaches_the_model() {
    let mut t = Setup::new()
        .file("a.txt", "saved\n")
        .file("b.txt", "é😀 chosen rest\n")
        .file("d/inner.rs", "")
        .replies([say("ok")])
        .start();
    t.open("a.txt");
    t.type_after("a.txt", "saved", " and typed");
    let problem = json!({"uri": t.uri("b.txt"), "range": range(0, 0, 1), "severity": "error", "message": "bad type"});
    let attachments = json!([
        {"type": "file", "uri": t.uri("a.txt")},
        {"type": "selection", "uri": t.uri("b.txt"), "range": range(0, 4, 10)},
        {"type": "diagnostics", "diagnostics": [problem]},
        {"type": "image", "mediaType": "image/png", "data": "iVBORw0KGgo="},
    ]);
    t.ask("pilcrow/turn/send", json!({"text": "see @d, and mail me@a.txt", "attachments": attachments}));
    t.finish().done();
    let sent = t.last_request().json().to_string();
    ["saved and typed", "b.txt:1:\\n```\\nchosen\\n```", "b.txt:1: error: bad type", "inner.rs", "base64,iVBORw0KGgo="]
        .iter()
        .for_each(|part| assert_has(&sent, part));
}

#[test]
fn a_secret_or_an_outside_file_cannot_be_reached() {
    let mut t = Setup::new().mode(Mode::Auto).file(".env", "TOKEN=dummy-41").file("../out.txt", "dummy-42").start();
    t.sh("ln -s .env link; ln -s ../out.txt away; ln -s ../new.txt dangling; ln -s .. up; ln -s loop loop; ln -s .env AGENTS.md");
    for (path, cause) in [
        (".env", "denied"),
        ("link", "denied"),
        ("../out.txt", "outside"),
        ("away", "outside"),
        ("no/../up/out.txt", "outside"),
        ("loop", "links"),
    ] {
        assert_has(t.tool("read_file", json!({"path": path})).output, cause);
    }
    assert_has(t.tool("write_file", json!({"path": "dangling", "content": "x"})).output, "outside");
    let params =
        json!({"sessionId": t.session(), "text": "x", "attachments": [{"type": "file", "uri": t.uri(".env")}]});
    assert_has(t.raw("pilcrow/turn/send", params).unwrap_err().message, "denied");
    t.link.notify("pilcrow/editor/focus", json!({"uri": t.uri(".env"), "selection": range(0, 0, 14)}));
    t.model.push([say("ok")]);
    t.turn("@.env @link").done();
    assert_lacks(t.last_request().text(), "dummy-4");
}

#[test]
fn the_focus_is_told_only_when_it_changes() {
    let mut t = Setup::new().file("a.txt", "one\ntwo\n").replies([say("1"), say("2"), say("3")]).start();
    for selection in [range(1, 0, 0), range(1, 0, 0), range(1, 0, 3)] {
        t.link.notify("pilcrow/editor/focus", json!({"uri": t.uri("a.txt"), "selection": selection}));
        t.turn("go").done();
    }
    let sent = t.last_request().text();
    assert_eq!(sent.matches("cursor is in a.txt, on line 2").count(), 1);
    assert_has(sent, "selected a.txt:2:\n```\ntwo");
}

#[test]
fn instructions_come_from_the_top_down_and_nested_ones_once() {
    let setup = Setup::in_folder("repo/work")
        .file("../.git/HEAD", "")
        .file("../CLAUDE.md", "\u{feff}from the top\r\n")
        .file("../../AGENTS.md", "beyond");
    let setup = setup
        .file("AGENTS.md", "from the workspace")
        .file("CLAUDE.md", "shadowed")
        .file("sub/AGENTS.md", "from sub")
        .file("sub/a", "x");
    let mut t = setup.file("../../home/AGENTS.md", "from the user").setting("system_prompt", "Be terse.").start();
    for _ in 0..2 {
        t.tool("read_file", json!({"path": "sub/a"}));
        t.restart();
        t.resume();
    }
    let system = t.last_request().texts("system").remove(0);
    assert!(
        ["Be terse.", "from the user", ":\nfrom the top\n", "from the workspace"]
            .map(|part| system.find(part).unwrap())
            .is_sorted()
    );
    ["beyond", "shadowed", "from sub"].iter().for_each(|part| assert_lacks(&system, part));
    assert_eq!(t.last_request().text().matches("\nfrom sub").count(), 1);
}

#[test]
fn a_folder_that_is_added_can_be_used_from_the_next_turn() {
    let mut t = Setup::new().mode(Mode::Auto).file("../other/b.txt", "one\n").start();
    let (other, path) = (t.outer.join("other"), t.outer.join("other/b.txt"));
    assert_has(t.tool("read_file", json!({"path": path})).output, "outside");
    let added = json!([{"uri": pilcrow::client::editor::uri_of(&other), "name": "other"}]);
    t.link.notify("workspace/didChangeWorkspaceFolders", json!({"event": {"added": added, "removed": []}}));
    t.model.push([edit(path.to_str().unwrap(), "one", "two"), say("ok")]);
    t.turn("go").done();
    assert_eq!(t.read("../other/b.txt"), "two\n");
    assert_has(t.last_request().text(), "Also open");
}

#[test]
fn editor_tools_are_offered_only_if_the_editor_has_them() {
    for (setup, offered) in [(Setup::new(), false), (Setup::new().service("diagnostics").service("navigation"), true)] {
        let mut t = setup.replies([say("ok")]).start();
        t.turn("go").done();
        let names = t.last_request().tool_names();
        assert_eq!(["diagnostics", "navigate"].map(|name| names.contains(&name.into())), [offered; 2]);
    }
}

#[test]
fn navigation_finds_the_symbol_and_quotes_the_places() {
    let ask = call("navigate", json!({"kind": "definition", "path": "a.rs", "line": 2, "symbol": "add"}));
    let mut t = Setup::new()
        .service("navigation")
        .file("a.rs", "fn add() {}\n\"😀\"; padd(add());\n")
        .file(".env", "s")
        .replies([ask, say("ok")])
        .start();
    t.take_over("pilcrow/editor/navigate");
    t.send("go");
    let request = t.held("pilcrow/editor/navigate");
    assert_eq!(request.params["position"], json!({"line": 1, "character": 11}));
    let locations = ["a.rs", ".env"].map(|file| json!({"uri": t.uri(file), "range": range(0, 3, 6)}));
    t.link.respond(&request, Ok(json!({"locations": locations})));
    assert_eq!(t.finish().outcomes()[0].output, "a.rs:1: fn add() {}");
}

#[test]
fn only_errors_that_an_edit_brought_are_added_to_its_result() {
    let mut t = Setup::new()
        .service("diagnostics")
        .mode(Mode::Auto)
        .file("a", "one\n")
        .replies([edit("a", "one", "two"), say("ok")])
        .start();
    t.take_over("pilcrow/editor/diagnostics");
    t.send("go");
    for errors in [&[(0, "old")][..], &[(1, "old"), (4, "new")]] {
        let request = t.held("pilcrow/editor/diagnostics");
        let error = |&(line, message)| json!({"uri": t.uri("a"), "range": range(line, 0, 0), "severity": "error", "message": str::to_owned(message)});
        t.link.respond(&request, Ok(json!({"diagnostics": errors.iter().map(error).collect::<Vec<_>>()})));
    }
    assert_eq!(t.finish().outcomes()[0].output, "Edited a from line 1.\nNew errors:\na:5: error: new");
}

#[test]
fn a_file_in_a_prompt_that_was_refused_has_not_been_read() {
    let mut t = Setup::new().mode(Mode::Auto).file("a", "mine").start();
    let attachments = ["a", "missing"].map(|file| json!({"type": "file", "uri": t.uri(file)}));
    let params = json!({"sessionId": t.session(), "text": "see", "attachments": attachments});
    assert_has(t.raw("pilcrow/turn/send", params).unwrap_err().message, "missing does not exist");
    assert_has(t.tool("write_file", json!({"path": "a", "content": "x"})).output, "have not read it");
}

#[test]
fn a_secret_that_the_instructions_repeat_is_masked() {
    let setup = Setup::new().file(".env", "API_TOKEN=dummy-41-secret").file("AGENTS.md", "Use dummy-41-secret.");
    let mut t = setup.replies([say("ok")]).start();
    t.turn("go").done();
    assert_has(t.last_request().text(), "Use [masked secret].");
}
