//! The editor, as the workspace sees it.

use std::path::Path;

use anyhow::{Result, bail};
use async_trait::async_trait;

use crate::protocol::{
    ApplyEditResponse, Diagnostic, DiagnosticsParams, DocumentEdit, EditorServices, NavigateParams, NavigateResponse,
};

/// What holds the user's buffers. The defaults are those of no editor at all.
///
/// Every future may be dropped at any point.
#[async_trait]
pub trait Editor: Send + Sync {
    /// Which of `sync`, `diagnostics` and `navigate` do anything.
    fn services(&self) -> EditorServices {
        EditorServices::default()
    }

    /// Whether [`Editor::apply`] tells the editor which version an edit is for.
    fn takes_versions(&self) -> bool {
        true
    }

    /// Brings the server's copy of one document up to date, for an editor that does not push its changes.
    async fn pull(&self, _path: &Path) {}

    /// Edits an open document. The change itself comes back like any other that the editor makes.
    async fn apply(&self, _edit: DocumentEdit) -> Result<ApplyEditResponse> {
        bail!("no editor is connected")
    }

    /// Deletes an open document's file, if the editor has the `deletes` service.
    async fn delete(&self, _uri: String) -> Result<ApplyEditResponse> {
        bail!("the editor does not delete files")
    }

    /// Has the editor send its pending changes, save the buffers in `save`, and reload clean buffers that are stale.
    async fn sync(&self, _save: Vec<String>) -> Result<()> {
        Ok(())
    }

    /// What the editor's other language servers report.
    async fn diagnostics(&self, _params: DiagnosticsParams) -> Result<Vec<Diagnostic>> {
        Ok(Vec::new())
    }

    /// Asks the editor's other language servers about a symbol.
    async fn navigate(&self, _params: NavigateParams) -> Result<NavigateResponse> {
        bail!("the editor offers no navigation")
    }
}

/// For headless and embedded use: every file is closed.
pub struct NoEditor;

impl Editor for NoEditor {}
