//! `sessions` and `trace`.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, Subcommand, ValueEnum};
use serde_json::json;

use super::print::{print_json, print_table, tell};
use crate::client::Launch;
use crate::client::connection::Link;
use crate::client::input::read_within;
use crate::client::view::text::prose;
use crate::config::Folders;
use crate::protocol::method::*;
use crate::protocol::*;
use crate::store::Store;

#[derive(Args)]
pub struct Sessions {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    listing: Listing,
    /// The folder whose sessions these are
    #[arg(short = 'C', long, value_name = "DIR", default_value = ".", global = true)]
    workspace: PathBuf,
}

#[derive(Subcommand)]
enum Action {
    /// List sessions, newest first (the default)
    List(Listing),
    /// List the sessions whose name, prompts or replies hold some text
    Search {
        text: String,
        #[command(flatten)]
        listing: Listing,
    },
    /// Print a session
    Export {
        /// A name or an id
        session: String,
        /// Defaults to jsonl if --out ends in .jsonl, and else to markdown
        #[arg(long)]
        format: Option<Format>,
        /// Write to this file
        #[arg(short, long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Store an exported JSONL file as a new session, and print its id
    Import {
        /// `-` is stdin
        file: PathBuf,
    },
    /// Name a session
    Rename { session: String, name: String },
    /// Delete sessions for good
    Delete {
        #[arg(required = true)]
        sessions: Vec<String>,
    },
}

#[derive(Args)]
struct Listing {
    /// Include the sessions of other workspaces
    #[arg(short, long)]
    all: bool,
    /// List at most this many
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<u32>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Markdown,
    Jsonl,
}

impl Sessions {
    pub fn execute(self) -> Result<()> {
        let client = Launch::new(&self.workspace, json!({}))?.start()?;
        let link = &client.link;
        match self.action.unwrap_or(Action::List(self.listing)) {
            Action::List(listing) => list(link, None, &listing)?,
            Action::Search { text, listing } => list(link, Some(text), &listing)?,
            Action::Export { session, format, out } => {
                let named_jsonl = out.as_ref().is_some_and(|out| out.extension().is_some_and(|it| it == "jsonl"));
                let jsonl = format.map_or(named_jsonl, |format| format == Format::Jsonl);
                let format = if jsonl { ExportFormat::Jsonl } else { ExportFormat::Markdown };
                let text = link.request::<SessionExport>(ExportParams { session_id: SessionId(session), format })?.text;
                match out {
                    Some(out) => write_private(&out, &text)?,
                    None if io::stdout().is_terminal() => io::stdout().write_all(prose(&text).as_bytes())?,
                    None => io::stdout().write_all(text.as_bytes())?,
                }
            }
            Action::Import { file } => {
                let name = file.display().to_string();
                let source: Box<dyn Read> = match name.as_str() {
                    "-" => Box::new(io::stdin()),
                    _ => Box::new(File::open(&file).with_context(|| format!("cannot open {name}"))?),
                };
                let session = import(link, source).with_context(|| format!("cannot import {name}"))?;
                writeln!(io::stdout(), "{session}")?;
            }
            Action::Rename { session, name } => {
                link.request::<SessionRename>(RenameParams { session_id: SessionId(session), name })?;
            }
            Action::Delete { sessions } => {
                for session_id in sessions.into_iter().map(SessionId) {
                    link.request::<SessionDelete>(SessionParams { session_id })?;
                }
            }
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Trace {
    /// A name or an id
    session: String,
    /// The HTML file to write
    #[arg(short, long, value_name = "FILE")]
    out: PathBuf,
    /// The folder whose session it is
    #[arg(short = 'C', long, value_name = "DIR", default_value = ".")]
    workspace: PathBuf,
}

impl Trace {
    pub fn execute(self) -> Result<()> {
        let launch = Launch::new(&self.workspace, json!({}))?;
        let store = Store::of(&Folders::find(&launch.environment)?)?;
        let session = store.find(&self.session, &launch.root.to_string_lossy())?;
        // An id can name a session of another folder, which may since have been moved to this one.
        let launch = Launch::new(Path::new(&session.workspace), json!({})).unwrap_or(launch);
        write_private(&self.out, &crate::trace::page(&store, &session, &launch.root, &launch.config()?)?)
    }
}

fn list(link: &Link, query: Option<String>, listing: &Listing) -> Result<()> {
    let params = ListParams { query, all_workspaces: listing.all, limit: listing.limit };
    let sessions = link.request::<SessionList>(params)?.sessions;
    if listing.json {
        return Ok(print_json(&sessions)?);
    }
    if sessions.is_empty() {
        tell(
            Severity::Info,
            if listing.all { "No sessions." } else { "No sessions in this workspace; --all looks in all." },
        );
        return Ok(());
    }
    let rows = sessions.into_iter().map(|session| {
        let updated = session.updated();
        let title = if listing.all { format!("{} ({})", session.title, session.workspace) } else { session.title };
        [session.session_id.0, updated, session.name.unwrap_or_default(), title]
    });
    Ok(print_table(["ID", "UPDATED", "NAME", "TITLE"], rows)?)
}

/// Writes a file that only the user can read, as the store is.
fn write_private(path: &Path, text: &str) -> Result<()> {
    let file = File::options().write(true).create(true).truncate(true).mode(0o600).open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))
}

fn import(link: &Link, source: impl Read) -> Result<SessionId> {
    // Half of a frame, since quoting the text as JSON can double it.
    const MAX_BYTES: usize = framing::MAX_BODY_BYTES / 2 - 1024;

    let bytes = read_within(source, MAX_BYTES)?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    // A file that was cut short may end inside a character, and its whole records still count.
    anyhow::ensure!(!malformed || text.ends_with('\u{fffd}'), "it is not UTF-8");
    Ok(link.request::<SessionImport>(Transcript { text: text.into_owned() })?.session_id)
}
