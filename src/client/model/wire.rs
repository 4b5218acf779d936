//! A reply as an HTTP response.

use std::io;

use bytes::Bytes;
use futures::StreamExt;
use futures::stream::{self, BoxStream};
use http_body_util::StreamBody;
use hyper::body::Frame;
use serde::Deserialize;
use serde_json::{Value, json};

use super::reply::{Step, usage};
use super::{MODEL_NAME, ModelRequest, Reply};

pub(super) type Body = StreamBody<BoxStream<'static, io::Result<Frame<Bytes>>>>;

pub(super) fn response(mut reply: Reply, request: &ModelRequest) -> http::Result<http::Response<Body>> {
    #[derive(Deserialize)]
    struct Asked {
        stream: bool,
    }

    let mut head = http::Response::builder().status(reply.status.unwrap_or(200));
    if reply.status.is_none() {
        let streamed = serde_json::from_slice(&request.body).is_ok_and(|Asked { stream }| stream);
        head = head.header("content-type", if streamed { "text/event-stream" } else { "application/json" });
        reply.steps = completion(&reply, request, streamed);
    }
    let head = reply.headers.iter().fold(head, |head, (name, value)| head.header(name, value));
    let steps = reply.steps.into_iter().chain(reply.refrain.into_iter().cycle());
    head.body(StreamBody::new(stream::iter(steps).filter_map(play).boxed()))
}

/// The reply's steps, with what the model says turned into bytes.
fn completion(reply: &Reply, request: &ModelRequest, streamed: bool) -> Vec<Step> {
    let envelope = |choices: Value, usage: Value| {
        let object = if streamed { "chat.completion.chunk" } else { "chat.completion" };
        json!({"id": "scripted", "object": object, "model": MODEL_NAME, "choices": choices, "usage": usage})
    };
    let event = |data: Value| Step::Raw(format!("data: {data}\n\n").into());
    let (mut steps, mut text, mut thinking, mut calls) = (Vec::new(), String::new(), String::new(), Vec::new());
    let mut written = 0;
    for step in &reply.steps {
        let delta = match step {
            Step::Text(piece) => {
                text += piece;
                json!({"content": piece})
            }
            Step::Thinking(piece) => {
                thinking += piece;
                json!({"reasoning_content": piece})
            }
            Step::Call { name, arguments } => {
                let (index, function) = (calls.len(), json!({"name": name, "arguments": arguments}));
                let id = format!("call_{}_{index}", request.number);
                calls.push(json!({"index": index, "id": id, "type": "function", "function": function}));
                written += arguments.len();
                json!({"tool_calls": calls[index..]})
            }
            other => {
                steps.push(other.clone());
                continue;
            }
        };
        if streamed {
            steps.push(event(envelope(json!([{"index": 0, "delta": delta, "finish_reason": null}]), Value::Null)));
        }
    }
    let finish = reply.finish.as_deref().unwrap_or(if calls.is_empty() { "stop" } else { "tool_calls" });
    let tokens = |bytes: usize| bytes.div_ceil(4) as u64;
    let estimate = || usage(tokens(request.body.len()), 0, tokens(written + text.len() + thinking.len()));
    let usage = reply.usage.clone().unwrap_or_else(estimate);
    if streamed {
        steps.push(event(envelope(json!([{"index": 0, "delta": {}, "finish_reason": finish}]), Value::Null)));
        steps.push(event(envelope(json!([]), usage)));
        steps.push(Step::Raw("data: [DONE]\n\n".into()));
    } else {
        let message = json!({"role": "assistant", "content": text, "reasoning_content": thinking, "tool_calls": calls});
        let whole = envelope(json!([{"index": 0, "message": message, "finish_reason": finish}]), usage);
        steps.push(Step::Raw(whole.to_string().into()));
    }
    steps
}

async fn play(step: Step) -> Option<io::Result<Frame<Bytes>>> {
    match step {
        Step::Raw(bytes) => return Some(Ok(Frame::data(bytes))),
        Step::Cut => {
            // hyper sends what it has buffered only when the body makes it wait.
            tokio::task::yield_now().await;
            return Some(Err(io::ErrorKind::ConnectionAborted.into()));
        }
        Step::Hold(hold) => hold.wait().await,
        Step::Pause(time) => tokio::time::sleep(time).await,
        Step::Text(_) | Step::Thinking(_) | Step::Call { .. } => {}
    }
    None
}
