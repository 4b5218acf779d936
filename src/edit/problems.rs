//! The errors that an edit brought in, as the editor's other language servers see them.

use std::collections::HashMap;
use std::time::Duration;

use super::hunk::{Hunk, same_file};
use crate::protocol::{Diagnostic, DiagnosticsParams, Severity};
use crate::text::clip;
use crate::workspace::{Access, Workspace};

const GRACE: Duration = Duration::from_secs(1);
const MAX_LISTED: usize = 100;

pub(super) struct Watch<'a> {
    workspace: &'a Workspace,
    /// How long those servers get to catch up with an edit.
    wait_ms: u64,
    uris: Vec<String>,
    before: Option<Vec<Diagnostic>>,
}

impl<'a> Watch<'a> {
    pub fn new(workspace: &'a Workspace, hunks: &[Hunk], wait_ms: u64) -> Self {
        let files = hunks.chunk_by(same_file).filter(|_| workspace.editor.services().diagnostics);
        Self { workspace, wait_ms, uris: files.map(|file| workspace.uri(&file[0].path)).collect(), before: None }
    }

    /// Notes the errors that are already there, the first time that it is called.
    pub async fn before(&mut self) {
        if self.before.is_none() {
            self.before = Some(self.errors(DiagnosticsParams { first_wait_ms: self.wait_ms, ..self.params() }).await);
        }
    }

    /// Text to add to the tool's result. An error that has only moved is not new.
    pub async fn new_errors(mut self) -> String {
        let mut errors = self.errors(DiagnosticsParams { wait_ms: self.wait_ms, ..self.params() }).await;
        let mut before = HashMap::<_, Vec<u32>>::new();
        for old in self.before.take().unwrap_or_default() {
            before.entry((old.uri, old.message)).or_default().push(old.range.start.line);
        }
        errors.sort_by(|a, b| (&a.uri, &a.message).cmp(&(&b.uri, &b.message)));
        let mut new = Vec::new();
        for alike in errors.chunk_by(|a, b| (&a.uri, &a.message) == (&b.uri, &b.message)) {
            let mut lines = before.remove(&(alike[0].uri.clone(), alike[0].message.clone())).unwrap_or_default();
            lines.sort_unstable();
            // If there are more than there were, the new ones are those farthest from any old one.
            let mut alike = alike.to_vec();
            alike.sort_by_cached_key(|error| distance(&lines, error.range.start.line));
            new.extend(alike.into_iter().skip(lines.len()));
        }
        new.sort_by(|a, b| (&a.uri, a.range.start).cmp(&(&b.uri, b.range.start)));
        if new.is_empty() { String::new() } else { format!("\nNew errors:\n{}", describe(self.workspace, &new)) }
    }

    fn params(&self) -> DiagnosticsParams {
        DiagnosticsParams { uris: self.uris.clone(), ..DiagnosticsParams::default() }
    }

    async fn errors(&self, params: DiagnosticsParams) -> Vec<Diagnostic> {
        if self.uris.is_empty() {
            return Vec::new();
        }
        let limit = Duration::from_millis(self.wait_ms).saturating_add(GRACE);
        let found = tokio::time::timeout(limit, self.workspace.editor.diagnostics(params)).await;
        found.into_iter().flatten().flatten().filter(|diagnostic| diagnostic.severity == Severity::Error).collect()
    }
}

/// How far `line` is from the nearest of `lines`, which ascend.
fn distance(lines: &[u32], line: u32) -> Option<u32> {
    let next = lines.partition_point(|&old| old < line);
    lines[next.saturating_sub(1)..].iter().take(2).map(|old| old.abs_diff(line)).min()
}

/// A line for each diagnostic, the worst first. Those in files that may not be read are left out.
pub fn describe(workspace: &Workspace, diagnostics: &[Diagnostic]) -> String {
    let files = diagnostics.chunk_by(|a, b| a.uri == b.uri);
    let files =
        files.filter_map(|file| Some((workspace.display(&workspace.resolve(&file[0].uri, Access::Read).ok()?), file)));
    let files: Vec<_> = files.collect();
    let mut found: Vec<_> = files.iter().flat_map(|(name, file)| file.iter().map(move |it| (name, it))).collect();
    found.sort_by_key(|(_, diagnostic)| diagnostic.severity);
    let mut lines = Vec::new();
    for (name, Diagnostic { range, severity, message, source, .. }) in found.iter().take(MAX_LISTED) {
        let source = source.as_ref().map(|source| format!(" ({source})")).unwrap_or_default();
        let severity = format!("{severity:?}").to_lowercase();
        lines.push(format!("{name}:{}: {severity}: {}{source}", u64::from(range.start.line) + 1, clip(message, 1000)));
    }
    if found.len() > MAX_LISTED {
        lines.push(format!("[{} more]", found.len() - MAX_LISTED));
    }
    lines.join("\n")
}
