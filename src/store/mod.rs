//! Sessions in SQLite.
//!
//! A session's log is only ever appended to, and each append is a transaction. Several servers can share one store;
//! a session is written by the one that holds its lock.

mod catalog;
mod lock;
mod log;
mod schema;
pub mod transcript;

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
pub(crate) use catalog::check_name;
pub use log::{Log, StoredChange};
use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode};

use crate::config::Folders;
use crate::protocol::SessionId;

/// A database of sessions. Clones share one connection.
#[derive(Clone)]
pub struct Store {
    connection: Arc<Mutex<Connection>>,
    /// `None` in memory.
    file: Option<Arc<Path>>,
}

/// The failures that a caller treats apart.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("unknown session: none has the id or name {0:?}")]
    Unknown(String),
    #[error("session {0} is in use in another window or process; close it there, or fork it")]
    InUse(SessionId),
    #[error("this workspace already has a session named {0:?}")]
    NameTaken(String),
}

impl Store {
    /// The user's store.
    pub fn of(folders: &Folders) -> Result<Self> {
        Self::open(&folders.data.join("sessions.db"))
    }

    /// Opens the store in `file`, or creates it, readable by the user alone.
    pub fn open(file: &Path) -> Result<Self> {
        let file = std::path::absolute(file)?;
        let opened = (|| {
            // Opening and closing an existing file would drop the locks that SQLite holds on it in this process.
            if !file.exists() {
                file.parent().map(Folders::create_private).transpose()?;
                File::options().create(true).append(true).mode(0o600).open(&file)?;
            }
            schema::prepare(Connection::open(&file)?)
        })();
        let connection = opened.map_err(|error| explain(error, Some(&file)))?;
        Ok(Self { connection: Arc::new(Mutex::new(connection)), file: Some(file.into()) })
    }

    /// A store that touches no disk.
    pub fn in_memory() -> Result<Self> {
        let connection = schema::prepare(Connection::open_in_memory()?).context("cannot make a store in memory")?;
        Ok(Self { connection: Arc::new(Mutex::new(connection)), file: None })
    }

    /// The same store, for long work that should not hold up this connection.
    pub fn another_connection(&self) -> Result<Self> {
        self.file.as_deref().map_or_else(|| Ok(self.clone()), Self::open)
    }

    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        work(&mut self.connection.lock()).map_err(|error| explain(error, self.file.as_deref()))
    }

    fn locks(&self) -> Option<PathBuf> {
        self.file.as_ref().map(|file| file.with_extension("locks"))
    }
}

/// Names the store, and says what to do about the failures that users can meet.
fn explain(error: anyhow::Error, file: Option<&Path>) -> anyhow::Error {
    let file = file.unwrap_or(Path::new("in memory")).display();
    let code = error.downcast_ref::<rusqlite::Error>().map(rusqlite::Error::sqlite_error_code);
    match code {
        Some(Some(ErrorCode::DiskFull)) => anyhow!("cannot write to the store {file}: the disk is full"),
        Some(Some(ErrorCode::SystemIoFailure)) => anyhow!("cannot use the store {file}: {error}; is the disk full?"),
        Some(Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)) => {
            anyhow!("the store {file} is damaged ({error}). It was left as it is; move it away to start a new one")
        }
        None if error.is::<StoreError>() => error,
        _ => anyhow!("the store {file}: {error:#}"),
    }
}
