//! The limits of docs/limits.md, each tried by a server whose memory and processor time are capped.

use pilcrow::protocol::{Decision, Mode};

use crate::harness::*;
use crate::review::numbered;

/// A server that is ended if it takes more than this many MiB, or 30 s of processor time. Only Linux can cap another
/// process.
pub fn capped(setup: Setup, mebibytes: u64) -> Server {
    let mut t = setup.start();
    #[cfg(target_os = "linux")]
    for (resource, limit) in [(rustix::process::Resource::Data, mebibytes << 20), (rustix::process::Resource::Cpu, 30)]
    {
        let limit = rustix::process::Rlimit { current: Some(limit), maximum: Some(limit) };
        rustix::process::prlimit(rustix::process::Pid::from_raw(t.pid() as i32), resource, limit).unwrap();
    }
    t
}

fn auto() -> Setup {
    Setup::new().mode(Mode::Auto).setting("context_window", 1 << 30)
}

#[track_caller]
fn refusal(t: &mut Server, method: &str, mut params: Value) -> String {
    params["sessionId"] = json!(t.session());
    t.raw(method, params).unwrap_err().message
}

#[test]
fn a_message_over_the_limit_is_skipped_without_being_held() {
    let mut t = capped(Setup::new(), 64);
    t.link.send_bytes(format!("Content-Length: {}\r\n\r\n", 129 << 20).as_bytes());
    assert_has(t.stray_response()["error"]["message"].to_string(), "over the limit");
    let mebibyte = vec![b' '; 1 << 20];
    (0..129).for_each(|_| t.link.send_bytes(&mebibyte));
    t.session();
}

#[test]
fn a_message_of_countless_values_is_not_built() {
    let mut t = capped(Setup::new(), 128);
    let values = "0,".repeat(4_000_000);
    t.link.send_body(format!(r#"{{"id":"x","method":"pilcrow/status","params":{{"a":[{values}0]}}}}"#).as_bytes());
    assert_has(t.stray_response()["error"]["message"].to_string(), "limit of 4000000 values");
}

#[test]
fn only_so_many_requests_can_wait() {
    let mut t = capped(Setup::new().file("a", "one").replies([edit("a", "one", "two")]), 128);
    t.open("a");
    t.take_over("workspace/applyEdit");
    t.send("go");
    let answer = json!({"approvalId": t.approval().approval_id, "decision": "accept"});
    for _ in 0..10_000 {
        drop(t.link.start("pilcrow/approval/answer", answer.clone()));
    }
    assert_has(t.raw("pilcrow/approval/answer", answer).unwrap_err().message, "10000 requests are waiting");
}

#[test]
fn a_prompt_is_bounded() {
    let mut t = capped(auto().replies([say("ok")]), 256);
    let text = json!({"type": "text", "name": "n", "text": "t"});
    let picture = json!({"type": "image", "mediaType": "image/png", "data": "iVBORw0KGgoA".repeat(420_000)});
    for (params, cause) in [
        (json!({"text": "x".repeat((8 << 20) + 1)}), "8 MiB"),
        (json!({"text": "x", "attachments": vec![text; 201]}), "at most 200 attachments"),
        (json!({"text": "x", "attachments": [picture]}), "limit of 3750000 bytes"),
    ] {
        assert_has(refusal(&mut t, "pilcrow/turn/send", params), cause);
    }
    // Each `@` starts a word that runs to the end.
    t.turn(&"(@".repeat(500_000)).done();
}

#[test]
fn a_call_is_bounded() {
    let mut t = capped(auto().file("a", "a".repeat(100_000)).file("tall", "\n".repeat(4_000_001)), 256);
    std::fs::File::create(t.path("huge")).unwrap().set_len((64 << 20) + 1).unwrap();
    let item = json!({"text": "step", "status": "pending"});
    let blown_up = json!({"path": "a", "old_text": "a", "new_text": "b".repeat(100_000), "replace_all": true});
    for (tool, arguments, cause) in [
        ("move_file", json!({"path": "huge", "delete": true}), "limit of 64 MiB"),
        ("edit_file", json!({"path": "tall", "old_text": "a", "new_text": "b"}), "limit of 4000000 lines"),
        ("edit_file", blown_up, "limit of 64 MiB"),
        ("read_file", json!({"path": "a/".repeat(500_000)}), "too long"),
        ("todo", json!({"items": vec![item; 201]}), "at most 200 items"),
    ] {
        let outcome = t.tool(tool, arguments);
        assert!(!outcome.ok, "{tool}");
        assert_has(outcome.output, cause);
    }
    assert_has(refusal(&mut t, "pilcrow/session/rename", json!({"name": "n".repeat(201)})), "200 bytes");
}

#[test]
fn a_proposal_is_bounded() {
    let mut t = capped(auto().file("a", "x".repeat(33 << 20)), 256);
    assert_has(t.tool("move_file", json!({"path": "a", "to": "b"})).output, "removed and added is over the limit");
}

#[test]
fn changes_beyond_ten_thousand_share_hunks() {
    let text = numbered(10_001).replace('\n', "\n\n");
    let all = json!({"path": "a", "old_text": "line", "new_text": "row", "replace_all": true});
    let mut t = capped(auto().mode(Mode::Ask).file("a", &text).replies([call("edit_file", all), say("ok")]), 256);
    assert_eq!(t.turn_answering("go", Decision::Accept).approvals()[0].files[0].hunks.len(), 10_000);
    assert!(t.read("a") == text.replace("line", "row"));
}

#[test]
fn instructions_are_cut() {
    let mut t = capped(auto().file("AGENTS.md", numbered(10_000)).replies([say("ok")]), 64);
    std::fs::File::options().append(true).open(t.path("AGENTS.md")).unwrap().set_len(1 << 30).unwrap();
    t.turn("go").done();
    let system = t.last_request().texts("system").remove(0);
    assert!(system.len() < 70_000 && system.contains("[Cut; read the file"));
}

#[test]
fn a_repositorys_settings_are_bounded() {
    let t = capped(Setup::new(), 128);
    let keys = |count| (0..count).map(|key| format!("k{key}=1\n")).collect::<String>();
    for (text, cause) in [
        ("#".repeat((1 << 20) + 1), "at most 1 MiB"),
        (keys(201), "over 200 keys"),
        (format!("deny = {}", "[".repeat(100_000)), "recurs"),
    ] {
        t.write(".pilcrow/config.toml", text);
        assert_has(t.raw("pilcrow/session/new", json!({})).unwrap_err().message, cause);
    }
    t.write(".pilcrow/config.toml", format!("mcp_config = \"huge\"\n[search]\n{}", keys(5000)));
    std::fs::File::create(t.path(".pilcrow/huge")).unwrap().set_len(1 << 30).unwrap();
    assert_eq!(t.raw("pilcrow/status", json!({})).unwrap()["warnings"].as_array().unwrap().len(), 50);
}

#[test]
fn a_sub_agent_is_stopped_after_sixty_steps() {
    let mut t = capped(auto().file("a", numbered(100)).replies([call("task", json!({"prompt": "look"}))]), 128);
    t.model.otherwise(|request| match &*request.texts("user")[0] {
        "look" => call("read_file", json!({"path": "a", "offset": request.tool_results().len() + 1, "limit": 1})),
        _ => say("ok"),
    });
    assert_has(&t.turn("go").done().outcomes()[0].output, "limit of 60 steps");
}
