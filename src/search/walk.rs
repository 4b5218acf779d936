//! Visits the entries of a [`Scope`], on every core.

use std::collections::{HashMap, VecDeque};
use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::ops::ControlFlow;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};
use ignore::{DirEntry, WalkBuilder, WalkState};
use parking_lot::Mutex;
use ropey::Rope;

use super::stop::Stop;
use super::{Entry, Ignore, Kind, Scope, shown};
use crate::workspace::Workspace;

/// How many entries are looked at for an example of one that the filter left out.
const EXAMPLE_SEARCH: usize = 1000;

pub(super) struct Walk<'a> {
    workspace: &'a Workspace,
    scope: &'a Scope,
    stop: &'a Stop,
    buffers: HashMap<OsString, Rope>,
    /// A visitor has had enough.
    full: AtomicBool,
    secret: Tally,
    outside: Tally,
    unreadable: Tally,
}

impl<'a> Walk<'a> {
    pub fn new(workspace: &'a Workspace, scope: &'a Scope, stop: &'a Stop) -> Self {
        let buffers = workspace.unsaved().into_iter().chain(workspace.untitled());
        let buffers = buffers.map(|(path, text)| (path.into(), text)).collect();
        let (full, secret, outside, unreadable) = Default::default();
        Self { workspace, scope, stop, buffers, full, secret, outside, unreadable }
    }

    /// Gives each entry that is taken to a visitor, of which there is one a thread.
    pub fn run<V>(&self, visitor: impl Fn() -> V) -> Result<()>
    where
        V: FnMut(&Entry) -> ControlFlow<()> + Send,
    {
        for (index, start) in self.scope.starts.iter().enumerate() {
            let walker = self.scope.filter.walker(self.workspace.root(), start)?;
            let unwritten = self.unwritten_under(start);
            let on_disk = start.metadata();
            ensure!(on_disk.is_ok() || !unwritten.is_empty(), "{} does not exist", shown(self.workspace, start));
            for path in self.reachable(&walker, index, unwritten) {
                self.offer(&self.entry(index, path, path, Kind::File), path, &mut visitor());
            }
            match on_disk.map(|metadata| metadata.file_type().into()) {
                Ok(Kind::Folder) => walker.build_parallel().run(|| {
                    let mut visit = visitor();
                    Box::new(move |entry| self.step(index, entry, &mut visit))
                }),
                Ok(kind) => _ = self.offer(&self.entry(index, start, start, kind), start, &mut visitor()),
                Err(_) => {}
            }
        }
        Ok(())
    }

    pub fn could_not_read(&self, path: &Path, error: impl Display) {
        self.unreadable.add(format!("{} ({error})", shown(self.workspace, path)));
    }

    /// Whether the walk saw all that there is.
    pub fn is_complete(&self) -> bool {
        !self.full.load(Ordering::Relaxed) && !self.stop.is_set()
    }

    /// What the walk left out. What it leaves out by design is worth saying only when nothing was found.
    pub fn notes(&self, found_nothing: bool) -> Vec<String> {
        let mut notes = Vec::new();
        if self.stop.is_set() {
            notes.push("The search ran out of time, so this may not be all. Narrow it.".to_owned());
        } else if found_nothing {
            notes.extend(self.filtered_out());
            notes.extend(self.secret.note("Skipped, as on the deny list"));
        }
        notes.extend(self.outside.note("Not followed out of the workspace"));
        notes.extend(self.unreadable.note("Could not be read"));
        notes
    }

    fn step(
        &self,
        start: usize,
        entry: Result<DirEntry, ignore::Error>,
        visit: &mut impl FnMut(&Entry) -> ControlFlow<()>,
    ) -> WalkState {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                if error.is_io() {
                    self.unreadable.add(error.to_string());
                }
                return WalkState::Continue;
            }
        };
        let path = entry.path();
        let followed = self.scope.filter.follow_links.then(|| path.canonicalize().ok()).flatten();
        let real = followed.as_deref().unwrap_or(path);
        let inside = |folder: &PathBuf| real.starts_with(folder);
        if self.scope.filter.follow_links
            && (followed.is_none() || !self.workspace.roots().iter().chain(&self.scope.starts).any(inside))
        {
            self.outside.add(shown(self.workspace, path));
            return WalkState::Skip;
        }
        self.offer(&self.entry(start, path, real, entry.file_type().map_or(Kind::Special, Kind::from)), real, visit)
    }

    fn offer(&self, entry: &Entry, real: &Path, visit: &mut impl FnMut(&Entry) -> ControlFlow<()>) -> WalkState {
        if !self.is_complete() {
            return WalkState::Quit;
        }
        let verdict = (self.scope.select)(entry);
        // A folder is never a secret itself: `.env` is also a common name for a Python environment.
        if verdict.take && entry.kind != Kind::Folder {
            let through_link = real.as_os_str() != entry.path.as_os_str();
            if self.workspace.is_secret(real) || (through_link && self.workspace.is_secret(entry.path)) {
                self.secret.add(shown(self.workspace, entry.path));
                return WalkState::Skip;
            }
        }
        if verdict.take && visit(entry).is_break() {
            self.full.store(true, Ordering::Relaxed);
            return WalkState::Quit;
        }
        if verdict.descend { WalkState::Continue } else { WalkState::Skip }
    }

    fn entry<'e>(&'e self, start: usize, path: &'e Path, real: &Path, kind: Kind) -> Entry<'e> {
        // Every path is spelled as its start is, and comparing their parts would take a good part of a walk's time.
        let rest = &path.as_os_str().as_bytes()[self.scope.starts[start].as_os_str().len()..];
        let relative = Path::new(OsStr::from_bytes(rest.strip_prefix(b"/").unwrap_or(rest)));
        Entry { path, start, relative, kind, buffer: self.buffers.get(real.as_os_str()) }
    }

    /// The buffers that have no file yet, and that a walk of the disk would miss.
    fn unwritten_under(&self, start: &Path) -> Vec<&Path> {
        let buffers = self.buffers.keys().map(Path::new);
        buffers.filter(|path| path.starts_with(start) && path.symlink_metadata().is_err()).collect()
    }

    /// Those of `paths` that the walk would come to, were they on disk.
    fn reachable<'p>(&self, walker: &WalkBuilder, start: usize, mut paths: Vec<&'p Path>) -> Vec<&'p Path> {
        if !paths.is_empty() {
            let mut rules = walker.build_matchers().remove(0);
            paths.retain(|path| {
                let mut folders = path.ancestors().skip(1).take_while(|it| it.starts_with(&self.scope.starts[start]));
                !rules.matched(self.entry(start, path, path, Kind::File).relative, false).is_ignore()
                    && folders.all(|it| (self.scope.select)(&self.entry(start, it, it, Kind::Folder)).descend)
            });
        }
        paths
    }

    /// Says that ignored or hidden files were skipped, unless there are none. The walker does not tell, so this looks
    /// for one, nearest first.
    fn filtered_out(&self) -> Option<String> {
        let filter = super::Filter { globs: Vec::new(), types: Vec::new(), max_depth: None, ..self.scope.filter };
        let (what, flag) = match (filter.ignore, filter.skip_hidden) {
            (Ignore::None, false) => return None,
            (Ignore::None, true) => ("Hidden", "--hidden"),
            (_, false) => ("Ignored", "-uu"),
            (_, true) => ("Ignored and hidden", "-uu"),
        };
        let note = |example: &str| Some(format!("{what} files{example} were skipped; `rg {flag}` covers them."));
        let mut seen = 0;
        for start in &self.scope.starts {
            let mut rules = filter.walker(self.workspace.root(), start).ok()?.build_matchers().remove(0);
            let mut folders = VecDeque::from([start.clone()]);
            while let Some(folder) = folders.pop_front() {
                for entry in folder.read_dir().into_iter().flatten().flatten().filter(|it| it.file_name() != ".git") {
                    let (path, is_folder) = (entry.path(), entry.file_type().is_ok_and(|kind| kind.is_dir()));
                    seen += 1;
                    if rules.matched(path.strip_prefix(start).ok()?, is_folder).is_ignore() {
                        return note(&format!(", such as {},", shown(self.workspace, &path)));
                    } else if seen > EXAMPLE_SEARCH {
                        return note(", if there are any,");
                    } else if is_folder {
                        folders.push_back(path);
                    }
                }
            }
        }
        None
    }
}

/// How many things of one kind there were, and the first by name.
#[derive(Default)]
struct Tally(Mutex<Option<(String, usize)>>);

impl Tally {
    fn add(&self, name: String) {
        let mut tally = self.0.lock();
        *tally = Some(match tally.take() {
            Some((first, more)) => (first.min(name), more + 1),
            None => (name, 0),
        });
    }

    fn note(&self, what: &str) -> Option<String> {
        self.0.lock().as_ref().map(|(first, more)| match more {
            0 => format!("{what}: {first}."),
            _ => format!("{what}: {first} and {more} more."),
        })
    }
}
