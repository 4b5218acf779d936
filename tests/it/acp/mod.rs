//! `pilcrow acp`.

mod client;
mod files;
mod sessions;
mod turns;

use crate::harness::*;

#[test]
#[ignore = "needs Node and `npm ci` in tests/it/acp"]
fn acpx_completes_a_turn_with_an_edit_and_a_command() {
    let setup =
        Setup::new().file("a.txt", "one\n").replies([edit("a.txt", "one", "two"), run("cp a.txt b.txt"), say("Done.")]);
    let agent = format!("'{}' acp", env!("CARGO_BIN_EXE_pilcrow"));
    let output = setup
        .command(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/acp/node_modules/.bin/acpx"))
        .args(["--agent", &agent, "--approve-all", "--format", "json", "--timeout", "60", "exec", "Change it"])
        .output()
        .expect("acpx is installed");
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{printed}{}", String::from_utf8_lossy(&output.stderr));
    let messages: Vec<Value> = printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let count = |method: &str| messages.iter().filter(|message| message["method"] == method).count();
    assert_eq!((count("session/request_permission"), count("fs/write_text_file")), (2, 1), "{printed}");
    assert!(messages.iter().any(|message| message["result"]["stopReason"] == "end_turn"), "{printed}");
    assert_eq!([setup.read("a.txt"), setup.read("b.txt")], ["two\n", "two\n"]);
}
