//! What is pending, as hint diagnostics and on hover.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tower_lsp::lsp_types::notification::{Notification, PublishDiagnostics};
use tower_lsp::lsp_types::{DiagnosticSeverity, Hover, HoverContents, HoverParams, MarkupContent, MarkupKind};

use super::actions::{from_lsp, touches};
use super::{Plain, State, wording};
use crate::protocol::{Position, Range};
use crate::text::{fenced, without_line_end};

pub(super) const SOURCE: &str = "pilcrow";
const MAX_HINT_LINES: usize = 30;
const MAX_HOVER_LINES: usize = 1000;

/// LSP's notification, with the URI as the editor spelled it.
enum Publish {}

impl Notification for Publish {
    const METHOD: &'static str = PublishDiagnostics::METHOD;
    type Params = Hints;
}

#[derive(Default, Serialize, Deserialize)]
struct Hints {
    uri: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<i32>,
    diagnostics: Vec<Hint>,
}

#[derive(Serialize, Deserialize)]
struct Hint {
    range: Range,
    severity: DiagnosticSeverity,
    source: String,
    message: String,
}

impl Plain {
    /// Replaces all hints. An approval with no place of its own is shown where the user last acted.
    pub(super) fn publish_hints(&self, state: &mut State) {
        let mut all = BTreeMap::<String, Hints>::new();
        let mut add = |uri: &str, version: Option<i32>, range, message| {
            let hints = all.entry(uri.to_owned()).or_default();
            hints.version = hints.version.or(version);
            hints.diagnostics.push(Hint { range, severity: DiagnosticSeverity::HINT, source: SOURCE.into(), message });
        };
        for approval in &state.approvals {
            for file in &approval.files {
                for hunk in &file.hunks {
                    let range = self.without_last_line_end(hunk.range, &hunk.old_text);
                    add(&file.uri, file.version, range, wording::diff(file, hunk, MAX_HINT_LINES));
                }
            }
            if let Some((uri, range)) = approval.files.is_empty().then(|| self.focused_line()).flatten() {
                add(&uri, None, range, wording::question(approval));
            }
        }
        for uri in std::mem::replace(&mut state.hinted, all.keys().cloned().collect()) {
            all.entry(uri).or_default();
        }
        all.into_iter().for_each(|(uri, hints)| self.outbox.notify::<Publish>(Hints { uri, ..hints }));
    }

    /// The hunk under the cursor, or else any approval that has no place of its own.
    pub fn hover(&self, params: HoverParams) -> Option<Hover> {
        let state = self.state.lock();
        let at = params.text_document_position_params;
        let uri = self.host.place.documents.buffer(at.text_document.uri.as_str())?.uri;
        let cursor = from_lsp(tower_lsp::lsp_types::Range::new(at.position, at.position));
        let files = state.approvals.iter().flat_map(|approval| &approval.files).filter(|file| file.uri == uri);
        let hunks = files.flat_map(|file| {
            let here = file.hunks.iter().filter(|hunk| touches(hunk.range, cursor));
            here.map(|hunk| wording::fenced_diff(&wording::diff(file, hunk, MAX_HOVER_LINES)))
        });
        let others = state.approvals.iter().filter(|it| it.files.is_empty()).map(|it| fenced(&wording::question(it)));
        let value = hunks.chain(others).collect::<Vec<_>>().join("\n\n");
        let contents = (!value.is_empty()).then_some(MarkupContent { kind: MarkupKind::Markdown, value })?;
        Some(Hover { contents: HoverContents::Markup(contents), range: None })
    }

    /// A hunk's range ends on the next line, which an editor would mark too.
    fn without_last_line_end(&self, range: Range, old_text: &str) -> Range {
        if range.end.character > 0 || range.end.line == range.start.line {
            return range;
        }
        let last = without_line_end(old_text).rsplit(['\n', '\r']).next().unwrap_or_default();
        let character = self.host.place.documents.encoding.measure(last);
        Range { end: Position { line: range.end.line - 1, character }, ..range }
    }

    fn focused_line(&self) -> Option<(String, Range)> {
        let documents = &self.host.place.documents;
        let focus = documents.focus();
        let buffer = documents.buffer(&focus.uri?)?;
        let line = focus.selection?.start.line.min(buffer.text.len_lines().saturating_sub(2) as u32);
        let range = Range { start: Position { line, character: 0 }, end: Position { line, character: u32::MAX } };
        Some((buffer.uri, documents.encoding.range(&buffer.text, &documents.encoding.span(&buffer.text, range)?)))
    }
}
