//! One session, as the client knows it. ACP gives each session its own folders, so each has its own host.

use std::path::PathBuf;
use std::sync::Arc;

use agent_client_protocol::v1::schema as acp;
use anyhow::{Context, Result, bail};
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot, watch};

use super::files::ClientFiles;
use super::relay::{Item, Relay};
use super::{Connection, options, prompt};
use crate::events::Sink;
use crate::protocol::{EndReason, NewParams, SessionId, SessionState};
use crate::seam::Editor;
use crate::session::{Host, Session};
use crate::workspace::Documents;

pub(super) struct Thread {
    pub id: acp::SessionId,
    pub host: Arc<Host>,
    pub session: Arc<Session>,
    pub client: Connection,
    /// The models that the session's provider offers, once they are known.
    pub models: Mutex<Vec<String>>,
    files: Arc<ClientFiles>,
    relay: mpsc::UnboundedSender<Item>,
    cancels: watch::Sender<()>,
}

pub(super) struct Opening {
    pub client: Connection,
    pub folders: Vec<PathBuf>,
    pub capabilities: acp::ClientCapabilities,
    /// `None` for a new session.
    pub stored: Option<SessionId>,
}

impl Thread {
    pub fn open(
        Opening { client, folders, capabilities, stored }: Opening,
        host: impl FnOnce(Arc<Documents>, Arc<dyn Editor>, Sink) -> Arc<Host>,
    ) -> Result<Arc<Self>> {
        let (relay, items) = mpsc::unbounded_channel();
        let files = Arc::new(ClientFiles::new(client.clone(), folders, &capabilities.fs));
        let events = relay.clone();
        let sink = Arc::new(move |event| drop(events.send(Item::Event(Box::new(event)))));
        let host = host(files.documents.clone(), files.clone(), sink);
        let session = match &stored {
            Some(id) => host.resume(id, None)?,
            None => host.create(NewParams::default())?,
        };
        let id = acp::SessionId::new(stored.as_ref().unwrap_or(session.id()).as_str());
        files.belong_to(id.clone());
        let (models, cancels) = Default::default();
        let thread = Arc::new(Self { id, host, session, client, models, files, relay, cancels });
        let takes_notices = capabilities.session.is_some_and(|session| session.notices.is_some());
        tokio::spawn(Relay::new(thread.clone(), takes_notices).run(items));
        Ok(thread)
    }

    /// What the client needs to draw its pickers. The slash commands follow the response, as an update.
    pub fn greet(&self) -> (acp::SessionModeState, Vec<acp::SessionConfigOption>) {
        let state = self.session.state();
        let _ = self.relay.send(Item::Greeted);
        (options::modes(state.mode), self.choices(&state))
    }

    pub fn choices(&self, state: &SessionState) -> Vec<acp::SessionConfigOption> {
        options::choices(state, &self.models.lock())
    }

    /// Sends the whole conversation, and returns when it has left.
    pub async fn replay(&self) -> Result<()> {
        let mut pages = vec![self.session.describe()?.page];
        while let Some(before) = pages.last().and_then(|page| page.earlier) {
            pages.push(self.session.history(before)?);
            tokio::task::yield_now().await;
        }
        let (done, sent) = oneshot::channel();
        let _ = self.relay.send(Item::History(pages.into_iter().rev().flat_map(|page| page.history).collect(), done));
        sent.await.context("the session was closed")
    }

    /// Runs a turn, or joins the one that is running. Returns after the turn's last update.
    pub async fn prompt(&self, blocks: Vec<acp::ContentBlock>) -> Result<acp::StopReason> {
        let cancels = self.cancels.subscribe();
        let params = prompt::read(&self.session, blocks)?;
        self.files.refresh().await;
        let turn = self.host.steer(params).await?;
        // The cancel may have come while there was no turn to cancel yet.
        if cancels.has_changed()? {
            self.session.cancel();
        }
        let (done, ended) = oneshot::channel();
        let _ = self.relay.send(Item::Await(turn, done));
        Ok(match ended.await.unwrap_or((EndReason::Cancelled, None)) {
            _ if cancels.has_changed()? => acp::StopReason::Cancelled,
            (EndReason::Done, _) => acp::StopReason::EndTurn,
            (EndReason::Cancelled, _) => acp::StopReason::Cancelled,
            (EndReason::Guard, _) => acp::StopReason::MaxTurnRequests,
            (EndReason::Error, message) => bail!(message.unwrap_or_else(|| "the turn failed".into())),
        })
    }

    pub fn cancel(&self) {
        self.cancels.send_replace(());
        self.session.cancel();
    }

    pub async fn close(&self) -> Result<()> {
        let closed = self.host.close(self.session.id()).await;
        let _ = self.relay.send(Item::Closed);
        closed
    }

    pub fn update(&self, update: acp::SessionUpdate) {
        // It fails only when the connection is over.
        let _ = self.client.send_notification(acp::SessionNotification::new(self.id.clone(), update));
    }
}
