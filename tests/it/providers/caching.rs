//! Requests that keep a cache warm.

use pilcrow::conversation::Message;

use super::billing;
use super::rig::*;
use super::wires::{self, Step};
use crate::harness::*;

const MARKER: &str = r#","cache_control":{"type":"ephemeral"}"#;

/// Asserts that each request, cache markers aside, begins with all of the one before.
#[track_caller]
pub fn assert_each_extends_the_last(place: &Place) {
    let requests = place.model.requests();
    let bodies: Vec<_> = requests.iter().map(|sent| str::from_utf8(&sent.body).unwrap().replace(MARKER, "")).collect();
    assert!(bodies.len() > 2);
    for pair in bodies.windows(2) {
        assert!(pair[1].starts_with(pair[0].strip_suffix("]}").unwrap()), "{}\n{}", pair[0], pair[1]);
    }
}

fn step(provider: &str) -> Reply {
    wires::reply(provider, &[Step::Think("Hm"), Step::Call("read_file", json!({"path": "é"}))])
}

#[test]
fn every_request_extends_the_last_byte_for_byte_and_a_reloaded_conversation_does_too() {
    for provider in WIRES {
        let mut rig = Rig::new(setup(provider, "m"));
        for round in 0..4 {
            let heard = rig.ask("Go", [step(provider)]).ok();
            rig.answer(&heard, "text");
            rig.send([wires::ok(provider)]).ok();
            if round == 1 {
                let stored = serde_json::to_string(&rig.messages).unwrap();
                rig = Rig::new(rig.setup.clone());
                rig.push(serde_json::from_str::<Vec<Message>>(&stored).unwrap());
            }
        }
        assert_each_extends_the_last(&rig.setup);
    }
}

#[test]
fn a_changed_conversation_or_prefix_is_encoded_afresh() {
    let mut rig = Rig::new(Setup::new());
    rig.ask("Old", [say("ok")]).ok();
    rig.messages[0] = user("Summary").into();
    rig.ask("Next", [say("ok")]).ok();
    assert_eq!(rig.setup.last_request().texts("user"), ["Summary", "Next"]);
    rig.prefix.system = "Changed".into();
    rig.ask("Last", [say("ok")]).ok();
    assert_eq!(rig.setup.last_request().texts("system"), ["Changed"]);
}

#[test]
fn claude_gets_markers_on_the_system_prompt_the_tail_and_the_last_requests_tail() {
    for (provider, model) in [("anthropic", "m"), ("openrouter", "anthropic/claude-sonnet-5.6")] {
        let mut rig = Rig::new(setup(provider, model));
        rig.ask("One", [wires::ok(provider)]).ok();
        let heard = rig.ask("Two", [step(provider)]).ok();
        rig.answer(&heard, "text");
        rig.send([wires::ok(provider)]).ok();
        let marked = rig.sent_messages().into_iter().map(|message| message["content"][0]["cache_control"].is_object());
        assert_eq!(Vec::from_iter(marked), [false, false, true, false, true]);
        assert_eq!(rig.sent().to_string().matches(MARKER).count(), 3);
        assert_each_extends_the_last(&rig.setup);
    }
}

#[test]
fn the_setting_lengthens_the_cache_or_turns_it_off() {
    for (setting, marker, count) in [("1h", r#""ttl":"1h""#, 2), ("off", "cache_control", 0)] {
        let mut rig = Rig::new(setup("anthropic", "m").setting("prompt_cache", setting));
        rig.ask("Hi", [wires::ok("anthropic")]).ok();
        assert_eq!(rig.sent().to_string().matches(marker).count(), count);
    }
}

#[test]
fn the_cache_key_goes_only_where_it_is_taken() {
    for (provider, model, is_sent) in [("openai", "m", true), ("openai-chat", "gpt-5.5", true), ("vllm", "m", false)] {
        let mut rig = Rig::new(setup(provider, model));
        rig.ask("Hi", [wires::ok(provider)]).ok();
        assert_eq!(rig.sent()["prompt_cache_key"] == "the-session", is_sent);
    }
}

#[test]
fn a_stable_prefix_is_written_once_and_then_read() {
    let costs = ["off", "5m"].map(|setting| format!("{:.4}", billing::cost(&billing::stable_prefix(setting))));
    assert_eq!(costs, ["0.0600", "0.0129"]);
}

#[test]
fn a_step_with_more_calls_than_the_cache_looks_back_over_still_reads_it() {
    let calls = vec![Step::Call("read_file", json!({"path": "a"})); 15];
    let mut rig = Rig::new(billing::billed("5m", vec![calls, vec![Step::Say("ok")]]));
    let first = rig.ask(&"x".repeat(8000), []).ok();
    rig.answer(&first, "text");
    assert_eq!(rig.send([]).ok().reply.usage.cache_read, first.reply.usage.prompt());
}
