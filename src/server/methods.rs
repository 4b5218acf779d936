//! The extension's requests. Each only translates: what it does is in `session`.

use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;
use tower_lsp::LspServiceBuilder;
use tower_lsp::jsonrpc::{Error, ErrorCode};
use tower_lsp::lsp_types::request::Request;

use super::backend::Backend;
use crate::protocol::method::*;
use crate::protocol::*;
use crate::session::{Host, SessionError};
use crate::store::StoreError;
use crate::workspace::in_thread;

pub(super) fn register(builder: LspServiceBuilder<Backend>) -> LspServiceBuilder<Backend> {
    let turn = |turn_id| TurnResponse { turn_id };
    Routes(builder)
        .on::<Status, _>(async |host, _| Ok(host.status().await))
        .on::<SessionNew, _>(async |host, params| host.create(params)?.describe())
        .on::<SessionResume, _>(async |host, params| host.resume(&params.session_id, params.mode)?.describe())
        .on::<SessionHistory, _>(async |host, params| host.session(&params.session_id)?.history(params.before))
        .on::<SessionList, _>(async |host, params| Ok(ListResponse { sessions: host.list(params).await? }))
        .on::<SessionConfigure, _>(async |host, params| host.session(&params.session_id)?.configure(params))
        .on::<SessionRename, _>(async |host, params| host.rename(&params.session_id, &params.name))
        .on::<SessionFork, _>(|host, params| {
            in_thread(move || host.fork(&params.session_id, params.turn_id.as_ref())?.describe())
        })
        .on::<SessionRewind, _>(|host, params| {
            to_the_end(async move { host.rewind(&params.session_id, &params.turn_id).await })
        })
        .on::<SessionCompact, _>(async |host, params| host.session(&params.session_id)?.compact().await)
        .on::<SessionExport, _>(|host, params| {
            in_thread(move || Ok(Transcript { text: host.export(&params.session_id, params.format)? }))
        })
        .on::<SessionImport, _>(|host, params| in_thread(move || host.import(&params.text)?.describe()))
        .on::<SessionClose, _>(|host, params| to_the_end(async move { host.close(&params.session_id).await }))
        .on::<SessionDelete, _>(|host, params| to_the_end(async move { host.delete(&params.session_id).await }))
        .on::<TurnSend, _>(move |host, params| async move { host.send(params).await.map(turn) })
        .on::<TurnSteer, _>(move |host, params| async move { host.steer(params).await.map(turn) })
        .on::<TurnContinue, _>(move |host, params| async move {
            host.session(&params.session_id)?.continue_turn(params.ask_again).map(turn)
        })
        .on::<TurnCancel, _>(async |host, params| host.session(&params.session_id).map(|session| session.cancel()))
        .on::<TurnChanges, _>(async |host, params| {
            Ok(ChangesResponse { files: host.session(&params.session_id)?.changes(&params.turn_id).await? })
        })
        .on::<TurnUndo, _>(|host, UndoParams { session_id, turn_id, hunks }| {
            to_the_end(async move { host.session(&session_id)?.undo(&turn_id, hunks.as_deref()).await })
        })
        .on::<PlanApprove, _>(move |host, params| async move {
            host.session(&params.session_id)?.approve_plan(params.mode).map(turn)
        })
        .on::<ApprovalAnswer, _>(async |host, params| host.answer(params).await)
        .on::<JobList, _>(async |host, params| Ok(JobListResponse { jobs: host.session(&params.session_id)?.jobs() }))
        .on::<JobOutput, _>(async |host, params| host.session(&params.session_id)?.job_output(&params.job_id))
        .on::<JobKill, _>(async |host, params| host.session(&params.session_id)?.kill_job(&params.job_id))
        .on::<ModelList, _>(async |host, params| host.models(params.provider.as_deref()).await)
        .on::<CommandList, _>(async |host, _| Ok(CommandListResponse { commands: host.commands().await? }))
        .on::<FileFind, _>(async |host, params| Ok(FileFindResponse { files: host.find_files(&params.query).await? }))
        .on::<PermissionList, _>(async |host, _| Ok(PermissionListResponse { commands: host.grants()?.list()? }))
        .on::<PermissionRevoke, _>(async |host, params| {
            let grants = host.grants()?;
            grants.revoke(&params.command)?;
            Ok(PermissionListResponse { commands: grants.list()? })
        })
        .0
}

struct Routes(LspServiceBuilder<Backend>);

impl Routes {
    fn on<R: Request, F>(self, handler: impl Fn(Arc<Host>, R::Params) -> F + Copy + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<R::Result>> + Send + 'static,
    {
        // Every route has the same types to the router, so that its code exists once.
        let erased: Handler = Arc::new(move |host, params| {
            let params = serde_path_to_error::deserialize(params);
            let running = params.map(|params| handler(host, params)).map_err(|error| format!("{}: {error}", R::METHOD));
            Box::pin(async move {
                let result = running.map_err(Error::invalid_params)?.await.map_err(|error| to_wire(&error))?;
                serde_json::to_string(&result).map_err(|error| to_wire(&error.into()))
            })
        });
        self.erased(R::METHOD, erased)
    }

    fn erased(self, method: &'static str, handler: Handler) -> Self {
        Self(self.0.custom_method(method, move |backend: &Backend, params: Value| {
            let connected = backend.connected().expect("the router answers for us until `initialize`");
            handler(connected.host.clone(), params)
        }))
    }
}

/// A handler's result is JSON text, which the dispatcher sends as it is. The router would build a tree of values from
/// anything else, and for a long list or history that takes longer than all the rest.
type Handler =
    Arc<dyn Fn(Arc<Host>, Value) -> futures::future::BoxFuture<'static, Result<String, Error>> + Send + Sync>;

/// Runs work that `$/cancelRequest` must not stop halfway.
async fn to_the_end<T: Send + 'static>(work: impl Future<Output = Result<T>> + Send + 'static) -> Result<T> {
    tokio::spawn(work).await?
}

fn to_wire(error: &anyhow::Error) -> Error {
    let code = match (error.downcast_ref(), error.downcast_ref()) {
        (Some(StoreError::Unknown(_)), _) => code::UNKNOWN_SESSION,
        (Some(StoreError::InUse(_)), _) => code::IN_USE,
        (_, Some(SessionError::Busy)) => code::BUSY,
        _ => code::FAILED,
    };
    Error { code: ErrorCode::ServerError(code), message: format!("{error:#}").into(), data: None }
}
