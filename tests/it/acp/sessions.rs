//! Opening, listing and configuring sessions.

use std::io::Write;

use super::client::Client;
use crate::harness::*;

#[test]
fn a_session_is_listed_and_loaded_with_its_history_by_another_process() {
    let setup =
        Setup::new().file("a.txt", "one\n").replies([edit("a.txt", "one", "two"), say("Done."), say("Still here.")]);
    let mut first = Client::start(&setup);
    first.allow_turn();
    let mut c = Client::connect(&setup);
    let listed = c.call("session/list", json!({"cwd": setup.root}))["sessions"].take();
    assert_eq!((&listed[0]["sessionId"], &listed[0]["title"]), (&first.session, &json!("Go")));

    c.session = first.session.clone();
    let place = json!({"cwd": setup.root, "mcpServers": []});
    c.refused("session/load", place.clone());
    first.call("session/close", json!({}));
    assert_eq!(c.call("session/load", place.clone())["modes"]["currentModeId"], "ask");
    assert_eq!([c.text("user_message_chunk"), c.text("agent_message_chunk")], ["Go", "Done."]);
    assert_eq!(c.update("tool_call", |_| true)["content"][0]["newText"], "two");

    c.call("session/close", json!({}));
    first.updates.clear();
    first.call("session/resume", place);
    first.prompt("And now?");
    first.finish();
    assert_eq!(first.text("agent_message_chunk"), "Still here.");
    assert_has(setup.last_request().text(), "Done.");
}

#[test]
fn sessions_of_one_connection_have_their_own_folders() {
    let read = || call("read_file", json!({"path": "a.txt"}));
    let setup = Setup::new().file("a.txt", "here").file("../other/a.txt", "there").replies([
        read(),
        say("1"),
        read(),
        say("2"),
    ]);
    let mut c = Client::start(&setup);
    let here = std::mem::take(&mut c.session);
    let there = c.call("session/new", json!({"cwd": setup.outer.join("other"), "mcpServers": []}))["sessionId"].take();
    for (session, text) in [(here, "here"), (there, "there")] {
        c.session = session;
        c.prompt("Go");
        c.finish();
        assert_eq!(c.tool_results()[0].split_whitespace().last(), Some(text));
    }
}

#[test]
fn the_pickers_and_slash_commands_change_the_session() {
    let setup = Setup::new().replies([say("Hi.")]);
    setup.model.route("/v1/models", Reply::json(&json!({"data": [{"id": "other"}]})));
    let mut c = Client::start(&setup);
    let offered = c.update("available_commands_update", |_| true)["availableCommands"].to_string();
    assert_has(&offered, "\"compact\"");
    assert_lacks(&offered, "\"load\"");
    c.update("config_option_update", |it| it["configOptions"][1]["options"][1]["value"] == "other");

    let chosen = c.call("session/set_config_option", json!({"configId": "model", "value": "other"}));
    assert_eq!(chosen["configOptions"][1]["currentValue"], "other");
    c.prompt("/mode plan");
    c.finish();
    assert_eq!(c.update("current_mode_update", |_| true)["currentModeId"], "plan");
    c.prompt("Hello");
    c.finish();
    assert_eq!(c.last_request().json()["model"], "other");
}

#[test]
fn the_clients_mcp_server_gives_tools() {
    let server = r#"
        while read -r line; do
            id=$(printf '%s' "$line" | sed -n 's/.*"id":\([^,}]*\).*/\1/p')
            case $line in
                *'"initialize"'*) r='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}' ;;
                *tools/list*) r='"result":{"tools":[{"name":"greet","inputSchema":{"type":"object"}}]}' ;;
                *tools/call*) r='"result":{"content":[{"type":"text","text":"'$GREETING'"}]}' ;;
                *) r='"error":{"code":-32601,"message":"no"}' ;;
            esac
            [ -z "$id" ] || echo "{\"jsonrpc\":\"2.0\",\"id\":$id,$r}"
        done"#;
    let mut c = Client::connect(&Setup::new().replies([call("mcp__mine__greet", json!({})), say("Done.")]));
    let env = json!([{"name": "GREETING", "value": "ahoy"}]);
    let servers = json!([{"name": "mine", "command": "/bin/sh", "args": ["-c", server], "env": env}]);
    c.session = c.call("session/new", json!({"cwd": c.root, "mcpServers": servers}))["sessionId"].take();
    c.allow_turn();
    assert_has(&c.tool_results()[0], "ahoy");
}

#[test]
fn bad_requests_are_named_and_the_agent_goes_on() {
    let mut c = Client::connect(&Setup::new().replies([say("Hi.")]));
    assert_eq!(
        (&c.opened["protocolVersion"], &c.opened["agentCapabilities"]["loadSession"]),
        (&json!(1), &json!(true))
    );
    assert_has(c.refused("session/new", json!({"cwd": "work", "mcpServers": []})), "not an absolute path");
    assert_has(c.refused("session/new", json!({"cwd": c.path("missing"), "mcpServers": []})), "missing");
    assert_has(c.refused("session/prompt", json!({"sessionId": "nobody", "prompt": []})), "nobody");
    assert_has(c.refused("session/load", json!({"sessionId": "nobody", "cwd": c.root, "mcpServers": []})), "nobody");
    c.refused("session/fly", json!({}));
    c.send_line("{broken");
    c.process.stdin.as_mut().unwrap().write_all(b"{\"caf\xe9\": 1}\n").unwrap();
    for _ in 0..2 {
        assert_eq!(c.wait(|message| message["error"].is_object())["error"]["code"], -32700);
    }

    let mut c = c.with_session();
    assert_has(c.refused("session/set_mode", json!({"modeId": "wild"})), "wild");
    assert_has(c.refused("session/set_config_option", json!({"configId": "colour", "value": "red"})), "colour");
    assert_has(c.refused("session/prompt", json!({"prompt": [{"type": "text", "text": "/new"}]})), "editor's own");
    c.prompt("Hello");
    c.finish();
}

#[test]
fn a_message_of_countless_values_is_not_built() {
    let setup = Setup::new().file("input", format!("[{}0]\n", "0,".repeat(4_000_000)));
    let output = setup.pilcrow(&["acp"]).stdin(std::fs::File::open(setup.path("input")).unwrap()).output().unwrap();
    assert_has(String::from_utf8_lossy(&output.stderr), "over the limit of 4000000 values");
}

#[test]
fn a_message_with_no_end_ends_the_agent_and_names_the_limit() {
    let output = Setup::new().pilcrow(&["acp"]).stdin(std::fs::File::open("/dev/zero").unwrap()).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_has(String::from_utf8_lossy(&output.stderr), "over the limit of 128 MiB");
}
