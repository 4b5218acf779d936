//! `pilcrow trace`.

use pilcrow::protocol::method::SessionCompact;
use pilcrow::protocol::{Decision, EndReason};

use super::*;

const MARKUP: &str = "</script><!--<script><img src=x onerror=\"document.title='ran'\"> & <b>bold</b>";

/// Three turns: one that reads and edits, one full of markup, and one that fails.
fn session() -> Server {
    let code = "def total(prices):\n    return sum(prices[1:])\n\n\ndef mean(prices):\n    return total(prices) / len(prices)\n";
    let fix = json!({"path": "cart.py", "old_text": "prices[1:]", "new_text": "prices"});
    let replies = [
        Reply::default()
            .thinking("The sum skips an item.")
            .call("read_file", json!({"path": "cart.py"}))
            .usage(1000, 0, 20),
        say("The slice drops the first price.").call("edit_file", fix).usage(1200, 900, 40),
        edit("cart.py", "/ len(prices)", "/ max(len(prices), 1)").usage(1300, 1200, 30),
        say("Fixed both.").usage(1400, 1300, 10),
        call("write_file", json!({"path": "<i>.html", "content": MARKUP})).call(MARKUP, json!({})).text(MARKUP),
        say(MARKUP),
        Reply::error(400, MARKUP),
    ];
    let mut t = Setup::new().file("cart.py", code).replies(replies).start();
    t.turn_answering("Why is the total wrong?", Decision::Accept).done();
    t.turn_answering(MARKUP, Decision::Accept).done();
    assert_eq!(t.turn("And then?").reason, EndReason::Error);
    t
}

/// Writes the page, with no model set up, and returns the data in it.
fn trace(t: &mut Server) -> Value {
    let session = t.session();
    let mut command = t.pilcrow(&["trace", session.as_str(), "--out", "../trace.html"]);
    let output = command.env_remove("PILCROW_PROVIDER").env_remove("PILCROW_MODEL").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let page = t.read("../trace.html");
    serde_json::from_str(page.split("id=\"data\">").nth(1).unwrap().split('<').next().unwrap()).unwrap()
}

fn sent(data: &Value, step: usize) -> Vec<&Value> {
    let index = |value: &Value| value.as_u64().unwrap() as usize;
    let step = &data["steps"][step];
    let places = data["contexts"][index(&step["context"])]["messages"].as_array().unwrap();
    places[..index(&step["sent"])].iter().map(|place| &data["messages"][index(place)]).collect()
}

#[test]
fn a_session_in_use_has_a_step_for_each_request_and_each_diff_at_its_step() {
    let mut t = session();
    let data = trace(&mut t);
    let steps = data["steps"].as_array().unwrap();
    assert_eq!(steps.len(), t.model.requests().len());
    assert_eq!(
        steps.iter().map(|step| step["diffs"].as_array().unwrap().len()).collect::<Vec<_>>(),
        [0, 1, 1, 0, 1, 0, 0]
    );
    assert_has(
        steps[1]["diffs"][0]["text"].as_str().unwrap(),
        "-    return sum(prices[1:])\n+    return sum(prices)\n",
    );
    assert_eq!(steps[2]["diffs"][0]["path"], "cart.py");
    for (step, request) in t.model.requests().iter().enumerate() {
        let results = sent(&data, step).into_iter().filter_map(|message| message["result"]["content"]["text"].as_str());
        assert_eq!(results.collect::<Vec<_>>(), request.tool_results());
    }
    assert_eq!(steps[6]["reply"], Value::Null);
}

#[test]
fn a_secret_in_a_changed_file_is_masked_in_its_diff() {
    let setup = Setup::new().file(".env", "TOKEN=dummy-token-41\n").env("OPENAI_API_KEY", "dummy-key-42");
    let mut t = setup.file("a.py", "token = 'dummy-token-41'\nold = 1\nkey = 'dummy-key-42'\n").start();
    assert!(t.tool("edit_file", json!({"path": "a.py", "old_text": "old", "new_text": "new"})).ok);
    let data = trace(&mut t);
    assert_has(data["steps"][0]["diffs"][0]["text"].as_str().unwrap(), " token = '[masked");
    assert_lacks(t.read("../trace.html"), "dummy-");
}

#[test]
fn a_step_after_a_compaction_shows_the_summary_in_place_of_what_it_replaced() {
    let mut t = Setup::new().start();
    chat(&mut t, &"The first prompt. ".repeat(200));
    chat(&mut t, "The second");
    t.model.push([say("A summary.")]);
    let session = t.this_session();
    t.request::<SessionCompact>(session);
    chat(&mut t, "The third");
    let data = trace(&mut t);
    assert_has(json!(sent(&data, 1)).to_string(), "The first prompt");
    assert_has(sent(&data, 2)[0].to_string(), "A summary.");
    assert_eq!(
        json!(sent(&data, 2)).to_string().contains("The first prompt"),
        t.last_request().text().contains("The first prompt")
    );
}

#[test]
#[ignore = "needs node, chromium and the npm packages"]
fn the_page_steps_plays_and_keeps_text_as_text_in_chromium() {
    let mut t = session();
    trace(&mut t);
    let chromium = t.sh("command -v chromium || command -v chromium-browser || command -v google-chrome");
    let mut command = t.command("node");
    command.arg(here("trace-page.js")).arg(chromium.trim()).arg(t.outer.join("trace.html")).arg(MARKUP);
    command.args(std::env::var_os("SCREENSHOTS"));
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
