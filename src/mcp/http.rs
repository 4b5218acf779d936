//! Servers behind a streamable HTTP endpoint.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use http::{HeaderName, HeaderValue, StatusCode};
use reqwest::redirect::Policy;
use rmcp::service::ClientInitializeError;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport};
use url::Url;

use super::Host;
use super::client::{self, Client, Opening};
use super::exchange::{Error, Exchange};
use crate::workspace::in_thread;

const MAX_REDIRECTS: usize = 10;

pub(super) async fn connect(host: &Host, url: &str, headers: &BTreeMap<String, String>) -> Result<Arc<Client>> {
    let url = Url::parse(url).context("its `url` is not valid")?;
    ensure!(matches!(url.scheme(), "http" | "https"), "its `url` must start with http:// or https://");
    let headers = headers.iter().map(|(name, value)| {
        let parsed = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value.trim()).ok());
        let (name, mut value) = parsed.with_context(|| format!("the header {name:?} is not valid"))?;
        value.set_sensitive(true);
        Ok((name, value))
    });
    let settings =
        StreamableHttpClientTransportConfig::with_uri(url.as_str()).custom_headers(headers.collect::<Result<_>>()?);
    let (config, builder) = (host.config.clone(), host.http);
    let http = in_thread(move || anyhow::Ok(builder(&config, &url)?.redirect(redirects()).build()?));
    let http = Exchange(http.await?);

    let open = |how| client::open(StreamableHttpClientTransport::with_client(http.clone(), settings.clone()), how);
    // Older servers answer discovery in all sorts of ways, not all of them JSON-RPC.
    let opened = match open(Opening::Discovery).await {
        Err(error) if !error.is_authorization_required() => open(Opening::Handshake).await,
        opened => opened,
    };
    opened.map_err(|error| match *error {
        ClientInitializeError::TransportError { error, .. } => explain(error),
        error => error.into(),
    })
}

/// The headers hold tokens, so a request is only ever repeated, unchanged, on the origin that they were meant for.
fn redirects() -> Policy {
    Policy::custom(|attempt| {
        let repeats = matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
        let stays = attempt.previous().iter().all(|url| url.origin() == attempt.url().origin());
        if repeats && stays && attempt.previous().len() <= MAX_REDIRECTS { attempt.follow() } else { attempt.stop() }
    })
}

/// Why a message could not be sent, without the address, which may hold a token.
pub(super) fn explain(failed: DynamicTransportError) -> anyhow::Error {
    match failed.error.downcast::<Error>().map(|error| *error) {
        Ok(Error::Client(error)) => error.without_url().into(),
        Ok(Error::AuthRequired(_)) => anyhow!("it needs authorization; put a valid token in its `headers`"),
        Ok(Error::UnexpectedServerResponse(why)) => anyhow!("{why:.500}"),
        Ok(error) => anyhow!("{:.500}", error.to_string()),
        Err(error) => anyhow!(error),
    }
}
