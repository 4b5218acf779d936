//! The provider itself: send a request, read the reply, and try again where that can help.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use parking_lot::Mutex;
use url::{Host, Url};

use super::adapt::{self, Adaptation};
use super::fault::{Fault, Kind};
use super::reply::{self, Draft, Markup, Server};
use super::request::{Encoder, Target};
use super::transport::Transport;
use super::{discover, truncation};
use crate::config::{ModelSettings, ToolsMode};
use crate::conversation::{Reply, Stop};
use crate::protocol::Thinking;
use crate::seam::{Delta, OnDelta, Provider, ProviderError, Request};

const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
/// A server that asks for more than this is better reported than waited for.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// One model at one endpoint.
pub struct Remote {
    transport: Transport,
    url: Url,
    tools: ToolsMode,
    max_retries: u32,
    reply_timeout: Duration,
    state: Mutex<State>,
    has_checked_template: AtomicBool,
}

struct State {
    encoder: Encoder,
    /// The notices that the user has had.
    told: HashSet<String>,
}

/// One request, ready to send.
struct Attempt {
    body: Bytes,
    markup: Markup,
    /// A number of tokens that the prompt cannot be below.
    least_tokens: u64,
}

#[async_trait]
impl Provider for Remote {
    async fn stream(&self, mut request: Request<'_>, on_delta: OnDelta<'_>) -> Result<Reply, ProviderError> {
        let endpoint = &self.transport.endpoint;
        if request.thinking == Thinking::Unset {
            request.thinking = endpoint.profile.thinking;
        }
        let mut retries = 0;
        loop {
            let attempt = self.prepare(request, on_delta)?;
            let fault = match tokio::time::timeout(self.reply_timeout, self.send(attempt, request, on_delta)).await {
                Ok(Ok(reply)) => return Ok(reply),
                Ok(Err(fault)) => fault,
                Err(_) => {
                    let message = format!("the reply did not end within {:?} (`reply_timeout_ms`)", self.reply_timeout);
                    Fault::new(Kind::Rejected, message)
                }
            };
            let message = fault.explain(endpoint, &self.state.lock().encoder.target().name);
            if let Some(adaptation) = self.adapt(&fault, request) {
                tracing::info!("{message}");
                on_delta(Delta::Retry { message: adaptation.reason(), wait: Duration::ZERO });
                continue;
            }
            let wait = self.wait(&fault, retries, &message)?;
            tracing::info!(?wait, "trying again: {message}");
            on_delta(Delta::Retry { message: &message, wait });
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }
}

impl Remote {
    pub fn new(transport: Transport, target: Target, settings: &ModelSettings) -> Self {
        Self {
            url: transport.endpoint.at(target.wire.path()),
            transport,
            tools: settings.tools,
            max_retries: settings.max_retries,
            reply_timeout: Duration::from_millis(settings.reply_timeout_ms),
            state: Mutex::new(State { encoder: Encoder::new(target), told: HashSet::new() }),
            has_checked_template: AtomicBool::new(false),
        }
    }

    fn prepare(&self, request: Request<'_>, on_delta: OnDelta<'_>) -> Result<Attempt, ProviderError> {
        let mut state = self.state.lock();
        let mut encoded = state.encoder.encode(request).map_err(ProviderError::Failed)?;
        encoded.notices.retain(|notice| state.told.insert(notice.clone()));
        let markup = state.encoder.target().markup(request.prefix);
        drop(state);
        encoded.notices.iter().for_each(|notice| on_delta(Delta::Notice(notice)));
        Ok(Attempt { body: encoded.body, markup, least_tokens: encoded.least_tokens })
    }

    async fn send(&self, attempt: Attempt, request: Request<'_>, on_delta: OnDelta<'_>) -> Result<Reply, Fault> {
        let Attempt { body, markup, least_tokens } = attempt;
        truncation::check_fit(self.state.lock().encoder.target(), least_tokens)?;
        let mut response = self.transport.post(self.url.clone(), body).await?;
        let mut draft = Draft::new(markup, on_delta);
        let outcome = reply::read(self.transport.endpoint.wire(), response.stream(), &mut draft).await;
        response.close(outcome.is_ok()).await;
        outcome?;

        let server = draft.server;
        let mut reply = draft.finish(&request.prefix.tools);
        let may_lack_tools = server == Server::LlamaCpp && markup == Markup::Stray && reply.calls().next().is_none();
        if may_lack_tools
            && !self.has_checked_template.swap(true, Ordering::Relaxed)
            && discover::template_lacks_tools(&self.transport).await
        {
            let message = "the server's chat template does not support tools; set `tools` to auto or prompted";
            return Err(Fault::new(Kind::Rejected, message));
        }

        let state = self.state.lock();
        let target = state.encoder.target();
        truncation::check_count(target, server, least_tokens, reply.usage.prompt())?;
        // Local servers call a reply complete even when the limit ended it.
        if reply.stop == Stop::End && target.limits_output && reply.usage.output >= target.max_output_tokens {
            reply.stop = Stop::Length;
        }
        reply.usage.cost_usd = reply.usage.cost_usd.or_else(|| target.model.cost(&reply.usage, target.cache));
        Ok(reply)
    }

    fn adapt(&self, fault: &Fault, request: Request<'_>) -> Option<Adaptation> {
        let mut state = self.state.lock();
        let adaptation = adapt::diagnose(fault, state.encoder.target(), request, self.tools)?;
        adaptation.apply(state.encoder.retarget(), request);
        Some(adaptation)
    }

    /// How long to wait before the next attempt, or the error if there is to be none.
    fn wait(&self, fault: &Fault, retries: u32, message: &str) -> Result<Duration, ProviderError> {
        let fail = |message: String| Err(ProviderError::Failed(message));
        match fault.kind {
            Kind::Overflow => return Err(ProviderError::Overflow(message.to_owned())),
            Kind::Transient => {}
            // A server on this machine that was never there will not turn up; one that was may be restarting.
            Kind::Unreachable if retries > 0 || !is_local(&self.url) => {}
            _ => return fail(message.to_owned()),
        }
        match fault.retry_after {
            Some(wait) if wait > LONGEST_WAIT => {
                let (seconds, spelled) = (wait.as_secs(), in_words(wait));
                fail(format!("{message}; it asks for a wait of {spelled} ({seconds} s), so try again after that"))
            }
            _ if retries == 0 && self.max_retries == 0 => fail(message.to_owned()),
            _ if retries >= self.max_retries => fail(format!("{message}; gave up after {} tries", retries + 1)),
            Some(wait) => Ok(wait),
            None => Ok((FIRST_WAIT * (1 << retries.min(8))).min(LONGEST_BACKOFF).mul_f64(1.0 - fastrand::f64() / 4.0)),
        }
    }
}

fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback() || address.is_unspecified(),
        host => host == Some(Host::Domain("localhost")),
    }
}

fn in_words(wait: Duration) -> String {
    match wait.as_secs().div_ceil(60) {
        minutes @ ..120 => format!("{minutes} minutes"),
        minutes => format!("{} hours", minutes.div_ceil(60)),
    }
}
