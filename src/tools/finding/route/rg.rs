//! Reads the arguments of `rg`.

use super::flags::{self, Arguments, SHARED_VALUED, Shared, number};
use super::{Program, Request};
use crate::search::{Binary, Case, Filter, Ignore, Output};

const VALUED: [&str; 12] =
    ["-g", "--glob", "--iglob", "-t", "--type", "-T", "--type-not", "-d", "--max-depth", "--color", "--sort", "-j"];

/// A broken pattern or glob, or an unknown type, is routed too: it fails with ripgrep's own words.
pub(super) fn parse(words: &[String]) -> Option<Request> {
    let Arguments { flags, mut operands } = flags::split(words, &[&SHARED_VALUED[..], &VALUED].concat())?;
    let mut filter = Filter { ignore: Ignore::Ripgrep, skip_hidden: true, ..Filter::default() };
    let mut shared = Shared::default();
    let (mut unrestricted, mut lists_files, mut reads_config) = (0, false, true);
    for (flag, value) in flags {
        match flag.as_str() {
            "-i" | "--ignore-case" => shared.query.case = Case::Insensitive,
            "-s" | "--case-sensitive" => shared.query.case = Case::Sensitive,
            "-S" | "--smart-case" => shared.query.case = Case::Smart,
            "-F" | "--fixed-strings" => shared.query.literal = true,
            "-a" | "--text" => shared.query.binary = Binary::Text,
            "--crlf" => shared.query.crlf = true,
            "-c" | "--count" => shared.output(Output::Counts)?,
            "-g" | "--glob" => filter.globs.push((value.to_owned(), false)),
            "--iglob" => filter.globs.push((value.to_owned(), true)),
            "-t" | "--type" => filter.types.push((value.to_owned(), true)),
            "-T" | "--type-not" => filter.types.push((value.to_owned(), false)),
            "-d" | "--max-depth" => filter.max_depth = Some(number(value)?),
            "-L" | "--follow" => filter.follow_links = true,
            "-." | "--hidden" => filter.skip_hidden = false,
            "--no-ignore" => filter.ignore = Ignore::None,
            "-u" | "--unrestricted" => unrestricted += 1,
            "--files" => lists_files = true,
            "--no-config" => reads_config = false,
            "--color" if matches!(value, "never" | "auto") => {}
            "--sort" if value == "path" => {}
            "-j" if number(value).is_some() => {}
            "-N" | "--no-line-number" | "-I" | "--heading" | "--no-heading" => {}
            flag => shared.apply(flag, value)?,
        }
    }
    if unrestricted >= 1 {
        filter.ignore = Ignore::None;
    }
    filter.skip_hidden &= unrestricted < 2;
    if unrestricted >= 3 && shared.query.binary == Binary::Skip {
        shared.query.binary = Binary::Report;
    }
    // ripgrep reads every `--iglob` after every `--glob`.
    filter.globs.sort_by_key(|(_, any_case)| *any_case);
    let query = if lists_files { None } else { Some(shared.finish(&mut operands)?) };
    let starts = if operands.is_empty() { vec![".".to_owned()] } else { operands };
    Some(Request { starts, filter, program: Program::Ripgrep { query, reads_config } })
}
