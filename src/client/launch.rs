//! Starting `pilcrow serve`, and the one channel that a front end waits on.

use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use parking_lot::Mutex;
use rustyline::error::ReadlineError;
use serde_json::{Value, json};
use tokio::signal::unix::{SignalKind, signal};

use super::buffer::Encoding;
use super::connection::{Connection, Incoming, Link};
use super::editor::{self, Editor};
use super::model::ScriptedModel;
use crate::config::{Config, Environment};
use crate::protocol::{EditorServices, Event};

/// How to start a server.
#[derive(Clone, Debug)]
pub struct Launch {
    pub root: PathBuf,
    /// The `initializationOptions`.
    pub options: Value,
    pub environment: Environment,
    pub encoding: Encoding,
    pub services: EditorServices,
    /// Delivers the server's log as [`Input::Log`], where it would otherwise go to stderr.
    pub capture_log: bool,
}

/// Something that a front end reacts to.
#[derive(Debug)]
pub enum Input {
    Event(Box<Event>),
    Log(String),
    /// The server has gone.
    Closed,
    /// SIGINT.
    Interrupt,
    /// A signal to end, as the exit code that reports it.
    Terminate(u8),
    Line(Result<String, ReadlineError>),
    Terminal(crossterm::event::Event),
}

/// An initialised server. Dropping it ends the server, and with it every job.
pub struct Client {
    pub link: Link,
    pub editor: Arc<Mutex<Editor>>,
    pub inputs: mpsc::Receiver<Input>,
    pub sender: mpsc::Sender<Input>,
    _connection: Connection,
}

impl Launch {
    /// A server for `workspace`, in this process's environment.
    pub fn new(workspace: &Path, options: Value) -> Result<Self> {
        let root = workspace.canonicalize().with_context(|| format!("cannot open {}", workspace.display()))?;
        if !root.is_dir() {
            bail!("the workspace {} is not a folder", workspace.display());
        }
        let (environment, services) = (Environment::of_process(), EditorServices::default());
        Ok(Self { root, options, environment, encoding: Encoding::Utf8, services, capture_log: false })
    }

    /// Points the server at `model`, and keeps the user's keys, proxies, settings and sessions from it.
    pub fn isolate(&mut self, model: &ScriptedModel, home: &Path) {
        let kept = ["PATH", "HOME", "LANG", "TMPDIR"].into_iter();
        let kept = kept.filter_map(|name| Some((name, OsString::from(self.environment.get(name)?))));
        let ours = model.environment().map(|(name, value)| (name, value.into()));
        self.environment = kept.chain(ours).chain([("PILCROW_HOME", home.into())]).collect();
    }

    /// The settings that the server will find.
    pub fn config(&self) -> Result<Config> {
        Config::load(&self.environment, Some(&self.root), &self.options)
    }

    /// Starts the server and initialises it.
    pub fn start(&self) -> Result<Client> {
        let mut command = Command::new(std::env::current_exe().context("cannot find pilcrow's own binary")?);
        // In a group of its own, the server does not get the terminal's Ctrl+C, which only cancels a turn.
        command.arg("serve").env_clear().envs(self.environment.iter()).process_group(0);
        command.stderr(if self.capture_log { Stdio::piped() } else { Stdio::inherit() });
        let (sender, inputs) = mpsc::channel();
        let events = sender.clone();
        let forward = move |incoming| match incoming {
            Incoming::Event(event) => drop(events.send(Input::Event(event))),
            Incoming::Closed => drop(events.send(Input::Closed)),
            Incoming::Request(_) | Incoming::Other(_) => {}
        };
        let (mut connection, editor) = editor::connect(&mut command, &self.root, self.encoding, forward)
            .context("cannot start `pilcrow serve`")?;
        if let Some(log) = connection.process().stderr.take() {
            let (lines, sender) = (BufReader::new(log).lines().map_while(Result::ok), sender.clone());
            std::thread::spawn(move || lines.map(Input::Log).try_for_each(|line| sender.send(line)));
        }
        let link = connection.link.clone();
        let mut params = editor::initialize_params(&self.root, self.encoding, self.services, &self.options);
        params["capabilities"]["workspace"]["workspaceEdit"]["resourceOperations"] = json!(["create", "delete"]);
        link.start("initialize", params).wait::<Value>(Duration::MAX)?;
        link.notify("initialized", json!({}));
        Ok(Client { link, editor, inputs, sender, _connection: connection })
    }
}

impl Client {
    /// Delivers SIGINT, SIGTERM, SIGHUP and SIGQUIT as inputs from now on.
    pub fn catch_signals(&self) -> Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let entered = runtime.enter();
        for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup(), SignalKind::quit()] {
            let (mut signals, sender) = (signal(kind)?, self.sender.clone());
            runtime.spawn(async move {
                while signals.recv().await.is_some() {
                    let code = 128 + kind.as_raw_value() as u8;
                    let _ = sender.send(if kind == SignalKind::interrupt() {
                        Input::Interrupt
                    } else {
                        Input::Terminate(code)
                    });
                }
            });
        }
        drop(entered);
        std::thread::spawn(move || runtime.block_on(std::future::pending::<()>()));
        Ok(())
    }

    /// The next input, or `None` once `limit` has passed.
    pub fn next(&self, limit: Duration) -> Option<Input> {
        self.inputs.recv_timeout(limit).ok()
    }
}
