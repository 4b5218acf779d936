//! The key-value store and the virtual files.

use super::*;

fn with_notes() -> Server {
    Setup::new().setting("notes", true).start()
}

#[test]
fn notes_are_off_by_default_and_the_default_tools_stay_small() {
    let mut t = Setup::new().start();
    chat(&mut t, "Hello");
    let request = t.last_request();
    assert!(!request.tool_names().iter().any(|name| name.starts_with("note")));
    let tools = request.json()["tools"].take();
    let size =
        |name| tools.as_array().unwrap().iter().find(|it| it["function"]["name"] == name).unwrap().to_string().len();
    let bytes = size("web_fetch") + size("skill_write");
    assert!(bytes <= 1100, "{bytes}");
}

#[test]
fn notes_outlive_the_server_and_stay_with_their_workspace() {
    let mut t = with_notes();
    let key = "it's 100% é";
    t.tool("note", json!({"action": "write", "key": key, "value": "one"}));
    t.tool("note_file", json!({"action": "write", "path": "/log/a.md", "content": "x\r\n"}));
    t.tool("note_file", json!({"action": "append", "path": "log/a.md", "content": "y"}));
    t.restart();
    t.session_id = None;
    assert_eq!(t.tool("note", json!({"action": "read", "key": key})).output, "one");
    assert_eq!(t.tool("note_file", json!({"action": "read", "path": "log/a.md"})).output, "x\r\ny");
    assert_eq!(t.tool("note", json!({"action": "list"})).output, key);
    assert_eq!(t.tool("note_file", json!({"action": "list", "path": "log/"})).output, "log/a.md");
    assert_eq!(t.tool("note_file", json!({"action": "list", "path": "%"})).output, "Nothing is stored.");
    assert_eq!(t.sh("ls -A"), "");

    let mut elsewhere = Setup::new().env("PILCROW_HOME", &t.home).setting("notes", true).start();
    assert_eq!(elsewhere.tool("note", json!({"action": "list"})).output, "Nothing is stored.");
}

#[test]
fn a_bad_call_loses_nothing() {
    let mut t = with_notes();
    t.tool("note", json!({"action": "write", "key": "a", "value": "one"}));
    assert_has(t.tool("note", json!({"action": "write", "key": "a"})).output, "`value` is needed");
    assert_has(t.tool("note", json!({"action": "write", "value": "x"})).output, "`key` must have");
    assert!(!t.tool("note", json!({"action": "delete"})).ok);
    assert_eq!(t.tool("note", json!({"action": "read", "key": "a"})).output, "one");
    assert!(t.tool("note", json!({"action": "delete", "key": "a"})).ok);
    assert_has(t.tool("note", json!({"action": "read", "key": "a"})).output, "there is no key");
}
