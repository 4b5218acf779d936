//! The errors that an edit brought in, as the editor's other language servers see them.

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
    wait: Duration,
    uris: Vec<String>,
    before: Option<Vec<Diagnostic>>,
}

impl<'a> Watch<'a> {
    pub fn new(workspace: &'a Workspace, hunks: &[Hunk], wait: Duration) -> Self {
        let files = hunks.chunk_by(same_file).filter(|_| workspace.editor.services().diagnostics);
        Self { workspace, wait, uris: files.map(|file| workspace.uri(&file[0].path)).collect(), before: None }
    }

    /// Notes the errors that are already there, the first time that it is called.
    pub async fn before(&mut self) {
        if self.before.is_none() {
            self.before = Some(self.errors(Duration::ZERO).await);
        }
    }

    /// Text to add to the tool's result. An error that has only moved is not new.
    pub async fn new_errors(mut self) -> String {
        let mut errors = self.errors(self.wait).await;
        for old in self.before.take().unwrap_or_default() {
            let same =
                errors.iter().enumerate().filter(|(_, new)| (&new.uri, &new.message) == (&old.uri, &old.message));
            if let Some((index, _)) = same.min_by_key(|(_, new)| new.range.start.line.abs_diff(old.range.start.line)) {
                errors.remove(index);
            }
        }
        if errors.is_empty() { String::new() } else { format!("\nNew errors:\n{}", describe(self.workspace, &errors)) }
    }

    async fn errors(&self, wait: Duration) -> Vec<Diagnostic> {
        if self.uris.is_empty() {
            return Vec::new();
        }
        let params = DiagnosticsParams { uris: self.uris.clone(), wait_ms: wait.as_millis() as u64 };
        let found = tokio::time::timeout(wait.saturating_add(GRACE), self.workspace.editor.diagnostics(params)).await;
        found.into_iter().flatten().flatten().filter(|diagnostic| diagnostic.severity == Severity::Error).collect()
    }
}

/// A line for each diagnostic, the worst first. Those in files that may not be read are left out.
pub fn describe(workspace: &Workspace, diagnostics: &[Diagnostic]) -> String {
    let located =
        |diagnostic| Some((workspace.resolve(&Diagnostic::clone(diagnostic).uri, Access::Read).ok()?, diagnostic));
    let mut found: Vec<_> = diagnostics.iter().filter_map(located).collect();
    found.sort_by_key(|(_, diagnostic)| diagnostic.severity);
    let mut lines = Vec::new();
    for (path, Diagnostic { range, severity, message, source, .. }) in found.iter().take(MAX_LISTED) {
        let source = source.as_ref().map(|source| format!(" ({source})")).unwrap_or_default();
        let (name, severity) = (workspace.display(path), format!("{severity:?}").to_lowercase());
        lines.push(format!("{name}:{}: {severity}: {}{source}", u64::from(range.start.line) + 1, clip(message, 1000)));
    }
    if found.len() > MAX_LISTED {
        lines.push(format!("[{} more]", found.len() - MAX_LISTED));
    }
    lines.join("\n")
}
