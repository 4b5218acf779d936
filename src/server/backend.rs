//! LSP's own methods: agreeing on capabilities, and following the workspace folders.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use serde_json::json;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;
use tower_lsp::{Client, LanguageServer};

use super::editor::LspEditor;
use super::outbox::Outbox;
use crate::config::Environment;
use crate::protocol::method::EventNotification;
use crate::protocol::{EditorServices, ServerFacts};
use crate::session::{Host, Place};
use crate::text::Encoding;
use crate::workspace::{Documents, NOT_SECRETS, SECRETS};

pub(super) struct Backend {
    client: Client,
    outbox: Outbox,
    connected: OnceLock<Connected>,
}

/// What exists from `initialize` on.
pub(super) struct Connected {
    pub host: Arc<Host>,
    pub is_neovim: bool,
}

impl Backend {
    pub fn new(client: Client, outbox: Outbox) -> Self {
        Self { client, outbox, connected: OnceLock::new() }
    }

    pub fn connected(&self) -> Option<&Connected> {
        self.connected.get()
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let capabilities = &params.capabilities;
        let offered = capabilities.general.as_ref().and_then(|general| general.position_encodings.as_ref());
        let takes_utf8 = offered.is_some_and(|offered| offered.contains(&PositionEncodingKind::UTF8));
        let services = capabilities.experimental.as_ref().and_then(|experimental| experimental.get("pilcrow"));
        let services: Option<EditorServices> =
            services.map(|it| serde_json::from_value(it.clone()).unwrap_or_default());
        let is_neovim = params.client_info.as_ref().is_some_and(|client| client.name == "Neovim");
        let edits = capabilities.workspace.as_ref().and_then(|workspace| workspace.workspace_edit.as_ref());
        // Neovim checks versions without saying that it can.
        let takes_versions = is_neovim || edits.is_some_and(|edits| edits.document_changes == Some(true));

        let outbox = self.outbox.clone();
        let host = Host::new(Place {
            environment: Environment::of_process(),
            folders: folders(&params).into(),
            options: params.initialization_options.unwrap_or_default(),
            documents: Arc::new(Documents::new(if takes_utf8 { Encoding::Utf8 } else { Encoding::Utf16 })),
            editor: Arc::new(LspEditor {
                client: self.client.clone(),
                services: services.unwrap_or_default(),
                takes_versions,
            }),
            sink: Arc::new(move |event| outbox.notify::<EventNotification>(event)),
        });
        host.place.start_logging();
        let _ = self.connected.set(Connected { host, is_neovim });
        Ok(InitializeResult {
            capabilities: server_capabilities(takes_utf8),
            server_info: Some(ServerInfo { name: "pilcrow".into(), version: Some(env!("CARGO_PKG_VERSION").into()) }),
        })
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let Some(connected) = self.connected() else { return };
        let mut folders = connected.host.place.folders.lock();
        let removed = paths(&params.event.removed);
        folders.retain(|folder| !removed.contains(folder));
        folders.extend(paths(&params.event.added));
    }

    async fn did_change_configuration(&self, _: DidChangeConfigurationParams) {}
}

fn folders(params: &InitializeParams) -> Vec<PathBuf> {
    let folders = paths(params.workspace_folders.as_deref().unwrap_or_default());
    if folders.is_empty() {
        params.root_uri.iter().filter_map(|uri| uri.to_file_path().ok()).collect()
    } else {
        folders
    }
}

fn paths(folders: &[WorkspaceFolder]) -> Vec<PathBuf> {
    folders.iter().filter_map(|folder| folder.uri.to_file_path().ok()).collect()
}

fn server_capabilities(takes_utf8: bool) -> ServerCapabilities {
    let globs = |globs: &[&str]| globs.iter().map(|&glob| glob.to_owned()).collect();
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        save: Some(TextDocumentSyncSaveOptions::Supported(true)),
        ..Default::default()
    };
    let folders =
        WorkspaceFoldersServerCapabilities { supported: Some(true), change_notifications: Some(OneOf::Left(true)) };
    ServerCapabilities {
        position_encoding: Some(if takes_utf8 { PositionEncodingKind::UTF8 } else { PositionEncodingKind::UTF16 }),
        text_document_sync: Some(sync.into()),
        workspace: Some(WorkspaceServerCapabilities { workspace_folders: Some(folders), file_operations: None }),
        experimental: Some(
            json!({"pilcrow": ServerFacts { secrets: globs(SECRETS), not_secrets: globs(NOT_SECRETS) }}),
        ),
        ..Default::default()
    }
}
