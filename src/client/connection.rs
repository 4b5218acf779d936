//! JSON-RPC to a spawned server.
//!
//! One thread reads, so whatever the server sent before a response has been handed over when the request returns.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use bytes::BytesMut;
use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tower_lsp::lsp_types::notification::Notification;
use tower_lsp::lsp_types::request::Request;

use crate::protocol::method::EventNotification;
use crate::protocol::{Event, framing};

/// How long a server may take to exit before it is killed.
const EXIT_WAIT: Duration = Duration::from_secs(5);
/// An approval for rewriting the largest file holds its text several times over.
const MAX_MESSAGE_BYTES: usize = 1 << 30;

/// A message that is not the answer to one of our requests.
#[derive(Debug)]
pub enum Incoming {
    Event(Box<Event>),
    Request(ServerRequest),
    /// Any other notification, or a response that nothing waits for, whole.
    Other(Value),
    /// The server's output ended. Nothing follows.
    Closed,
}

/// A request from the server, to be answered with [`Link::respond`].
#[derive(Clone, Debug)]
pub struct ServerRequest {
    pub id: Value,
    pub method: String,
    pub params: Value,
}

/// A JSON-RPC error.
#[derive(Clone, Debug, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct RpcError {
    pub code: i64,
    pub message: String,
}

impl RpcError {
    /// The code of a failure on this side of the wire.
    pub const LOCAL: i64 = 0;

    fn local(message: impl Into<String>) -> Self {
        Self { code: Self::LOCAL, message: message.into() }
    }
}

type Answer = Result<Value, RpcError>;

/// A running server. Dropping it ends the server's input and waits for it to exit.
pub struct Connection {
    pub link: Link,
    child: Child,
    /// Disconnects when the server's output ends.
    reading: mpsc::Receiver<()>,
}

impl Connection {
    /// Starts `command` and calls `receive` from the reading thread, where it must not wait for a response.
    pub fn spawn(command: &mut Command, receive: impl FnMut(Incoming) + Send + 'static) -> io::Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = child.stdout.take().expect("stdout is piped");
        let link = Link(Arc::new(Shared {
            input: Mutex::new(child.stdin.take()),
            waiting: Mutex::new(Some(HashMap::new())),
            next_id: AtomicI64::new(1),
        }));
        let (reader, (alive, reading)) = (link.clone(), mpsc::channel());
        std::thread::spawn(move || {
            reader.read(output, receive);
            drop(alive);
        });
        Ok(Self { link, child, reading })
    }

    /// The server's process.
    pub fn process(&mut self) -> &mut Child {
        &mut self.child
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.link.end_input();
        if self.reading.recv_timeout(EXIT_WAIT) == Err(RecvTimeoutError::Timeout) {
            let _ = self.child.kill();
        }
        let _ = self.child.wait();
    }
}

/// The sending half of a connection. Sending to a server that has gone does nothing: the reader reports that.
#[derive(Clone)]
pub struct Link(Arc<Shared>);

struct Shared {
    input: Mutex<Option<ChildStdin>>,
    /// `None` once no answer can come.
    waiting: Mutex<Option<HashMap<i64, mpsc::Sender<Answer>>>>,
    next_id: AtomicI64,
}

impl Link {
    /// Sends a request and waits for its result.
    pub fn request<R: Request>(&self, params: R::Params) -> Result<R::Result, RpcError> {
        self.start(R::METHOD, json!(params)).wait(Duration::MAX)
    }

    /// Sends a request without waiting.
    pub fn start(&self, method: &str, params: Value) -> Pending {
        let id = self.0.next_id.fetch_add(1, Ordering::Relaxed);
        let (sender, answer) = mpsc::channel();
        if let Some(waiting) = self.0.waiting.lock().as_mut() {
            waiting.insert(id, sender);
        }
        self.send(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
        Pending { id, method: method.to_owned(), answer }
    }

    /// Sends a notification.
    pub fn notify(&self, method: &str, params: Value) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    /// Answers a request from the server.
    pub fn respond(&self, request: &ServerRequest, answer: Result<Value, RpcError>) {
        self.send(&match answer {
            Ok(result) => json!({"jsonrpc": "2.0", "id": request.id, "result": result}),
            Err(RpcError { code, message }) => {
                json!({"jsonrpc": "2.0", "id": request.id, "error": {"code": code, "message": message}})
            }
        });
    }

    /// Sends any JSON as one frame.
    pub fn send(&self, message: &Value) {
        self.send_body(message.to_string().as_bytes());
    }

    /// Sends any bytes as one frame.
    pub fn send_body(&self, body: &[u8]) {
        let mut frame = Vec::new();
        framing::encode(body, &mut frame);
        self.send_bytes(&frame);
    }

    /// Sends bytes as they are, with no header.
    pub fn send_bytes(&self, bytes: &[u8]) {
        if let Some(input) = self.0.input.lock().as_mut() {
            let _ = input.write_all(bytes);
        }
    }

    /// Closes the server's stdin.
    pub fn end_input(&self) {
        self.0.input.lock().take();
    }

    fn read(&self, mut output: ChildStdout, mut receive: impl FnMut(Incoming)) {
        let (mut decoder, mut unread, mut chunk) =
            (framing::Decoder::with_limit(MAX_MESSAGE_BYTES), BytesMut::new(), vec![0; 1 << 16]);
        loop {
            match output.read(&mut chunk) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Ok(0) | Err(_) => break,
                Ok(length) => unread.extend_from_slice(&chunk[..length]),
            }
            while let Some(frame) = decoder.next(&mut unread) {
                match frame.map_err(anyhow::Error::from).and_then(|body| self.sort(&body)) {
                    Ok(Some(incoming)) => receive(incoming),
                    Ok(None) => {}
                    Err(error) => receive(Incoming::Other(json!({"unreadable": error.to_string()}))),
                }
            }
        }
        self.0.waiting.lock().take();
        receive(Incoming::Closed);
    }

    /// Hands a response to whoever waits for it, and returns anything else.
    fn sort(&self, body: &[u8]) -> anyhow::Result<Option<Incoming>> {
        #[derive(Deserialize)]
        struct Message<'a> {
            id: Option<Value>,
            method: Option<&'a str>,
            params: Option<&'a RawValue>,
            #[serde(default)]
            result: Value,
            error: Option<RpcError>,
        }

        let message: Message = serde_json::from_slice(body)?;
        let params = message.params.map_or("null", RawValue::get);
        let waiter = |id: Value| self.0.waiting.lock().as_mut()?.remove(&id.as_i64()?);
        Ok(Some(match (message.method, message.id) {
            (Some(EventNotification::METHOD), None) => Incoming::Event(serde_json::from_str(params)?),
            (Some(method), Some(id)) => {
                Incoming::Request(ServerRequest { id, method: method.into(), params: serde_json::from_str(params)? })
            }
            (_, id) => match id.and_then(waiter) {
                Some(waiter) => {
                    let _ = waiter.send(message.error.map_or(Ok(message.result), Err));
                    return Ok(None);
                }
                None => Incoming::Other(serde_json::from_slice(body)?),
            },
        }))
    }
}

/// A request that has been sent.
pub struct Pending {
    pub id: i64,
    method: String,
    answer: mpsc::Receiver<Answer>,
}

impl Pending {
    /// Waits for the result, for at most `limit`.
    pub fn wait<T: DeserializeOwned>(self, limit: Duration) -> Result<T, RpcError> {
        let method = self.method;
        let result = self.answer.recv_timeout(limit).map_err(|error| match error {
            RecvTimeoutError::Timeout => RpcError::local(format!("no answer to {method} within {limit:?}")),
            RecvTimeoutError::Disconnected => RpcError::local(format!("the server ended before it answered {method}")),
        })??;
        serde_json::from_value(result).map_err(|error| RpcError::local(format!("bad answer to {method}: {error}")))
    }
}
