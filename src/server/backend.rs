//! LSP's own methods: agreeing on capabilities, following the workspace folders, and serving a plain editor.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock, Weak};

use serde_json::{Value, json};
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::*;
use tower_lsp::{Client, LanguageServer};

use super::editor::LspEditor;
use super::outbox::Outbox;
use super::plain::{self, Plain};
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
    /// Present if the client does not have the extension.
    plain: Option<Arc<Plain>>,
}

impl Backend {
    pub fn new(client: Client, outbox: Outbox) -> Self {
        Self { client, outbox, connected: OnceLock::new() }
    }

    pub fn connected(&self) -> Option<&Connected> {
        self.connected.get()
    }

    fn plain(&self) -> Option<&Arc<Plain>> {
        self.connected()?.plain.as_ref()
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

        let (outbox, observer) = (self.outbox.clone(), Arc::new(OnceLock::<Weak<Plain>>::new()));
        let observed = observer.clone();
        let host = Host::new(Place {
            environment: Environment::of_process(),
            folders: folders(&params).into(),
            options: params.initialization_options.clone().unwrap_or_default(),
            documents: Arc::new(Documents::new(if takes_utf8 { Encoding::Utf8 } else { Encoding::Utf16 })),
            editor: Arc::new(LspEditor {
                client: self.client.clone(),
                services: services.unwrap_or_default(),
                takes_versions,
            }),
            sink: Arc::new(move |event| {
                observed.get().and_then(Weak::upgrade).inspect(|plain| plain.observe(&event));
                outbox.notify::<EventNotification>(event);
            }),
        });
        host.place.start_logging();
        let plain =
            services.is_none().then(|| Plain::new(host.clone(), self.client.clone(), self.outbox.clone(), &params));
        let plain = plain.map(Arc::new).inspect(|plain| drop(observer.set(Arc::downgrade(plain))));
        let _ = self.connected.set(Connected { host, is_neovim, plain });
        Ok(InitializeResult {
            capabilities: server_capabilities(takes_utf8, services.is_none()),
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

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let Some(plain) = self.plain() else { return Ok(None) };
        Ok(Some(plain.actions(params).await.into_iter().map(Into::into).collect()))
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        Ok(self.plain().and_then(|plain| plain.hover(params)))
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        self.plain().ok_or_else(Error::method_not_found)?.execute(params).map(|()| None)
    }
}

fn folders(params: &InitializeParams) -> Vec<PathBuf> {
    let folders = paths(params.workspace_folders.as_deref().unwrap_or_default());
    if !folders.is_empty() {
        return folders;
    }
    #[expect(deprecated, reason = "it is all that Helix sends for a folder with no project files")]
    let path = params.root_path.as_ref().map(PathBuf::from);
    Vec::from_iter(params.root_uri.as_ref().and_then(|uri| uri.to_file_path().ok()).or(path))
}

fn paths(folders: &[WorkspaceFolder]) -> Vec<PathBuf> {
    folders.iter().filter_map(|folder| folder.uri.to_file_path().ok()).collect()
}

fn server_capabilities(takes_utf8: bool, is_plain: bool) -> ServerCapabilities {
    let strings = |list: &[&str]| list.iter().map(|&item| item.to_owned()).collect();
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
        code_action_provider: is_plain.then_some(true.into()),
        hover_provider: is_plain.then_some(true.into()),
        execute_command_provider: is_plain
            .then(|| ExecuteCommandOptions { commands: strings(&plain::COMMANDS), ..Default::default() }),
        experimental: Some(
            json!({"pilcrow": ServerFacts { secrets: strings(SECRETS), not_secrets: strings(NOT_SECRETS) }}),
        ),
        ..Default::default()
    }
}
