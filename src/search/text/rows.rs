//! Turns what the searcher finds in one file into rows.

use std::cell::OnceCell;
use std::io;
use std::path::Path;

use grep_matcher::Matcher;
use grep_regex::RegexMatcher;
use grep_searcher::{Searcher, Sink, SinkContext, SinkMatch};

use super::{Binary, Output, Query};
use crate::search::found::{MAX_BYTES, Row};
use crate::search::shown;
use crate::workspace::Workspace;

pub(super) struct Rows<'a> {
    workspace: &'a Workspace,
    path: &'a Path,
    /// Most files have no rows, and so need no name.
    name: OnceCell<String>,
    query: &'a Query,
    matcher: &'a RegexMatcher,
    binary: Binary,
    line_bytes: usize,
    rows: Vec<Row>,
    bytes: usize,
    matches: u64,
    is_binary: bool,
}

impl<'a> Rows<'a> {
    pub fn new(
        workspace: &'a Workspace,
        path: &'a Path,
        query: &'a Query,
        matcher: &'a RegexMatcher,
        binary: Binary,
        line_bytes: usize,
    ) -> Self {
        let (name, rows, bytes, matches, is_binary) = Default::default();
        Self { workspace, path, name, query, matcher, binary, line_bytes, rows, bytes, matches, is_binary }
    }

    /// Adds what can be said only of a file that was searched to its end.
    pub fn conclude(&mut self) {
        if self.is_binary && self.binary == Binary::Skip && self.rows.is_empty() {
            return;
        }
        let row = match self.query.output {
            Output::Lines | Output::Parts if self.is_binary && self.matches > 0 => {
                format!("{}: binary file matches", self.name())
            }
            Output::Counts if self.matches > 0 => format!("{}: {}", self.name(), self.matches),
            Output::AllCounts => format!("{}: {}", self.name(), self.matches),
            Output::FilesWith if self.matches > 0 => self.name().to_owned(),
            Output::FilesWithout if self.matches == 0 => self.name().to_owned(),
            _ => return,
        };
        self.rows.push(Row::new(row));
    }

    pub fn into_rows(self) -> Vec<Row> {
        self.rows
    }

    fn name(&self) -> &str {
        self.name.get_or_init(|| shown(self.workspace, self.path))
    }

    /// Returns whether there is room for more.
    fn push(&mut self, number: Option<u64>, line: &[u8], counts: bool) -> bool {
        let line = without_ending(line);
        let first_match = || self.matcher.find(line).ok().flatten().map_or(0, |found| found.start());
        let mark = if counts { ':' } else { '-' };
        let text = excerpt(line, self.line_bytes, first_match);
        let text = format!("{}{mark}{}{mark} {text}", self.name(), number.unwrap_or_default());
        self.bytes += text.len();
        self.rows.push(Row { text, counts });
        self.bytes < MAX_BYTES
    }
}

impl Sink for Rows<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> io::Result<bool> {
        self.matches += 1;
        Ok(match self.query.output {
            Output::Counts | Output::AllCounts => true,
            Output::FilesWith | Output::FilesWithout => false,
            _ if self.is_binary => false,
            Output::Lines => self.push(found.line_number(), found.bytes(), true),
            Output::Parts => {
                let line = found.bytes().strip_suffix(b"\n").unwrap_or(found.bytes());
                let matcher = self.matcher;
                let push = |part: grep_matcher::Match| {
                    part.is_empty() || self.push(found.line_number(), &line[part.start()..part.end()], true)
                };
                matcher.find_iter(line, push)?;
                self.bytes < MAX_BYTES
            }
        })
    }

    fn context(&mut self, _: &Searcher, context: &SinkContext) -> io::Result<bool> {
        Ok(self.is_binary || self.push(context.line_number(), context.bytes(), false))
    }

    fn context_break(&mut self, _: &Searcher) -> io::Result<bool> {
        self.rows.push(Row::separator());
        Ok(true)
    }

    fn binary_data(&mut self, _: &Searcher, _: u64) -> io::Result<bool> {
        self.is_binary = true;
        Ok(self.binary == Binary::Report)
    }
}

fn without_ending(line: &[u8]) -> &[u8] {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    line.strip_suffix(b"\r").unwrap_or(line)
}

/// At most `most` bytes of a line, from a little before `focus`, saying what is left out on each side.
fn excerpt(line: &[u8], most: usize, focus: impl FnOnce() -> usize) -> String {
    if line.len() <= most {
        return printable(line);
    }
    let starts_character = |&at: &usize| line.get(at).is_none_or(|byte| byte & 0xc0 != 0x80);
    let start = focus().saturating_sub(most / 4).min(line.len() - most);
    let end = (start..=start + most).rev().take(4).find(starts_character).unwrap_or(start + most);
    let start = (start..=end).take(4).find(starts_character).unwrap_or(start);
    let cut = |bytes| if bytes == 0 { String::new() } else { format!("[{bytes} bytes cut]") };
    format!("{}{}{}", cut(start), printable(&line[start..end]), cut(line.len() - end))
}

fn printable(text: &[u8]) -> String {
    String::from_utf8_lossy(text).replace(|it: char| it.is_control() && it != '\t', "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_holds_its_focus_and_splits_no_character() {
        let line = format!("{}needle{}", "é😀".repeat(20), "😀é".repeat(20));
        for most in 16..line.len() {
            let text = excerpt(line.as_bytes(), most, || 120);
            assert!(text.contains("needle") && text.contains("bytes cut]") && !text.contains('\u{fffd}'), "{text}");
        }
        assert_eq!(excerpt(b"0123456789", 4, || 5), "[4 bytes cut]4567[2 bytes cut]");
        assert_eq!(excerpt(b"0123456789", 4, || 9), "[6 bytes cut]6789");
        assert_eq!(excerpt("😀".as_bytes(), 1, || 0), "[4 bytes cut]");
    }
}
