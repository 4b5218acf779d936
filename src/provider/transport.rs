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
use parking_lot::Mutex;
use reqwest::RequestBuilder;
use serde_json::Value;
use tokio::task::JoinHandle;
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
/// How long the words of an error are waited for, once its status is known.
const ERROR_TIMEOUT: Duration = Duration::from_secs(2);
/// For a list of models or the facts about one.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(10);
/// How long the end of a response is waited for, in the background, to keep its connection.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a request waits for the last one's connection. That is less than a handshake with a remote server takes.
const REUSE_TIMEOUT: Duration = Duration::from_millis(10);

/// The way to one endpoint.
pub struct Transport {
    pub endpoint: Endpoint,
    client: reqwest::Client,
    headers: HeaderMap,
    idle_timeout: Duration,
    record: Option<PathBuf>,
    /// Ends when the last response has given its connection back.
    draining: Mutex<Option<JoinHandle<()>>>,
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
            draining: Mutex::default(),
        })
    }

    /// Sends a request to the model.
    pub async fn post(&self, url: Url, request: Bytes) -> Result<Body<'_>, Fault> {
        self.send(self.client.post(url).body(request.clone()), Some(request)).await
    }

    /// Any status but a success is a fault. Look-ups are not recorded, since they describe the server's machine.
    async fn send(&self, builder: RequestBuilder, to_record: Option<Bytes>) -> Result<Body<'_>, Fault> {
        let draining = self.draining.lock().take();
        if let Some(draining) = draining {
            let _ = timeout(REUSE_TIMEOUT, draining).await;
        }
        let builder = builder.headers(self.headers.clone());
        let response = timeout(self.idle_timeout, builder.send()).await;
        let response = response.map_err(|_| Fault::new(Kind::Transient, self.stalled()))?;
        let response = response.map_err(|error| Fault::of_transport(&error.without_url()))?;
        let status = response.status();
        tracing::debug!(provider = self.endpoint.name, path = response.url().path(), %status, "response");

        let recording =
            self.record.as_ref().zip(to_record).map(|(folder, request)| Recording::new(folder, request, &response));
        let mut body = Body { transport: self, response, end: None, recording };
        if status.is_success() {
            return Ok(body);
        }
        // The status says enough if the words break off, or never end.
        let mut text = Vec::new();
        let _ = timeout(ERROR_TIMEOUT, body.collect(&mut text, MAX_ERROR_BYTES)).await;
        let fault = Fault::of_response(status.as_u16(), body.response.headers(), &String::from_utf8_lossy(&text));
        body.close(false).await;
        Err(fault)
    }

    /// Asks for a JSON document.
    pub async fn look_up(&self, url: Url, request: Option<Value>) -> Result<Value, Fault> {
        let builder = match request {
            Some(request) => self.client.post(url).body(request.to_string()),
            None => self.client.get(url),
        };
        let fetch = async {
            let (mut body, mut text) = (self.send(builder, None).await?, Vec::new());
            let read = body.collect(&mut text, MAX_DOCUMENT_BYTES).await;
            body.close(false).await;
            read?;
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

    /// Writes the recording. Only a connection that was read to its end is reused, so after a whole reply, any rest is
    /// read in the background.
    pub async fn close(self, is_whole: bool) {
        let Self { transport, mut response, end, recording } = self;
        if is_whole || end.is_some() {
            let rest = async move {
                let mut size = 0;
                while size < MAX_BATCH
                    && let Ok(Some(chunk)) = response.chunk().await
                {
                    size += chunk.len();
                }
            };
            *transport.draining.lock() = Some(tokio::spawn(async {
                let _ = timeout(DRAIN_TIMEOUT, rest).await;
                // It is a task of hyper's that puts the connection back in the pool.
                tokio::task::yield_now().await;
            }));
        }
        if let Some(recording) = recording {
            recording.save(&transport.endpoint).await;
        }
    }

    /// Adds the rest of the body to `all`, which keeps what came before a fault.
    async fn collect(&mut self, all: &mut Vec<u8>, limit: usize) -> Result<(), Fault> {
        while let Some(bytes) = self.next().await {
            all.extend_from_slice(&bytes.map_err(|error| Fault::new(Kind::Transient, error.to_string()))?);
            if all.len() > limit {
                return Err(Fault::new(Kind::Rejected, format!("the answer is over the limit of {} MiB", limit >> 20)));
            }
        }
        Ok(())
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
