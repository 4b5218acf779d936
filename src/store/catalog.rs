//! Whole sessions: making, finding, listing and deleting them.

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use rusqlite::{Connection, ErrorCode, OptionalExtension, Row, TransactionBehavior, params};

use super::lock::Lock;
use super::log::{self, Log};
use super::transcript::Transcript;
use super::{Store, StoreError};
use crate::conversation::{Entry, Message};
use crate::protocol::{SessionId, SessionSummary};

const SUMMARY: &str = "SELECT key, name, title, workspace, updated_at FROM sessions";
const MAX_NAME_BYTES: usize = 200;

impl Store {
    /// Starts a session that holds `content`, and opens it for writing.
    pub fn create(&self, workspace: &str, name: Option<&str>, content: &Transcript) -> Result<Log> {
        name.map(check_name).transpose()?;
        let id = SessionId::random();
        let lock = self.lock(&id)?;
        let row = self.with(|connection| {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let insert = "INSERT INTO sessions (key, workspace, name, updated_at) VALUES (?, ?, ?, ?)";
            named(
                transaction.execute(insert, params![id.as_str(), workspace, name, Timestamp::now().as_millisecond()]),
                name,
            )?;
            let row = transaction.last_insert_rowid();
            content.records.iter().try_for_each(|record| log::insert_record(&transaction, row, record))?;
            content.changes.iter().try_for_each(|change| log::insert_change(&transaction, row, change).map(drop))?;
            transaction.commit()?;
            Ok(row)
        })?;
        Ok(Log::new(self.clone(), id, row, lock))
    }

    /// Opens a session for writing, unless another server has.
    pub fn write(&self, id: &SessionId) -> Result<Log> {
        self.row(id)?;
        let lock = self.lock(id)?;
        // It may have been deleted in between.
        Ok(Log::new(self.clone(), id.clone(), self.row(id)?, lock))
    }

    /// All that a session holds. It may be in use.
    pub fn read(&self, id: &SessionId) -> Result<Transcript> {
        let log = Log::new(self.clone(), id.clone(), self.row(id)?, None);
        let mut records = Vec::new();
        log.each_record(|record| {
            records.push(record);
            Ok(())
        })?;
        Ok(Transcript { records, changes: log.changes()? })
    }

    /// The session with this id, or else the one with this name in the workspace.
    pub fn find(&self, id_or_name: &str, workspace: &str) -> Result<SessionSummary> {
        self.with(|connection| {
            let query = format!("{SUMMARY} WHERE key = ?1 OR (workspace = ?2 AND name = ?1) ORDER BY key = ?1 DESC");
            let found = connection.query_row(&query, [id_or_name, workspace], summary).optional()?;
            found.ok_or_else(|| StoreError::Unknown(id_or_name.to_owned()).into())
        })
    }

    /// The sessions that have a prompt or a name, newest first. `text` keeps those that hold it, in any case.
    pub fn list(&self, workspace: Option<&str>, text: Option<&str>, limit: Option<u32>) -> Result<Vec<SessionSummary>> {
        self.with(|connection| {
            let query = format!(
                "{SUMMARY} WHERE (?1 IS NULL OR workspace = ?1) AND (title != '' OR name IS NOT NULL)
                 ORDER BY updated_at DESC, id DESC"
            );
            let text = text.map(str::to_lowercase);
            let mut found = Vec::new();
            for session in connection.prepare(&query)?.query_map([workspace], summary)? {
                let session = session?;
                if limit.is_some_and(|limit| found.len() >= limit as usize) {
                    break;
                }
                if text.as_ref().map_or(Ok(true), |text| mentions(connection, &session, text))? {
                    found.push(session);
                }
            }
            Ok(found)
        })
    }

    pub fn rename(&self, id: &SessionId, name: &str) -> Result<()> {
        check_name(name)?;
        let row = self.row(id)?;
        self.with(|connection| {
            named(connection.execute("UPDATE sessions SET name = ? WHERE id = ?", params![name, row]), Some(name))
        })
    }

    fn row(&self, id: &SessionId) -> Result<i64> {
        self.with(|connection| {
            let row = connection.query_row("SELECT id FROM sessions WHERE key = ?", [id.as_str()], |row| row.get(0));
            row.optional()?.ok_or_else(|| StoreError::Unknown(id.to_string()).into())
        })
    }

    fn lock(&self, id: &SessionId) -> Result<Option<Lock>> {
        self.locks().map(|folder| Lock::take(&folder, id)).transpose()
    }
}

impl SessionSummary {
    /// When it was last used, in local time.
    pub(crate) fn updated(&self) -> String {
        let time = Timestamp::from_millisecond(self.updated_at).unwrap_or_default();
        time.to_zoned_datetime(TimeZone::system()).strftime("%F %R").to_string()
    }
}

fn summary(row: &Row<'_>) -> rusqlite::Result<SessionSummary> {
    Ok(SessionSummary {
        session_id: SessionId(row.get(0)?),
        name: row.get(1)?,
        title: row.get(2)?,
        workspace: row.get(3)?,
        updated_at: row.get(4)?,
    })
}

/// Whether the session's name, a prompt or a reply holds `text`, which is in lower case.
fn mentions(connection: &Connection, session: &SessionSummary, text: &str) -> Result<bool> {
    let holds = |said: &str| said.to_lowercase().contains(text);
    if session.name.as_deref().is_some_and(holds) {
        return Ok(true);
    }
    // Results are most of the bytes, so they are not even parsed.
    let mut entries = connection.prepare_cached(
        r#"SELECT body FROM entries WHERE session = (SELECT id FROM sessions WHERE key = ?)
           AND body NOT LIKE '{"message":{"result"%' AND body NOT LIKE '{"prefix"%'"#,
    )?;
    let mut rows = entries.query([session.session_id.as_str()])?;
    while let Some(row) = rows.next()? {
        let found = match serde_json::from_str(row.get_ref(0)?.as_str()?) {
            Ok(Entry::TurnStarted { input, .. }) => input.is_some_and(|input| holds(&input.text)),
            Ok(Entry::Queued(queued)) => queued.input.is_some_and(|input| holds(&input.text)),
            Ok(Entry::Message(message)) => matches!(&*message, Message::Assistant(reply) if holds(&reply.text())),
            _ => false,
        };
        if found {
            return Ok(true);
        }
    }
    Ok(false)
}

pub(crate) fn check_name(name: &str) -> Result<()> {
    let is_good = !name.trim().is_empty() && name.len() <= MAX_NAME_BYTES && !name.contains(char::is_control);
    ensure!(is_good, "a session's name must be one line of 1 to {MAX_NAME_BYTES} bytes");
    Ok(())
}

fn named(written: rusqlite::Result<usize>, name: Option<&str>) -> Result<()> {
    match (written, name) {
        (Err(error), Some(name)) if error.sqlite_error_code() == Some(ErrorCode::ConstraintViolation) => {
            bail!(StoreError::NameTaken(name.to_owned()))
        }
        (written, _) => Ok(written.map(drop)?),
    }
}
