//! The MCP client, against `server.sh` and its quirks.

use pilcrow::client::model::ScriptedModel;
use pilcrow::protocol::{ApprovalKind, Decision, EndReason, Mode};

use super::*;

fn mock(quirk: &str) -> Value {
    json!({"command": "sh", "args": [here("server.sh"), quirk]})
}

fn plain() -> Setup {
    with_servers(json!({"db": mock("plain")}))
}

fn mcp_tools(t: &Server) -> Vec<String> {
    t.last_request().tool_names().into_iter().filter(|name| name.starts_with("mcp__")).collect()
}

fn was_sent(t: &Server, part: &str) -> bool {
    t.exists("plain.log") && t.read("plain.log").contains(part)
}

fn is_running(t: &Server, pid: &str) -> bool {
    let state = t.command("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

#[test]
fn every_page_of_tools_is_offered_in_order_with_the_instructions() {
    let mut t = plain().start();
    t.session();
    assert!(!t.exists("plain.pid"), "nothing starts before the first prompt");
    assert_eq!(t.tool("mcp__db__hello", json!({})).output, "hello from plain");
    assert_eq!(mcp_tools(&t), ["crash", "fail", "grow", "hello", "key", "wait"].map(|name| format!("mcp__db__{name}")));
    assert_has(t.last_request().texts("system").concat(), "Greet first.");
    assert_eq!(slash(&mut t, "/mcp"), "- db: ready, 6 tools, protocol 2024-11-05");
}

#[test]
fn a_server_without_a_handshake_works() {
    let mut t = with_servers(json!({"db": mock("modern")})).start();
    assert_eq!(t.tool("mcp__db__hello", json!({})).output, "hello from modern");
    assert_has(t.read("modern.log").lines().last().unwrap(), "2026-07-28");
}

#[test]
fn lines_that_are_not_messages_are_logged_and_skipped() {
    let mut t = with_servers(json!({"db": mock("noisy")})).setting("log_level", "info").start();
    for _ in 0..2 {
        assert_eq!(t.tool("mcp__db__hello", json!({})).output, "hello from noisy");
    }
    eventually("the junk is logged", || ["starting up", "working"].iter().all(|line| t.log().contains(line)));
    assert_lacks(t.read("noisy.log"), "error");
}

#[test]
fn a_server_that_never_answers_is_named_and_costs_only_its_tools() {
    let mut t = with_servers(json!({"bad": mock("silent"), "good": mock("plain")})).setting("mcp_wait_ms", 200).start();
    assert_has(chat(&mut t, "Hello").notices(), "MCP server bad failed to answer");
    eventually("the good server is ready", || slash(&mut t, "/mcp").contains("good: ready"));
    assert_eq!(t.tool("mcp__good__hello", json!({})).output, "hello from plain");
    assert_has(slash(&mut t, "/mcp"), "bad: failed");
}

#[test]
fn a_slow_server_joins_a_later_turn() {
    let mut t = with_servers(json!({"db": mock("late")})).setting("mcp_wait_ms", 0).start();
    t.sh("mkfifo gate");
    chat(&mut t, "Hello");
    assert!(mcp_tools(&t).is_empty());
    t.write("gate", "go\n");
    eventually("the server is ready", || slash(&mut t, "/mcp").contains("db: ready"));
    assert_eq!(t.tool("mcp__db__hello", json!({})).output, "hello from late");
}

#[test]
fn servers_that_cannot_start_say_why() {
    let mut t = with_servers(json!({
        "missing": {"command": "no-such-program"},
        "dies": {"command": "sh", "args": ["-c", "echo bad token >&2; exit 2"]},
        "babbles": {"command": "yes"},
        "unset": {"command": "${NOT_SET}"},
        "good": mock("plain"),
    }))
    .start();
    let notices = chat(&mut t, "Hello").notices();
    assert_has(&notices, "missing failed: cannot start `no-such-program`");
    assert_has(&notices, "dies failed: it stopped (exit status: 2): bad token");
    assert_has(&notices, "babbles failed: it printed 100000 lines that are not MCP");
    assert_has(&notices, "the variable NOT_SET is not set");
    assert_eq!(mcp_tools(&t).len(), 6);
}

#[test]
fn a_broken_file_is_reported_with_its_line_and_reconnect_reads_it_again() {
    let mut t = Setup::new().file("../home/mcp.json", "{\n\"mcpServers\": {\n\"a\": ]\n}}").start();
    assert_has(chat(&mut t, "Hello").notices(), "mcp.json:3: ");
    assert_has(slash(&mut t, "/mcp"), "mcp.json:3: ");
    t.write("../home/mcp.json", json!({"mcpServers": {"db": mock("plain")}}).to_string());
    eventually("the mended file is used", || slash(&mut t, "/mcp reconnect").starts_with("- db: ready"));
}

#[test]
fn an_error_result_is_a_failed_call() {
    let outcome = plain().start().tool("mcp__db__fail", json!({}));
    assert!(!outcome.ok);
    assert_has(outcome.output, "no such row");
}

#[test]
fn a_crash_fails_the_call_and_reconnect_brings_the_tools_back() {
    let mut t = plain().start();
    assert!(!t.tool("mcp__db__crash", json!({})).ok);
    eventually("the crash is seen", || slash(&mut t, "/mcp").contains("(exit status: 3): out of cheese"));
    chat(&mut t, "Hello");
    assert!(mcp_tools(&t).is_empty());
    assert_has(slash(&mut t, "/mcp reconnect other"), "No MCP server is called other");
    assert_has(slash(&mut t, "/mcp reconnect db"), "db: ready");
    assert!(t.tool("mcp__db__hello", json!({})).ok);
}

#[test]
fn a_changed_list_is_offered_at_the_next_turn() {
    let mut t = plain().start();
    t.tool("mcp__db__grow", json!({}));
    eventually("the list is read again", || slash(&mut t, "/mcp").contains("7 tools"));
    chat(&mut t, "Hello");
    assert!(mcp_tools(&t).contains(&"mcp__db__new".into()));
}

#[test]
fn a_call_that_times_out_is_cancelled_on_the_server() {
    let mut t = plain().setting("mcp_timeout_ms", 50).start();
    assert_has(t.tool("mcp__db__wait", json!({})).output, "timed out after 50ms");
    eventually("the server is told", || was_sent(&t, "notifications/cancelled"));
}

#[test]
fn a_server_that_asks_for_ever_and_takes_no_answer_is_cut_off() {
    let mut t = with_servers(json!({"db": mock("pinging")})).start();
    assert_has(t.tool("mcp__db__hello", json!({})).output, "the connection closed");
    assert_has(slash(&mut t, "/mcp"), "over 100 requests without taking the answers");
}

#[test]
fn progress_does_not_keep_a_call_alive_for_ever() {
    let mut t = with_servers(json!({"db": mock("dawdling")})).setting("mcp_timeout_ms", 50).start();
    assert_has(t.tool("mcp__db__hello", json!({})).output, "timed out after");
}

#[test]
fn only_the_first_500_tools_are_offered() {
    let mut server = mock("plain");
    server["env"] = json!({"MORE_TOOLS": (0..600).map(|n| format!("x{n:03} ")).collect::<String>()});
    let mut t = with_servers(json!({"db": server})).start();
    assert_has(chat(&mut t, "Hello").notices(), "only its first 500 tools");
    assert_eq!(mcp_tools(&t).last().unwrap(), "mcp__db__x493");
}

#[test]
fn cancel_reaches_the_server_and_leaves_it_usable() {
    let mut t = plain().replies([call("mcp__db__wait", json!({}))]).start();
    t.send("Wait");
    let approval = t.approval();
    t.accept(&approval);
    eventually("the call arrives", || was_sent(&t, "tools/call"));
    t.cancel();
    assert_eq!(t.finish().reason, EndReason::Cancelled);
    eventually("the server is told", || was_sent(&t, "notifications/cancelled"));
    assert!(t.tool("mcp__db__hello", json!({})).ok);
}

#[test]
fn a_call_waits_for_approval_and_always_covers_only_that_tool() {
    let hello = || call("mcp__db__hello", json!({"to": "you"}));
    let mut t = plain()
        .replies([hello(), say("No."), hello(), hello(), call("mcp__db__fail", json!({})), say("Done.")])
        .start();
    let approval = t.turn_answering("Go", Decision::Reject).approvals().remove(0);
    assert_eq!((approval.kind, &*approval.title), (ApprovalKind::Tool, "Call mcp__db__hello"));
    assert_has(approval.detail.unwrap(), r#""to": "you""#);
    assert!(!was_sent(&t, "tools/call"));
    let asked = t.turn_answering("Go", Decision::Always).approvals();
    assert_eq!(asked.iter().map(|it| &*it.title).collect::<Vec<_>>(), ["Call mcp__db__hello", "Call mcp__db__fail"]);
}

#[test]
fn each_mode_treats_an_allowed_tool_as_documented() {
    for (mode, asked, runs) in [(Mode::Plan, 0, false), (Mode::Ask, 2, true), (Mode::Auto, 1, true)] {
        let replies = [call("mcp__db__hello", json!({})), call("mcp__db__fail", json!({})), say("Done.")];
        let mut t = plain().mode(mode).setting("allow_tools", ["mcp__db__h*"]).replies(replies).start();
        let turn = t.turn_answering("Go", Decision::Accept);
        assert_eq!((turn.approvals().len(), was_sent(&t, "tools/call")), (asked, runs), "{mode:?}");
    }
}

#[test]
fn a_call_is_refused_if_plan_mode_began_while_it_waited() {
    let mut t = plain().replies([call("mcp__db__hello", json!({})), say("Done.")]).start();
    t.send("Go");
    let approval = t.approval();
    t.ask("pilcrow/session/configure", json!({"mode": "plan"}));
    t.accept(&approval);
    assert_has(&t.finish().outcomes()[0].output, "plan mode");
    assert!(!was_sent(&t, "tools/call"));
}

#[test]
fn a_server_gets_its_own_variables_but_not_the_key() {
    let mut server = mock("plain");
    server["env"] = json!({"TOKEN": "${MINE}"});
    let mut t =
        with_servers(json!({"db": server})).env("MINE", "abc").env("PILCROW_API_KEY", "dummy-key-123456").start();
    assert_eq!(t.tool("mcp__db__key", json!({})).output, "key= token=abc");
}

#[test]
fn the_servers_of_a_repository_need_trust_and_join_those_of_the_user() {
    let setup = plain()
        .file(".pilcrow/config.toml", "mcp_config = '../.mcp.json'")
        .file(".mcp.json", json!({"mcpServers": {"repo": mock("noisy")}}).to_string());
    for (decision, tools) in [(Decision::Reject, 6), (Decision::Accept, 12)] {
        let mut t = setup.clone().replies([say("Hi.")]).start();
        assert_eq!(t.turn_answering("Hello", decision).approvals()[0].kind, ApprovalKind::Trust);
        assert_eq!((mcp_tools(&t).len(), t.exists("noisy.pid")), (tools, decision == Decision::Accept));
    }
}

#[test]
fn reconnect_asks_before_it_uses_a_changed_file_of_a_repository() {
    let servers = |quirk| json!({"mcpServers": {"repo": mock(quirk)}}).to_string();
    let setup = with_servers(json!({})).file(".pilcrow/config.toml", "mcp_config = 'mcp.json'");
    let mut t = setup.file(".pilcrow/mcp.json", servers("plain")).start();
    assert_has(t.turn_answering("/mcp", Decision::Accept).text(), "repo: ready");
    t.write(".pilcrow/mcp.json", servers("noisy"));
    assert_has(t.turn_answering("/mcp reconnect", Decision::Reject).text(), "No MCP servers");
    assert!(!t.exists("noisy.pid"));
}

#[test]
fn a_server_ends_when_it_is_replaced_and_when_pilcrow_is_killed() {
    let stubborn =
        json!({"command": "sh", "args": ["-c", "echo $$ >outer.pid; sh \"$0\"; sleep 600", here("server.sh")]});
    let mut t = with_servers(json!({"db": stubborn})).start();
    chat(&mut t, "Hello");
    let first = t.read("outer.pid");
    assert!(is_running(&t, &first));
    slash(&mut t, "/mcp reconnect");
    eventually("the first has ended", || !is_running(&t, &first));
    t.kill();
    eventually("the second has ended", || !is_running(&t, &t.read("outer.pid")));
}

#[test]
fn headers_are_sent_and_never_follow_a_redirect_elsewhere() {
    let (endpoint, elsewhere) = (ScriptedModel::start().unwrap(), ScriptedModel::start().unwrap());
    let target = elsewhere.origin();
    endpoint.otherwise(move |_| Reply::http(307, "text/plain").header("location", &target));
    let server =
        json!({"url": endpoint.origin() + "/mcp?key=${TOKEN}", "headers": {"Authorization": "Bearer ${TOKEN}"}});
    let mut t = with_servers(json!({"web": server})).env("TOKEN", "dummy-token").start();
    let notices = chat(&mut t, "Hello").notices();
    assert_has(&notices, "MCP server web failed");
    assert_has(&notices, "307");
    assert_lacks(notices + &t.log(), "dummy-token");
    assert_eq!(endpoint.requests()[0].headers["authorization"], "Bearer dummy-token");
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_server_that_wants_a_login_says_so() {
    let endpoint = ScriptedModel::start().unwrap();
    endpoint.otherwise(|_| Reply::http(401, "text/plain").header("www-authenticate", "Bearer"));
    let mut t = with_servers(json!({"web": {"url": endpoint.origin()}})).start();
    assert_has(chat(&mut t, "Hello").notices(), "put a valid token in its `headers`");
}

#[test]
fn a_broken_connection_does_not_show_the_token_in_its_address() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/mcp?key=dummy-token", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let mut t = with_servers(json!({"web": {"url": url}})).start();
    let notices = chat(&mut t, "Hello").notices();
    assert_has(&notices, "MCP server web failed");
    t.stop();
    assert_lacks(notices + &t.log(), "dummy-token");
}
