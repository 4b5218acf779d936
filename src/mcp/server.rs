//! The life of one server: starting, ready, failed.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::client::{self, Client};
use super::stdio::{self, Program};
use super::{Host, Transport, http};
use crate::conversation::ToolSpec;
use crate::process;
use crate::protocol::Severity;

/// Long enough for `npx` or `uvx` to install the server first.
const START_LIMIT: Duration = Duration::from_secs(120);
/// Changes to the tools that come within this time of each other cost one listing.
const SETTLING: Duration = Duration::from_millis(250);

/// Dropping it ends the connection, and the program if there is one.
pub(super) struct Server {
    pub name: String,
    pub host: Host,
    state: watch::Receiver<State>,
    _task: AbortOnDropHandle<()>,
}

#[derive(Clone)]
pub(super) enum State {
    Starting,
    Ready(Ready),
    Failed(String),
}

#[derive(Clone)]
pub(super) struct Ready {
    pub client: Arc<Client>,
    /// Under the server's own names.
    pub tools: Arc<[ToolSpec]>,
}

impl State {
    pub fn ready(self) -> Option<Ready> {
        if let Self::Ready(ready) = self { Some(ready) } else { None }
    }
}

impl Server {
    /// `transport` is an error if the server's entry cannot be used.
    pub fn start(host: Host, name: String, transport: Result<Transport>) -> Arc<Self> {
        let (sender, state) = watch::channel(State::Starting);
        let life = Life { name: name.clone(), host: host.clone(), state: sender };
        Arc::new(Self { name, host, state, _task: AbortOnDropHandle::new(tokio::spawn(life.run(transport))) })
    }

    pub fn state(&self) -> State {
        self.state.borrow().clone()
    }

    /// Waits until the server is ready or has failed, but only for as long as the settings allow.
    pub async fn wait(&self) {
        let wait = Duration::from_millis(self.host.config.settings.extensions.mcp_wait_ms);
        if timeout(wait, self.state.clone().wait_for(|state| !matches!(state, State::Starting))).await.is_err() {
            let name = &self.name;
            let news =
                format!("MCP server {name} failed to answer within {wait:?}. If it does, it joins a later turn.");
            self.host.events.notice(Severity::Warning, news);
        }
    }
}

/// What the server's task owns.
struct Life {
    name: String,
    host: Host,
    state: watch::Sender<State>,
}

impl Life {
    async fn run(self, transport: Result<Transport>) {
        let Err(error) = async { self.serve(&transport?).await }.await;
        let why = format!("{error:#}");
        self.host.events.notice(Severity::Warning, format!("MCP server {} failed: {why}", self.name));
        self.state.send_replace(State::Failed(why));
    }

    async fn serve(&self, transport: &Transport) -> Result<Infallible> {
        let (client, program) = in_time(self.open(transport)).await?;
        let stopped = async {
            match program {
                Some(program) => program.stopped().await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            biased;
            error = client::overrun(&client) => Err(error),
            error = stopped => Err(error),
            failed = self.keep_tools(&client) => failed,
            never = client::subscribe(&client) => Ok(never),
        }
    }

    async fn open(&self, transport: &Transport) -> Result<(Arc<Client>, Option<Program>)> {
        match transport {
            Transport::Http { url, headers } => Ok((http::connect(&self.host, url, headers).await?, None)),
            Transport::Stdio { command, args, env, cwd } => {
                let folder = cwd.as_ref().map_or(self.host.root.clone(), |cwd| self.host.root.join(cwd));
                ensure!(folder.is_dir(), "its `cwd`, {}, is not a folder", folder.display());
                let describe = || {
                    let mut command = process::command(command, &self.host.config.environment, &self.host.keys);
                    command.args(args).envs(env).current_dir(&folder);
                    command
                };
                let (client, program) = stdio::connect(&self.name, describe).await?;
                Ok((client, Some(program)))
            }
        }
    }

    /// Lists the tools now, and again whenever they change.
    async fn keep_tools(&self, client: &Arc<Client>) -> Result<Infallible> {
        let mut reported = Vec::new();
        loop {
            let (tools, faults) = in_time(client::list(client)).await?.finish();
            if !faults.is_empty() && faults != reported {
                self.host.events.notice(Severity::Warning, format!("MCP server {}: {}", self.name, faults.join("; ")));
            }
            self.state.send_replace(State::Ready(Ready { client: client.clone(), tools: tools.into() }));
            reported = faults;
            client::tools_changed(client).await;
            sleep(SETTLING).await;
        }
    }
}

async fn in_time<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    timeout(START_LIMIT, work).await.ok().with_context(|| format!("it did not answer within {START_LIMIT:?}"))?
}
