//! Ollama's own API.

use super::rig::*;
use super::wires::{self, Step, shown, status};
use crate::harness::*;

fn described(show: Reply) -> Setup {
    let setup = setup("ollama", "m");
    setup.model.route("/api/show", show);
    setup
}

#[test]
fn the_context_size_is_always_sent_and_never_above_the_models_own() {
    let sized = |window| described(shown(&["completion", "tools"], window));
    let cases = [
        (sized(8192), 8192),
        (sized(262_144), 65_536),
        (sized(262_144).setting("context_window", 100_000), 100_000),
        (sized(8192).setting("context_window", 100_000), 8192),
        (described(Reply::json(&json!({"parameters": "stop \"x\"\nnum_ctx      16384"}))), 16_384),
        (described(Reply::http(404, "text/plain").raw("404 page not found")), 65_536),
    ];
    for (setup, window) in cases {
        let mut rig = Rig::new(setup);
        rig.ask("Hi", [wires::ok("ollama")]).ok();
        assert_eq!((rig.connection.context_window, &rig.sent()["options"]["num_ctx"]), (window, &json!(window)));
        assert_eq!([&rig.sent()["truncate"], &rig.sent()["shift"]], [false, false]);
    }
}

#[test]
fn a_prompt_that_would_be_cut_is_an_overflow() {
    let ask = |words: usize, reply: Reply| {
        let mut rig = Rig::new(described(shown(&["completion", "tools"], 1000)));
        (rig.ask(&"word ".repeat(words), [reply]).overflowed(), rig.setup.model.requests().len())
    };
    let counted = |tokens| wires::ollama(&[Step::Say("ok")], tokens);
    assert_eq!(ask(2000, counted(1000)), (true, 0));
    assert_eq!(ask(800, status(400, json!({"error": "the input length exceeds the context length"}))), (true, 1));
    assert_eq!(ask(800, counted(1000)), (true, 1));
    assert_eq!(ask(800, counted(400)), (true, 1));
    assert_eq!(ask(800, counted(900)), (false, 1));
}

#[test]
fn a_model_is_sent_only_what_it_can_take() {
    let mut rig = Rig::new(described(shown(&["completion"], 8192)));
    rig.thinking = pilcrow::protocol::Thinking::High;
    rig.push([pilcrow::conversation::Message::User(picture("See"))]);
    let heard = rig.send([wires::ok("ollama")]).ok();
    let sent = rig.sent();
    assert_eq!([sent.get("tools"), sent.get("think"), sent["messages"][1].get("images")], [None; 3]);
    assert_has(sent["messages"][0].to_string(), "<tool_call>");
    assert_has(heard.notices, "`high` has no effect");
}

#[test]
fn with_no_key_a_running_ollama_is_found_at_ollama_host_and_gets_no_key() {
    let setup = unset().env("PILCROW_API_KEY", "own");
    setup.model.route("/api/tags", Reply::json(&json!({"models": [{"name": "qwen3:8b"}]})));
    let origin = setup.model.origin();
    for host in [&origin, &origin["http://".len()..], &origin["http://127.0.0.1".len()..]] {
        let mut rig = Rig::new(setup.clone().env("OLLAMA_HOST", host));
        assert_eq!(rig.connection.notice, Some(format!("Using qwen3:8b from ollama at {origin}.")));
        rig.ask("Hi", [wires::ok("ollama")]).ok();
        assert_eq!(rig.header("authorization"), None);
    }
}

#[test]
fn a_stopped_ollama_or_a_missing_model_names_the_command_to_run() {
    let (url, _socket) = closed_port();
    assert_has(Rig::refusal(setup("ollama", "m").env("PILCROW_BASE_URL", url)), "start it with `ollama serve`");
    assert_has(Rig::refusal(described(status(404, json!({"error": "model 'm' not found"})))), "`ollama pull m`");
    assert_has(Rig::refusal(described(shown(&["embedding"], 512))), "cannot chat");
    let empty = unset();
    empty.model.route("/api/tags", Reply::json(&json!({"models": []})));
    assert_has(Rig::refusal(empty), "Ollama has no models");
}
