//! One session's entries, and the changes that it made to files.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rusqlite::{Connection, Params, Row, TransactionBehavior, params};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Store;
use super::lock::Lock;
use crate::conversation::{Entry, Record};
use crate::protocol::{SessionId, TurnId};
use crate::text::clip;

/// A session that is open for writing.
pub struct Log {
    store: Store,
    id: SessionId,
    row: i64,
    lock: parking_lot::Mutex<Option<Lock>>,
}

/// A change to one file. What `body` says is the `edit` module's business.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredChange {
    pub turn: TurnId,
    /// The turn that this takes back.
    pub undoes: Option<TurnId>,
    /// Milliseconds since 1970.
    pub at: i64,
    pub path: PathBuf,
    /// A change is stored before it is made, and this is cleared if it then is not.
    pub landed: bool,
    pub body: Box<RawValue>,
}

impl Log {
    pub(super) fn new(store: Store, id: SessionId, row: i64, lock: Option<Lock>) -> Self {
        Self { store, id, row, lock: lock.into() }
    }

    pub fn id(&self) -> &SessionId {
        &self.id
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Lets another server open the session. Nothing may be appended afterwards.
    pub fn release(&self) {
        self.lock.lock().take();
    }

    /// Commits the entries, all or none.
    pub fn append(&self, turn: Option<&TurnId>, entries: &[Entry]) -> Result<()> {
        self.store.with(|connection| {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            for entry in entries {
                insert_record(&transaction, self.row, &Record::now(turn.cloned(), entry.clone()))?;
            }
            Ok(transaction.commit()?)
        })
    }

    /// Hands over each record in turn, oldest first.
    pub fn each_record(&self, mut take: impl FnMut(Record) -> Result<()>) -> Result<()> {
        let query = "SELECT turn, at, body FROM entries WHERE session = ? ORDER BY id";
        self.query(query, [self.row], |row| take(record(row)?)).map(drop)
    }

    /// Up to `count` records from before the position `before`, oldest first, each with its own position.
    pub fn page(&self, before: u64, count: u32) -> Result<Vec<(u64, Record)>> {
        let query = "SELECT turn, at, body, id FROM entries WHERE session = ? AND id < ? ORDER BY id DESC LIMIT ?";
        let before = i64::try_from(before).unwrap_or(i64::MAX);
        let mut page = self
            .query(query, params![self.row, before, count], |row| Ok((row.get::<_, i64>(3)? as u64, record(row)?)))?;
        page.reverse();
        Ok(page)
    }

    /// Stores a change, and returns what [`Log::retract`] takes.
    pub fn add_change(&self, change: &StoredChange) -> Result<i64> {
        self.store.with(|connection| insert_change(connection, self.row, change))
    }

    /// Notes that a stored change was not made after all.
    pub fn retract(&self, change: i64) -> Result<()> {
        self.store.with(|connection| {
            Ok(connection.execute("UPDATE changes SET landed = 0 WHERE id = ?", [change]).map(drop)?)
        })
    }

    /// The files that a turn changed, in the order in which it first did.
    pub fn changed_by(&self, turn: &TurnId) -> Result<Vec<PathBuf>> {
        let query = "SELECT path FROM changes INDEXED BY changes_by_turn WHERE session = ? AND turn = ? AND landed
                     GROUP BY path ORDER BY min(id)";
        self.query(query, params![self.row, turn.as_str()], path)
    }

    /// Every turn and undo that changed a file, oldest first, each with what it undoes.
    pub fn changers(&self) -> Result<Vec<(TurnId, Option<TurnId>)>> {
        let query = "SELECT turn, undoes FROM changes WHERE session = ? AND landed GROUP BY turn ORDER BY min(id)";
        self.query(query, [self.row], |row| Ok((TurnId(row.get(0)?), row.get::<_, Option<_>>(1)?.map(TurnId))))
    }

    /// Whether the session has a turn or an undo with this id.
    pub fn has_turn(&self, turn: &TurnId) -> Result<bool> {
        let query = "SELECT 1 FROM entries WHERE session = ?1 AND (turn = ?2 OR (body LIKE '{\"undone\"%' AND instr(body, ?2))) LIMIT 1";
        Ok(!turn.as_str().is_empty() && !self.query(query, params![self.row, turn.as_str()], |_| Ok(()))?.is_empty())
    }

    /// Every change to one file, oldest first.
    pub fn changes_to(&self, path: &Path) -> Result<Vec<StoredChange>> {
        let query =
            "SELECT path, turn, undoes, landed, body, at FROM changes WHERE session = ? AND path = ? ORDER BY id";
        self.query(query, params![self.row, path.as_os_str().as_bytes()], change)
    }

    pub(super) fn changes(&self) -> Result<Vec<StoredChange>> {
        self.query(
            "SELECT path, turn, undoes, landed, body, at FROM changes WHERE session = ? ORDER BY id",
            [self.row],
            change,
        )
    }

    /// Removes the session, and overwrites its text in the file.
    pub fn delete(&self) -> Result<()> {
        self.store.with(|connection| {
            connection.pragma_update(None, "secure_delete", true)?;
            connection.execute("DELETE FROM sessions WHERE id = ?", [self.row])?;
            Ok(connection.pragma_update(None, "wal_checkpoint", "TRUNCATE")?)
        })
    }

    fn query<T>(&self, query: &str, params: impl Params, read: impl FnMut(&Row<'_>) -> Result<T>) -> Result<Vec<T>> {
        self.store.with(|connection| connection.prepare_cached(query)?.query_and_then(params, read)?.collect())
    }
}

pub(super) fn insert_record(connection: &Connection, session: i64, record: &Record) -> Result<()> {
    let Record { turn, at, entry } = record;
    connection
        .prepare_cached("INSERT INTO entries (session, turn, at, body) VALUES (?, ?, ?, ?)")?
        .execute(params![session, turn.as_ref().map(TurnId::as_str), at, serde_json::to_string(entry)?])?;
    if let Entry::TurnStarted { input, .. } = entry {
        let first_line = input.iter().flat_map(|input| input.text.trim().lines()).next().unwrap_or("(no text)");
        connection
            .prepare_cached(
                "UPDATE sessions SET updated_at = max(updated_at, ?), title = iif(title = '', ?, title) WHERE id = ?",
            )?
            .execute(params![at, clip(first_line, 100), session])?;
    }
    Ok(())
}

pub(super) fn insert_change(connection: &Connection, session: i64, change: &StoredChange) -> Result<i64> {
    let StoredChange { turn, undoes, at, path, landed, body } = change;
    let undoes = undoes.as_ref().map(TurnId::as_str);
    Ok(connection
        .prepare_cached(
            "INSERT INTO changes (session, turn, undoes, path, landed, body, at) VALUES (?, ?, ?, ?, ?, ?, ?)",
        )?
        .insert(params![session, turn.as_str(), undoes, path.as_os_str().as_bytes(), landed, body.get(), at])?)
}

fn record(row: &Row<'_>) -> Result<Record> {
    let entry = serde_json::from_str(row.get_ref(2)?.as_str()?).context("an entry is damaged")?;
    Ok(Record { turn: row.get::<_, Option<_>>(0)?.map(TurnId), at: row.get(1)?, entry })
}

fn path(row: &Row<'_>) -> Result<PathBuf> {
    Ok(OsStr::from_bytes(row.get_ref(0)?.as_blob()?).into())
}

fn change(row: &Row<'_>) -> Result<StoredChange> {
    Ok(StoredChange {
        path: path(row)?,
        turn: TurnId(row.get(1)?),
        undoes: row.get::<_, Option<_>>(2)?.map(TurnId),
        at: row.get(5)?,
        landed: row.get(3)?,
        body: RawValue::from_string(row.get(4)?).context("a change is damaged")?,
    })
}
