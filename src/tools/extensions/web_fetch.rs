//! `web_fetch`: a page as Markdown, from hosts that the user has allowed.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use http::header::{ACCEPT, CONTENT_TYPE, LOCATION};
use reqwest::Response;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::sync::Mutex;
use url::{Position, Url};

use super::page::Kind;
use crate::protocol::Approval;
use crate::provider::http_client;
use crate::response::read_body;
use crate::seam::{Call, Effect, Tool};
use crate::tools::{Kit, typed};
use crate::workspace::in_thread;

const MAX_REDIRECTS: usize = 10;
const MAX_BYTES: usize = 5 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(30);
/// How much of an error page is passed on.
const ERROR_CHARS: usize = 1000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    url: String,
}

struct Fetcher {
    kit: Arc<Kit>,
    /// Held while the user decides, so that calls to one host ask once between them.
    allowed: Mutex<HashSet<String>>,
}

pub(super) fn tool(kit: &Arc<Kit>) -> Arc<dyn Tool> {
    let allowed = kit.config.settings.extensions.allow_hosts.iter().map(|host| host.to_lowercase()).collect();
    let fetcher = Arc::new(Fetcher { kit: kit.clone(), allowed: Mutex::new(allowed) });
    typed("web_fetch", "Fetch a web page as Markdown.", Effect::Reads, move |Arguments { url }, call| {
        let fetcher = fetcher.clone();
        async move { fetcher.fetch(&url, &call).await }
    })
}

impl Fetcher {
    async fn fetch(&self, address: &str, call: &Call) -> Result<String> {
        let mut url = Url::parse(address).with_context(|| format!("{address:?} is not a full URL"))?;
        let mut from = None;
        for _ in 0..=MAX_REDIRECTS {
            ensure!(matches!(url.scheme(), "http" | "https"), "only http:// and https:// can be fetched, not {url}");
            self.allow(&url, from.as_ref(), call).await?;
            let response = self.get(url.clone()).await.with_context(|| format!("cannot reach {}", host(&url)))?;
            let Some(target) = response.headers().get(LOCATION).filter(|_| response.status().is_redirection()) else {
                return read(response).await;
            };
            let target = url.join(&String::from_utf8_lossy(target.as_bytes())).context("the redirect is not valid")?;
            from = Some(std::mem::replace(&mut url, target));
        }
        bail!("{address} redirects more than {MAX_REDIRECTS} times")
    }

    async fn allow(&self, url: &Url, from: Option<&Url>, call: &Call) -> Result<()> {
        let (mut allowed, host) = (self.allowed.lock().await, host(url));
        if !allowed.contains(host) {
            let approval = Approval {
                call_id: call.id.clone(),
                title: format!("Fetch pages from {host}"),
                detail: Some(from.map_or(url.to_string(), |from| format!("{from} redirects to {url}"))),
                ..Approval::default()
            };
            let verdict = self.kit.gate.ask(approval, &call.cancel).await;
            verdict.allowed().with_context(|| format!("{url} was not fetched"))?;
            allowed.insert(host.to_owned());
        }
        Ok(())
    }

    async fn get(&self, url: Url) -> Result<Response> {
        let config = self.kit.config.clone();
        let request = move || anyhow::Ok(http_client(&config, &url)?.timeout(TIME_LIMIT).build()?.get(url));
        let request = in_thread(request).await?;
        Ok(request.header(ACCEPT, "text/markdown, text/html, */*;q=0.5").send().await?)
    }
}

/// With its port, unless that is the usual one: on a developer's machine, each port is another service.
fn host(url: &Url) -> &str {
    &url[Position::BeforeHost..Position::AfterPort]
}

async fn read(response: Response) -> Result<String> {
    let (url, status) = (response.url().clone(), response.status());
    let content_type = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let kind = Kind::of(content_type.unwrap_or("text/plain")).with_context(|| format!("{url} answered {status}"))?;
    let mut body = read_body(response, MAX_BYTES).await.with_context(|| format!("cannot read all of {url}"))?;
    let cut = if body.len() > MAX_BYTES { " (only the first 5 MiB)" } else { "" };
    body.truncate(MAX_BYTES);
    let text = in_thread(move || kind.read(&body)).await?;
    ensure!(status.is_success(), "{url} answered {status}\n{text:.ERROR_CHARS$}");
    let text = if text.trim().is_empty() { "The page has no text. It may need JavaScript." } else { &text };
    Ok(format!("{url}{cut}\n\n{text}"))
}
