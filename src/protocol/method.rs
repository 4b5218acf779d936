//! Every method of the extension, tied to its parameters and result, and the JSON Schema made from them.

use schemars::SchemaGenerator;
use serde_json::{Value, json};
use tower_lsp::lsp_types::notification::Notification;
use tower_lsp::lsp_types::request::Request;

use super::*;

macro_rules! requests {
    ($list:ident: $($name:ident $method:literal $params:ty => $result:ty;)*) => {
        $(
            #[doc = concat!("`", $method, "`")]
            pub enum $name {}

            impl Request for $name {
                const METHOD: &'static str = $method;
                type Params = $params;
                type Result = $result;
            }
        )*

        fn $list(types: &mut SchemaGenerator) -> Value {
            json!({$($method: {"params": types.subschema_for::<$params>(), "result": types.subschema_for::<$result>()}),*})
        }
    };
}

requests! { client_requests:
    Status "pilcrow/status" NoParams => StatusResponse;
    SessionNew "pilcrow/session/new" NewParams => SessionResponse;
    SessionResume "pilcrow/session/resume" ResumeParams => SessionResponse;
    SessionHistory "pilcrow/session/history" HistoryParams => HistoryResponse;
    SessionList "pilcrow/session/list" ListParams => ListResponse;
    SessionConfigure "pilcrow/session/configure" ConfigureParams => SessionState;
    SessionRename "pilcrow/session/rename" RenameParams => ();
    SessionFork "pilcrow/session/fork" ForkParams => SessionResponse;
    SessionRewind "pilcrow/session/rewind" TurnParams => RewindResponse;
    SessionCompact "pilcrow/session/compact" SessionParams => ();
    SessionExport "pilcrow/session/export" ExportParams => Transcript;
    SessionImport "pilcrow/session/import" Transcript => SessionResponse;
    SessionClose "pilcrow/session/close" SessionParams => ();
    SessionDelete "pilcrow/session/delete" SessionParams => ();
    TurnSend "pilcrow/turn/send" SendParams => TurnResponse;
    TurnSteer "pilcrow/turn/steer" SendParams => TurnResponse;
    TurnContinue "pilcrow/turn/continue" ContinueParams => TurnResponse;
    TurnCancel "pilcrow/turn/cancel" SessionParams => ();
    TurnChanges "pilcrow/turn/changes" TurnParams => ChangesResponse;
    TurnUndo "pilcrow/turn/undo" UndoParams => UndoResponse;
    PlanApprove "pilcrow/plan/approve" ApprovePlanParams => TurnResponse;
    ApprovalAnswer "pilcrow/approval/answer" AnswerParams => AnswerResponse;
    JobList "pilcrow/job/list" SessionParams => JobListResponse;
    JobOutput "pilcrow/job/output" JobParams => JobOutputResponse;
    JobKill "pilcrow/job/kill" JobParams => ();
    ModelList "pilcrow/model/list" ModelListParams => ModelListResponse;
    CommandList "pilcrow/command/list" NoParams => CommandListResponse;
    FileFind "pilcrow/file/find" FileFindParams => FileFindResponse;
    PermissionList "pilcrow/permission/list" NoParams => PermissionListResponse;
    PermissionRevoke "pilcrow/permission/revoke" RevokeParams => PermissionListResponse;
}

requests! { server_requests:
    ApplyEdit "workspace/applyEdit" ApplyEditParams => ApplyEditResponse;
    EditorSync "pilcrow/editor/sync" SyncParams => Value;
    EditorDiagnostics "pilcrow/editor/diagnostics" DiagnosticsParams => DiagnosticsResponse;
    EditorNavigate "pilcrow/editor/navigate" NavigateParams => NavigateResponse;
}

/// `pilcrow/event`
pub enum EventNotification {}

impl Notification for EventNotification {
    const METHOD: &'static str = "pilcrow/event";
    type Params = Event;
}

/// `pilcrow/editor/focus`
pub enum FocusNotification {}

impl Notification for FocusNotification {
    const METHOD: &'static str = "pilcrow/editor/focus";
    type Params = FocusParams;
}

/// The JSON-RPC error codes that a client may want to tell apart.
pub mod code {
    /// Any other failure; LSP's `RequestFailed`.
    pub const FAILED: i64 = -32803;
    /// No session has that id or name.
    pub const UNKNOWN_SESSION: i64 = 1001;
    /// A turn is running.
    pub const BUSY: i64 = 1002;
    /// Another server has the session open. It can be forked.
    pub const IN_USE: i64 = 1003;
}

/// The content of `schema/protocol.json`.
pub fn schema() -> Value {
    let types = &mut SchemaGenerator::default();
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "The pilcrow LSP extension",
        "clientRequests": client_requests(types),
        "serverRequests": server_requests(types),
        "clientNotifications": {FocusNotification::METHOD: {"params": types.subschema_for::<FocusParams>()}},
        "serverNotifications": {EventNotification::METHOD: {"params": types.subschema_for::<Event>()}},
        "clientCapabilities": types.subschema_for::<EditorServices>(),
        "serverCapabilities": types.subschema_for::<ServerFacts>(),
        "$defs": types.take_definitions(true),
    })
}
