//! One HTTP exchange with an endpoint: credentials, time-outs and recording.

use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::task::Poll;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use bytes::{Bytes, BytesMut};
use futures::{FutureExt, Stream};
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue};
use reqwest::RequestBuilder;
use serde_json::Value;
use tokio::time::timeout;
use url::Url;

use super::endpoint::Endpoint;
use super::fault::{Fault, Kind, root_cause};
use super::network::shared_client;
use super::record::Recording;
use super::wire::Wire;
use crate::config::Config;

const ANTHROPIC_VERSION: &str = "2026-10-21";
/// The most bytes that are handed on at once, so that other tasks get their turn.
const MAX_BATCH: usize = 64 << 10;
const MAX_ERROR_BYTES: usize = 64 << 10;
const MAX_DOCUMENT_BYTES: usize = 32 << 20;
/// For a list of models or the facts about one.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(10);
/// How long the end of a response is waited for, in the background, to keep its connection.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(5);

/// The way to one endpoint.
pub struct Transport {
    pub endpoint: Endpoint,
    client: reqwest::Client,
    headers: HeaderMap,
    idle_timeout: Duration,
    record: Option<PathBuf>,
}

/// The body of a response, still arriving.
pub struct Body<'a> {
    transport: &'a Transport,
    response: reqwest::Response,
    /// How the body ended, once it has.
    end: Option<io::Result<()>>,
    recording: Option<Recording>,
}

impl Transport {
    /// Makes no request.
    pub async fn new(config: &Config, endpoint: Endpoint) -> Result<Self> {
        let mut headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        let is_anthropic = endpoint.wire() == Wire::Anthropic;
        if let Some(key) = &endpoint.key {
            let secret = |text: &str| {
                let invalid = |_| anyhow!("{} holds characters that no API key has; set it again", key.variable);
                let mut value = HeaderValue::from_str(text).map_err(invalid)?;
                value.set_sensitive(true);
                anyhow::Ok(value)
            };
            headers.insert(AUTHORIZATION, secret(&format!("Bearer {}", key.secret))?);
            // Gateways for this API read one header or the other.
            if is_anthropic {
                headers.insert("x-api-key", secret(&key.secret)?);
            }
        } else if endpoint.needs_key {
            bail!("{} needs an API key; set {}", endpoint.name, endpoint.key_hint);
        }
        if is_anthropic {
            let version = endpoint.profile.api_version.as_deref().unwrap_or(ANTHROPIC_VERSION);
            headers.insert("anthropic-version", version.parse().map_err(|_| anyhow!("`api_version` is not a date"))?);
        }
        let settings = &config.settings.model;
        Ok(Self {
            client: shared_client(config, &endpoint.url).await?,
            endpoint,
            headers,
            idle_timeout: Duration::from_millis(settings.idle_timeout_ms),
            record: settings.record.clone(),
        })
    }

    /// Sends a request to the model.
    pub async fn post(&self, url: Url, request: Bytes) -> Result<Body<'_>, Fault> {
        self.send(self.client.post(url).body(request.clone()), Some(request)).await
    }

    /// Any status but a success is a fault. Look-ups are not recorded, since they describe the server's machine.
    async fn send(&self, builder: RequestBuilder, to_record: Option<Bytes>) -> Result<Body<'_>, Fault> {
        let builder = builder.headers(self.headers.clone());
        let response = timeout(self.idle_timeout, builder.send()).await;
        let response = response.map_err(|_| Fault::new(Kind::Transient, self.stalled()))?;
        let response = response.map_err(|error| Fault::of_transport(&error.without_url()))?;
        let status = response.status();
        tracing::debug!(provider = self.endpoint.name, path = response.url().path(), %status, "response");

        let recording =
            self.record.as_ref().zip(to_record).map(|(folder, request)| Recording::new(folder, request, &response));
        let body = Body { transport: self, response, end: None, recording };
        if status.is_success() {
            return Ok(body);
        }
        let headers = body.response.headers().clone();
        let text = body.collect(MAX_ERROR_BYTES).await;
        Err(Fault::of_response(status.as_u16(), &headers, &String::from_utf8_lossy(&text)))
    }

    /// Asks for a JSON document.
    pub async fn look_up(&self, url: Url, request: Option<Value>) -> Result<Value, Fault> {
        let builder = match request {
            Some(request) => self.client.post(url).body(request.to_string()),
            None => self.client.get(url),
        };
        let fetch = async {
            let body = self.send(builder, None).await?;
            let text = body.collect(MAX_DOCUMENT_BYTES).await;
            serde_json::from_slice(&text).map_err(|_| Fault::new(Kind::WrongAddress, "the answer is not JSON"))
        };
        timeout(LOOKUP_TIMEOUT, fetch).await.map_err(|_| Fault::new(Kind::Unreachable, "no answer in 10 s"))?
    }

    fn stalled(&self) -> String {
        format!("the reply stalled for {:?} (`idle_timeout_ms`)", self.idle_timeout)
    }
}

impl Body<'_> {
    /// The bytes as they come.
    pub fn stream(&mut self) -> impl Stream<Item = io::Result<Bytes>> + Send {
        futures::stream::unfold(self, |body| async move { Some((body.next().await?, body)) })
    }

    /// Writes the recording, and reads any rest in the background: only a connection that was read to its end is reused.
    pub async fn close(self, drain: bool) {
        let Self { transport, mut response, end, recording } = self;
        if drain && end.is_none() {
            let rest = async move { while let Ok(Some(_)) = response.chunk().await {} };
            tokio::spawn(timeout(DRAIN_TIMEOUT, rest));
        }
        if let Some(recording) = recording {
            recording.save(&transport.endpoint).await;
        }
    }

    /// As much as arrives, up to about `limit`.
    async fn collect(mut self, limit: usize) -> BytesMut {
        let mut all = BytesMut::new();
        while all.len() < limit
            && let Some(Ok(bytes)) = self.next().await
        {
            all.extend_from_slice(&bytes);
        }
        self.close(false).await;
        all
    }

    /// Waits for one chunk, and adds those that have already arrived, so that their deltas can travel on together.
    async fn next(&mut self) -> Option<io::Result<Bytes>> {
        let mut batch = BytesMut::new();
        while self.end.is_none() && batch.len() < MAX_BATCH {
            let chunk = if batch.is_empty() {
                let Ok(chunk) = timeout(self.transport.idle_timeout, self.response.chunk()).await else {
                    return Some(Err(io::Error::new(ErrorKind::TimedOut, self.transport.stalled())));
                };
                chunk
            } else {
                let_connection_run().await;
                let Some(chunk) = self.response.chunk().now_or_never() else { break };
                chunk
            };
            match chunk {
                Ok(Some(bytes)) => batch.extend_from_slice(&bytes),
                Ok(None) => self.end = Some(Ok(())),
                Err(error) => {
                    let message = format!("the connection was lost ({})", root_cause(&error.without_url()));
                    self.end = Some(Err(io::Error::other(message)));
                }
            }
        }
        if batch.is_empty() {
            return self.end.replace(Ok(()))?.err().map(Err);
        }
        if let Some(recording) = &mut self.recording {
            recording.add(&batch);
        }
        Some(Ok(batch.freeze()))
    }
}

/// Goes to the back of the run queue, behind the task that hands over chunks one by one. `yield_now` would also poll
/// the operating system each time.
async fn let_connection_run() {
    let mut has_yielded = false;
    poll_fn(|context| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}
