//! Prompts, updates, permission requests and cancelling.

use super::client::Client;
use crate::harness::*;

const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

#[test]
fn an_edit_is_a_diff_that_waits_for_permission() {
    let first = Reply::default()
        .thinking("Hm.")
        .call("edit_file", json!({"path": "a.txt", "old_text": "one", "new_text": "two"}));
    let mut c = Client::start(&Setup::new().file("a.txt", "zero\none\n").replies([first, say("Do").text("ne.")]));
    c.prompt("Go");
    let request = c.permission();
    let asked = &request["params"]["toolCall"];
    let diff = json!({"type": "diff", "path": c.path("a.txt"), "oldText": "zero\none\n", "newText": "zero\ntwo\n"});
    assert_eq!(asked["content"], json!([diff]));
    assert_eq!(c.update("tool_call", |it| it["toolCallId"] == asked["toolCallId"])["kind"], "edit");
    assert_eq!(c.read("a.txt"), "zero\none\n");

    c.answer(&request, "allow_once");
    c.finish();
    assert_eq!(c.read("a.txt"), "zero\ntwo\n");
    assert_eq!(
        c.update("tool_call_update", |it| it["status"] == "completed")["content"],
        Value::Null,
        "the diff stays"
    );
    assert_eq!(
        [c.text("agent_thought_chunk"), c.text("agent_message_chunk"), c.text("user_message_chunk")],
        ["Hm.", "Done.", ""]
    );
    assert!(c.update("usage_update", |_| true)["used"].as_u64().unwrap() > 0);
}

#[test]
fn only_a_plain_yes_runs_a_command_and_always_is_remembered() {
    let replies = [run("touch a"), run("touch b"), run("touch c"), run("touch d"), run("touch d"), say("Done.")];
    let mut c = Client::start(&Setup::new().replies(replies));
    c.prompt("Go");
    let request = c.permission();
    assert_eq!(request["params"]["toolCall"]["content"][0]["content"]["text"], "```\ntouch a\n```");
    c.answer(&request, "reject_once");
    let id = c.permission()["id"].take();
    c.send(json!({"id": id, "result": {"outcome": {"outcome": "selected", "optionId": "maybe"}}}));
    let id = c.permission()["id"].take();
    c.send(json!({"id": id, "error": {"code": -32601, "message": "no"}}));
    let request = c.permission();
    c.answer(&request, "allow_always");
    c.finish();
    assert_eq!(["a", "b", "c", "d"].map(|name| c.exists(name)), [false, false, false, true]);
}

#[test]
fn in_auto_mode_changes_are_shown_as_diffs_and_the_to_do_list_as_a_plan() {
    let todo = call("todo", json!({"items": [{"text": "Write", "status": "active"}]}));
    let write = call("write_file", json!({"path": "new.txt", "content": "new\n"}));
    let mut c = Client::start(&Setup::new().replies([todo, write, say("Done.")]));
    c.call("session/set_mode", json!({"modeId": "auto"}));
    c.prompt("Go");
    c.finish();
    let shown = c.update("tool_call_update", |it| it["content"][0]["type"] == "diff");
    assert_eq!((&shown["content"][0]["newText"], &shown["content"][0]["oldText"]), (&json!("new\n"), &Value::Null));
    assert_eq!(c.update("plan", |_| true)["entries"][0]["status"], "in_progress");
    assert_eq!(c.update("current_mode_update", |_| true)["currentModeId"], "auto");
}

#[test]
fn resources_and_pictures_reach_the_model_but_secrets_do_not() {
    let setup = Setup::new().file("a.txt", "linked text\n").file(".env", "KEY=hidden-value\n").replies([say("Seen.")]);
    let mut c = Client::start(&setup);
    let link = |path| json!({"type": "resource_link", "name": path, "uri": setup.uri(path)});
    let embed = |uri: String, text| json!({"type": "resource", "resource": {"uri": uri, "text": text}});
    let text = |text| json!({"type": "text", "text": text});
    let image = json!({"type": "image", "mimeType": "image/png", "data": PNG});
    let prompt = json!([
        text("Compare "),
        link("a.txt"),
        text(" with "),
        embed(setup.uri("b.txt") + "#L1:2", "embedded text"),
        image,
        link(".env")
    ]);
    c.call("session/prompt", json!({"prompt": prompt}));
    let request = c.last_request();
    for part in ["Compare a.txt with b.txt#L1:2", "linked text", "embedded text"] {
        assert_has(request.text(), part);
    }
    assert_has(request.json().to_string(), PNG);
    assert_lacks(request.text(), "hidden-value");

    assert_has(c.refused("session/prompt", json!({"prompt": [embed(setup.uri(".env"), "KEY=1")]})), "deny list");
    assert_has(
        c.refused("session/prompt", json!({"prompt": [{"type": "audio", "mimeType": "audio/wav", "data": ""}]})),
        "only text",
    );
    assert_has(c.refused("session/prompt", json!({"prompt": []})), "empty");
}

#[test]
fn a_cancel_ends_the_prompt_at_any_point() {
    let setup = Setup::new().replies([say("Hm").stall(), run("touch a")]);
    setup.model.otherwise(|_| Reply::default().stall());
    let mut c = Client::start(&setup);
    c.prompt("While it streams");
    c.update("agent_message_chunk", |_| true);
    c.cancel();
    assert_eq!(c.result()["stopReason"], "cancelled");

    c.prompt("While it asks");
    let id = c.permission()["id"].take();
    c.cancel();
    c.send(json!({"id": id, "result": {"outcome": {"outcome": "cancelled"}}}));
    assert_eq!(c.result()["stopReason"], "cancelled");
    assert_eq!(c.updates.iter().filter(|update| update["status"] == "failed").count(), 1, "before the response");
    assert!(!c.exists("a"));

    c.prompt("At once");
    c.cancel();
    assert_eq!(c.result()["stopReason"], "cancelled");
}

#[test]
fn an_error_is_the_response_and_a_guard_a_stop_reason() {
    let setup =
        Setup::new().config("max_steps = 1").replies([Reply::error(401, "bad key"), call("list_dir", json!({}))]);
    let mut c = Client::start(&setup);
    assert_has(c.refused("session/prompt", json!({"prompt": [{"type": "text", "text": "Go"}]})), "bad key");
    c.prompt("Again");
    assert_eq!(c.result()["stopReason"], "max_turn_requests");
    assert_has(c.text("agent_message_chunk"), "max_steps");
}

#[test]
fn trust_is_asked_for_like_any_permission() {
    let setup = Setup::new()
        .file(".pilcrow/config.toml", "allow_commands = [\"touch\"]")
        .replies([run("touch a"), say("Done.")]);
    let mut c = Client::start(&setup);
    let asked = c.allow_turn();
    assert_has(asked["content"].to_string(), "allow_commands");
    c.update("tool_call_update", |it| it["toolCallId"] == asked["toolCallId"] && it["status"] == "completed");
    assert!(c.exists("a"));
}

#[test]
fn a_command_streams_its_output_and_dies_with_the_connection() {
    let mut c = Client::start(&Setup::new().replies([run("echo $$ > pid; echo $((6 * 7)); exec sleep 600")]));
    c.prompt("Go");
    let request = c.permission();
    c.answer(&request, "allow_once");
    c.update("tool_call_update", |it| it["content"][0]["content"]["text"] == "```\n42\n```");
    let place = Place::clone(&c);
    drop(c);
    eventually("the command is gone", || place.sh("ps -o stat= -p $(cat pid) | grep -v Z || true").is_empty());
}

#[test]
fn a_file_over_256_kib_is_shown_as_its_hunks() {
    for (size, shown) in [(256 << 10, 256 << 10), ((256 << 10) + 1, 4)] {
        let text = "one\n".to_owned() + &"x".repeat(size - 4);
        let mut c = Client::start(&Setup::new().file("a", text).replies([edit("a", "one", "two")]));
        c.prompt("Go");
        assert_eq!(c.permission()["params"]["toolCall"]["content"][0]["oldText"].as_str().unwrap().len(), shown);
    }
}
