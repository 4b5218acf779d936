//! Conversations that outlive the process.

use std::path::Path;

use super::Error;
use crate::store::transcript::Transcript;
use crate::store::{self, Log, StoreError};

/// What the library's sessions have in place of a workspace. No folder's path is like it.
const WORKSPACE: &str = "library";

/// Named conversations in one SQLite file. Clones share one connection, and several processes can share the file.
///
/// Each step is committed before it is shown or acted on, so a process that is killed loses no finished step.
///
/// ```
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> anyhow::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// # let file = folder.path().join("chats.db");
/// # let model = pilcrow::Model::from_fn(async |_| Ok("Hello."));
/// let store = pilcrow::Store::open(file)?;
/// let builder = pilcrow::Agent::builder(model).store(&store, "ticket-7");
/// builder.clone().build()?.send("Hello").await?;
///
/// let later = builder.build()?;
/// assert_eq!(later.messages().len(), 2);
/// if later.is_unfinished() {
///     later.resume().await?;
/// }
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Store(store::Store);

impl Store {
    /// Opens the store in `file`, or creates it, readable by the user alone.
    pub fn open(file: impl AsRef<Path>) -> Result<Self, Error> {
        store::Store::open(file.as_ref()).map(Self).map_err(Error::failed)
    }

    /// The names of its conversations, the most recently used first.
    pub fn names(&self) -> Result<Vec<String>, Error> {
        let sessions = self.0.list(Some(WORKSPACE), None, None).map_err(Error::failed)?;
        Ok(sessions.into_iter().filter_map(|session| session.name).collect())
    }

    /// Deletes a conversation that no agent has open. Returns whether there was one.
    pub fn delete(&self, name: &str) -> Result<bool, Error> {
        let deleted = self.existing(name)?.map(|log| log.delete()).transpose().map_err(Error::failed)?;
        Ok(deleted.is_some())
    }

    /// Opens a conversation for writing, and creates it if need be.
    pub(super) fn conversation(&self, name: &str) -> Result<Log, Error> {
        let create = || self.0.create(WORKSPACE, Some(name), &Transcript::default());
        self.existing(name)?.map_or_else(|| create().map_err(|error| explain(error, name)), Ok)
    }

    fn existing(&self, name: &str) -> Result<Option<Log>, Error> {
        match self.0.find(name, WORKSPACE).and_then(|found| self.0.write(&found.session_id)) {
            Err(error) if matches!(error.downcast_ref(), Some(StoreError::Unknown(_))) => Ok(None),
            log => log.map(Some).map_err(|error| explain(error, name)),
        }
    }
}

fn explain(error: anyhow::Error, name: &str) -> Error {
    match error.downcast_ref() {
        // A name is only found taken when another agent has just created it.
        Some(StoreError::InUse(_) | StoreError::NameTaken(_)) => Error::InUse(name.to_owned()),
        _ => Error::failed(error),
    }
}
