//! Completes a few typed letters to the paths of files and folders.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::walk::Walk;
use super::{Entry, Kind, Scope, stop};
use crate::protocol::FoundFile;
use crate::workspace::{Access, Workspace};

const MAX_FILES: usize = 50;

/// A person is waiting, so the best so far is better than the best.
const TIME_LIMIT: Duration = Duration::from_secs(1);

/// The best matches, best first. Among equals, open files come first, then those nearer the top.
pub async fn find_files(workspace: &Arc<Workspace>, query: &str) -> Vec<FoundFile> {
    let (workspace, query) = (workspace.clone(), query.trim().trim_start_matches("./").to_lowercase());
    let found = stop::run(TIME_LIMIT, move |stop| {
        let scope = Scope::of_project(workspace.roots().to_vec(), false, |entry| entry.kind != Kind::Special);
        let best = Mutex::new(BTreeSet::new());
        let visit = |entry: &Entry| {
            let root = &workspace.roots()[entry.start];
            // Every folder but the first is known by its own name too.
            let from = if entry.start == 0 { root } else { root.parent().unwrap_or(root) };
            let name = entry.path.strip_prefix(from).unwrap_or(entry.relative).to_string_lossy().to_lowercase();
            if let Some(rank) = rank(&name, &query)
                && (entry.kind != Kind::Link || leads_inside(&workspace, entry))
            {
                let closed = !workspace.documents.is_open(entry.path);
                let mut best = best.lock();
                best.insert((rank, closed, name.matches('/').count(), name.len(), entry.path.to_owned()));
                if best.len() > MAX_FILES {
                    best.pop_last();
                }
            }
            ControlFlow::Continue(())
        };
        Walk::new(&workspace, &scope, stop).run(|| visit)?;
        let mut seen = BTreeSet::new();
        let paths = best.into_inner().into_iter().map(|(.., path)| path).filter(|path| seen.insert(path.clone()));
        let describe = |path: std::path::PathBuf| FoundFile {
            uri: workspace.uri(&path),
            path: workspace.display(&path),
            folder: path.is_dir(),
        };
        Ok(paths.map(describe).collect())
    });
    found.await.inspect_err(|error| tracing::warn!("cannot list the workspace: {error:#}")).unwrap_or_default()
}

fn leads_inside(workspace: &Workspace, link: &Entry) -> bool {
    link.path.to_str().is_some_and(|name| workspace.resolve(name, Access::Read).is_ok_and(|path| path.exists()))
}

/// How well a path matches, if it does; lower is better.
fn rank(path: &str, query: &str) -> Option<u8> {
    let name = path.rsplit('/').next().filter(|name| !name.is_empty())?;
    let spells = |text: &str| {
        let mut letters = text.chars();
        query.chars().filter(|letter| *letter != ' ').all(|wanted| letters.any(|letter| letter == wanted))
    };
    spells(path).then(|| match () {
        () if query.is_empty() || path == query || name == query => 0,
        () if name.strip_prefix(query).is_some_and(|rest| rest.starts_with('.')) => 1,
        () if name.starts_with(query) || (query.contains('/') && path.starts_with(query)) => 2,
        () if name.contains(query) => 3,
        () if path.contains(query) => 4,
        () if spells(name) => 5,
        () => 6,
    })
}
