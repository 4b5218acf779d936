//! Finds lines by their text.

mod rows;

use std::fs::File;
use std::io;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use grep_matcher::LineTerminator;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder};
use rows::Rows;
use rustix::fs::{Mode, OFlags};

use super::found::{Gathered, Unit};
use super::stop::{self, Stop};
use super::walk::Walk;
use super::{Entry, Found, Kind, Scope, shown};
use crate::config::SearchSettings;
use crate::workspace::Workspace;

/// A file is given up at a line longer than this.
const MAX_LINE_BYTES: usize = 64 << 20;
/// The engine bounds what it compiles, but not what it first makes of a long pattern.
const MAX_PATTERN_BYTES: usize = 16 << 10;

/// What to look for, and what to say of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    /// Regular expressions, of which a line must match one.
    pub patterns: Vec<String>,
    /// The patterns are plain text instead.
    pub literal: bool,
    pub case: Case,
    pub whole_words: bool,
    pub whole_lines: bool,
    pub invert: bool,
    /// `$` also matches before CRLF.
    pub crlf: bool,
    pub lines_before: usize,
    pub lines_after: usize,
    pub most_per_file: Option<u64>,
    pub binary: Binary,
    pub output: Output,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Case {
    #[default]
    Sensitive,
    Insensitive,
    /// Insensitive unless a pattern has a capital.
    Smart,
}

/// What becomes of a file that holds a NUL byte.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Binary {
    /// It is left out, unless it is a start of the search: then it is reported.
    #[default]
    Skip,
    /// One row says that it matches.
    Report,
    /// It is left out in any case.
    Never,
    /// It is searched as text.
    Text,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Output {
    #[default]
    Lines,
    /// Only the parts of lines that match.
    Parts,
    /// How many lines match, for each file that has any.
    Counts,
    /// The same, for every file.
    AllCounts,
    FilesWith,
    FilesWithout,
}

/// Searches the files that the scope takes.
pub async fn text(workspace: &Arc<Workspace>, scope: Scope, query: Query, settings: &SearchSettings) -> Result<Found> {
    let (workspace, line_bytes) = (workspace.clone(), settings.max_line_bytes);
    let gathered = Gathered::new(match query.output {
        Output::FilesWith | Output::FilesWithout => Unit::Paths { most: settings.max_paths },
        _ => Unit::Matches { most: settings.max_matches },
    });
    stop::run(Duration::from_millis(settings.timeout_ms), move |stop| {
        let matcher = query.matcher()?;
        let is_special =
            |start: &&PathBuf| start.metadata().is_ok_and(|it| Kind::from(it.file_type()) == Kind::Special);
        if let Some(start) = scope.starts.iter().find(is_special) {
            bail!("{} is not a regular file", shown(&workspace, start));
        }
        let walk = Walk::new(&workspace, &scope, stop);
        walk.run(|| {
            // A matcher of its own spares each thread the others' locks.
            let (matcher, mut searcher) = (matcher.clone(), query.searcher());
            let (workspace, query, walk, gathered) = (&*workspace, &query, &walk, &gathered);
            move |entry: &Entry| {
                if entry.kind != Kind::File {
                    return ControlFlow::Continue(());
                }
                let binary = match query.binary {
                    Binary::Skip if entry.relative.as_os_str().is_empty() => Binary::Report,
                    binary => binary,
                };
                searcher.set_binary_detection(match binary {
                    Binary::Skip | Binary::Never => BinaryDetection::quit(0),
                    Binary::Report => BinaryDetection::convert(0),
                    Binary::Text => BinaryDetection::none(),
                });
                let mut rows = Rows::new(workspace, entry.path, query, &matcher, binary, line_bytes);
                match search(entry, &mut searcher, &matcher, &mut rows, stop) {
                    Ok(()) => rows.conclude(),
                    Err(_) if stop.is_set() => {}
                    Err(error) => walk.could_not_read(entry.path, error),
                }
                gathered.add(entry, rows.into_rows())
            }
        })?;
        Ok(gathered.finish(&walk, query.has_context()))
    })
    .await
}

fn search(
    entry: &Entry,
    searcher: &mut Searcher,
    matcher: &RegexMatcher,
    rows: &mut Rows,
    stop: &Stop,
) -> io::Result<()> {
    if let Some(buffer) = entry.buffer {
        return searcher.search_reader(matcher, stop.reader(String::from(buffer).as_bytes()), rows);
    }
    // The file may have become a pipe since the folder was read.
    let file = rustix::fs::open(entry.path, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?;
    searcher.search_reader(matcher, stop.reader(File::from(file)), rows)
}

impl Query {
    /// Fails on a pattern that is broken, too big, or spans lines.
    fn matcher(&self) -> Result<RegexMatcher> {
        let bytes: usize = self.patterns.iter().map(String::len).sum();
        ensure!(bytes <= MAX_PATTERN_BYTES, "the pattern is over {MAX_PATTERN_BYTES} bytes long");
        let mut matcher = RegexMatcherBuilder::new();
        matcher
            .multi_line(true)
            .fixed_strings(self.literal)
            .case_insensitive(self.case == Case::Insensitive)
            .case_smart(self.case == Case::Smart)
            .word(self.whole_words)
            .whole_line(self.whole_lines)
            .line_terminator(Some(b'\n'));
        if self.crlf {
            matcher.crlf(true);
        }
        matcher.build_many(&self.patterns).map_err(|error| match error.kind() {
            grep_regex::ErrorKind::NotAllowed(_) => anyhow!("a pattern matches within one line, so it cannot hold \\n"),
            _ => anyhow!("{error}\nThe syntax is ripgrep's; put a backslash before a literal ( [ {{ . * + ? or |"),
        })
    }

    fn searcher(&self) -> Searcher {
        let mut searcher = SearcherBuilder::new();
        searcher
            .line_terminator(if self.crlf { LineTerminator::crlf() } else { LineTerminator::byte(b'\n') })
            .line_number(matches!(self.output, Output::Lines | Output::Parts))
            .invert_match(self.invert)
            .max_matches(self.most_per_file)
            .heap_limit(Some(MAX_LINE_BYTES));
        if self.has_context() {
            searcher.before_context(self.lines_before).after_context(self.lines_after);
        }
        searcher.build()
    }

    fn has_context(&self) -> bool {
        self.output == Output::Lines && (self.lines_before > 0 || self.lines_after > 0)
    }
}
