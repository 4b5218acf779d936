//! MCP answers that are too large, on each way by which an answer can come.

use pilcrow::client::model::ScriptedModel;

use super::*;

fn result(structured: &str) -> String {
    format!(r#"{{"content":[],"structuredContent":{{"a":{structured}}}}}"#)
}

fn countless() -> String {
    result(&format!("[{}0]", "0,".repeat(1_000_000)))
}

/// An endpoint with the tool `hello`, whose first call `answer` answers, given the start of the message.
fn endpoint(answer: impl Fn(&str) -> Reply + Send + 'static) -> (ScriptedModel, Server) {
    let (endpoint, mut answer) = (ScriptedModel::start().unwrap(), Some(answer));
    endpoint.otherwise(move |request| {
        let request = request.json();
        let result = match request["method"].as_str().unwrap() {
            "initialize" => {
                let server = json!({"name": "s", "version": "1"});
                json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": server})
            }
            "tools/list" => json!({"tools": [{"name": "hello", "inputSchema": {"type": "object"}}]}),
            "tools/call" => match answer.take() {
                Some(answer) => return answer(&format!(r#"{{"jsonrpc":"2.0","id":{},"result":"#, request["id"])),
                None => json!({"content": [{"type": "text", "text": "still here"}]}),
            },
            "server/discover" => return Reply::http(400, "text/plain"),
            _ => return Reply::http(202, "text/plain"),
        };
        Reply::json(&json!({"jsonrpc": "2.0", "id": request["id"], "result": result}))
    });
    let t = with_servers(json!({"db": {"url": endpoint.origin()}})).start();
    (endpoint, t)
}

fn hello(t: &mut Server) -> String {
    t.tool("mcp__db__hello", json!({})).output
}

#[test]
fn countless_values_on_stdio_cost_one_call() {
    let mut t = with_servers(json!({"db": {"command": "sh", "args": [here("server.sh"), "scripted"]}})).start();
    t.write("result.json", countless());
    assert_has(hello(&mut t), "over the limit of 1000000 values");
    t.write("result.json", result("[1]"));
    assert_eq!(hello(&mut t), r#"{"a":[1]}"#);
}

#[test]
fn countless_values_over_http_cost_one_call() {
    for (kind, field) in [("application/json", ""), ("text/event-stream", "data: ")] {
        let (_endpoint, mut t) =
            endpoint(move |start| Reply::http(200, kind).raw(format!("{field}{start}{}}}\n\n", countless())));
        assert_has(hello(&mut t), "over the limit of 1000000 values");
        assert_eq!(hello(&mut t), "still here");
    }
}

#[test]
fn an_answer_with_no_end_over_http_costs_one_call() {
    for kind in ["application/json", "text/event-stream"] {
        let refrain = Reply::default().raw("x".repeat(1 << 20));
        let (_endpoint, mut t) = endpoint(move |_| Reply::http(200, kind).raw("data: ").for_ever(refrain.clone()));
        assert_has(hello(&mut t), "over the limit of 16 MiB");
        assert_eq!(hello(&mut t), "still here");
    }
}
