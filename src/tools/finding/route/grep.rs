//! Reads the arguments of `grep`, as GNU grep does in a UTF-8 locale.

use std::ffi::OsStr;
use std::path::Path;

use regex::Regex;

use super::flags::{self, Arguments, SHARED_VALUED, Shared};
use super::posix::{self, Wildcard};
use super::{Program, Request};
use crate::search::{Binary, Case, Entry, Filter, Kind, Output, Verdict};

const VALUED: [&str; 4] = ["--include", "--exclude", "--exclude-dir", "--binary-files"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    Basic,
    Extended,
    Fixed,
}

/// Which files and folders are searched.
#[derive(Debug, Default)]
pub(super) struct Names {
    pub is_recursive: bool,
    /// `--include` (true) and `--exclude`, in order.
    files: Vec<(Wildcard, bool)>,
    excluded_folders: Vec<Wildcard>,
}

pub(super) fn parse(mut syntax: Syntax, words: &[String]) -> Option<Request> {
    let Arguments { flags, mut operands } = flags::split(words, &[&SHARED_VALUED[..], &VALUED].concat())?;
    let (mut shared, mut names, mut filter) = (Shared::default(), Names::default(), Filter::default());
    shared.query.binary = Binary::Report;
    let name = |glob: &str| Wildcard::new(glob, false).filter(|_| !glob.contains('/'));
    for (flag, value) in flags {
        let mut choose = |chosen| [Syntax::Basic, chosen].contains(&syntax).then(|| syntax = chosen);
        match (flag.as_str(), value) {
            ("-E" | "--extended-regexp", _) => choose(Syntax::Extended)?,
            ("-F" | "--fixed-strings", _) => choose(Syntax::Fixed)?,
            ("-i" | "--ignore-case", _) => shared.query.case = Case::Insensitive,
            ("-r" | "--recursive", _) => names.is_recursive = true,
            ("-R" | "--dereference-recursive", _) => (names.is_recursive, filter.follow_links) = (true, true),
            ("-c" | "--count", _) => shared.output(Output::AllCounts)?,
            ("-L", _) => shared.output(Output::FilesWithout)?,
            ("-a" | "--text", _) | ("--binary-files", "text") => shared.query.binary = Binary::Text,
            ("-I", _) | ("--binary-files", "without-match") => shared.query.binary = Binary::Never,
            ("--include", glob) => names.files.push((name(glob)?, true)),
            ("--exclude", glob) => names.files.push((name(glob)?, false)),
            ("--exclude-dir", glob) => names.excluded_folders.push(name(glob.trim_end_matches('/'))?),
            ("-h" | "-s" | "--color", _) => {}
            (flag, _) => shared.apply(flag, value)?,
        }
    }

    let mut query = shared.finish(&mut operands)?;
    query.literal = syntax == Syntax::Fixed;
    let mut is_simple = query.patterns.len() == 1;
    if !query.literal {
        for pattern in &mut query.patterns {
            let translated = posix::translate(pattern, syntax == Syntax::Extended)?;
            is_simple &= translated.is_simple;
            *pattern = translated.regex;
            // The programs disagree on where an empty match is a word.
            if query.whole_words && Regex::new(pattern).ok()?.is_match("") {
                return None;
            }
        }
    }
    // POSIX takes the longest match where ripgrep takes the first, which shows only in `-o`.
    if query.output == Output::Parts && !is_simple {
        return None;
    }
    // grep also tries its globs on the operands, and on each of their endings.
    let is_excluded = |operand: &String| {
        let mut endings = operand.match_indices('/').map(|(at, _)| &operand[at + 1..]).chain([operand.as_str()]);
        let excluding = names.files.iter().filter(|(_, included)| !included).map(|(glob, _)| glob);
        let excluding = Vec::from_iter(excluding.chain(&names.excluded_folders));
        endings.any(|ending| excluding.iter().any(|glob| glob.matches(ending.trim_end_matches('/').as_ref())))
    };
    if operands.iter().any(is_excluded) {
        return None;
    }
    if operands.is_empty() {
        operands.push(names.is_recursive.then(|| ".".to_owned())?);
    }
    Some(Request { starts: operands, filter, program: Program::Grep { query, names } })
}

impl Names {
    pub fn judge(&self, entry: &Entry) -> Verdict {
        let name = entry.path.file_name().unwrap_or_default();
        let is_excluded = || self.excluded_folders.iter().any(|glob| glob.matches(name));
        match entry.kind {
            Kind::Folder if entry.relative != Path::new("") && is_excluded() => Verdict::SKIP,
            kind => Verdict::take_if(kind == Kind::File && self.includes(name)),
        }
    }

    /// The last glob that matches decides. If none does, the file is in, unless the first was an `--include`.
    fn includes(&self, name: &OsStr) -> bool {
        match self.files.iter().rfind(|(glob, _)| glob.matches(name)) {
            Some((_, included)) => *included,
            None => self.files.first().is_none_or(|(_, included)| !included),
        }
    }
}
