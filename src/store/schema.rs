//! The tables, and the migrations between their versions.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, TransactionBehavior};

/// Step N takes a store from version N to N + 1. A released step never changes.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE sessions (
        id INTEGER PRIMARY KEY,
        key TEXT NOT NULL UNIQUE,
        workspace TEXT NOT NULL,
        name TEXT,
        title TEXT NOT NULL DEFAULT '',
        updated_at INTEGER NOT NULL,
        UNIQUE (workspace, name)
    );
    CREATE TABLE entries (
        id INTEGER PRIMARY KEY,
        session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
        turn TEXT,
        at INTEGER NOT NULL,
        body TEXT NOT NULL
    );
    CREATE INDEX entries_by_session ON entries (session);
    CREATE TABLE changes (
        id INTEGER PRIMARY KEY,
        session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
        turn TEXT NOT NULL,
        undoes TEXT,
        at INTEGER NOT NULL,
        path BLOB NOT NULL,
        landed INTEGER NOT NULL,
        body TEXT NOT NULL
    );
    CREATE INDEX changes_by_path ON changes (session, path);
    CREATE INDEX changes_by_turn ON changes (session, turn);
"];

pub(super) const VERSION: i64 = MIGRATIONS.len() as i64;
const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

/// Sets a connection up, and brings its database to the current version.
pub(super) fn prepare(mut connection: Connection) -> Result<Connection> {
    connection.busy_timeout(BUSY_TIMEOUT)?;
    // The log stays for the next server, which then need not create and flush a new one. Nor is a store that turns
    // out to be newer or damaged written to on the way out.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    let found = version(&connection)?;
    // In WAL mode, NORMAL survives any crash of the process. A power cut can cost the last commits, never the store.
    connection.execute_batch(
        "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA cache_size = -512; PRAGMA temp_store = MEMORY;
         PRAGMA journal_size_limit = 4194304;",
    )?;
    if found < VERSION {
        use_wal(&connection)?;
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        // Another server may have got here first.
        for step in &MIGRATIONS[version(&transaction)? as usize..] {
            transaction.execute_batch(step)?;
        }
        transaction.pragma_update(None, "user_version", VERSION)?;
        transaction.commit()?;
    }
    Ok(connection)
}

fn version(connection: &Connection) -> Result<i64> {
    let found = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    ensure!(
        (0..=VERSION).contains(&found),
        "it is from a newer pilcrow (format {found}, where this one reads up to {VERSION}) and was left as it is; upgrade pilcrow"
    );
    Ok(found)
}

/// SQLite does not wait for the lock that this needs, so two servers that create the store at once can collide.
fn use_wal(connection: &Connection) -> rusqlite::Result<()> {
    let deadline = Instant::now() + BUSY_TIMEOUT;
    loop {
        match connection.pragma_update(None, "journal_mode", "WAL") {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) && Instant::now() < deadline => {
                std::thread::sleep(Duration::from_millis(5));
            }
            done => return done,
        }
    }
}
