//! Providers as a user meets them, through the real server.

use std::path::Path;
use std::time::{Duration, Instant};

use pilcrow::client::model::Hold;
use pilcrow::protocol::{EndReason, EventKind, Mode};

use super::billing;
use super::caching::assert_each_extends_the_last;
use super::rig::{WIRES, setup};
use super::wires::{self, SIGNATURE, Step};
use crate::harness::*;

fn reading(provider: &str) -> [Reply; 2] {
    let read = Step::Call("read_file", json!({"path": "a.txt"}));
    [wires::reply(provider, &[Step::Think("Hm"), read]), wires::ok(provider)]
}

/// Every file below a folder, joined.
fn contents(folder: &Path) -> String {
    let files = ignore::WalkBuilder::new(folder).standard_filters(false).build();
    let bytes = files.filter_map(|file| std::fs::read(file.unwrap().path()).ok());
    bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect()
}

#[test]
fn on_every_api_the_prefix_is_stable_across_turns_and_a_restart() {
    for provider in WIRES {
        let replies = [reading(provider), reading(provider), reading(provider)].concat();
        let mut t = setup(provider, "m").file("a.txt", "hello\n").replies(replies).start();
        t.turn("One").done();
        t.turn("Two").done();
        t.write("AGENTS.md", "A rule that came later.");
        t.restart();
        t.resume();
        assert_eq!(t.turn("Three").done().text(), "ok");
        assert_each_extends_the_last(&t);
    }
}

#[test]
fn the_thinking_level_changes_mid_session_is_restored_on_resume_and_can_be_reset() {
    let mut t = Setup::new().start();
    t.model.otherwise(|_| say("ok"));
    let effort = |t: &mut Server| {
        t.turn("Hi").done();
        t.last_request().json()["reasoning_effort"].clone()
    };
    assert_eq!(effort(&mut t), Value::Null);
    t.ask("pilcrow/session/configure", json!({"thinking": "high"}));
    assert_eq!(effort(&mut t), "high");
    t.restart();
    t.resume();
    assert_eq!(effort(&mut t), "high");
    t.ask("pilcrow/session/configure", json!({"thinking": "unset"}));
    assert_eq!(effort(&mut t), Value::Null);
}

#[test]
fn thinking_and_a_changed_level_reach_the_client() {
    let setup = setup("openai", "gpt-6.2-sol").setting("thinking", "off").file("a.txt", "");
    let turn = setup.replies(reading("openai")).start().turn("Hi").done();
    assert!(turn.events.contains(&EventKind::Thinking { text: "Hm".into() }));
    assert_eq!(turn.notices().matches("no thinking level `off`; using `low`").count(), 1);
}

#[test]
fn another_provider_takes_over_mid_session_with_the_history_and_without_the_reasoning() {
    let setup = setup("anthropic", "m").file("a.txt", "hello\n").replies(reading("anthropic"));
    let profile = format!("[providers.next]\nwire = 'openai'\nbase_url = '{}/v1'", setup.model.origin());
    let mut t = setup.config(&profile).replies([wires::ok("openai"), wires::ok("openai")]).start();
    t.turn("One").done();
    assert_has(t.last_request().json().to_string(), SIGNATURE);

    t.ask("pilcrow/session/configure", json!({"provider": "next", "model": "n"}));
    for restart in [false, true] {
        if restart {
            t.restart();
            t.resume();
        }
        t.turn("Two").done();
        let sent = t.last_request();
        assert_eq!((&*sent.path, &sent.json()["model"]), ("/v1/responses", &json!("n")));
        assert_has(sent.json()["input"].to_string(), "hello");
        assert_lacks(sent.json().to_string(), SIGNATURE);
    }
}

#[test]
fn a_retry_leaves_no_doubled_text_in_the_store() {
    let mut t = Setup::new().replies([say("Void words").cut(), say("Whole words"), say("ok")]).start();
    let turn = t.turn("Hi").done();
    assert!(turn.events.iter().any(|event| matches!(event, EventKind::Retry { .. })));
    t.restart();
    assert_lacks(json!(t.resume()).to_string(), "Void");
    t.turn("Again").done();
    assert_eq!(t.last_request().texts("assistant"), ["Whole words"]);
    assert_lacks(contents(&t.home), "Void");
}

#[test]
fn a_rate_limit_is_a_visible_wait_that_can_be_cancelled() {
    let limited = |seconds| Reply::error(429, "slow down").header("retry-after", seconds);
    let wait = |event: &EventKind| if let EventKind::Retry { wait_ms, .. } = event { Some(*wait_ms) } else { None };
    let mut t = Setup::new().replies([limited("2"), say("ok"), limited("60")]).start();
    let start = Instant::now();
    assert_eq!(t.turn("Hi").done().pick(wait), [2000]);
    assert!(start.elapsed() >= Duration::from_secs(2));

    t.send("Again");
    assert_eq!(t.wait_for(wait), 60_000);
    t.cancel();
    assert_eq!((t.finish().reason, t.model.requests().len()), (EndReason::Cancelled, 3));
}

#[test]
fn cancelling_a_stalled_stream_hangs_up_and_the_session_goes_on() {
    let hold = Hold::default();
    let mut t = Setup::new().replies([say("One").text("Two").hold(&hold), say("ok")]).start();
    t.send("Hi");
    t.wait_for_text("Two");
    t.cancel();
    assert_eq!(t.finish().reason, EndReason::Cancelled);
    assert!(hold.hung_up(PATIENCE));
    t.turn("Again").done();
}

#[test]
fn a_key_reaches_no_log_recording_store_event_or_command() {
    let (own, vendor) = ("dummy-own-key-41", "dummy-vendor-key-42");
    let setup = Setup::new().env("PILCROW_API_KEY", own).env("WORK_KEY", vendor).env("PILCROW_LOG_LEVEL", "trace");
    let setup = setup.config("record = 'recorded'\nsandbox = false\n[providers.openai]\nkey_env = 'WORK_KEY'");
    let busy = Reply::error(429, &format!("{own} is busy")).header("retry-after", "0");
    let replies = [run("env > variables"), busy, Reply::error(401, &format!("{own} is wrong"))];
    let mut t = setup.mode(Mode::Auto).replies(replies).start();
    assert_has(t.turn("Hi").message, "refused the API key");
    assert_eq!(t.last_request().headers["authorization"], format!("Bearer {own}"));
    t.stop();

    assert!(t.exists("../home/recorded/0003.json") && t.read("variables").contains("PATH="));
    let everything = [t.log(), contents(&t.outer), json!(t.events).to_string()].concat();
    assert_lacks(&everything, own);
    assert_lacks(&everything, vendor);
}

#[test]
fn a_developer_turn_is_sent_in_that_role_or_fails_without_blocking_the_session() {
    let instruct = |t: &mut Server| {
        let params = json!({"sessionId": t.session(), "text": "Speak French.", "role": "developer"});
        t.raw("pilcrow/turn/send", params).unwrap();
        t.finish()
    };
    let mut t = setup("openai", "m").replies([wires::ok("openai")]).start();
    instruct(&mut t).done();
    assert_has(t.last_request().json().to_string(), r#"{"role":"developer","content":"Speak French."}"#);

    let mut t = setup("anthropic", "claude-haiku-4-5").replies([wires::ok("anthropic")]).start();
    assert_has(instruct(&mut t).message, "no role for developer messages");
    assert_has(t.turn("Hi").done().notices(), "left out");
    assert_lacks(t.last_request().json().to_string(), "French");
}

#[test]
fn a_small_models_bad_calls_get_errors_that_it_can_act_on_and_its_good_one_runs() {
    let cut = |finish| Reply::default().raw_call("write_file", r#"{"path": "b.txt", "content": "hal"#).finish(finish);
    let replies = [
        cut("length"),
        cut("stop"),
        Reply::default().raw_call("read_file", "{path: 'a.txt',,}"),
        call("open_file", json!({"path": "a.txt"})),
        call("read_file", json!({"path": "a.txt", "limit": "1"})).finish("stop"),
        say("ok"),
    ];
    let mut t = Setup::new().mode(Mode::Auto).file("a.txt", "hello\n").replies(replies).start();
    t.turn("Go").done();
    let results = t.tool_results();
    assert_eq!(results.len(), 5);
    for (result, expected) in results.iter().zip(["cut off", "cut off", "JSON", "read_file", "hello"]) {
        assert_has(result, expected);
    }
    assert!(!t.exists("b.txt"));
}

#[test]
fn a_call_in_the_text_goes_through_the_usual_approval() {
    let markup = r#"<tool_call>{"name": "write_file", "arguments": {"path": "b.txt", "content": "new"}}</tool_call>"#;
    let mut t = Setup::new().replies([say(markup), say("ok")]).start();
    t.send("Go");
    let approval = t.approval();
    assert!(!t.exists("b.txt"));
    t.accept(&approval);
    t.finish().done();
    assert_eq!(t.read("b.txt"), "new");
}

#[test]
fn ollamas_context_size_is_logged_and_its_refusal_leads_to_a_compaction() {
    let refusal = wires::status(400, json!({"error": "the input length exceeds the context length"}));
    let summary = wires::reply("ollama", &[Step::Say("The gist.")]);
    let replies = [wires::ok("ollama"), refusal, summary, wires::ok("ollama")];
    let mut t = setup("ollama", "m").env("PILCROW_LOG_LEVEL", "info").replies(replies).start();
    t.turn(&"An old question. ".repeat(100)).done();
    t.turn("Next").done();
    assert_has(t.last_request().text(), "The gist.");
    t.stop();
    assert_has(t.log(), "32768");
}

#[test]
fn in_a_coding_session_each_request_reads_all_of_the_last_from_the_cache() {
    let requests = billing::coding_session("5m");
    assert_eq!(requests.len(), 30);
    assert!(requests.windows(2).all(|pair| pair[1].cache_read == pair[0].prompt()), "{requests:?}");
    assert!(billing::cost(&requests) <= 0.2 * billing::cost(&billing::coding_session("off")));
}
