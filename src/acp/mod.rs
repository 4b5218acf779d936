//! `pilcrow acp`: sessions over the Agent Client Protocol on stdio. It only translates: what happens is in `session`.

mod agent;
mod calls;
mod files;
mod options;
mod permission;
mod prompt;
mod relay;
mod stdio;
mod thread;

use std::panic::AssertUnwindSafe;
use std::process::ExitCode;
use std::sync::Arc;

use agent::Agent;
use agent_client_protocol::v1::schema::{ClientNotification, ClientRequest, Error};
use agent_client_protocol::v1::{ConnectionTo, Responder};
use agent_client_protocol::{Client, on_receive_notification, on_receive_request};
use anyhow::Result;
use futures::future::{select_all, try_join};
use futures::{FutureExt, TryFutureExt};
use serde_json::Value;
use tokio::signal::unix::{SignalKind, signal};

use crate::agent::describe_panic;
use crate::store::StoreError;

type Connection = ConnectionTo<Client>;

/// Serves one client, until its input ends or a signal comes. `options` are settings, as flags give them. No child
/// outlives this call.
pub fn serve(options: Value) -> ExitCode {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let served = runtime.map_err(Into::into).and_then(|runtime| {
        let served = runtime.block_on(run(Arc::new(Agent::new(options))));
        runtime.shutdown_background();
        served
    });
    crate::process::end_all();
    served.map(|()| ExitCode::SUCCESS).unwrap_or_else(|error| {
        eprintln!("pilcrow: {error:#}");
        ExitCode::FAILURE
    })
}

async fn run(agent: Arc<Agent>) -> Result<()> {
    let (transport, writing) = stdio::open();
    // A handler holds up every later message, so each only starts a task. Tasks start in the order of their messages.
    let (for_requests, for_notifications) = (agent.clone(), agent.clone());
    let connection = agent_client_protocol::Agent
        .v1()
        .name(env!("CARGO_PKG_NAME"))
        .on_receive_request(
            async move |request: ClientRequest, responder, client| {
                tokio::spawn(respond(for_requests.clone(), request, responder, client));
                Ok(())
            },
            on_receive_request!(),
        )
        .on_receive_notification(
            async move |notification: ClientNotification, _| {
                if let ClientNotification::CancelNotification(cancel) = notification {
                    let agent = for_notifications.clone();
                    tokio::spawn(async move { agent.thread(&cancel.session_id).map(|thread| thread.cancel()) });
                }
                Ok(())
            },
            on_receive_notification!(),
        )
        .connect_to(transport);
    let mut signals =
        [signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?, signal(SignalKind::hangup())?];
    let ended = tokio::select! {
        ended = try_join(connection.err_into(), writing.err_into()) => ended.map(drop),
        _ = select_all(signals.iter_mut().map(|signal| signal.recv().boxed())) => Ok(()),
    };
    agent.abandon();
    ended
}

async fn respond(agent: Arc<Agent>, request: ClientRequest, responder: Responder, client: Connection) {
    let outcome = AssertUnwindSafe(agent.handle(request, client)).catch_unwind().await;
    let outcome = outcome.unwrap_or_else(|panic| Err(describe_panic(panic)));
    let _ = responder.respond_with_result(outcome.map_err(|error| to_wire(error).into()));
}

fn to_wire(error: anyhow::Error) -> Error {
    error.downcast().unwrap_or_else(|error| {
        let mut wire = match error.downcast_ref() {
            Some(StoreError::Unknown(id)) => Error::session_not_found(id.clone()),
            _ => Error::internal_error(),
        };
        wire.message = format!("{error:#}");
        wire
    })
}

/// An error in what the client sent.
fn invalid(message: impl Into<String>) -> anyhow::Error {
    let mut error = Error::invalid_params();
    error.message = message.into();
    error.into()
}
