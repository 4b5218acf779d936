//! One HTTP request to a server, and its response.
//!
//! The library's own client builds a message before anything can weigh it, and reads a stream as fast as it comes. This
//! one differs in those two things. Sessions, resuming and retries stay with the library.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::{StreamExt, TryStream, future};
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderName, HeaderValue, StatusCode};
use reqwest::{RequestBuilder, Response};
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, RequestId};
use rmcp::transport::common::client_side_sse::BoxedSseResponse;
use rmcp::transport::common::http_header::{
    EVENT_STREAM_MIME_TYPE, HEADER_LAST_EVENT_ID, HEADER_SESSION_ID, JSON_MIME_TYPE,
};
use rmcp::transport::streamable_http_client::{
    AuthRequiredError, SseError, StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse,
};
use sse_stream::{Sse, SseByteStream};

use super::paced::paced_bytes;
use super::size::{self, MAX_BYTES, TooLarge};
use crate::response::read_body;

/// However soon a server asks to be reconnected to.
const MIN_RETRY_MS: u64 = 100;

pub(super) type Error = StreamableHttpError<reqwest::Error>;
type Headers = HashMap<HeaderName, HeaderValue>;
type Event = <BoxedSseResponse as TryStream>::Ok;

/// A token is one of the `headers`, so the library has none to pass.
#[derive(Clone)]
pub(super) struct Exchange(pub reqwest::Client);

impl StreamableHttpClient for Exchange {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _token: Option<String>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, Error> {
        let response = send(self.0.post(&*uri).json(&message), session, headers).await?;
        let (status, session) = (response.status(), header(&response, HEADER_SESSION_ID).map(str::to_owned));
        let request = if let JsonRpcMessage::Request(request) = message { Some(request.id) } else { None };
        if status == StatusCode::ACCEPTED || (status.is_success() && request.is_none()) {
            return Ok(StreamableHttpPostResponse::Accepted);
        }
        if status.is_success() && is_stream(&response) {
            return Ok(StreamableHttpPostResponse::Sse(events(response, request), session));
        }
        let body = read_body(response, MAX_BYTES).await?;
        let why = match size::check(&body).map(|()| serde_json::from_slice(&body)) {
            Ok(Ok(answer)) if status.is_success() || matches!(answer, JsonRpcMessage::Error(_)) => {
                return Ok(StreamableHttpPostResponse::Json(answer, session));
            }
            _ if !status.is_success() => format!("HTTP {status}: {:.400}", String::from_utf8_lossy(&body)),
            Ok(_) => format!("its answer is not MCP, or is nested too deep: {:.400}", String::from_utf8_lossy(&body)),
            Err(too_large) => too_large.to_string(),
        };
        Err(Error::UnexpectedServerResponse(why.into()))
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _token: Option<String>,
        headers: Headers,
    ) -> Result<BoxedSseResponse, Error> {
        let request = last_event.iter().fold(self.0.get(&*uri), |request, id| request.header(HEADER_LAST_EVENT_ID, id));
        let response = send(request, session, headers).await?;
        match response.status() {
            StatusCode::METHOD_NOT_ALLOWED => Err(Error::ServerDoesNotSupportSse),
            status if status.is_success() && is_stream(&response) => Ok(events(response, None)),
            status => Err(Error::UnexpectedServerResponse(format!("HTTP {status}, with no stream").into())),
        }
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<(), Error> {
        self.0.delete_session(uri, session, token, headers).await
    }
}

async fn send(request: RequestBuilder, session: Option<Arc<str>>, headers: Headers) -> Result<Response, Error> {
    let request = request.headers(headers.into_iter().collect());
    let request = session.iter().fold(request, |request, id| request.header(HEADER_SESSION_ID, &**id));
    let request = request.header(ACCEPT, format!("{EVENT_STREAM_MIME_TYPE}, {JSON_MIME_TYPE}"));
    let response = request.send().await.map_err(reqwest::Error::without_url)?;
    match (response.status(), header(&response, "www-authenticate")) {
        (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, Some(challenge)) => {
            Err(Error::AuthRequired(AuthRequiredError::new(challenge.to_owned())))
        }
        (StatusCode::NOT_FOUND, _) if session.is_some() => Err(Error::SessionExpired),
        _ => Ok(response),
    }
}

fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

fn is_stream(response: &Response) -> bool {
    header(response, CONTENT_TYPE.as_str()).is_some_and(|it| it.to_lowercase().starts_with(EVENT_STREAM_MIME_TYPE))
}

/// An event that is too large ends the stream, and fails the `request` that it was opened for.
fn events(response: Response, request: Option<RequestId>) -> BoxedSseResponse {
    let unfinished = Arc::new(AtomicUsize::new(0));
    let count = unfinished.clone();
    let bytes = paced_bytes(response.bytes_stream()).map(move |chunk| {
        let chunk = chunk.map_err(|error| std::io::Error::other(error.without_url()))?;
        // This only stops an event that has no end. One that ends is measured exactly.
        let is_endless = count.fetch_add(chunk.len(), Ordering::Relaxed) > 2 * MAX_BYTES;
        if is_endless { Err(std::io::ErrorKind::FileTooLarge.into()) } else { std::io::Result::Ok(chunk) }
    });
    let events = SseByteStream::new(bytes).scan(false, move |has_ended, event| {
        let checked = match event {
            _ if *has_ended => return future::ready(None),
            _ if unfinished.swap(0, Ordering::Relaxed) > 2 * MAX_BYTES => Err(TooLarge::Bytes),
            Ok(event) => size::check(event.data.as_deref().unwrap_or_default().as_bytes()).map(|()| event),
            Err(error) => return future::ready(Some(Err(SseError::Body(error.into())))),
        };
        *has_ended = checked.is_err();
        // An empty id keeps the stream from being resumed, which would bring the same event again.
        let event = checked.unwrap_or_else(|too_large| Sse {
            data: request.as_ref().map(|id| too_large.answer(id)),
            ..Sse::default().id("")
        });
        future::ready(Some(Ok(for_library(event))))
    });
    events.boxed()
}

/// The library has another version of [`Sse`], and does not export it.
fn for_library(Sse { event, data, id, retry }: Sse) -> Event {
    let mut theirs = Event::default();
    (theirs.event, theirs.data, theirs.id) = (event, data, id);
    theirs.retry = retry.map(|wait| wait.max(MIN_RETRY_MS));
    theirs
}
