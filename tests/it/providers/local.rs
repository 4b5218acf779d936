//! Real Ollama and llama-server processes, which `scripts/local-models` starts.
//!
//! Their model is too small to code, but calls a tool once it has seen two examples.

use std::path::Path;

use parking_lot::{Mutex, MutexGuard};
use pilcrow::conversation::Part;

use super::rig::*;
use crate::harness::*;

pub struct Endpoint {
    pub name: &'static str,
    provider: &'static str,
}

pub const ENDPOINTS: [Endpoint; 7] = [
    Endpoint { name: "ollama-native", provider: "ollama" },
    Endpoint { name: "ollama-chat", provider: "openai-chat" },
    Endpoint { name: "ollama-messages", provider: "anthropic" },
    Endpoint { name: "ollama-responses", provider: "openai" },
    Endpoint { name: "llama-chat", provider: "openai-chat" },
    Endpoint { name: "llama-messages", provider: "anthropic" },
    Endpoint { name: "llama-responses", provider: "openai" },
];

impl Endpoint {
    pub fn rig(&self, setup: Setup, origin: &str) -> Rig {
        let model = if self.name.starts_with("ollama") { "smol-tools" } else { "smol" };
        Rig::new(point(setup, self.provider, origin, model))
    }
}

fn point(setup: Setup, provider: &str, origin: &str, model: &str) -> Setup {
    let setup = setup.env("PILCROW_PROVIDER", provider).env("PILCROW_BASE_URL", base_url(provider, origin));
    setup.env("PILCROW_MODEL", model).setting("max_output_tokens", 48).setting("context_window", 4096)
}

fn server(name: &str) -> String {
    std::env::var(format!("PILCROW_TEST_{name}")).expect("run this test under scripts/local-models")
}

/// Two models at once are slower than one after the other.
fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock()
}

fn show_examples(rig: &mut Rig) {
    for (id, file) in [("call_a", "a.txt"), ("call_b", "notes.md")] {
        rig.push([
            user(&format!("Read the file {file}")),
            assistant([called(id, "read_file", &json!({"path": file}).to_string())]),
            result(id, "hello"),
            assistant([Part::Text("It says hello.".into())]),
        ]);
    }
}

/// The model calls a tool, and answers once it has the result.
pub fn call_and_result(rig: &mut Rig) {
    show_examples(rig);
    let heard = rig.ask("Read the file calc.py", []).ok();
    assert_eq!(heard.calls()[0]["name"], "read_file", "{heard:?}");
    assert_has(heard.calls()[0]["arguments"]["path"].as_str().unwrap(), "calc.py");
    rig.answer(&heard, "goodbye");

    let answer = rig.send([]).ok();
    assert!(!answer.pieces.is_empty() && answer.pieces.concat() == answer.reply.text(), "{answer:?}");
    assert!(answer.reply.usage.prompt() > heard.reply.usage.prompt(), "{answer:?}");
}

#[test]
#[ignore = "needs scripts/local-models"]
fn all_seven_endpoints_make_a_call_and_accept_its_result() {
    let _turn = take_turn();
    for endpoint in ENDPOINTS {
        println!("{}", endpoint.name);
        let mut setup = Setup::new();
        if let Some(folder) = std::env::var_os("PILCROW_RECORD") {
            setup = setup.env("PILCROW_RECORD", Path::new(&folder).join(endpoint.name));
        }
        let origin = server(if endpoint.name.starts_with("ollama") { "OLLAMA" } else { "LLAMA" });
        call_and_result(&mut endpoint.rig(setup, &origin));
    }
}

#[test]
#[ignore = "needs scripts/local-models"]
fn a_model_without_tools_calls_them_through_its_prompt() {
    let _turn = take_turn();
    for (provider, name, retries) in
        [("ollama", "OLLAMA", 0), ("openai-chat", "OLLAMA", 1), ("llamacpp", "LLAMA_PLAIN", 1)]
    {
        let mut rig = Rig::new(point(Setup::new(), provider, &server(name), "smol-plain"));
        show_examples(&mut rig);
        let heard = rig.ask("Read the file calc.py", []).ok();
        assert_eq!((&heard.calls()[0]["name"], heard.retries.len()), (&json!("read_file"), retries), "{heard:?}");
    }
}

#[test]
#[ignore = "needs scripts/local-models"]
fn a_prompt_past_the_context_is_never_cut_silently() {
    let _turn = take_turn();
    let ask = |provider: &str, name: &str, text: String| {
        let setup = point(Setup::new(), provider, &server(name), "smol-512").setting("max_output_tokens", 1);
        let mut rig = Rig::new(setup.setting("context_window", 512));
        rig.prefix.tools.clear();
        rig.ask(&text, [])
    };
    // Few words but many tokens, so that it is the server that refuses.
    assert!(ask("ollama", "OLLAMA", "12345 ".repeat(300)).overflowed());
    assert!(ask("openai-chat", "LLAMA_PLAIN", "12345 ".repeat(300)).overflowed());
    assert_has(ask("openai-chat", "OLLAMA", "word ".repeat(900)).failure(), "truncated the prompt");
}

#[test]
#[ignore = "needs scripts/local-models"]
fn pilcrow_run_streams_a_real_models_reply_through_both_providers() {
    let _turn = take_turn();
    for provider in ["openai-chat", "anthropic"] {
        let setup = point(Setup::new(), provider, &server("LLAMA"), "smol");
        // The model reads slowly, so its prompt is kept short.
        let setup = setup.config("system_prompt = 'You are helpful.'\ndisabled_tools = ['*']\nmax_output_tokens = 64");
        let output = setup.pilcrow(&["run", "--json", "What is the capital of France?"]).output().unwrap();
        assert!(output.status.success(), "{output:?}");

        let events = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().map(Result::unwrap);
        let pieces: Vec<_> = events.filter(|event| event["type"] == "text").collect();
        assert_has(String::from_iter(pieces.iter().map(|event| event["text"].as_str().unwrap())), "Paris");
        assert!(pieces.len() > 1, "{pieces:?}");
    }
}
