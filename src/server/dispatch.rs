//! Takes each message from the client, in order.
//!
//! A notification is handled before the next message is read. A request is started before the next is read, and goes
//! on in a task of its own if it has to wait, so no number of waiting requests holds up another.

use std::borrow::Cow;
use std::panic::AssertUnwindSafe;
use std::pin::Pin;
use std::process::ExitCode;
use std::sync::Arc;
use std::task::Poll;

use bytes::Bytes;
use futures::{FutureExt, Sink, SinkExt};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tower_lsp::jsonrpc::{Error, ErrorCode, Id, Request, Response};
use tower_lsp::lsp_types::notification::ShowMessage;
use tower_lsp::lsp_types::{MessageType, ShowMessageParams};
use tower_lsp::{ExitedError, LspService};
use tower_service::Service;

use super::backend::Backend;
use super::outbox::Outbox;
use super::sync;
use crate::agent::describe_panic;
use crate::protocol::framing::FrameError;
use crate::protocol::json;

const MAX_WAITING_REQUESTS: usize = 10_000;

/// Takes the client's answers to the server's requests. tower-lsp does not export its type.
type ResponseSink = Pin<Box<dyn Sink<Response, Error = ExitedError>>>;

pub(super) enum Flow {
    Continue,
    Exit(ExitCode),
}

pub(super) struct Dispatcher {
    service: LspService<Backend>,
    responses: ResponseSink,
    outbox: Outbox,
    /// Each waiting request holds a clone.
    waiting: Arc<()>,
    was_shut_down: bool,
}

/// A message whose content is not read yet, so that a fault in it can be answered under the right id.
#[derive(Deserialize)]
struct Envelope<'a> {
    id: Option<Id>,
    method: Option<String>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

impl Dispatcher {
    pub fn new(service: LspService<Backend>, responses: ResponseSink, outbox: Outbox) -> Self {
        Self { service, responses, outbox, waiting: Arc::default(), was_shut_down: false }
    }

    /// `skipped` is the start of what was passed over to find this frame.
    pub async fn receive(&mut self, frame: Result<Bytes, FrameError>, skipped: Vec<u8>) -> Flow {
        self.note_lost(&String::from_utf8_lossy(&skipped));
        let body = match frame {
            Ok(body) => body,
            Err(error) => return self.complain(None, ErrorCode::ParseError, error.to_string()),
        };
        let text = String::from_utf8_lossy(&body);
        let envelope = match serde_json::from_str::<Envelope<'_>>(&text) {
            Ok(envelope) if text.trim_start().starts_with('{') => envelope,
            Ok(_) => return self.complain(None, ErrorCode::InvalidRequest, "a message must be an object".into()),
            Err(error) => {
                self.note_lost(&text);
                let code = if error.is_data() { ErrorCode::InvalidRequest } else { ErrorCode::ParseError };
                return self.complain(None, code, format!("the message is not valid JSON-RPC: {error}"));
            }
        };
        let is_utf8 = matches!(text, Cow::Borrowed(_));
        let (id, method) = match (envelope.id.clone(), envelope.method) {
            (id, Some(method)) => (id, method),
            (Some(id), None) => return self.deliver(id, envelope.result, envelope.error, is_utf8).await,
            // An error with no id is the client's complaint, and answering it could go on for ever.
            (None, None) if envelope.error.is_some() => return Flow::Continue,
            (None, None) => return self.complain(None, ErrorCode::InvalidRequest, "the message has no method".into()),
        };

        let params = envelope.params.map_or("null", RawValue::get);
        let started =
            if is_utf8 { self.start(id.clone(), &method, params).await } else { Err("it is not valid UTF-8".into()) };
        started.unwrap_or_else(|cause| {
            self.note_lost(&text);
            let message = format!("cannot read {method}: {cause}");
            match id {
                Some(_) => self.complain(id, ErrorCode::ParseError, message),
                None => self.show(message),
            }
        })
    }

    /// Lets go of the sessions as the server ends.
    pub fn abandon(&self) {
        self.service.inner().connected().inspect(|it| it.host.abandon());
    }

    /// The error is the reason why `params` cannot be read.
    async fn start(&mut self, id: Option<Id>, method: &str, params: &str) -> Result<Flow, String> {
        if method == "exit" {
            return Ok(Flow::Exit(if self.was_shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE }));
        }
        if let Some(connected) = self.service.inner().connected().filter(|_| id.is_none()) {
            let synced = std::panic::catch_unwind(AssertUnwindSafe(|| sync::apply(&connected.host, method, params)));
            if synced.unwrap_or_else(|panic| Err(describe_panic(panic))).map_err(|error| error.to_string())? {
                return Ok(Flow::Continue);
            }
        }
        self.was_shut_down |= method == "shutdown";
        let mut request = Request::build(method.to_owned());
        match json::parse(params)? {
            _ if method == "shutdown" => {}
            Value::Null => request = request.params(Value::Object(Default::default())),
            params => request = request.params(params),
        }
        let Some(id) = id else {
            let _ = AssertUnwindSafe(self.service.call(request.finish())).catch_unwind().await;
            return Ok(Flow::Continue);
        };
        if Arc::strong_count(&self.waiting) > MAX_WAITING_REQUESTS {
            return Ok(self.complain(
                Some(id),
                ErrorCode::InvalidRequest,
                format!("{MAX_WAITING_REQUESTS} requests are waiting already"),
            ));
        }

        let mut answered = Box::pin(self.respond(request.id(id.clone()).finish(), id));
        if futures::poll!(&mut answered) == Poll::Pending {
            tokio::spawn(answered);
        }
        // What the request set going, such as a turn, begins before the next message takes effect.
        tokio::task::yield_now().await;
        Ok(Flow::Continue)
    }

    fn respond(&mut self, request: Request, id: Id) -> impl Future<Output = ()> + use<> {
        let (method, outbox, waiting) = (request.method().to_owned(), self.outbox.clone(), self.waiting.clone());
        let call = AssertUnwindSafe(self.service.call(request)).catch_unwind();
        async move {
            let unknown = || error(ErrorCode::MethodNotFound, format!("unknown method {method}"));
            let response = match call.await {
                Ok(Ok(Some(response)))
                    if response.error().is_none_or(|error| error.code != ErrorCode::MethodNotFound) =>
                {
                    response
                }
                Ok(_) => Response::from_error(id, unknown()),
                Err(panic) => {
                    Response::from_error(id, error(ErrorCode::InternalError, describe_panic(panic).to_string()))
                }
            };
            match response.result().and_then(Value::as_str).filter(|_| method.starts_with("pilcrow/")) {
                Some(json) => outbox.respond(response.id(), json),
                None => outbox.send(&response),
            }
            drop(waiting);
        }
    }

    /// Passes on the client's answer to one of the server's requests. One that cannot be read becomes an error.
    async fn deliver(&mut self, id: Id, result: Option<&RawValue>, failure: Option<&RawValue>, is_utf8: bool) -> Flow {
        let unreadable =
            |cause: String| error(ErrorCode::ParseError, format!("the editor's answer is unreadable: {cause}"));
        let outcome = match failure {
            _ if !is_utf8 => Err(unreadable("it is not valid UTF-8".into())),
            Some(failure) => json::parse(failure.get())
                .map_err(unreadable)
                .and_then(|it| Err(Error::deserialize(&it).unwrap_or_else(|_| unreadable(it.to_string())))),
            None => json::parse(result.map_or("null", RawValue::get)).map_err(unreadable),
        };
        let _ = self.responses.send(Response::from_parts(id, outcome)).await;
        Flow::Continue
    }

    fn note_lost(&self, text: &str) {
        self.service.inner().connected().inspect(|it| sync::note_lost(&it.host.place.documents, text));
    }

    fn complain(&self, id: Option<Id>, code: ErrorCode, message: String) -> Flow {
        if id.is_none() && self.service.inner().connected().is_some_and(|it| it.is_neovim) {
            return self.show(message);
        }
        tracing::warn!("{message}");
        self.outbox.send(&Response::from_error(id.unwrap_or(Id::Null), error(code, message)));
        Flow::Continue
    }

    /// For a fault that cannot be answered: a notification has no id, and Neovim throws on a response with none.
    fn show(&self, message: String) -> Flow {
        tracing::warn!("{message}");
        self.outbox.notify::<ShowMessage>(ShowMessageParams {
            typ: MessageType::ERROR,
            message: format!("pilcrow: {message}"),
        });
        Flow::Continue
    }
}

fn error(code: ErrorCode, message: String) -> Error {
    Error { code, message: message.into(), data: None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_handler_that_panics_costs_only_its_own_request() {
        let (reader, writer) = std::io::pipe().unwrap();
        let outbox = Outbox::start(writer);
        let panics =
            |_: &Backend, _: Value| futures::future::lazy(|_| -> tower_lsp::jsonrpc::Result<()> { panic!("boom") });
        let builder = LspService::build(|client| Backend::new(client, outbox.clone()));
        let (service, socket) = builder.custom_method("panic", panics).finish();
        let mut dispatcher = Dispatcher::new(service, Box::pin(socket.split().1), outbox.clone());
        for (id, method) in ["initialize", "panic", "shutdown"].into_iter().enumerate() {
            let message = serde_json::json!({"id": id, "method": method, "params": {"capabilities": {}}});
            dispatcher.receive(Ok(message.to_string().into()), Vec::new()).await;
        }
        outbox.close();
        let sent = std::io::read_to_string(reader).unwrap();
        assert!(sent.contains(r#"(a panic): boom"},"id":1"#) && sent.ends_with(r#""result":null,"id":2}"#), "{sent}");
    }
}
