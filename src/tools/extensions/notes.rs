//! `note` and `note_file`: a key-value store and virtual files, in one SQLite file.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, OptionalExtension, TransactionBehavior};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::config::Folders;
use crate::seam::{Effect, Tool};
use crate::tools::typed;
use crate::workspace::in_thread;

const MAX_NAME_BYTES: usize = 512;
const MAX_TEXT_BYTES: usize = 1 << 20;
const MAX_LISTED: usize = 1000;
const SCHEMA: &str = "CREATE TABLE IF NOT EXISTS notes (
    kind TEXT NOT NULL, name TEXT NOT NULL, text TEXT NOT NULL, PRIMARY KEY (kind, name))";

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Read,
    Write,
    Append,
    Delete,
    List,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct KeyArguments {
    action: Action,
    /// For list, a prefix.
    key: Option<String>,
    value: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FileArguments {
    action: Action,
    /// For list, a prefix.
    path: Option<String>,
    content: Option<String>,
}

/// One of the two spaces of names.
#[derive(Clone)]
struct Notebook {
    file: PathBuf,
    /// What the tool's arguments call a name, which is also its `kind` in the table, and its text.
    words: (&'static str, &'static str),
}

/// The two tools, on the database in `file`. That is created by the first call.
pub fn tools(file: PathBuf) -> [Arc<dyn Tool>; 2] {
    let keys = Notebook { file: file.clone(), words: ("key", "value") };
    let files = Notebook { file, words: ("path", "content") };
    let about_keys = "Your key-value store. It lasts across sessions in this workspace.";
    let about_files = "Your private files, for longer notes. They last across sessions, and are not in the workspace.";
    [
        typed("note", about_keys, Effect::Changes, move |KeyArguments { action, key, value }, _| {
            keys.clone().run(action, key.unwrap_or_default(), value)
        }),
        typed("note_file", about_files, Effect::Changes, move |FileArguments { action, path, content }, _| {
            let path = path.as_deref().unwrap_or_default().trim_start_matches("./").trim_start_matches('/');
            files.clone().run(action, path.to_owned(), content)
        }),
    ]
}

impl Notebook {
    async fn run(self, action: Action, name: String, text: Option<String>) -> Result<String> {
        in_thread(move || {
            let mut database = self.open().with_context(|| format!("cannot open {}", self.file.display()))?;
            let transaction = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let answer = self.act(&transaction, action, &name, text)?;
            transaction.commit()?;
            Ok(answer)
        })
        .await
    }

    fn open(&self) -> Result<Connection> {
        self.file.parent().map(Folders::create_private).transpose()?;
        let database = Connection::open(&self.file)?;
        database.busy_timeout(Duration::from_secs(10))?;
        database.execute(SCHEMA, ())?;
        Ok(database)
    }

    fn act(&self, database: &Connection, action: Action, name: &str, text: Option<String>) -> Result<String> {
        let (kind, text_word) = self.words;
        let find = "SELECT text FROM notes WHERE kind = ? AND name = ?";
        let stored = || database.query_row(find, (kind, name), |row| row.get::<_, String>(0)).optional();
        let missing = || format!("there is no {kind} {name:?}; list shows what there is");
        let text = || text.with_context(|| format!("`{text_word}` is needed"));
        let write = |text: String| {
            ensure!((1..=MAX_NAME_BYTES).contains(&name.len()), "`{kind}` must have 1 to {MAX_NAME_BYTES} bytes");
            ensure!(text.len() <= MAX_TEXT_BYTES, "a note holds at most 1 MiB; nothing was changed");
            database.execute("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", (kind, name, &text))?;
            Ok(format!("Saved {name} ({} bytes).", text.len()))
        };
        match action {
            Action::Read => stored()?.with_context(missing),
            Action::Write => write(text()?),
            Action::Append => write(stored()?.unwrap_or_default() + &text()?),
            Action::Delete => {
                let deleted = database.execute("DELETE FROM notes WHERE kind = ? AND name = ?", (kind, name))?;
                ensure!(deleted > 0, missing());
                Ok(format!("Deleted {name}."))
            }
            Action::List => list(database, kind, name),
        }
    }
}

fn list(database: &Connection, kind: &str, prefix: &str) -> Result<String> {
    let mut query = database
        .prepare("SELECT name FROM notes WHERE kind = ?1 AND substr(name, 1, length(?2)) = ?2 ORDER BY name")?;
    let names = query.query_map((kind, prefix), |row| row.get(0))?.take(MAX_LISTED + 1);
    let mut names: Vec<String> = names.collect::<Result<_, _>>()?;
    if let Some(beyond) = names.get_mut(MAX_LISTED) {
        *beyond = "[There are more. List a longer prefix.]".into();
    }
    Ok(if names.is_empty() { "Nothing is stored.".into() } else { names.join("\n") })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_says_when_it_is_cut() {
        let database = Connection::open_in_memory().unwrap();
        database.execute(SCHEMA, ()).unwrap();
        let add = |name: String| database.execute("INSERT INTO notes VALUES ('key', ?, '')", [name]).unwrap();
        (0..1000).for_each(|number| _ = add(format!("{number:03}")));
        assert!(list(&database, "key", "").unwrap().ends_with("\n999"));
        add("last".into());
        assert!(list(&database, "key", "").unwrap().ends_with("\n999\n[There are more. List a longer prefix.]"));
    }
}
