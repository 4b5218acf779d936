//! The result of a search, and how it is cut down for the model.

use std::cmp::Reverse;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Result;
use parking_lot::Mutex;

use super::Entry;
use super::walk::Walk;
use crate::process::Spill;

/// A search ends once its rows hold this much.
pub(super) const MAX_BYTES: usize = 8 << 20;

/// The most bytes of rows that the model is shown. With the notes, they pass the bound on every result whole.
const SHOWN_BYTES: usize = Spill::LIMIT - 5000;

/// What a search found.
pub struct Found {
    rows: Vec<Row>,
    unit: Unit,
    complete: bool,
    notes: Vec<String>,
}

pub(super) struct Row {
    pub text: String,
    /// False for context and separators.
    pub counts: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Unit {
    /// Sorted by path and line.
    Matches { most: usize },
    /// Sorted newest first.
    Paths { most: usize },
}

impl Found {
    /// The bytes of all its rows.
    pub fn size(&self) -> usize {
        self.rows.iter().map(|row| row.text.len()).sum()
    }

    /// The rows that fit the caps, then notes in brackets. If some do not fit, `keep` is given them all to store.
    pub fn render(&self, keep: impl FnOnce(&str) -> Result<PathBuf>) -> String {
        let (most, which, unit) = match self.unit {
            Unit::Matches { most } => (most, "first", "matches"),
            Unit::Paths { most } => (most, "newest", "paths"),
        };
        let (mut bytes, mut counted) = (0, 0);
        let fits = |row: &&Row| {
            let fits = (bytes == 0 || bytes + row.text.len() <= SHOWN_BYTES) && !(row.counts && counted >= most);
            bytes += row.text.len() + 1;
            counted += usize::from(fits && row.counts);
            fits
        };
        let fitting = self.rows.iter().take_while(fits).count();

        let mut text = if self.rows.is_empty() { format!("No {unit} found.") } else { join(&self.rows[..fitting]) };
        if fitting < self.rows.len() {
            let total = self.rows.iter().filter(|row| row.counts).count();
            let total = if self.complete { total.to_string() } else { format!("at least {total}") };
            let rest = match keep(&(join(&self.rows) + "\n")) {
                Ok(file) => format!("Narrow the search, or read the rest in {}", file.display()),
                Err(error) => format!("The rest could not be kept ({error:#}); narrow the search."),
            };
            text += &format!("\n[Cut to the {which} {counted} of {total} {unit}. {rest}]");
        }
        text.extend(self.notes.iter().map(|note| format!("\n[{note}]")));
        text
    }
}

fn join(rows: &[Row]) -> String {
    rows.iter().map(|row| row.text.as_str()).collect::<Vec<_>>().join("\n")
}

/// Gathers the rows of each file from the threads of a walk.
pub(super) struct Gathered {
    unit: Unit,
    files: Mutex<(Vec<File>, usize)>,
}

struct File {
    order: (Reverse<Option<SystemTime>>, PathBuf),
    rows: Vec<Row>,
}

impl Gathered {
    pub fn new(unit: Unit) -> Self {
        Self { unit, files: Mutex::default() }
    }

    pub fn add(&self, entry: &Entry, rows: Vec<Row>) -> ControlFlow<()> {
        if rows.is_empty() {
            return ControlFlow::Continue(());
        }
        let modified = match self.unit {
            Unit::Matches { .. } => None,
            Unit::Paths { .. } if entry.buffer.is_some() => Some(SystemTime::now()),
            Unit::Paths { .. } => entry.path.symlink_metadata().and_then(|metadata| metadata.modified()).ok(),
        };
        let (files, bytes) = &mut *self.files.lock();
        *bytes += rows.iter().map(|row| row.text.len()).sum::<usize>();
        files.push(File { order: (Reverse(modified), entry.path.to_owned()), rows });
        if *bytes < MAX_BYTES { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    /// `separate` puts `--` between files, as there is between groups of lines with context.
    pub fn finish(self, walk: &Walk, separate: bool) -> Found {
        let (mut files, _) = self.files.into_inner();
        // Starts can overlap.
        files.sort_unstable_by(|a, b| a.order.1.cmp(&b.order.1));
        files.dedup_by(|a, b| a.order.1 == b.order.1);
        files.sort_by_key(|file| file.order.0);
        let mut rows = Vec::new();
        for file in files {
            if separate && !rows.is_empty() {
                rows.push(Row::separator());
            }
            rows.extend(file.rows);
        }
        Found { notes: walk.notes(rows.is_empty()), complete: walk.is_complete(), unit: self.unit, rows }
    }
}

impl Row {
    pub fn new(text: String) -> Self {
        Self { text, counts: true }
    }

    pub fn separator() -> Self {
        Self { text: "--".to_owned(), counts: false }
    }
}
