//! One session as a terminal front end holds it: a server, and the view of what it has said.

use anyhow::{Context, Result};
use serde::Deserialize;
use tower_lsp::lsp_types::request::Request;

use super::connection::RpcError;
use super::view::{Entry, View};
use super::{Client, Launch};
use crate::protocol::method::*;
use crate::protocol::*;

/// What is said when the server ends unasked.
pub(super) const SERVER_GONE: &str = "the server ended unexpectedly; `--last` resumes the session";

/// The session to open.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Which {
    #[default]
    New,
    Unsaved,
    /// The one with this name or id, or else a new one with this name.
    Named(String),
    /// The one with this name or id, which must exist.
    Stored(String),
    /// The workspace's most recent one.
    Last,
}

/// An open session.
pub struct Session {
    pub client: Client,
    pub view: View,
}

/// What came of a line that the user entered.
#[derive(PartialEq)]
pub(super) enum Entered {
    Sent,
    Exit,
}

impl Session {
    /// Starts a server and opens a session in it. Flags win over what a resumed session last used.
    pub fn open(launch: &Launch, which: &Which) -> Result<Self> {
        let client = launch.start()?;
        let link = &client.link;
        let new = |name, unsaved| link.request::<SessionNew>(NewParams { mode: None, name, unsaved });
        let resume = |session_id| -> Result<SessionResponse, RpcError> {
            let mut session = link.request::<SessionResume>(ResumeParams { session_id, mode: None })?;
            let flag = |key| launch.options[key].as_str().map(str::to_owned);
            session.state = link.request::<SessionConfigure>(ConfigureParams {
                session_id: session.session_id.clone(),
                mode: Mode::deserialize(&launch.options["mode"]).ok(),
                thinking: Thinking::deserialize(&launch.options["thinking"]).ok(),
                provider: flag("provider"),
                model: flag("model"),
            })?;
            Ok(session)
        };
        let opened = match which {
            Which::New => new(None, false)?,
            Which::Unsaved => new(None, true)?,
            Which::Named(name) => match resume(name.as_str().into()) {
                Err(error) if error.code == code::UNKNOWN_SESSION => new(Some(name.clone()), false)?,
                resumed => resumed?,
            },
            Which::Stored(name) => resume(name.as_str().into())?,
            Which::Last => {
                let mut latest = link.request::<SessionList>(ListParams { limit: Some(1), ..ListParams::default() })?;
                resume(latest.sessions.pop().context("this workspace has no stored session")?.session_id)?
            }
        };
        Ok(Self { view: View::new(opened), client })
    }

    /// Asks which model a turn would use, so that it can be shown before the first. Returns why none can run.
    pub(super) fn learn_model(&mut self) -> Option<String> {
        if self.view.state.model.is_some() {
            return None;
        }
        let status = self.client.link.request::<Status>(NoParams {}).unwrap_or_default();
        self.view.state.model = status.model;
        status.problem
    }

    fn params(&self) -> SessionParams {
        SessionParams { session_id: self.view.session_id.clone() }
    }

    /// Starts a turn, or adds to the one that is running.
    pub(super) fn send(&mut self, text: &str, attachments: Option<Vec<Attachment>>) -> Result<()> {
        let params =
            SendParams { session_id: self.view.session_id.clone(), text: text.into(), role: None, attachments };
        let link = &self.client.link;
        let turn = match link.request::<TurnSend>(params.clone()) {
            Err(error) if error.code == code::BUSY => link.request::<TurnSteer>(params)?,
            sent => sent?,
        };
        self.view.running = Some(turn.turn_id);
        Ok(())
    }

    /// Goes on with a turn that stopped short.
    pub(super) fn go_on(&mut self) -> Result<()> {
        let params = ContinueParams { session_id: self.view.session_id.clone(), ask_again: false };
        self.view.running = Some(self.client.link.request::<TurnContinue>(params)?.turn_id);
        Ok(())
    }

    /// Acts on a line of a chat. Every slash command but the one for leaving is the server's.
    pub(super) fn enter(&mut self, line: &str) -> Result<Entered> {
        match line.trim() {
            "" => {}
            "/exit" | "/quit" => return Ok(Entered::Exit),
            _ => self.send(line, None)?,
        }
        Ok(Entered::Sent)
    }

    /// Sends an answer. Returns a warning if some of what was accepted did not land.
    pub(super) fn answer(&mut self, answer: AnswerParams) -> Result<Option<String>> {
        let conflicts = self.client.link.request::<ApprovalAnswer>(answer.clone())?.conflicts.len();
        self.view.answered(answer);
        Ok((conflicts > 0).then(|| format!("{conflicts} of the accepted hunks did not land: their lines have changed")))
    }

    /// Asks for the turn to end. Its `turnEnded` is the only answer that matters.
    pub(super) fn cancel(&self) {
        self.client.link.start(TurnCancel::METHOD, serde_json::json!(self.params()));
    }

    /// Shows another session, and lets go of this one so that others can open it.
    pub(super) fn switch(&mut self, session_id: SessionId) -> Result<()> {
        let opened = self.client.link.request::<SessionResume>(ResumeParams { session_id, mode: None })?;
        if opened.session_id != self.view.session_id {
            self.client.link.request::<SessionClose>(self.params())?;
        }
        self.view = View::new(opened);
        Ok(())
    }

    /// Passes an event to the view, with the hunks of a turn that it ends. Returns the first entry that changed.
    pub(super) fn apply(&mut self, event: &Event) -> usize {
        let first = self.view.apply(event);
        if let Some(Entry::End(end)) = self.view.entries.get_mut(first)
            && !end.changed.is_empty()
        {
            let params = TurnParams { session_id: event.session_id.clone(), turn_id: end.turn_id.clone() };
            end.files = self.client.link.request::<TurnChanges>(params).unwrap_or_default().files;
        }
        first
    }
}
