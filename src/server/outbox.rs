//! The one ordered queue to the client. A thread writes all that is waiting in one call.

use std::fs::File;
use std::io::Write;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use serde::Serialize;
use tokio::sync::SetOnce;
use tower_lsp::jsonrpc::Id;
use tower_lsp::lsp_types::notification::Notification;

use crate::protocol::framing;

/// A client that is this far behind has stopped reading. Everything is in the store, so the server just ends.
const MAX_BACKLOG_BYTES: usize = 64 << 20;
const CLOSING_WAIT: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(super) struct Outbox(Arc<Shared>);

#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    changed: Condvar,
    failure: SetOnce<String>,
}

#[derive(Default)]
struct Queue {
    bytes: Vec<u8>,
    /// The size of the largest message in `bytes`, which alone is no sign of a backlog.
    largest: usize,
    is_closed: bool,
    is_finished: bool,
}

impl Outbox {
    pub fn start(output: impl AsFd + Send + 'static) -> Self {
        let shared = Arc::new(Shared::default());
        let writer = shared.clone();
        std::thread::spawn(move || {
            // `Stdout` would look for line ends in every write.
            if let Err(error) =
                output.as_fd().try_clone_to_owned().and_then(|output| writer.write_all(File::from(output)))
            {
                let _ = writer.failure.set(format!("cannot write to the client: {error}"));
            }
            writer.queue.lock().is_finished = true;
            writer.changed.notify_all();
        });
        Self(shared)
    }

    pub fn send(&self, message: &impl Serialize) {
        self.push(&serde_json::to_vec(message).expect("wire types are valid JSON"));
    }

    /// Answers a request with a result that is JSON already.
    pub fn respond(&self, id: &Id, result: &str) {
        self.push(format!(r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#, serde_json::json!(id)).as_bytes());
    }

    fn push(&self, body: &[u8]) {
        let mut queue = self.0.queue.lock();
        if queue.bytes.len() - queue.largest > MAX_BACKLOG_BYTES {
            let _ = self
                .0
                .failure
                .set(format!("the client has stopped reading: {} MiB are waiting", MAX_BACKLOG_BYTES >> 20));
        } else if !queue.is_closed {
            framing::encode(body, &mut queue.bytes);
            queue.largest = queue.largest.max(body.len());
            self.0.changed.notify_all();
        }
    }

    pub fn notify<N: Notification>(&self, params: N::Params) {
        #[derive(Serialize)]
        struct Message<P> {
            jsonrpc: &'static str,
            method: &'static str,
            params: P,
        }
        self.send(&Message { jsonrpc: "2.0", method: N::METHOD, params });
    }

    /// Returns when nothing more can reach the client, with the reason.
    pub async fn failure(&self) -> String {
        self.0.failure.wait().await.clone()
    }

    /// Takes no more messages, and waits briefly for those that are queued to leave.
    pub fn close(&self) {
        let mut queue = self.0.queue.lock();
        queue.is_closed = true;
        self.0.changed.notify_all();
        self.0.changed.wait_while_for(&mut queue, |queue| !queue.is_finished, CLOSING_WAIT);
    }
}

impl Shared {
    fn write_all(&self, mut output: File) -> std::io::Result<()> {
        loop {
            let mut queue = self.queue.lock();
            self.changed.wait_while(&mut queue, |queue| queue.bytes.is_empty() && !queue.is_closed);
            let bytes = std::mem::take(&mut queue.bytes);
            queue.largest = 0;
            drop(queue);
            if bytes.is_empty() {
                return Ok(());
            }
            output.write_all(&bytes)?;
        }
    }
}
