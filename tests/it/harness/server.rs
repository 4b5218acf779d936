//! One running server: requests, waits, and its end.

use std::collections::VecDeque;
use std::ops::Deref;
use std::process::ExitStatus;
use std::sync::{Arc, mpsc};
use std::time::Instant;

use parking_lot::Mutex;
use pilcrow::client::connection::{Connection, Incoming, Link, RpcError, ServerRequest};
use pilcrow::client::editor::{Editor, connect};
use pilcrow::protocol::{Event, SessionId};
use tempfile::NamedTempFile;
use tower_lsp::lsp_types::request::Request;

use super::{PATIENCE, Place, Setup, Value, eventually, json};

/// A server with its editor. It also has the methods of its [`Place`].
pub struct Server {
    /// For raw JSON and bytes, and for requests that are not waited for.
    pub link: Link,
    pub setup: Setup,
    /// The result of `initialize`.
    pub initialized: Value,
    /// The session that the helpers act on.
    pub session_id: Option<SessionId>,
    /// Every event that has been waited past, oldest first.
    pub events: Vec<Event>,
    pub(super) editor: Arc<Mutex<Editor>>,
    incoming: mpsc::Receiver<Incoming>,
    unseen_events: VecDeque<Event>,
    unseen_requests: Vec<ServerRequest>,
    unseen_others: Vec<Value>,
    connection: Connection,
    log: NamedTempFile,
}

impl Server {
    pub(super) fn spawn(setup: Setup) -> Self {
        let log = NamedTempFile::new_in(&setup.outer).unwrap();
        let (sender, incoming) = mpsc::channel();
        let mut command = setup.pilcrow(&["serve"]);
        command.stderr(log.reopen().unwrap());
        let (connection, editor) =
            connect(&mut command, &setup.root, setup.encoding, move |it| drop(sender.send(it))).unwrap();
        let link = connection.link.clone();
        Self {
            link,
            setup,
            initialized: Value::Null,
            session_id: None,
            events: Vec::new(),
            editor,
            incoming,
            unseen_events: VecDeque::new(),
            unseen_requests: Vec::new(),
            unseen_others: Vec::new(),
            connection,
            log,
        }
    }

    /// Sends a typed request that must succeed.
    #[track_caller]
    pub fn request<R: Request>(&self, params: R::Params) -> R::Result {
        self.try_request::<R>(params).expect(R::METHOD)
    }

    pub fn try_request<R: Request>(&self, params: R::Params) -> Result<R::Result, RpcError> {
        self.wait_for_answer(R::METHOD, json!(params))
    }

    /// Sends any request.
    pub fn raw(&self, method: &str, params: Value) -> Result<Value, RpcError> {
        self.wait_for_answer(method, params)
    }

    /// No answer at all fails the test, so that it cannot pass for the server's refusal.
    fn wait_for_answer<T: serde::de::DeserializeOwned>(&self, method: &str, params: Value) -> Result<T, RpcError> {
        let answer = self.link.start(method, params).wait(PATIENCE);
        answer.inspect_err(|error| assert_ne!(error.code, RpcError::LOCAL, "{error}"))
    }

    /// Takes the next event, of any session.
    #[track_caller]
    pub fn next_event(&mut self) -> Event {
        let event = self.wait("an event", |server| server.unseen_events.pop_front());
        self.events.push(event.clone());
        event
    }

    /// Takes the events that have already arrived.
    pub fn arrived(&mut self) -> Vec<Event> {
        while let Ok(message) = self.incoming.try_recv() {
            self.file(message);
        }
        self.events.extend(self.unseen_events.iter().cloned());
        self.unseen_events.drain(..).collect()
    }

    /// Waits for a request whose method has been taken over.
    #[track_caller]
    pub fn held(&mut self, method: &str) -> ServerRequest {
        self.wait(method, |server| server.unseen_requests.extract_if(.., |it| it.method == method).next())
    }

    /// Waits for a notification that is not an event, and returns its parameters.
    #[track_caller]
    pub fn notification(&mut self, method: &str) -> Value {
        self.wait(method, |server| server.unseen_others.extract_if(.., |it| it["method"] == method).next())["params"]
            .take()
    }

    /// Waits for the response to something sent as raw JSON or bytes, and returns it whole.
    #[track_caller]
    pub fn stray_response(&mut self) -> Value {
        self.wait("a response", |server| server.unseen_others.extract_if(.., |it| it["method"].is_null()).next())
    }

    #[track_caller]
    fn wait<T>(&mut self, what: &str, mut take: impl FnMut(&mut Self) -> Option<T>) -> T {
        let deadline = Instant::now() + PATIENCE;
        loop {
            if let Some(found) = take(self) {
                return found;
            }
            match self.incoming.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(message) => self.file(message),
                Err(mpsc::RecvTimeoutError::Timeout) => panic!("gave up waiting for {what}"),
                Err(mpsc::RecvTimeoutError::Disconnected) => panic!("the server ended while we waited for {what}"),
            }
        }
    }

    fn file(&mut self, message: Incoming) {
        match message {
            Incoming::Event(event) => self.unseen_events.push_back(*event),
            Incoming::Request(request) => self.unseen_requests.push(request),
            Incoming::Other(message) if message["unreadable"].is_string() => panic!("from the server: {message}"),
            Incoming::Other(message) => self.unseen_others.push(message),
            Incoming::Closed => {}
        }
    }

    /// What the server has written to stderr.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.log.path()).unwrap_or_default()).into_owned()
    }

    pub fn pid(&mut self) -> u32 {
        self.connection.process().id()
    }

    /// Waits for the server to exit by itself.
    #[track_caller]
    pub fn exit_status(&mut self) -> ExitStatus {
        let process = self.connection.process();
        eventually("the server exits", || process.try_wait().unwrap().is_some());
        process.wait().unwrap()
    }

    /// Ends the server's input, and waits for it to exit.
    #[track_caller]
    pub fn stop(&mut self) -> ExitStatus {
        self.link.end_input();
        self.exit_status()
    }

    /// Sends SIGKILL, and waits for the server to be gone.
    pub fn kill(&mut self) {
        self.connection.process().kill().unwrap();
        self.connection.process().wait().unwrap();
    }

    /// Stops the server if it still runs, and starts another on the same home. `resume` then reopens the session.
    pub fn restart(&mut self) {
        self.stop();
        let session_id = self.session_id.take();
        *self = self.setup.start();
        self.session_id = session_id;
    }
}

impl Deref for Server {
    type Target = Place;

    fn deref(&self) -> &Place {
        &self.setup
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.stop();
            return;
        }
        let _ = self.connection.process().kill();
        let events: Vec<_> = self.events.iter().chain(&self.unseen_events).collect();
        eprintln!("--- the last events");
        for event in &events[events.len().saturating_sub(40)..] {
            eprintln!("{:.600}", json!(event.kind).to_string());
        }
        eprintln!("--- the server's log\n{}", self.log());
    }
}
