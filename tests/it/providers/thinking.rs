//! Thinking levels, and reasoning that goes back.

use pilcrow::protocol::Thinking::{self, *};

use super::rig::*;
use super::wires::{self, SIGNATURE, Step, chunk, finish, sse};
use crate::harness::*;

const LEVELS: [Thinking; 8] = [Unset, Off, Minimal, Low, Medium, High, Xhigh, Max];

/// What each level sends in `field`, with a `*` where the user is told of a change.
fn levels(provider: &str, model: &str, fields: &[&str]) -> String {
    let mut rig = Rig::new(setup(provider, model));
    let sent = LEVELS.map(|level| {
        rig.thinking = level;
        let mark = if rig.ask("Hi", [wires::ok(provider)]).ok().notices.is_empty() { "" } else { "*" };
        let value = fields.iter().find_map(|field| rig.sent().pointer(field).map(Value::to_string));
        value.unwrap_or("-".into()).replace('"', "") + mark
    });
    sent.join(" ")
}

#[test]
fn each_level_maps_to_the_nearest_that_the_model_has_and_the_user_is_told() {
    let claude = &["/output_config/effort", "/thinking/budget_tokens", "/thinking/type"][..];
    let table = [
        ("anthropic", "claude-opus-5-6", claude, "adaptive low* low* low medium high xhigh max"),
        ("anthropic", "claude-haiku-5-5", claude, "- disabled low* low medium high xhigh max"),
        ("anthropic", "claude-sonnet-4-6", claude, "- disabled low* low medium high high* max"),
        ("anthropic", "claude-haiku-4-5-20251001", claude, "- disabled 1024 2048 8192 16384 16384* 16384*"),
        ("anthropic", "unknown", claude, "- disabled low* low medium high xhigh max"),
        ("openai", "gpt-6.3-astra", &["/reasoning/effort"], "- low* low* low medium high xhigh max"),
        ("openai", "gpt-6-luna", &["/reasoning/effort"], "- none low* low medium high xhigh max"),
        ("openai", "gpt-5.5", &["/reasoning/effort"], "- none low* low medium high xhigh xhigh*"),
        ("openai", "gpt-5.5", &["/reasoning/summary"], "auto - auto* auto auto auto auto auto*"),
        (
            "deepseek",
            "deepseek-flash",
            &["/reasoning_effort", "/thinking/type"],
            "- disabled low* low high* high high* max",
        ),
        ("gemini", "gemini-4-neon", &["/reasoning_effort"], "- low* low* low medium high high* high*"),
        ("openrouter", "any/model", &["/reasoning/effort"], "- none minimal low medium high xhigh max"),
        ("vllm", "qwen", &["/chat_template_kwargs/enable_thinking"], "- false true true true true true true"),
        ("ollama", "qwen3", &["/think"], "- false low* low medium high high* max"),
        ("ollama", "gpt-oss:20b", &["/think"], "- low* low* low medium high high* max"),
    ];
    for (provider, model, fields, expected) in table {
        assert_eq!(levels(provider, model, fields), expected, "{model}");
    }
}

#[test]
fn a_thinking_budget_leaves_room_for_the_answer() {
    let mut rig = Rig::new(setup("anthropic", "claude-haiku-4-5").setting("max_output_tokens", 6000));
    rig.thinking = High;
    rig.ask("Hi", [wires::ok("anthropic")]).ok();
    assert_eq!((&rig.sent()["thinking"]["budget_tokens"], &rig.sent()["max_tokens"]), (&json!(3000), &json!(6000)));
}

#[test]
fn a_providers_own_level_applies_while_none_is_set() {
    let mut rig = Rig::new(Setup::new().config("[providers.openai-chat]\nthinking = 'high'"));
    for (level, effort) in [(Unset, "high"), (Low, "low"), (Unset, "high")] {
        rig.thinking = level;
        rig.ask("Hi", [say("ok")]).ok();
        assert_eq!(rig.sent()["reasoning_effort"], effort);
    }
}

#[test]
fn a_level_that_the_server_refuses_is_lowered_and_then_left_out() {
    let refusal = || Reply::error(400, "Unsupported value for 'reasoning_effort'");
    let mut rig = Rig::new(Setup::new());
    rig.thinking = Max;
    let heard = rig.ask("Hi", [refusal(), refusal(), say("ok")]).ok();
    let efforts = rig.setup.model.requests().into_iter().map(|request| request.json()["reasoning_effort"].clone());
    assert_eq!(Value::from_iter(efforts), json!(["max", "high", null]));
    assert_has(heard.notices, "has no effect");
    assert_has(rig.ask("Again", [refusal()]).failure(), "Unsupported value");
}

#[test]
fn an_account_that_may_not_have_summaries_goes_on_without_them() {
    let mut rig = Rig::new(setup("openai", "gpt-6-luna"));
    rig.thinking = High;
    let refusal = Reply::error(400, "Your organization must be verified to generate reasoning summaries.");
    rig.ask("Hi", [refusal, wires::ok("openai")]).ok();
    assert_eq!(rig.sent()["reasoning"], json!({"effort": "high"}));
}

/// The messages that follow the user's first, once the model has given this reply and its call has been answered.
fn replayed(provider: &str, model: &str, reply: Reply) -> (Heard, Vec<Value>) {
    let mut rig = Rig::new(setup(provider, model));
    let heard = rig.ask("Go", [reply]).ok();
    rig.answer(&heard, "hello");
    rig.send([wires::ok(provider)]).ok();
    (heard, rig.sent_messages()[1..].to_vec())
}

fn thought(provider: &str) -> Reply {
    wires::reply(provider, &[Step::Think("Hm é"), Step::Say("Look."), Step::Call("read_file", json!({"path": "a"}))])
}

#[test]
fn reasoning_streams_and_goes_back_exactly() {
    let (heard, sent) = replayed("anthropic", "m", thought("anthropic"));
    assert_eq!(heard.thinking, "Hm é");
    assert_eq!(sent[0]["content"][0], json!({"type": "thinking", "thinking": "Hm é", "signature": SIGNATURE}));

    let (heard, sent) = replayed("openai", "m", thought("openai"));
    let summary = json!([{"type": "summary_text", "text": heard.thinking}]);
    assert_eq!(sent[0], json!({"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": SIGNATURE}));
    assert_eq!([&sent[1]["phase"], &sent[2]["id"], &sent[2]["status"]], ["commentary", "fc_1", "completed"]);

    assert_eq!(replayed("openai-chat", "m", thought("openai-chat")).1[0]["reasoning_content"], "Hm é");
    assert_eq!(replayed("ollama", "m", thought("ollama")).1[0]["thinking"], "Hm é");
}

#[test]
fn redacted_and_empty_thinking_goes_back_in_order() {
    let content = json!([
        {"type": "redacted_thinking", "data": "opaque"},
        {"type": "thinking", "thinking": "", "signature": "s"},
        {"type": "tool_use", "id": "c", "name": "read_file", "input": {}},
    ]);
    let reply = Reply::json(&json!({"content": content, "stop_reason": "tool_use"}));
    assert_eq!(replayed("anthropic", "m", reply).1[0]["content"], content);
}

#[test]
fn item_ids_are_dropped_with_reasoning_that_cannot_go_back() {
    let output = json!([
        {"type": "reasoning", "id": "rs_1", "summary": []},
        {"type": "function_call", "id": "fc_1", "call_id": "c", "name": "read_file", "arguments": "{}"},
    ]);
    let (_, sent) = replayed("openai", "m", Reply::json(&json!({"output": output})));
    assert_eq!((&sent[0]["type"], sent[0].get("id")), (&json!("function_call"), None));
}

#[test]
fn each_compatible_service_gets_back_what_it_needs() {
    let call = chunk(json!({"tool_calls": [{"id": "c", "function": {"name": "read_file", "arguments": "{}"}}]}));
    let (_, sent) = replayed("deepseek", "deepseek-flash", sse([call.clone(), finish("stop")]));
    assert_eq!(sent[0]["reasoning_content"], "");

    let extra = json!({"google": {"thought_signature": SIGNATURE}});
    let signature = chunk(json!({"tool_calls": [{"extra_content": extra}]}));
    let (_, sent) = replayed("gemini", "gemini-4-neon", sse([call.clone(), signature, finish("stop")]));
    assert_eq!(sent[0]["tool_calls"][0]["extra_content"], extra);
    let (_, sent) = replayed("gemini", "gemini-4-neon", sse([call.clone(), finish("stop")]));
    assert_has(sent[0].to_string(), "skip_thought_signature_validator");

    let encrypted = json!({"type": "reasoning.encrypted", "index": 0, "data": "x"});
    let details = [
        json!({"type": "reasoning.text", "index": 0, "text": "One "}),
        json!({"type": "reasoning.text", "index": 0, "text": "two", "signature": SIGNATURE}),
        encrypted.clone(),
        encrypted.clone(),
    ];
    let details = details.map(|detail| chunk(json!({"reasoning_details": [detail]})));
    let (_, sent) = replayed("openrouter", "a/b", sse(details.into_iter().chain([call, finish("stop")])));
    let joined = json!({"type": "reasoning.text", "index": 0, "text": "One two", "signature": SIGNATURE});
    assert_eq!(sent[0]["reasoning_details"], json!([joined, encrypted, encrypted]));
}

#[test]
fn reasoning_that_the_model_disowns_is_left_out_once_and_later_reasoning_is_kept() {
    let disowned = || Reply::error(400, "The thinking block is bound to a different conversation");
    let mut rig = Rig::new(setup("anthropic", "m"));
    let heard = rig.ask("Go", [thought("anthropic")]).ok();
    rig.answer(&heard, "hello");
    let heard = rig.send([disowned(), thought("anthropic")]).ok();
    assert_lacks(rig.sent().to_string(), SIGNATURE);
    rig.answer(&heard, "hello");
    rig.send([wires::ok("anthropic")]).ok();
    assert_eq!(rig.sent().to_string().matches(SIGNATURE).count(), 1);
    assert_has(rig.ask("More", [disowned(), disowned()]).failure(), "different conversation");
}
