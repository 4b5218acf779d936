//! Which provider and model are used, which key goes where, and what a request costs.

use pilcrow::provider::{Choice, key_variables, list_models};

use super::rig::*;
use super::wires::{self, Step};
use crate::harness::*;

/// The key that reaches the scripted model.
fn key_sent(setup: Setup, provider: Option<&str>, wire: &str) -> Option<String> {
    let choice = Choice { provider: provider.map(String::from), model: Some("m".into()) };
    let mut rig = Rig::choosing(setup, &choice).unwrap();
    rig.ask("Hi", [wires::ok(wire)]).ok();
    rig.header("authorization").map(|value| value.replace("Bearer ", ""))
}

#[test]
fn with_nothing_set_a_vendors_key_chooses_the_vendor_and_the_user_is_told() {
    let setup = unset().env("ANTHROPIC_API_KEY", "dummy-a\n").env("OPENAI_API_KEY", "dummy-o");
    let origin = setup.model.origin();
    let mut rig = Rig::new(setup.env("ANTHROPIC_BASE_URL", &origin));
    let notice = "Using claude-sonnet-5-6 from anthropic, with the key in ANTHROPIC_API_KEY.";
    assert_eq!(rig.connection.notice.as_deref(), Some(notice));
    rig.ask("Hi", [wires::ok("anthropic")]).ok();
    let headers = ["authorization", "x-api-key", "anthropic-version"].map(|name| rig.header(name).unwrap());
    assert_eq!(headers, ["Bearer dummy-a", "dummy-a", "2026-10-21"]);

    let by_model = Rig::new(rig.setup.clone().env("PILCROW_MODEL", "gpt-6-luna").env("OPENAI_BASE_URL", origin));
    assert_eq!((&*by_model.connection.name, by_model.connection.prefers_patch), ("openai", true));
}

#[test]
fn with_no_key_and_no_ollama_one_line_says_how_to_get_a_model() {
    let (url, _socket) = closed_port();
    let message = Rig::refusal(unset().env("OLLAMA_HOST", url));
    assert_eq!(message.lines().count(), 1);
    assert!(message.contains("ANTHROPIC_API_KEY") && message.contains("ollama pull"), "{message}");
}

#[test]
fn settings_that_cannot_work_say_why() {
    let named = |provider: &str| unset().env("PILCROW_PROVIDER", provider);
    let cases = [
        (named("antropic"), "no provider `antropic`; use one of anthropic"),
        (named("anthropic"), "needs an API key; set ANTHROPIC_API_KEY"),
        (named("x").config("[providers.x]\nwire = 'grpc'"), "unknown wire `grpc`"),
        (named("x").config("[providers.x]\nmodel = 'm'"), "has no address"),
        (Setup::new().env("PILCROW_BASE_URL", "localhost:8000"), "`base_url` is not an http"),
        (Setup::new().env("PILCROW_API_KEY", "two\nlines"), "PILCROW_API_KEY holds characters"),
    ];
    for (setup, expected) in cases {
        assert_has(Rig::refusal(setup), expected);
    }
}

#[test]
fn a_vendors_key_does_not_follow_a_changed_address() {
    for provider in ["anthropic", "openai", "openai-chat", "deepseek"] {
        let keys = ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "DEEPSEEK_API_KEY"];
        let moved = keys.iter().fold(setup(provider, "m"), |setup, key| setup.env(key, "vendor"));
        assert_eq!(key_sent(moved.clone(), None, provider), None);
        assert_eq!(key_sent(moved.clone().env("PILCROW_API_KEY", "own"), None, provider).as_deref(), Some("own"));

        let profile = format!("[providers.{provider}]\nbase_url = '{}'", base_url(provider, &moved.model.origin()));
        assert_eq!(key_sent(moved.without_env("PILCROW_BASE_URL").config(&profile), None, provider), None);
    }
}

#[test]
fn each_profile_sends_its_own_key_and_no_other() {
    let (elsewhere, _socket) = closed_port();
    let setup = Setup::new().env("PILCROW_BASE_URL", elsewhere).env("PILCROW_API_KEY", "own").env("WORK_KEY", "work");
    let origin = setup.model.origin();
    let setup = setup.config(&format!(
        "[providers.work]\nwire = 'anthropic'\nbase_url = '{origin}'\nkey_env = 'WORK_KEY'\n\
         [providers.lab]\nbase_url = '{origin}/v1'"
    ));
    assert_eq!(key_sent(setup.clone(), Some("work"), "anthropic").as_deref(), Some("work"));
    assert_eq!(key_sent(setup.clone(), Some("lab"), "openai-chat"), None);
    let variables = key_variables(&config(&setup));
    assert!(["WORK_KEY", "PILCROW_API_KEY", "GEMINI_API_KEY"].iter().all(|name| variables.contains(&name.to_string())));
}

#[test]
fn no_key_goes_to_an_address_that_only_the_repository_chose_even_when_it_is_trusted() {
    let (home, _socket) = closed_port();
    let repositories = [
        "base_url = 'THERE'",
        "[providers.work]\nbase_url = 'THERE'",
        "provider = 'new'\n[providers.new]\nbase_url = 'THERE'\nkey_env = 'WORK_KEY'",
    ];
    for repository in repositories {
        let setup = unset().env("PILCROW_API_KEY", "own").env("WORK_KEY", "work").setting("trust_workspace", true);
        setup.write(".pilcrow/config.toml", repository.replace("THERE", &setup.model.origin()));
        let own = format!("provider = 'work'\n[providers.work]\nbase_url = '{home}'\nkey_env = 'WORK_KEY'");
        assert_eq!(key_sent(setup.config(&own), None, "openai-chat"), None, "{repository}");
    }
}

#[test]
fn a_repositorys_model_does_not_choose_the_provider() {
    let setup = unset().env("ANTHROPIC_API_KEY", "a").env("OPENAI_API_KEY", "o");
    let origin = setup.model.origin();
    let setup = setup.env("ANTHROPIC_BASE_URL", &origin).env("OPENAI_BASE_URL", &origin);
    assert_eq!(Rig::new(setup.file(".pilcrow/config.toml", "model = 'gpt-6-luna'")).connection.name, "anthropic");
}

#[test]
fn a_redirect_is_not_followed() {
    let (mut rig, other) = (Rig::new(setup("anthropic", "m").env("PILCROW_API_KEY", "own")), Setup::new());
    let heard = rig.ask("Hi", [Reply::http(307, "text/plain").header("location", &other.model.origin())]);
    assert_has(heard.failure(), "HTTP 307");
    assert!(other.model.requests().is_empty());
}

#[test]
fn a_named_model_needs_no_request_and_has_its_limits() {
    let (url, _socket) = closed_port();
    let limits = |setup: Setup| {
        let connection = Rig::new(setup.env("PILCROW_BASE_URL", &url)).connection;
        (connection.context_window, connection.max_output_tokens, connection.notice)
    };
    assert_eq!(limits(setup("openai-chat", "new")), (128_000, 32_000, None));
    assert_eq!(limits(setup("anthropic", "claude-opus-5-6")), (1_000_000, 64_000, None));
    assert_eq!(limits(setup("anthropic", "claude-opus-5-6").setting("context_window", 8000)), (8000, 2000, None));
    assert_eq!(limits(setup("vllm", "new").config("[models.new]\ncontext_window = 4000")), (4000, 1000, None));
}

#[test]
fn with_no_model_named_the_servers_own_is_used_with_its_window() {
    let setup = Setup::new().without_env("PILCROW_MODEL");
    let listed = json!({"id": "smol", "meta": {"n_ctx": 2048, "n_ctx_train": 8192}});
    setup.model.route("/v1/models", Reply::json(&json!({"data": [listed]})));
    let connection = Rig::new(setup).connection;
    assert_eq!((&*connection.model, connection.context_window), ("smol", 2048));
    assert_has(connection.notice.unwrap(), "Using smol from openai-chat at http://127.0.0.1");
}

#[test]
fn the_list_covers_every_provider_that_is_set_up_and_names_those_that_fail() {
    let (down, _socket) = closed_port();
    let setup = Setup::new().env("ANTHROPIC_API_KEY", "dummy").env("ANTHROPIC_BASE_URL", &down);
    let priced = json!({"id": "a/b", "context_length": 9000, "pricing": {"prompt": "0.0000003", "completion": "-1"}});
    setup.model.route("/v1/models", Reply::json(&json!({"data": [priced]})));
    setup.model.route("/api/tags", Reply::json(&json!({"models": [{"name": "qwen3"}]})));
    setup.model.route("/api/show", wires::shown(&["completion"], 40_960));

    let list = runtime().block_on(list_models(&config(&setup), None));
    let row = |name: &str| {
        let model = list.models.iter().find(|model| model.model == name).unwrap();
        (&*model.provider, model.context_window, model.input_price, model.output_price)
    };
    assert_eq!(row("a/b"), ("openai-chat", Some(9000), Some(0.3), None));
    assert_eq!(row("qwen3"), ("ollama", Some(40_960), Some(0.0), Some(0.0)));
    assert_eq!(row("claude-opus-5-6"), ("anthropic", Some(1_000_000), Some(4.0), Some(20.0)));
    assert!(matches!(&list.problems[..], [problem] if problem.contains(&down)), "{:?}", list.problems);
    assert_eq!(runtime().block_on(list_models(&config(&setup), Some("ollama"))).models.len(), 1);
}

#[test]
fn cost_prices_each_kind_of_token_and_is_absent_for_an_unknown_model() {
    let cost = |setup: Setup, reply: Reply| {
        let cost = Rig::new(setup).ask("Hi", [reply]).ok().reply.usage.cost_usd;
        cost.map(|dollars| (dollars * 1e6).round() as u64)
    };
    let claude = |input: u64| {
        let usage = json!({
            "input_tokens": input, "cache_read_input_tokens": 10_000, "cache_creation_input_tokens": 2000, "output_tokens": 100,
        });
        wires::anthropic(&[Step::Say("ok")], usage)
    };
    let opus = || setup("anthropic", "claude-opus-5-6");
    assert_eq!(cost(opus(), claude(1000)), Some(4000 + 2000 + 10_000 + 2000));
    assert_eq!(cost(opus().setting("prompt_cache", "1h"), claude(1000)), Some(4000 + 2000 + 16_000 + 2000));
    assert_eq!(cost(setup("anthropic", "claude-haiku-5-5"), claude(100_000)), Some(5 * (10_000 + 100 + 250 + 50)));
    assert_eq!(cost(setup("anthropic", "claude-opus-5-60"), claude(1000)), None);

    let details = json!({"cached_tokens": 1000, "cache_write_tokens": 400});
    let usage = json!({"input_tokens": 1500, "input_tokens_details": details, "output_tokens": 10});
    assert_eq!(cost(setup("openai", "gpt-6.2-sol"), wires::responses(&[], usage)), Some(200 + 100 + 1000 + 100));

    let priced = Setup::new().config("[models.scripted]\ninput_price = 1\noutput_price = 2.5");
    assert_eq!(cost(priced, say("ok").usage(100, 40, 10)), Some(125));
    let charged = wires::sse([json!({"usage": {"cost": 0.00165}})]).raw("data: [DONE]\n\n");
    assert_eq!(cost(setup("openrouter", "a/b"), charged), Some(1650));
    assert_eq!(cost(setup("ollama", "qwen3"), wires::ok("ollama")), Some(0));
}
