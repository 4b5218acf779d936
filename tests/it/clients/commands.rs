//! The short commands.

use pilcrow::protocol::Decision;

use super::*;

#[test]
fn sessions_are_listed_searched_renamed_exported_deleted_and_imported() {
    let t = Setup::new().replies([say("A heron."), say("A trout."), say("Yes.")]);
    let sessions = |arguments: &[&str]| pilcrow(&t, &[&["sessions"], arguments].concat());
    pilcrow(&t, &["run", "--session", "first", "Name a bird"]).exits(0);
    pilcrow(&t, &["run", "Name a fish\x1b[2J"]).exits(0);
    assert_lacks(sessions(&[]).exits(0).stdout, "\x1b");
    sessions(&["rename", "first", "birds"]).exits(0);
    let found = sessions(&["search", "heron"]).exits(0).stdout;
    assert_has(&found, "birds  Name a bird");
    assert_lacks(&found, "fish");
    assert_has(sessions(&["export", "birds"]).exits(0).stdout, "A heron.");

    sessions(&["export", "birds", "--out", "birds.jsonl"]).exits(0);
    assert_has(sessions(&["delete", "nothing"]).exits(1).stderr, "nothing");
    sessions(&["delete", "birds"]).exits(0);
    let left: Vec<Value> = serde_json::from_str(&sessions(&["--json"]).stdout).unwrap();
    assert_eq!(left.len(), 1);
    let id = sessions(&["import", "birds.jsonl"]).exits(0).stdout;
    pilcrow(&t, &["run", "--session", id.trim(), "Sure?"]).exits(0);
    assert_has(t.last_request().text(), "A heron.");
}

#[test]
fn config_init_writes_a_file_that_loads_and_never_overwrites() {
    let t = Setup::new();
    let path = pilcrow(&t, &["config", "init"]).exits(0).stdout;
    assert_eq!(path, pilcrow(&t, &["config", "path"]).stdout);
    assert_has(t.read(path.trim()), "# max_steps = 1000");
    pilcrow(&t, &["doctor"]).exits(0);
    t.write(path.trim(), "mode = 'plan'");
    assert_has(pilcrow(&t, &["config", "init"]).exits(1).stderr, "exists");
    assert_eq!(t.read(path.trim()), "mode = 'plan'");
    let schema: Value = serde_json::from_str(&pilcrow(&t, &["config", "schema"]).stdout).unwrap();
    assert_eq!(schema["properties"]["max_steps"]["default"], 1000);
}

#[test]
fn models_lists_what_the_provider_offers() {
    let t = Setup::new();
    t.model.route("/v1/models", Reply::json(&json!({"data": [{"id": "small"}, {"id": "large"}]})));
    let listed = pilcrow(&t, &["models", "LAR"]).exits(0).stdout;
    assert_has(&listed, "openai-chat  large");
    assert_lacks(&listed, "small");
    t.model.route("/v1/models", Reply::error(401, "bad key"));
    assert_has(pilcrow(&t, &["models"]).exits(1).stderr, "bad key");
}

#[test]
fn a_stored_permission_is_listed_and_revoked() {
    let mut t = Setup::new().replies([run("touch a"), say("Done."), run("touch a"), say("Done.")]).start();
    t.turn_answering("Go", Decision::Always).done();
    let listed = pilcrow(&t, &["permissions"]).exits(0).stdout;
    assert_has(&listed, "touch");
    pilcrow(&t, &["permissions", "revoke", "rm"]).exits(1);
    pilcrow(&t, &["permissions", "revoke", listed.trim()]).exits(0);
    assert_eq!(t.turn_answering("Again", Decision::Reject).approvals().len(), 1);
}

#[test]
fn doctor_names_each_fault() {
    let t = Setup::new();
    let healthy = pilcrow(&t, &["doctor"]).exits(0).stdout;
    ["ok    provider", "ok    model", "ok    store"].iter().for_each(|line| assert_has(&healthy, line));
    assert_has(pilcrow(&t, &["doctor", "--model", "scriptd"]).stdout, "The nearest is scripted");
    assert_has(pilcrow(&t.clone().env("PATH", ""), &["doctor"]).stdout, "sandbox");

    t.write("mcp.json", json!({"mcpServers": {"absent": {"command": "./no-such-server"}}}).to_string());
    assert_has(pilcrow(&t, &["doctor", "--mcp-config", "mcp.json"]).exits(1).stdout, "FAIL  mcp       absent");
    t.write("file", "");
    let nowhere = t.clone().env("PILCROW_HOME", t.path("file/home"));
    assert_has(pilcrow(&nowhere, &["doctor"]).exits(1).stdout, "FAIL  store");
    t.model.route("/v1/models", Reply::error(401, "bad key"));
    assert_has(pilcrow(&t, &["doctor"]).exits(1).stdout, "bad key");
    t.write("../home/config.toml", "mod = 'plan'");
    assert_has(pilcrow(&t, &["doctor"]).stdout, "did you mean `mode");
    t.write("../home/config.toml", "\nmode = ");
    assert_has(pilcrow(&t, &["doctor"]).exits(1).stdout, "config.toml:2");
}

#[test]
#[ignore = "needs bash"]
fn bash_completes_a_generated_flag_and_its_values() {
    let t = Setup::new();
    t.write("completions", pilcrow(&t, &["completions", "bash"]).exits(0).stdout);
    let complete = |words: &str, index, last: &str| {
        let line = format!("COMP_WORDS=({words}); COMP_CWORD={index}; _pilcrow pilcrow {last}; echo ${{COMPREPLY[*]}}");
        t.sh(&format!("bash -c '. ./completions; {line}'"))
    };
    assert_eq!(complete("pilcrow run --max-st", 2, "--max-st run"), "--max-steps\n");
    assert_eq!(complete("pilcrow run --mode a", 3, "a --mode"), "ask auto\n");
}
