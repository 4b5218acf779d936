//! The protocol itself, over any transport: the handshake, the list of tools, and one call.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use rmcp::model::{
    CallToolRequestParams, CallToolResult, ClientConfig, Implementation, PaginatedRequestParams,
    ProgressNotificationParam, ProtocolVersion, SubscriptionFilter,
};
use rmcp::service::{
    ClientCacheConfig, ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext,
    RunningService,
};
use rmcp::transport::IntoTransport;
use rmcp::{ClientHandler, RoleClient, ServiceError};
use serde_json::Value;
use tokio::sync::{Notify, watch};
use tokio_util::sync::CancellationToken;

use super::convert::Offer;
use super::paced::{MAX_UNANSWERED, Paced};

const MAX_PAGES: usize = 1000;
const MAX_PROGRESS: usize = 1000;
/// A call that keeps reporting progress is given this many times its time-out in all.
const PATIENCE: u32 = 30;

pub(super) type Client = RunningService<RoleClient, Inbox>;

/// Receives what a server says unasked. It declares no capability, so a server has nothing to request.
#[derive(Default)]
pub(super) struct Inbox {
    /// Calls run one at a time, so progress needs no sorting by call.
    progress: watch::Sender<String>,
    tools_changed: Notify,
    overrun: CancellationToken,
}

/// How a connection opens.
#[derive(Clone, Copy)]
pub(super) enum Opening {
    /// With `initialize`, as all revisions before 2026-07-28 do.
    Handshake,
    /// With `server/discover`, and with `initialize` if the server does not know that.
    Discovery,
}

impl ClientHandler for Inbox {
    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(Default::default(), Implementation::new("pilcrow", env!("CARGO_PKG_VERSION")))
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn on_progress(&self, step: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        let total = step.total.map(|total| format!("/{total}")).unwrap_or_default();
        let message = step.message.unwrap_or_else(|| format!("{}{total}", step.progress));
        self.progress.send_replace(format!("{message:.MAX_PROGRESS$}\n"));
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.tools_changed.notify_one();
    }
}

pub(super) async fn open<T, E, A>(transport: T, opening: Opening) -> Result<Arc<Client>, Box<ClientInitializeError>>
where
    T: IntoTransport<RoleClient, E, A>,
    E: std::error::Error + Send + Sync + 'static,
{
    let lifecycle = match opening {
        Opening::Handshake => ClientLifecycleMode::Initialize,
        Opening::Discovery => {
            ClientLifecycleMode::Auto { preferred_versions: vec![ProtocolVersion::LATEST], legacy_version: None }
        }
    };
    let inbox = Inbox::default();
    let transport = Paced::new(transport.into_transport(), inbox.overrun.clone());
    let client = inbox.serve_with_lifecycle(transport, lifecycle).await?;
    // The list is asked for only when it has changed.
    client.set_response_cache_config(ClientCacheConfig::disabled()).await;
    Ok(Arc::new(client))
}

/// Every page of the list.
pub(super) async fn list(client: &Client) -> Result<Offer> {
    let declared = client.peer_info().is_some_and(|info| info.capabilities.tools.is_some());
    let (mut offer, mut cursor) = (Offer::default(), None);
    for _ in 0..MAX_PAGES {
        let page = match client.list_tools(Some(PaginatedRequestParams::default().with_cursor(cursor))).await {
            Ok(page) => page,
            Err(ServiceError::McpError(_)) if !declared => return Ok(offer),
            Err(error) => return Err(explain(error).context("cannot list its tools")),
        };
        page.tools.into_iter().for_each(|tool| offer.add(tool));
        cursor = page.next_cursor;
        if cursor.is_none() {
            return Ok(offer);
        }
    }
    bail!("its list of tools has over {MAX_PAGES} pages")
}

/// Returns when the server says that its tools have changed.
pub(super) async fn tools_changed(client: &Client) {
    client.service().tools_changed.notified().await;
}

/// Returns when the server has been cut off for its requests.
pub(super) async fn overrun(client: &Client) -> anyhow::Error {
    client.service().overrun.cancelled().await;
    anyhow!("it made over {MAX_UNANSWERED} requests without taking the answers")
}

/// Asks to hear of changed tools, which a server without a handshake does not tell unasked. Never returns.
pub(super) async fn subscribe(client: &Client) -> std::convert::Infallible {
    let offered = client.peer_info().is_some_and(|info| {
        let announces = info.capabilities.tools.as_ref().is_some_and(|tools| tools.list_changed == Some(true));
        announces && !info.protocol_version.has_initialize()
    });
    if offered && let Ok(mut changes) = client.listen(SubscriptionFilter::builder().tools_list_changed().build()).await
    {
        while let Ok(Some(_)) = changes.next().await {
            client.service().tools_changed.notify_one();
        }
    }
    std::future::pending().await
}

/// Calls a tool, and gives up after `limit` with neither an answer nor progress.
pub(super) async fn call(
    client: &Client,
    tool: &str,
    arguments: Value,
    limit: Duration,
    on_progress: &(dyn Fn(&str) + Send + Sync),
) -> Result<CallToolResult> {
    let Value::Object(arguments) = arguments else { bail!("the arguments must be a JSON object") };
    let mut progress = client.service().progress.subscribe();
    let mut answer = Box::pin(client.call_tool(CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments)));
    let began = Instant::now();
    loop {
        tokio::select! {
            answer = &mut answer => return answer.map_err(explain),
            step = tokio::time::timeout(limit, progress.changed()) => {
                step.ok().with_context(|| format!("timed out after {limit:?}; the tool may have run in part"))??;
                let most = limit.saturating_mul(PATIENCE);
                ensure!(began.elapsed() < most, "timed out after {most:?} of progress; the tool may have run in part");
                on_progress(&progress.borrow_and_update());
            }
        }
    }
}

fn explain(error: ServiceError) -> anyhow::Error {
    match error {
        ServiceError::McpError(error) => anyhow!("{} (error {})", error.message, error.code.0),
        ServiceError::TransportClosed => anyhow!("the connection closed before it answered"),
        ServiceError::TransportSend(failed) => super::http::explain(failed),
        error => error.into(),
    }
}
