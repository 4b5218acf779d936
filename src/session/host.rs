//! The sessions that one front end has open, and the requests that are about no single one.

use std::sync::Arc;

use anyhow::{Context, Result};
use dashmap::DashMap;
use parking_lot::Mutex;

use super::{Place, Session, slash};
use crate::config::{Config, Folders};
use crate::conversation::{Choices, Entry, Record};
use crate::permission::rules::Grants;
use crate::protocol::{
    AnswerParams, AnswerResponse, ConfigureParams, ExportFormat, FoundFile, ListParams, Mode, ModelListResponse,
    NewParams, SessionId, SessionSummary, SlashCommand, StatusResponse, TurnId,
};
use crate::store::transcript::Transcript;
use crate::store::{Store, StoreError};
use crate::workspace::in_thread;
use crate::{provider, search};

pub struct Host {
    pub place: Arc<Place>,
    open: DashMap<SessionId, Arc<Session>>,
    /// Opened when it is first needed, so that unsaved sessions touch no disk.
    store: Mutex<Option<Store>>,
}

impl Host {
    pub fn new(place: Place) -> Arc<Self> {
        Arc::new(Self { place: Arc::new(place), open: DashMap::new(), store: Mutex::default() })
    }

    /// A session that is open here.
    pub fn session(&self, id: &SessionId) -> Result<Arc<Session>> {
        self.open.get(id).map(|session| session.clone()).ok_or_else(|| StoreError::Unknown(id.to_string()).into())
    }

    pub fn create(&self, NewParams { mode, name, unsaved }: NewParams) -> Result<Arc<Session>> {
        let config = self.place.config()?;
        let choices = Choices { mode: Some(mode.unwrap_or(config.settings.agent.mode)), ..Choices::default() };
        let records = vec![Record::now(None, Entry::Choices(choices))];
        self.start(config, name, !unsaved, &Transcript { records, changes: Vec::new() })
    }

    /// Opens a stored session by its id or name, or returns the one that is open.
    pub fn resume(&self, id_or_name: &SessionId, mode: Option<Mode>) -> Result<Arc<Session>> {
        let session = self.session(id_or_name).or_else(|_| {
            let SessionSummary { session_id, name, .. } = self.find(id_or_name)?;
            self.session(&session_id).or_else(|_| {
                let config = self.place.config()?;
                self.admit(Session::open(self.place.clone(), config, self.store()?.write(&session_id)?, name, true)?)
            })
        })?;
        if mode.is_some_and(|mode| mode != session.gate.mode()) {
            session.configure(ConfigureParams { mode, ..ConfigureParams::default() })?;
        }
        Ok(session)
    }

    /// Copies a session, which may be in use elsewhere, up to the end of a turn.
    pub fn fork(&self, id: &SessionId, last_turn: Option<&TurnId>) -> Result<Arc<Session>> {
        let mut transcript = self.transcript(id)?;
        if let Some(turn) = last_turn {
            transcript.records.truncate(transcript.span(turn)?.1 + 1);
        }
        self.start(self.place.config()?, None, self.session(id).map_or(true, |session| session.saved), &transcript)
    }

    pub fn import(&self, jsonl: &str) -> Result<Arc<Session>> {
        self.start(self.place.config()?, None, true, &Transcript::from_jsonl(jsonl)?)
    }

    pub fn export(&self, id: &SessionId, format: ExportFormat) -> Result<String> {
        let transcript = self.transcript(id)?;
        match format {
            ExportFormat::Jsonl => transcript.to_jsonl(),
            ExportFormat::Markdown => {
                Ok(transcript.to_markdown(&self.find(id).map_or("Session".into(), |it| it.name.unwrap_or(it.title))))
            }
        }
    }

    pub async fn list(&self, ListParams { query, all_workspaces, limit }: ListParams) -> Result<Vec<SessionSummary>> {
        let (store, workspace) = (self.store()?, if all_workspaces { None } else { Some(self.place.key()?) });
        let Some(query) = query else { return store.list(workspace.as_deref(), None, limit) };
        in_thread(move || store.another_connection()?.list(workspace.as_deref(), Some(&query), limit)).await
    }

    pub fn rename(&self, id: &SessionId, name: &str) -> Result<()> {
        let id = self.id_of(id)?;
        self.session(&id).map_or_else(|_| self.store()?.rename(&id, name), |session| session.rename(name))
    }

    /// Stops a session's turn and jobs, and lets other servers open it.
    pub async fn close(&self, id: &SessionId) -> Result<()> {
        let session = self.session(id)?;
        self.open.remove(id);
        session.stop().await;
        session.log.release();
        Ok(())
    }

    pub async fn delete(&self, id: &SessionId) -> Result<()> {
        let id = self.id_of(id)?;
        match self.open.remove(&id) {
            Some((_, session)) => {
                session.stop().await;
                session.log.delete().inspect(|()| session.log.release())
            }
            None => self.store()?.write(&id)?.delete(),
        }
    }

    /// Lets go of every session at once, as the process ends. Their turns are left as a crash would leave them.
    pub fn abandon(&self) {
        self.open.clear();
    }

    pub async fn answer(&self, answer: AnswerParams) -> Result<AnswerResponse> {
        let id = &answer.approval_id;
        let session = self.open.iter().find(|session| session.gate.is_open(id)).map(|session| session.clone());
        session
            .with_context(|| format!("unknown approval {id}: it was answered, or its turn ended"))?
            .answer(answer)
            .await
    }

    pub async fn status(&self) -> StatusResponse {
        let mut status = StatusResponse::default();
        let checked = async {
            let config = self.place.config()?;
            status.warnings = config.warnings.clone();
            let connection = provider::connect(&config, &provider::Choice::default()).await?;
            (status.provider, status.model) = (Some(connection.name), Some(connection.model));
            self.place.workspace(&config)
        };
        status.problem = checked.await.err().map(|error| format!("{error:#}"));
        status
    }

    pub async fn models(&self, only: Option<&str>) -> Result<ModelListResponse> {
        Ok(provider::list_models(&self.place.config()?, only).await)
    }

    pub async fn commands(&self) -> Result<Vec<SlashCommand>> {
        Ok(slash::list(self.place.config()?, self.place.root().ok()).await)
    }

    pub async fn find_files(&self, query: &str) -> Result<Vec<FoundFile>> {
        Ok(search::find_files(&self.place.workspace(&self.place.config()?)?, query).await)
    }

    pub fn grants(&self) -> Result<Grants> {
        Ok(Grants::of(&Folders::find(&self.place.environment)?, &self.place.root()?))
    }

    pub(super) fn start(
        &self,
        config: Config,
        name: Option<String>,
        saved: bool,
        content: &Transcript,
    ) -> Result<Arc<Session>> {
        // A session that could not be opened must not be left in the store.
        self.place.workspace(&config)?;
        let store = if saved { self.store()? } else { Store::in_memory()? };
        let log = store.create(&self.place.key()?, name.as_deref(), content)?;
        self.admit(Session::open(self.place.clone(), config, log, name, saved)?)
    }

    pub(super) fn transcript(&self, id: &SessionId) -> Result<Transcript> {
        self.store_of(id)?.another_connection()?.read(&self.id_of(id)?)
    }

    pub(super) fn find(&self, id_or_name: &SessionId) -> Result<SessionSummary> {
        self.store_of(id_or_name)?.find(id_or_name.as_str(), &self.place.key()?)
    }

    fn id_of(&self, id_or_name: &SessionId) -> Result<SessionId> {
        Ok(self.find(id_or_name)?.session_id)
    }

    fn admit(&self, session: Arc<Session>) -> Result<Arc<Session>> {
        self.open.insert(session.id.clone(), session.clone());
        Ok(session)
    }

    /// An unsaved session has a store of its own.
    fn store_of(&self, id: &SessionId) -> Result<Store> {
        self.session(id).map_or_else(|_| self.store(), |session| Ok(session.log.store().clone()))
    }

    fn store(&self) -> Result<Store> {
        let mut store = self.store.lock();
        Ok(match &*store {
            Some(store) => store.clone(),
            None => store.insert(Store::of(&Folders::find(&self.place.environment)?)?).clone(),
        })
    }
}
