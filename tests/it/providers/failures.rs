//! Retries, and errors that name their cause.

use std::time::{Duration, SystemTime};

use super::rig::*;
use super::wires::{self, chunk, ndjson, sse, status};
use crate::harness::*;

fn at_once(reply: Reply) -> Reply {
    reply.header("retry-after-ms", "0")
}

fn failure(provider: &str, reply: Reply) -> String {
    let mut rig = Rig::new(setup(provider, "m").env("PILCROW_API_KEY", "dummy-key-41"));
    let heard = rig.ask("Hi", [reply]);
    assert_eq!(heard.retries, []);
    heard.failure().to_owned()
}

#[test]
fn statuses_that_may_pass_are_retried_with_the_same_request() {
    let mut rig = Rig::new(Setup::new().setting("max_retries", 9));
    let busy = [408, 409, 429, 500, 502, 503, 529].map(|status| at_once(Reply::error(status, "busy")));
    let forced = at_once(Reply::error(400, "busy").header("x-should-retry", "true"));
    let heard = rig.ask("Hi", busy.into_iter().chain([forced, say("ok")])).ok();
    assert_eq!((heard.retries.len(), &*heard.retries[2].0), (8, "openai-chat: HTTP 429: busy"));
    assert!(rig.setup.model.requests().windows(2).all(|pair| pair[0].body == pair[1].body));
}

#[test]
fn the_wait_doubles_and_the_tries_run_out() {
    let heard = Rig::new(Setup::new().setting("max_retries", 2)).ask("Hi", vec![Reply::error(500, "down"); 3]);
    let waits: Vec<_> = heard.retries.iter().map(|(_, wait)| wait.as_millis()).collect();
    assert!(matches!(waits[..], [375..=500, 750..=1000]), "{waits:?}");
    assert_has(heard.failure(), "down; gave up after 3 tries");
}

#[test]
fn a_reply_that_breaks_off_is_void_and_tried_again() {
    let half = || chunk(json!({"content": "Half"}));
    let overloaded = json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}});
    let cases = [
        ("openai-chat", say("Half").cut(), "connection was lost"),
        ("openai-chat", sse([half()]), "ended before the reply did"),
        ("openai-chat", sse([half()]).raw("data: {\"choi"), "malformed"),
        ("openai-chat", sse([half(), json!({"error": {"code": 502, "message": "Gone"}})]), "Gone"),
        ("openai-chat", say("Half").finish("error"), "middle of the reply"),
        ("anthropic", sse([overloaded]), "Overloaded"),
        ("anthropic", sse([json!({"type": "message_start"})]).raw("data: [DONE]\n\n"), "ended before"),
        ("openai", sse([json!({"type": "error", "code": "server_error", "message": "Oops"})]), "Oops"),
        ("ollama", ndjson([json!({"message": {"content": "Half"}}), json!({"error": "runner died"})]), "runner died"),
    ];
    std::thread::scope(|scope| {
        for (provider, broken, cause) in cases {
            scope.spawn(move || {
                let heard = Rig::new(setup(provider, "m")).ask("Hi", [broken, wires::ok(provider)]).ok();
                assert_has(&heard.retries[0].0, cause);
                assert_eq!((heard.pieces.concat(), heard.reply.text()), ("ok".into(), "ok".into()));
            });
        }
    });
}

#[test]
fn a_stalled_stream_is_retried_and_then_reported() {
    let mut rig = Rig::new(Setup::new().setting("idle_timeout_ms", 100).setting("max_retries", 1));
    let heard = rig.ask("Hi", vec![say("One").text("Two").stall(); 2]);
    assert_eq!(heard.retries.len(), 1);
    assert_has(heard.failure(), "stalled for 100ms (`idle_timeout_ms`)");
}

#[test]
fn a_long_retry_after_is_an_error_that_names_the_wait() {
    let limited = |after: &str| failure("openai-chat", Reply::error(429, "slow down").header("retry-after", after));
    assert_has(limited("14400"), "a wait of 4 hours (14400 s)");
    assert_has(limited(&httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(5 * 3600))), "5 hours");
}

#[test]
fn errors_that_cannot_pass_name_the_cause_and_the_fix_at_once() {
    let spent =
        json!({"error": {"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}});
    let cases = [
        (
            "anthropic",
            Reply::error(401, "bad key dummy-key-41"),
            "refused the API key (HTTP 401: bad key [key]); check PILCROW_API_KEY",
        ),
        ("gemini", status(400, json!([{"error": {"message": "API key not valid."}}])), "refused the API key"),
        ("openai", Reply::error(404, "The model `m` does not exist"), "has no model `m`"),
        ("ollama", status(404, json!({"error": "model 'm' not found"})), "`ollama pull m`"),
        ("openai", status(429, json!({"error": {"code": "insufficient_quota"}})), "quota is used up"),
        ("anthropic", status(429, spent), "quota is used up"),
        ("openai-chat", Reply::http(404, "text/html").raw("<h1>Not found</h1>"), "check `base_url`"),
        ("openai-chat", Reply::http(200, "text/html").raw("<html>Sign in</html>"), "check `base_url`"),
        ("openai-chat", Reply::json(&json!({"hello": 1})), "holds no reply"),
        ("openai-chat", Reply::error(503, "no").header("x-should-retry", "false"), "HTTP 503: no"),
        ("openai-chat", Reply::error(400, "two\nlines \u{1b}[2J"), "HTTP 400: two lines [2J"),
    ];
    for (provider, reply, expected) in cases {
        assert_has(failure(provider, reply), expected);
    }
    assert!(failure("openai-chat", Reply::error(400, &"é".repeat(9000))).len() < 500);
}

#[test]
fn each_servers_words_for_a_prompt_that_is_too_long_are_an_overflow() {
    let messages = [
        "prompt is too long: 250000 tokens > 200000 maximum",
        "Your input exceeds the context window of this model",
        "This model's Maximum Context Length is 8192 tokens",
        "request (3010 tokens) exceeds the available context size",
        "The number of tokens to keep is greater than the context length",
        "The input token count (9) exceeds the maximum",
        "Please reduce the length of the messages",
        "This model's maximum prompt length is 131072",
        "the input length exceeds the context length",
    ];
    let mut rig = Rig::new(Setup::new());
    for reply in messages.map(|message| Reply::error(500, message)).into_iter().chain([Reply::error(413, "big")]) {
        assert!(rig.ask("Hi", [reply]).overflowed());
    }
    let limited = at_once(Reply::error(429, "Rate limit reached: reduce the length of the messages"));
    rig.ask("Hi", [limited, say("ok")]).ok();
}

#[test]
fn a_local_server_that_is_not_running_is_reported_without_waiting() {
    let (url, _socket) = closed_port();
    let heard = Rig::new(Setup::new().env("PILCROW_BASE_URL", url.replace("//", "//me:password@"))).ask("Hi", []);
    assert_eq!(heard.retries, []);
    assert_has(heard.failure(), &format!("cannot connect to {url} (Connection refused"));
}

#[test]
fn a_server_that_read_far_less_than_was_sent_is_an_error_that_names_the_fix() {
    let ask = |reply: Reply| Rig::new(Setup::new()).ask(&"some word ".repeat(3000), [reply]);
    assert_has(ask(say("ok").usage(4096, 0, 1)).failure(), "OLLAMA_CONTEXT_LENGTH");
    assert_has(ask(say("ok").usage(700, 0, 1)).failure(), "read 700 tokens of at least 6005");
    let from_ollama = json!({"system_fingerprint": "fp_ollama", "usage": {"prompt_tokens": 3900}});
    assert_has(ask(sse([from_ollama]).raw("data: [DONE]\n\n")).failure(), "truncated the prompt");

    ask(say("ok").usage(6100, 6000, 1)).ok();
    ask(say("ok").usage(0, 0, 0)).ok();
    Rig::new(Setup::new()).ask(&" =".repeat(50_000), [say("ok").usage(512, 0, 1)]).ok();
}
