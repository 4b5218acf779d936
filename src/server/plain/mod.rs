//! The agent in an editor with no plugin, from standard LSP alone.
//!
//! Code actions start turns and answer approvals, hints and hovers show what is pending, and the chat is a Markdown
//! document. All of it is drawn from the sessions' events and acts through their API, so the extension's methods work
//! beside it. No session, file or task exists until a command needs it.

mod actions;
mod chat;
mod commands;
mod comment;
mod hints;
mod progress;
mod transcript;
mod wording;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use chat::Chat;
pub(super) use commands::NAMES as COMMANDS;
use parking_lot::Mutex;
use progress::Progress;
use tower_lsp::Client;
use tower_lsp::lsp_types::notification::ShowMessage;
use tower_lsp::lsp_types::{InitializeParams, MessageType, ShowMessageParams};

use super::outbox::Outbox;
use crate::protocol::{Approval, EndReason, Event, EventKind, NewParams, SessionId, Severity, TurnId};
use crate::session::{Host, Session};
use crate::workspace::Workspace;

pub(super) struct Plain {
    host: Arc<Host>,
    client: Client,
    outbox: Outbox,
    takes_progress: bool,
    /// Helix opens a document in a split when it is told not to take the focus, and gives it the focus all the same.
    splits_without_focus: bool,
    chat: Chat,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The session that the chat shows, and that actions start turns in.
    current: Option<SessionId>,
    /// Where `/new` or `/load` leads once its turn has ended.
    next: Option<SessionId>,
    /// Those of every session, oldest first.
    approvals: Vec<Approval>,
    running: BTreeMap<SessionId, Option<Progress>>,
    /// The turns that changed files, oldest first.
    changers: Vec<(SessionId, TurnId)>,
    /// The documents that have hints.
    hinted: BTreeSet<String>,
}

impl Plain {
    pub fn new(host: Arc<Host>, client: Client, outbox: Outbox, params: &InitializeParams) -> Self {
        let window = params.capabilities.window.as_ref();
        Self {
            host,
            client,
            outbox,
            takes_progress: window.is_some_and(|window| window.work_done_progress == Some(true)),
            splits_without_focus: params.client_info.as_ref().is_some_and(|client| client.name == "helix"),
            chat: Chat::default(),
            state: Mutex::default(),
        }
    }

    /// Takes every event of every session. As a sink, it must not call into a session.
    pub fn observe(self: &Arc<Self>, Event { session_id, turn_id, kind, .. }: &Event) {
        let mut state = self.state.lock();
        let is_current = state.current.as_ref() == Some(session_id);
        if let Some(Some(progress)) = state.running.get(session_id) {
            progress.follow(kind);
        }
        let is_news = match kind {
            EventKind::Approval(approval) => state.approvals.iter().all(|it| it.approval_id != approval.approval_id),
            _ => true,
        };
        if is_current && is_news {
            self.chat.record(kind);
            self.announce(kind);
        }
        match kind {
            EventKind::TurnStarted { .. } => {
                let progress = self.takes_progress.then(|| Progress::begin(&self.client, &self.outbox));
                state.running.insert(session_id.clone(), progress);
            }
            EventKind::Approval(approval) => {
                match state.approvals.iter_mut().find(|it| it.approval_id == approval.approval_id) {
                    Some(known) => known.clone_from(approval),
                    None => state.approvals.push(approval.clone()),
                }
                self.publish_hints(&mut state);
            }
            EventKind::ApprovalClosed { approval_id } => {
                state.approvals.retain(|it| it.approval_id != *approval_id);
                self.publish_hints(&mut state);
            }
            EventKind::Switched { to } if is_current => state.next = Some(to.clone()),
            EventKind::TurnEnded { reason, message, changed } => {
                let (severity, usual) = match reason {
                    EndReason::Done if is_current => (Severity::Info, self.chat.last_words()),
                    EndReason::Done => (Severity::Info, None),
                    EndReason::Cancelled => (Severity::Info, Some("Cancelled.".into())),
                    EndReason::Guard => (Severity::Warning, None),
                    EndReason::Error => (Severity::Error, None),
                };
                let outcome = message.as_deref().or(usual.as_deref()).unwrap_or("Done.");
                state.running.remove(session_id).flatten().into_iter().for_each(|progress| progress.end(outcome));
                if is_current {
                    self.tell(severity, outcome);
                }

                if !changed.is_empty() {
                    state.changers.extend(turn_id.clone().map(|turn| (session_id.clone(), turn)));
                }
                if let Some(next) = state.next.take_if(|_| is_current) {
                    state.current = Some(next.clone());
                    self.in_background(|plain| plain.switch(session_id.clone(), next));
                }
            }
            _ => {}
        }
    }

    /// Shows another session in the chat. The one that is left is closed, unless that would end a job.
    async fn switch(self: Arc<Self>, from: SessionId, to: SessionId) -> Result<()> {
        self.chat.replay(self.host.session(&to)?.describe()?.page);
        if from != to && !self.host.session(&from)?.has_running_jobs() {
            self.host.close(&from).await?;
        }
        Ok(())
    }

    /// Says in the status line what the user must not miss with the chat out of sight.
    fn announce(&self, event: &EventKind) {
        match event {
            EventKind::Approval(approval) => self.tell(Severity::Info, &wording::request(approval)),
            EventKind::Notice { severity, message } => self.tell(*severity, message),
            _ => {}
        }
    }

    fn tell(&self, severity: Severity, message: &str) {
        let typ = match severity {
            Severity::Error => MessageType::ERROR,
            Severity::Warning => MessageType::WARNING,
            Severity::Info | Severity::Hint => MessageType::INFO,
        };
        let message = format!("pilcrow: {}", wording::one_line(message, wording::MAX_MESSAGE_BYTES));
        self.outbox.notify::<ShowMessage>(ShowMessageParams { typ, message });
    }

    /// Runs work that no request waits for, so its failure is shown.
    fn in_background<F>(self: &Arc<Self>, work: impl FnOnce(Arc<Self>) -> F)
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        let (plain, work) = (self.clone(), work(self.clone()));
        tokio::spawn(async move { work.await.inspect_err(|error| plain.tell(Severity::Error, &format!("{error:#}"))) });
    }

    /// The current session, which is made if there is none.
    fn session(&self) -> Result<Arc<Session>> {
        let current = self.state.lock().current.clone();
        if let Some(session) = current.and_then(|id| self.host.session(&id).ok()) {
            return Ok(session);
        }
        let session = self.host.create(NewParams::default())?;
        self.state.lock().current = Some(session.id().clone());
        self.chat.note_new_session();
        Ok(session)
    }

    /// The workspace under today's settings, which say what is secret.
    fn workspace(&self) -> Result<Arc<Workspace>> {
        self.host.place.workspace(&self.host.place.config()?)
    }
}
