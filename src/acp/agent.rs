//! The client's requests.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{self as acp, ClientRequest};
use anyhow::{Result, ensure};
use dashmap::DashMap;
use serde_json::{Value, json};

use super::thread::{Opening, Thread};
use super::{Connection, invalid, options};
use crate::config::Environment;
use crate::events::Sink;
use crate::mcp::{ServerConfig, Transport};
use crate::protocol::{ListParams, SessionId, SessionSummary};
use crate::seam::{Editor, NoEditor};
use crate::session::{Host, Place};
use crate::store::StoreError;
use crate::workspace::Documents;

pub(super) struct Agent {
    options: Value,
    environment: Environment,
    capabilities: OnceLock<acp::ClientCapabilities>,
    threads: DashMap<acp::SessionId, Arc<Thread>>,
}

impl Agent {
    pub fn new(options: Value) -> Self {
        Self { options, environment: Environment::of_process(), capabilities: OnceLock::new(), threads: DashMap::new() }
    }

    pub async fn handle(&self, request: ClientRequest, client: Connection) -> Result<Value> {
        Ok(match request {
            ClientRequest::InitializeRequest(request) => json!(self.initialize(request)),
            ClientRequest::NewSessionRequest(request) => {
                let folders = folders(request.cwd, request.additional_directories)?;
                let thread = self.open(client, None, folders, request.mcp_servers)?;
                let (modes, choices) = thread.greet();
                json!(acp::NewSessionResponse::new(thread.id.clone()).modes(modes).config_options(choices))
            }
            ClientRequest::LoadSessionRequest(request) => {
                let folders = folders(request.cwd, request.additional_directories)?;
                let thread = self.open(client, Some(request.session_id), folders, request.mcp_servers)?;
                thread.replay().await?;
                let (modes, choices) = thread.greet();
                json!(acp::LoadSessionResponse::new().modes(modes).config_options(choices))
            }
            ClientRequest::ResumeSessionRequest(request) => {
                let folders = folders(request.cwd, request.additional_directories)?;
                let (modes, choices) =
                    self.open(client, Some(request.session_id), folders, request.mcp_servers)?.greet();
                json!(acp::ResumeSessionResponse::new().modes(modes).config_options(choices))
            }
            ClientRequest::ListSessionsRequest(request) => json!(self.list(request.cwd).await?),
            ClientRequest::CloseSessionRequest(request) => {
                let thread = self.thread(&request.session_id)?;
                self.threads.remove(&thread.id);
                thread.close().await?;
                json!({})
            }
            ClientRequest::PromptRequest(request) => {
                json!(acp::PromptResponse::new(self.thread(&request.session_id)?.prompt(request.prompt).await?))
            }
            ClientRequest::SetSessionModeRequest(request) => {
                self.thread(&request.session_id)?
                    .session
                    .configure(options::change(options::MODE, &request.mode_id.0)?)?;
                json!({})
            }
            ClientRequest::SetSessionConfigOptionRequest(request) => {
                let thread = self.thread(&request.session_id)?;
                let acp::SessionConfigOptionValue::ValueId { value } = request.value else {
                    return Err(invalid(format!("{} takes one of its listed values", request.config_id)));
                };
                let state = thread.session.configure(options::change(&request.config_id.0, &value.0)?)?;
                json!(acp::SetSessionConfigOptionResponse::new(thread.choices(&state)))
            }
            _ => return Err(acp::Error::method_not_found().into()),
        })
    }

    pub fn thread(&self, id: &acp::SessionId) -> Result<Arc<Thread>> {
        self.threads.get(id).map(|thread| thread.clone()).ok_or_else(|| StoreError::Unknown(id.to_string()).into())
    }

    /// Lets go of every session as the process ends.
    pub fn abandon(&self) {
        self.threads.iter().for_each(|thread| thread.host.abandon());
    }

    fn initialize(&self, request: acp::InitializeRequest) -> acp::InitializeResponse {
        let _ = self.capabilities.set(request.client_capabilities);
        self.idle_host(Vec::new()).place.start_logging();
        let sessions = acp::SessionCapabilities::new()
            .list(acp::SessionListCapabilities::new())
            .resume(acp::SessionResumeCapabilities::new())
            .close(acp::SessionCloseCapabilities::new())
            .additional_directories(acp::SessionAdditionalDirectoriesCapabilities::new());
        let capabilities = acp::AgentCapabilities::new()
            .load_session(true)
            .prompt_capabilities(acp::PromptCapabilities::new().image(true).embedded_context(true))
            .mcp_capabilities(acp::McpCapabilities::new().http(true))
            .session_capabilities(sessions);
        acp::InitializeResponse::new(ProtocolVersion::V1)
            .agent_capabilities(capabilities)
            .agent_info(acp::Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION")))
    }

    /// Opens a new or a stored session, unless it is open already.
    fn open(
        &self,
        client: Connection,
        stored: Option<acp::SessionId>,
        folders: Vec<PathBuf>,
        servers: Vec<acp::McpServer>,
    ) -> Result<Arc<Thread>> {
        if let Some(thread) = stored.as_ref().and_then(|id| self.thread(id).ok()) {
            return Ok(thread);
        }
        let servers = servers.into_iter().map(server).collect::<Result<_>>()?;
        let capabilities = self.capabilities.get().cloned().unwrap_or_default();
        let opening = Opening {
            client,
            folders: folders.clone(),
            capabilities,
            stored: stored.map(|id| SessionId(id.to_string())),
        };
        let thread = Thread::open(opening, |documents, editor, sink| self.host(folders, documents, editor, sink))?;
        thread.session.add_mcp_servers(servers);
        self.threads.insert(thread.id.clone(), thread.clone());
        Ok(thread)
    }

    async fn list(&self, folder: Option<PathBuf>) -> Result<acp::ListSessionsResponse> {
        let params = ListParams { all_workspaces: folder.is_none(), ..ListParams::default() };
        let describe = |SessionSummary { session_id, name, title, workspace, updated_at }| {
            // The store has the folder with its links resolved, which the client might not recognise.
            acp::SessionInfo::new(session_id.0, folder.clone().unwrap_or_else(|| workspace.into()))
                .title(name.unwrap_or(title))
                .updated_at(jiff::Timestamp::from_millisecond(updated_at).ok().map(|time| time.to_string()))
        };
        let sessions = self.idle_host(Vec::from_iter(folder.clone())).list(params).await?;
        Ok(acp::ListSessionsResponse::new(sessions.into_iter().map(describe).collect()))
    }

    fn host(&self, folders: Vec<PathBuf>, documents: Arc<Documents>, editor: Arc<dyn Editor>, sink: Sink) -> Arc<Host> {
        let (environment, options) = (self.environment.clone(), self.options.clone());
        Host::new(Place { environment, options, folders: folders.into(), documents, editor, sink })
    }

    /// A host for what needs no open session.
    fn idle_host(&self, folders: Vec<PathBuf>) -> Arc<Host> {
        self.host(folders, Arc::default(), Arc::new(NoEditor), Arc::new(drop))
    }
}

fn folders(first: PathBuf, more: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    let absolute = |folder: PathBuf| {
        ensure!(folder.is_absolute(), invalid(format!("{} is not an absolute path", folder.display())));
        Ok(folder)
    };
    [first].into_iter().chain(more).map(absolute).collect()
}

fn server(server: acp::McpServer) -> Result<ServerConfig> {
    let (name, transport) = match server {
        acp::McpServer::Stdio(acp::McpServerStdio { name, command, args, env, .. }) => {
            let env = env.into_iter().map(|variable| (variable.name, variable.value)).collect();
            (name, Transport::Stdio { command: command.to_string_lossy().into_owned(), args, env, cwd: None })
        }
        acp::McpServer::Http(acp::McpServerHttp { name, url, headers, .. }) => {
            (name, Transport::Http { url, headers: headers.into_iter().map(|it| (it.name, it.value)).collect() })
        }
        _ => return Err(invalid("an MCP server must use stdio or streamable HTTP")),
    };
    Ok(ServerConfig { name, transport })
}
