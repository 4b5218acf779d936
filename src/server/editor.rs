//! The LSP client, as an [`Editor`].

use anyhow::{Result, anyhow};
use async_trait::async_trait;
use tower_lsp::Client;
use tower_lsp::lsp_types::request::Request;

use crate::protocol::method::{ApplyEdit, EditorDiagnostics, EditorNavigate, EditorSync};
use crate::protocol::{
    ApplyEditParams, ApplyEditResponse, Diagnostic, DiagnosticsParams, DocumentChange, DocumentEdit, EditorServices,
    FileOperation, NavigateParams, NavigateResponse, SyncParams, WorkspaceEdit,
};
use crate::seam::Editor;

pub(super) struct LspEditor {
    pub client: Client,
    pub services: EditorServices,
    pub takes_versions: bool,
}

/// The one way to ask the client something. The future is safe to drop: tower-lsp panics if an answer comes that
/// nothing waits for, so a task of its own does the waiting.
pub(super) async fn ask<R: Request<Params: Send, Result: Send> + 'static>(
    client: &Client,
    params: R::Params,
) -> Result<R::Result> {
    let client = client.clone();
    let answer = tokio::spawn(async move { client.send_request::<R>(params).await }).await?;
    answer.map_err(|error| anyhow!("{}", error.message))
}

impl LspEditor {
    async fn apply_edit(&self, edit: WorkspaceEdit) -> Result<ApplyEditResponse> {
        ask::<ApplyEdit>(&self.client, ApplyEditParams { label: Some("pilcrow".into()), edit }).await
    }
}

#[async_trait]
impl Editor for LspEditor {
    fn services(&self) -> EditorServices {
        self.services
    }

    fn takes_versions(&self) -> bool {
        self.takes_versions
    }

    async fn apply(&self, edit: DocumentEdit) -> Result<ApplyEditResponse> {
        self.apply_edit(match self.takes_versions {
            true => WorkspaceEdit { document_changes: Some(vec![DocumentChange::Edit(edit)]), changes: None },
            false => {
                WorkspaceEdit { changes: Some([(edit.text_document.uri, edit.edits)].into()), document_changes: None }
            }
        })
        .await
    }

    async fn delete(&self, uri: String) -> Result<ApplyEditResponse> {
        let delete = DocumentChange::Operation(FileOperation::Delete { uri });
        self.apply_edit(WorkspaceEdit { document_changes: Some(vec![delete]), changes: None }).await
    }

    async fn sync(&self, save: Vec<String>) -> Result<()> {
        ask::<EditorSync>(&self.client, SyncParams { save }).await.map(drop)
    }

    async fn diagnostics(&self, params: DiagnosticsParams) -> Result<Vec<Diagnostic>> {
        Ok(ask::<EditorDiagnostics>(&self.client, params).await?.diagnostics)
    }

    async fn navigate(&self, params: NavigateParams) -> Result<NavigateResponse> {
        ask::<EditorNavigate>(&self.client, params).await
    }
}
