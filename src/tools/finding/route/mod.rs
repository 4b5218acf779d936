//! Answers a plain `rg`, `grep` or `find` command with the built-in search.
//!
//! A command is routed only if every word of it is understood and the built-in search would find what the program
//! finds. Anything else is left for the shell, so the parsers here give up by returning `None`, and never guess.

mod find;
mod flags;
mod grep;
mod posix;
mod rg;

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use crate::permission::rules::plain_words;
use crate::search::{self, Filter, Ignore, Kind, Query, Scope, Select, Verdict};
use crate::tools::Kit;
use crate::workspace::{Access, paths};

/// A command that the built-in search will answer.
pub(crate) struct Routed {
    kit: Arc<Kit>,
    request: Request,
    /// An error if one of them is on the deny list.
    starts: Result<Vec<PathBuf>>,
}

/// What a command line asks for.
#[derive(Debug)]
pub struct Request {
    /// As they were written.
    starts: Vec<String>,
    filter: Filter,
    program: Program,
}

#[derive(Debug)]
enum Program {
    /// With no query, the files are listed.
    Ripgrep {
        query: Option<Query>,
        reads_config: bool,
    },
    Grep {
        query: Query,
        names: grep::Names,
    },
    Find(find::Expression),
}

/// Reads a command line, after taking off any of the `wrappers`. It does not look at the disk.
pub fn parse(command: &str, wrappers: &[String]) -> Option<Request> {
    if !["rg", "grep", "find"].iter().any(|name| command.contains(name)) {
        return None;
    }
    let words = plain_words(command)?;
    let wrappers = Vec::from_iter(wrappers.iter().filter_map(|wrapper| plain_words(wrapper)));
    let mut words = &words[..];
    while let Some(rest) = wrappers.iter().filter_map(|it| words.strip_prefix(&it[..])).min_by_key(|rest| rest.len())
        && rest.len() < words.len()
    {
        words = rest;
    }
    let (program, arguments) = words.split_first()?;
    let request = match program.as_str() {
        "rg" => rg::parse(arguments),
        "grep" => grep::parse(grep::Syntax::Basic, arguments),
        "egrep" => grep::parse(grep::Syntax::Extended, arguments),
        "fgrep" => grep::parse(grep::Syntax::Fixed, arguments),
        "find" => find::parse(arguments),
        _ => None,
    }?;
    // `-` is the standard input.
    request.starts.iter().all(|start| !start.is_empty() && start != "-").then_some(request)
}

/// The built-in search for a command, if it maps exactly and stays inside the workspace.
pub(crate) fn route(kit: &Arc<Kit>, command: &str) -> Option<Routed> {
    let request = parse(command, &kit.config.settings.search.wrappers)?;
    let workspace = &kit.workspace;
    let mut starts = Vec::new();
    for start in &request.starts {
        let named = workspace.root().join(start);
        let real = paths::follow_links(&named).ok()?;
        if !request.is_exact_from(kit, &named, &real) {
            return None;
        }
        match workspace.resolve(named.to_str()?, Access::Read) {
            // In the shell, the command would read the secret.
            Err(error) if workspace.is_secret(&real) || workspace.is_secret(&named) => starts.push(Err(error)),
            resolved => starts.push(Ok(resolved.ok()?)),
        }
    }
    Some(Routed { kit: kit.clone(), request, starts: starts.into_iter().collect() })
}

impl Request {
    fn is_exact_from(&self, kit: &Kit, named: &Path, real: &Path) -> bool {
        let is_direct = || named.components().filter(|part| *part != Component::CurDir).eq(real.components());
        match &self.program {
            Program::Ripgrep { reads_config, .. } => {
                let is_configured = *reads_config && kit.config.environment.get("RIPGREP_CONFIG_PATH").is_some();
                // Globs are matched against the path as it was written.
                !is_configured && (self.filter.globs.is_empty() || is_direct())
            }
            Program::Grep { names, .. } => names.is_recursive || !real.is_dir(),
            // `find` does not follow a link that it starts from.
            Program::Find(_) => !named.is_symlink(),
        }
    }
}

impl Routed {
    pub async fn run(self) -> Result<String> {
        let Self { kit, request: Request { starts: written, mut filter, program }, starts } = self;
        let settings = &kit.config.settings.search;
        if settings.ignored {
            filter.ignore = Ignore::None;
        }
        let (query, select): (_, Select) = match program {
            Program::Ripgrep { query, .. } => (query, Box::new(|entry| Verdict::take_if(entry.kind == Kind::File))),
            Program::Grep { query, names } => (Some(query), Box::new(move |entry| names.judge(entry))),
            Program::Find(expression) => (None, Box::new(move |entry| expression.judge(&written[entry.start], entry))),
        };
        let scope = Scope { starts: starts?, filter, select };
        let found = match query {
            Some(query) => search::text(&kit.workspace, scope, query, settings).await?,
            None => search::paths(&kit.workspace, scope, settings).await?,
        };
        Ok(super::answer(&kit, found).await)
    }
}
