//! A scripted model on loopback, which speaks Chat Completions and records what it is sent.

mod reply;
mod request;
mod wire;

use std::collections::{HashMap, VecDeque};
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use http_body_util::BodyExt;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use parking_lot::{Condvar, Mutex};
pub use reply::{Hold, Reply};
pub use request::ModelRequest;
use serde_json::json;
use tokio_util::sync::{CancellationToken, DropGuard};

/// The name that the model lists itself under.
pub const MODEL_NAME: &str = "scripted";

type Responder = Box<dyn FnMut(&ModelRequest) -> Reply + Send>;

/// A model that answers each POST with the next reply in its queue. It stops when dropped.
pub struct ScriptedModel {
    address: SocketAddr,
    shared: Arc<Shared>,
    _stop: DropGuard,
}

#[derive(Default)]
struct Shared {
    script: Mutex<Script>,
    arrived: Condvar,
}

#[derive(Default)]
struct Script {
    queue: VecDeque<Responder>,
    otherwise: Option<Responder>,
    routes: HashMap<String, Reply>,
    requests: Vec<ModelRequest>,
    count: usize,
    forgetful: bool,
}

impl ScriptedModel {
    /// Listens on a free port.
    pub fn start() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
        let (shared, stop) = (Arc::<Shared>::default(), CancellationToken::new());
        let serving = stop.clone().run_until_cancelled_owned(accept(listener, shared.clone()));
        std::thread::spawn(move || runtime.block_on(serving));
        let model = Self { address, shared, _stop: stop.drop_guard() };
        model.route("/v1/models", Reply::json(&json!({"object": "list", "data": [{"id": MODEL_NAME}]})));
        Ok(model)
    }

    /// The address, with no path.
    pub fn origin(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The variables that point pilcrow at this model, and at no other.
    pub fn environment(&self) -> [(&'static str, String); 4] {
        [
            ("PILCROW_PROVIDER", "openai-chat".into()),
            ("PILCROW_BASE_URL", format!("{}/v1", self.origin())),
            ("PILCROW_MODEL", MODEL_NAME.into()),
            ("OLLAMA_HOST", self.origin()),
        ]
    }

    /// Queues replies.
    pub fn push(&self, replies: impl IntoIterator<Item = Reply>) {
        replies.into_iter().for_each(|reply| self.push_with(move |_| reply.clone()));
    }

    /// Queues one reply that is made from its request.
    pub fn push_with(&self, respond: impl FnMut(&ModelRequest) -> Reply + Send + 'static) {
        self.shared.script.lock().queue.push_back(Box::new(respond));
    }

    /// Answers whenever the queue is empty. Without this, such a request gets HTTP 400.
    pub fn otherwise(&self, respond: impl FnMut(&ModelRequest) -> Reply + Send + 'static) {
        self.shared.script.lock().otherwise = Some(Box::new(respond));
    }

    /// Gives every request for `path` this reply, outside the queue and the record.
    pub fn route(&self, path: &str, reply: Reply) {
        self.shared.script.lock().routes.insert(path.into(), reply);
    }

    /// Records only the latest request from now on, so that a long session stays small.
    pub fn keep_only_latest(&self) {
        self.shared.script.lock().forgetful = true;
    }

    /// How many queued replies have not been asked for.
    pub fn unused(&self) -> usize {
        self.shared.script.lock().queue.len()
    }

    /// The requests so far.
    pub fn requests(&self) -> Vec<ModelRequest> {
        self.shared.script.lock().requests.clone()
    }

    /// Waits until there have been `count` requests, and returns the latest.
    pub fn wait_for(&self, count: usize, limit: Duration) -> Option<ModelRequest> {
        let mut script = self.shared.script.lock();
        self.shared.arrived.wait_while_for(&mut script, |script| script.count < count, limit);
        script.requests.last().filter(|_| script.count >= count).cloned()
    }
}

async fn accept(listener: tokio::net::TcpListener, shared: Arc<Shared>) {
    while let Ok((stream, _)) = listener.accept().await {
        let _ = stream.set_nodelay(true);
        let shared = shared.clone();
        let service = service_fn(move |request| answer(request, shared.clone()));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

async fn answer(
    request: http::Request<hyper::body::Incoming>,
    shared: Arc<Shared>,
) -> anyhow::Result<http::Response<wire::Body>> {
    let (head, body) = request.into_parts();
    let body = body.collect().await?.to_bytes();
    let mut request = ModelRequest { number: 0, path: head.uri.path().into(), headers: head.headers, body };
    let mut script = shared.script.lock();
    let reply = if let Some(reply) = script.routes.get(&request.path) {
        reply.clone()
    } else if head.method != http::Method::POST {
        Reply::error(404, "the scripted model has no such page")
    } else {
        script.count += 1;
        request.number = script.count;
        if script.forgetful {
            script.requests.clear();
        }
        script.requests.push(request.clone());
        shared.arrived.notify_all();
        match script.queue.pop_front().as_mut().or(script.otherwise.as_mut()) {
            Some(respond) => respond(&request),
            None => Reply::error(400, "the scripted model has no reply left"),
        }
    };
    Ok(wire::response(reply, &request)?)
}
