//! Completes a few typed letters to the paths of files and folders.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;

use super::stop::{self, Stop};
use super::walk::Walk;
use super::{Entry, Kind, Scope, parallel};
use crate::protocol::FoundFile;
use crate::workspace::{Access, Workspace};

const MAX_FILES: usize = 50;

/// A person is waiting, so the best so far is better than the best.
const TIME_LIMIT: Duration = Duration::from_secs(1);

/// With this many matches the person will type on, so they are kept for the next letters, for [`KEPT_FOR`].
const WORTH_KEEPING: usize = 1000;
const KEPT_FOR: Duration = Duration::from_secs(5);
static KEPT: Mutex<Weak<Matches>> = Mutex::new(Weak::new());

/// All that a query matches, which includes all that a longer one can.
struct Matches {
    roots: Vec<PathBuf>,
    query: String,
    /// Each path after the name by which it is matched.
    paths: Vec<(String, PathBuf)>,
}

/// The best matches, best first. Among equals, open files come first, then those nearer the top.
pub async fn find_files(workspace: &Arc<Workspace>, query: &str) -> Vec<FoundFile> {
    let (workspace, query) = (workspace.clone(), query.trim().trim_start_matches("./").to_lowercase());
    let runtime = tokio::runtime::Handle::current();
    let found = stop::run(TIME_LIMIT, move |stop| {
        let kept = KEPT.lock().upgrade();
        if let Some(kept) = kept.filter(|kept| kept.roots == workspace.roots() && kept.is_narrowed_by(&query)) {
            return Ok(kept.best(&workspace, &query));
        }
        let matches = Arc::new(Matches::find(&workspace, &query, stop)?);
        let best = matches.best(&workspace, &query);
        if matches.paths.len() >= WORTH_KEEPING && !stop.is_set() {
            *KEPT.lock() = Arc::downgrade(&matches);
            runtime.spawn(async move {
                tokio::time::sleep(KEPT_FOR).await;
                tokio::task::spawn_blocking(|| drop(matches));
            });
        }
        Ok(best)
    });
    found.await.inspect_err(|error| tracing::warn!("cannot list the workspace: {error:#}")).unwrap_or_default()
}

impl Matches {
    fn find(workspace: &Workspace, query: &str, stop: &Stop) -> Result<Self> {
        let roots = workspace.roots().to_vec();
        let scope = Scope::of_project(roots.clone(), false, |entry| entry.kind != Kind::Special);
        let paths = Mutex::new(Vec::new());
        let visit = |entry: &Entry| {
            // Every folder but the first is known by its own name too.
            let from = roots[entry.start].parent().filter(|_| entry.start > 0);
            let name = from.and_then(|from| entry.path.strip_prefix(from).ok()).unwrap_or(entry.relative);
            let name = name.to_string_lossy().to_lowercase();
            if spells(&name, query) && (entry.kind != Kind::Link || leads_inside(workspace, entry)) {
                let found = (name, entry.path.to_owned());
                paths.lock().push(found);
            }
            ControlFlow::Continue(())
        };
        Walk::new(workspace, &scope, stop).run(|| visit)?;
        Ok(Self { roots, query: query.to_owned(), paths: paths.into_inner() })
    }

    fn is_narrowed_by(&self, query: &str) -> bool {
        query.strip_prefix(&self.query).is_some_and(|more| !more.is_empty())
    }

    fn best(&self, workspace: &Workspace, query: &str) -> Vec<FoundFile> {
        let keys = parallel::map(&self.paths, |(name, path)| {
            let (rank, depth) = (rank(name, query)?, name.bytes().filter(|byte| *byte == b'/').count());
            Some((rank, !workspace.documents.is_open(path), depth, name.len()))
        });
        let keyed = keys.into_iter().zip(&self.paths).filter_map(|(key, (name, path))| Some((key?, name, path)));
        let mut ranked = Vec::from_iter(keyed);
        if ranked.len() > MAX_FILES {
            ranked.select_nth_unstable(MAX_FILES);
            ranked.truncate(MAX_FILES);
        }
        ranked.sort_unstable();
        // Workspace folders can overlap.
        let mut seen = HashSet::new();
        let paths = ranked.into_iter().map(|(.., path)| path).filter(|path| seen.insert(*path));
        let describe = |path: &PathBuf| FoundFile {
            uri: workspace.uri(path),
            path: workspace.display(path),
            folder: path.is_dir(),
        };
        paths.map(describe).collect()
    }
}

fn leads_inside(workspace: &Workspace, link: &Entry) -> bool {
    link.path.to_str().is_some_and(|name| workspace.resolve(name, Access::Read).is_ok_and(|path| path.exists()))
}

/// How well a path matches, if it does; lower is better.
fn rank(path: &str, query: &str) -> Option<u8> {
    let name = path.rsplit('/').next().filter(|name| !name.is_empty())?;
    spells(path, query).then(|| match () {
        () if query.is_empty() || path == query || name == query => 0,
        () if name.strip_prefix(query).is_some_and(|rest| rest.starts_with('.')) => 1,
        () if name.starts_with(query) || (query.contains('/') && path.starts_with(query)) => 2,
        () if name.contains(query) => 3,
        () if path.contains(query) => 4,
        () if spells(name, query) => 5,
        () => 6,
    })
}

/// Whether the letters of the query come in `text`, in their order.
fn spells(text: &str, query: &str) -> bool {
    let mut letters = text.chars();
    query.chars().filter(|letter| *letter != ' ').all(|wanted| letters.any(|letter| letter == wanted))
}
