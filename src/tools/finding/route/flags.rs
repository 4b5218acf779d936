//! Splits arguments into flags and operands, as `getopt_long` does.

use crate::search::{Output, Query};

pub(super) struct Arguments<'a> {
    /// In order, each with its dashes and its value if it takes one: `("-A", "3")`, `("--hidden", "")`.
    pub flags: Vec<(String, &'a str)>,
    pub operands: Vec<String>,
}

/// `valued` names the flags that take a value. Any other keeps an `=value` as part of its name.
pub(super) fn split<'a>(words: &'a [String], valued: &[&str]) -> Option<Arguments<'a>> {
    let (mut flags, mut operands) = (Vec::new(), Vec::new());
    let mut words = words.iter().map(String::as_str);
    while let Some(word) = words.next() {
        if word == "--" {
            operands.extend(words.by_ref().map(str::to_owned));
        } else if word.starts_with("--") {
            flags.push(match word.split_once('=') {
                Some((name, value)) if valued.contains(&name) => (name.to_owned(), value),
                _ if valued.contains(&word) => (word.to_owned(), words.next()?),
                _ => (word.to_owned(), ""),
            });
        } else if let Some(letters) = word.strip_prefix('-').filter(|letters| !letters.is_empty()) {
            for (at, letter) in letters.char_indices() {
                let (name, rest) = (format!("-{letter}"), &letters[at + letter.len_utf8()..]);
                if valued.contains(&name.as_str()) {
                    // The programs disagree on whether the `=` of `-e=x` belongs to the value.
                    flags.push((
                        name,
                        if rest.is_empty() { words.next()? } else { Some(rest).filter(|it| !it.starts_with('='))? },
                    ));
                    break;
                }
                flags.push((name, ""));
            }
        } else {
            operands.push(word.to_owned());
        }
    }
    Some(Arguments { flags, operands })
}

/// The flags with a value that `rg` and `grep` share.
pub(super) const SHARED_VALUED: [&str; 10] =
    ["-e", "--regexp", "-m", "--max-count", "-A", "--after-context", "-B", "--before-context", "-C", "--context"];

/// Gathers the flags that mean the same to `rg` and `grep`.
#[derive(Default)]
pub(super) struct Shared {
    pub query: Query,
    before: Option<usize>,
    after: Option<usize>,
    around: Option<usize>,
}

impl Shared {
    pub fn apply(&mut self, flag: &str, value: &str) -> Option<()> {
        match flag {
            "-e" | "--regexp" => self.query.patterns.push(value.to_owned()),
            "-w" | "--word-regexp" => self.query.whole_words = true,
            "-x" | "--line-regexp" => self.query.whole_lines = true,
            "-v" | "--invert-match" => self.query.invert = true,
            "-m" | "--max-count" => self.query.most_per_file = Some(number(value).filter(|most| *most > 0)? as u64),
            "-A" | "--after-context" => self.after = Some(number(value)?),
            "-B" | "--before-context" => self.before = Some(number(value)?),
            "-C" | "--context" => self.around = Some(number(value)?),
            "-o" | "--only-matching" => self.output(Output::Parts)?,
            "-l" | "--files-with-matches" => self.output(Output::FilesWith)?,
            "--files-without-match" => self.output(Output::FilesWithout)?,
            // Rows always have a path and a line number, and no colour.
            "-n" | "--line-number" | "-H" | "--with-filename" | "--no-filename" | "--no-messages" => {}
            "--line-buffered" | "--color=never" | "--color=auto" => {}
            _ => return None,
        }
        Some(())
    }

    /// Which of two kinds of output wins differs between programs and their versions, so only one is taken.
    pub fn output(&mut self, output: Output) -> Option<()> {
        [Output::Lines, output].contains(&self.query.output).then(|| self.query.output = output)
    }

    /// The query. Unless `-e` gave patterns, the first operand is taken as one.
    pub fn finish(self, operands: &mut Vec<String>) -> Option<Query> {
        let Self { mut query, before, after, around } = self;
        if query.patterns.is_empty() {
            query.patterns.push((!operands.is_empty()).then(|| operands.remove(0))?);
        }
        query.lines_before = before.or(around).unwrap_or(0);
        query.lines_after = after.or(around).unwrap_or(0);
        let has_context = query.lines_before > 0 || query.lines_after > 0;
        let is_disputed = (around.is_some() && before.or(after).is_some())
            || (query.whole_words && (query.whole_lines || query.patterns.iter().any(String::is_empty)))
            || (query.output == Output::Parts && (query.invert || has_context))
            || (query.most_per_file.is_some() && query.lines_after > 0)
            || query.patterns.iter().any(|pattern| pattern.contains('\n'));
        (!is_disputed).then_some(query)
    }
}

pub(super) fn number(text: &str) -> Option<usize> {
    text.parse::<u32>().ok().filter(|_| !text.starts_with('+')).map(|number| number as usize)
}
