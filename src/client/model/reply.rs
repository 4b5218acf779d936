//! What the scripted model answers.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use parking_lot::{Condvar, Mutex};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

/// One reply, built up in the order in which it is sent.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub(super) steps: Vec<Step>,
    /// What follows the steps, again and again.
    pub(super) refrain: Vec<Step>,
    /// Set for a reply that is plain HTTP: only its `Raw` steps are sent.
    pub(super) status: Option<u16>,
    pub(super) headers: Vec<(String, String)>,
    pub(super) finish: Option<String>,
    pub(super) usage: Option<Value>,
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    Text(String),
    Thinking(String),
    Call { name: String, arguments: String },
    Raw(Bytes),
    Hold(Hold),
    Pause(Duration),
    Cut,
}

impl Reply {
    /// A plain HTTP response, to be filled with [`Reply::raw`].
    pub fn http(status: u16, content_type: &str) -> Self {
        Self { status: Some(status), ..Self::default() }.header("content-type", content_type)
    }

    /// HTTP 200 with this body.
    pub fn json(body: &Value) -> Self {
        Self::http(200, "application/json").raw(body.to_string())
    }

    /// An HTTP error, in OpenAI's shape.
    pub fn error(status: u16, message: &str) -> Self {
        Self::http(status, "application/json").raw(json!({"error": {"message": message}}).to_string())
    }

    /// Adds a response header.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Adds a piece of text.
    pub fn text(self, text: impl Into<String>) -> Self {
        self.then(Step::Text(text.into()))
    }

    /// Adds a piece of reasoning.
    pub fn thinking(self, text: impl Into<String>) -> Self {
        self.then(Step::Thinking(text.into()))
    }

    /// Adds a tool call.
    pub fn call(self, name: &str, arguments: Value) -> Self {
        self.raw_call(name, &arguments.to_string())
    }

    /// Adds a tool call whose arguments need not be JSON.
    pub fn raw_call(self, name: &str, arguments: &str) -> Self {
        self.then(Step::Call { name: name.into(), arguments: arguments.into() })
    }

    /// Adds bytes to the body as they are.
    pub fn raw(self, bytes: impl Into<Bytes>) -> Self {
        self.then(Step::Raw(bytes.into()))
    }

    /// Keeps the stream open here until `hold` is released.
    pub fn hold(self, hold: &Hold) -> Self {
        self.then(Step::Hold(hold.clone()))
    }

    /// Keeps the stream open here for ever.
    pub fn stall(self) -> Self {
        self.hold(&Hold::default())
    }

    /// Waits here, to give a person time to read.
    pub fn pause(self, time: Duration) -> Self {
        self.then(Step::Pause(time))
    }

    /// Breaks the connection here.
    pub fn cut(self) -> Self {
        self.then(Step::Cut)
    }

    /// Never ends the reply, but repeats the raw bytes and pauses of `refrain`.
    pub fn for_ever(self, refrain: Self) -> Self {
        Self { refrain: refrain.steps, ..self }
    }

    /// Sets the finish reason, which is otherwise `tool_calls` or `stop`.
    pub fn finish(self, reason: &str) -> Self {
        Self { finish: Some(reason.into()), ..self }
    }

    /// Sets the token counts, which are otherwise a quarter of the bytes. `input` includes `cached`.
    pub fn usage(self, input: u64, cached: u64, output: u64) -> Self {
        Self { usage: Some(usage(input, cached, output)), ..self }
    }

    fn then(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }
}

pub(super) fn usage(input: u64, cached: u64, output: u64) -> Value {
    json!({"prompt_tokens": input, "completion_tokens": output, "prompt_tokens_details": {"cached_tokens": cached}})
}

/// A point at which a reply stops until it is released.
#[derive(Clone, Debug, Default)]
pub struct Hold {
    released: CancellationToken,
    hung_up: Arc<(Mutex<bool>, Condvar)>,
}

impl Hold {
    /// Lets the reply go on.
    pub fn release(&self) {
        self.released.cancel();
    }

    /// Waits for pilcrow to close the connection while the reply is held. Returns whether it did.
    pub fn hung_up(&self, limit: Duration) -> bool {
        let mut hung_up = self.hung_up.0.lock();
        self.hung_up.1.wait_while_for(&mut hung_up, |hung_up| !*hung_up, limit);
        *hung_up
    }

    pub(super) async fn wait(self) {
        struct Waiting(Hold);

        impl Drop for Waiting {
            fn drop(&mut self) {
                *self.0.hung_up.0.lock() = !self.0.released.is_cancelled();
                self.0.hung_up.1.notify_all();
            }
        }

        Waiting(self).0.released.cancelled().await;
    }
}
