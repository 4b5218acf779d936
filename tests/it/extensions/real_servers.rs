//! The MCP client, against the protocol's reference servers and its conformance suite.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Stdio};

use pilcrow::protocol::{Decision, EventKind};

use super::*;

const EVERYTHING: &str = "node_modules/.bin/mcp-server-everything";

struct Stopping(Child);

impl Drop for Stopping {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn use_everything(server: Value) {
    let mut t = with_servers(json!({"all": server})).start();
    assert_eq!(t.tool("mcp__all__echo", json!({"message": "héllo 😀"})).output, "Echo: héllo 😀");
    assert_has(t.tool("mcp__all__get-sum", json!({"a": 2, "b": 40})).output, "42");
    assert!(!t.tool("mcp__all__get-sum", json!({"a": "two"})).ok);
    assert_has(t.tool("mcp__all__get-resource-links", json!({"count": 1})).output, "[Resource ");

    assert_has(t.tool("mcp__all__get-tiny-image", json!({})).output, "[Image 1]");
    assert_has(String::from_utf8_lossy(&t.last_request().body), "data:image/png;base64,iVBOR");

    t.model
        .push([call("mcp__all__trigger-long-running-operation", json!({"duration": 0.4, "steps": 4})), say("Done.")]);
    let turn = t.turn_answering("Go", Decision::Accept).done();
    let progress = turn.pick(|event| if let EventKind::ToolOutput { text, .. } = event { Some(&**text) } else { None });
    assert_has(progress.concat(), "/4\n");
    assert!(turn.outcomes()[0].ok);
}

#[test]
#[ignore = "needs node and the npm packages"]
fn the_everything_server_works_over_stdio() {
    use_everything(json!({"command": here(EVERYTHING)}));
}

#[test]
#[ignore = "needs node and the npm packages"]
fn the_everything_server_works_over_http() {
    let place = Setup::new();
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut command = place.command(here(EVERYTHING));
    command.arg("streamableHttp").env("PORT", port.to_string()).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut server = Stopping(command.spawn().unwrap());
    let mut log = BufReader::new(server.0.stderr.take().unwrap()).lines();
    assert!(log.any(|line| line.unwrap().contains("listening")), "the server did not start");
    use_everything(json!({"type": "http", "url": format!("http://127.0.0.1:{port}/mcp")}));
}

#[test]
#[ignore = "needs node and the npm packages"]
fn the_filesystem_server_works() {
    let server = json!({"command": here("node_modules/.bin/mcp-server-filesystem"), "args": ["${workspaceFolder}"]});
    let mut t = with_servers(json!({"files": server})).file("a.txt", "one\n").file("../user/b.txt", "two").start();
    assert_eq!(t.tool("mcp__files__read_text_file", json!({"path": t.path("a.txt")})).output, "one\n");
    assert!(t.tool("mcp__files__write_file", json!({"path": t.path("new.txt"), "content": "né"})).ok);
    assert_eq!(t.read("new.txt"), "né");
    assert!(!t.tool("mcp__files__read_text_file", json!({"path": t.path("../user/b.txt")})).ok);
}

#[test]
#[ignore = "needs node and the npm packages"]
fn the_conformance_suite_gives_the_results_in_the_manual() {
    let place = Setup::new();
    let output = place.command("node").arg(here("conformance.js")).arg(env!("CARGO_BIN_EXE_pilcrow")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let results: BTreeMap<String, String> = serde_json::from_slice(&output.stdout).unwrap();

    let manual = include_str!("../../../docs/extending.md");
    let rows = manual.split("### Conformance").nth(1).unwrap().split("\n#").next().unwrap().lines();
    let documented = rows.filter(|row| row.starts_with("| `")).map(|row| {
        let cells: Vec<_> = row.split('|').map(|cell| cell.trim_matches([' ', '`']).to_owned()).collect();
        (cells[1].clone(), cells[2].clone())
    });
    assert_eq!(results, documented.collect());
}
