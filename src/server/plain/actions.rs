//! Code actions, most urgent first: what waits for an answer, what starts a turn, then undo, cancel and the chat.

use std::sync::Arc;

use tower_lsp::lsp_types::{self as lsp, CodeAction, CodeActionKind, CodeActionParams, CodeActionTriggerKind};

use super::commands::{Command, Target};
use super::wording::{self, one_line};
use super::{Plain, chat, comment, hints};
use crate::protocol::{
    Approval, ApprovalKind, Attachment, Diagnostic, FileDiff, FocusParams, HunkId, Position, Range, Severity,
};
use crate::workspace::{Access, Buffer, Workspace};

const MAX_QUOTE_BYTES: usize = 60;
/// How many lines above and below a comment or a problem are attached.
const CONTEXT_LINES: (u32, u32) = (15, 45);

/// The actions for one place in one document.
struct Menu {
    workspace: Arc<Workspace>,
    buffer: Buffer,
    range: Range,
    actions: Vec<CodeAction>,
}

impl Plain {
    pub async fn actions(self: &Arc<Self>, params: CodeActionParams) -> Vec<CodeAction> {
        // Some editors ask whenever the cursor moves.
        let is_asked_for = params.context.trigger_kind != Some(CodeActionTriggerKind::AUTOMATIC);
        let documents = &self.host.place.documents;
        let Some(buffer) = documents.buffer(params.text_document.uri.as_str()) else { return Vec::new() };
        let workspace = match self.workspace() {
            Ok(workspace) => workspace,
            Err(error) => {
                is_asked_for.then(|| self.tell(Severity::Error, &format!("{error:#}")));
                return Vec::new();
            }
        };
        let is_chat = chat::is_chat(&buffer.uri);
        let path = workspace.resolve(&buffer.uri, Access::Read);
        let mut menu = Menu { workspace, buffer, range: from_lsp(params.range), actions: Vec::new() };
        let mut draft = String::new();
        match &path {
            _ if is_chat => {
                self.adopt_chat(&menu.buffer.uri);
                draft = one_line(&chat::draft(&menu.buffer.text), MAX_QUOTE_BYTES);
            }
            Ok(_) => documents.set_focus(menu.focus()),
            Err(_) => return Vec::new(),
        }

        let is_running = {
            let state = self.state.lock();
            // Enter on the first action must never approve something for a user who meant to send.
            if !draft.is_empty() {
                menu.add(CodeActionKind::QUICKFIX, format!("Send “{draft}”"), Command::Send {});
            }
            state.approvals.iter().for_each(|approval| menu.decide(approval, &draft));
            !state.running.is_empty()
        };
        if self.next_hunk().is_some_and(|(uri, at)| uri != menu.buffer.uri || at.line != menu.range.start.line) {
            menu.add(CodeActionKind::QUICKFIX, "Go to the next hunk".into(), Command::Next {});
        }
        if let (false, Ok(path)) = (is_chat, path) {
            let name = menu.workspace.display(&path);
            menu.follow_comment(&name);
            menu.fix(&name, params.context.diagnostics);
            menu.use_selection();
        }
        if is_running {
            menu.add(CodeActionKind::EMPTY, "Cancel the turn".into(), Command::Cancel {});
        } else if is_asked_for && let Some(undoable) = self.undoable().await {
            let undo = |hunks| Command::Undo { turn_id: Some(undoable.turn.clone()), hunks };
            if let Some((what, hunks)) = menu.hunks_here(&undoable.files) {
                menu.add(CodeActionKind::EMPTY, format!("Undo {what}"), undo(Some(hunks)));
            }
            let names: Vec<_> = undoable.files.iter().map(|file| &*file.path).collect();
            let title = format!("Undo the last turn's changes to {}", one_line(&names.join(", "), MAX_QUOTE_BYTES));
            menu.add(CodeActionKind::EMPTY, title, undo(None));
        }
        if !is_chat {
            menu.add(CodeActionKind::EMPTY, "Open the chat".into(), Command::Chat {});
        }
        if let Some(only) = params.context.only {
            let is_wanted = |kind: &CodeActionKind| only.iter().any(|it| kind.as_str().starts_with(it.as_str()));
            menu.actions.retain(|action| action.kind.as_ref().is_some_and(is_wanted));
        }
        menu.actions
    }
}

impl Menu {
    /// Editors sort by kind, and put an action with none last.
    fn add(&mut self, kind: CodeActionKind, title: String, command: Command) {
        let title = format!("pilcrow: {title}");
        let (command, kind) =
            (Some(command.titled(title.clone())), Some(kind).filter(|kind| !kind.as_str().is_empty()));
        self.actions.push(CodeAction { title, kind, command, ..CodeAction::default() });
    }

    fn decide(&mut self, approval: &Approval, draft: &str) {
        let target = |hunks| Target { approval_id: Some(approval.approval_id.clone()), hunks, with_draft: false };
        let total: usize = approval.files.iter().map(|file| file.hunks.len()).sum();
        let mut scopes = Vec::from_iter(self.hunks_here(&approval.files).map(|(what, hunks)| (what, Some(hunks))));
        let chosen = scopes.first().and_then(|(_, hunks)| hunks.as_ref()).map_or(0, Vec::len);
        if let Some(file) = approval.files.iter().find(|file| file.uri == self.buffer.uri)
            && (chosen + 1..total).contains(&file.hunks.len())
        {
            let hunks = file.hunks.iter().map(|hunk| hunk.id.clone()).collect();
            scopes.push((format!("this file's {}", wording::hunks(file.hunks.len())), Some(hunks)));
        }
        if chosen < total.max(1) {
            scopes.push((self.describe(approval, total), None));
        }
        for (what, hunks) in scopes {
            self.add(CodeActionKind::QUICKFIX, format!("Accept {what}"), Command::Accept(target(hunks.clone())));
            self.add(CodeActionKind::QUICKFIX, format!("Reject {what}"), Command::Reject(target(hunks)));
        }
        if !draft.is_empty() {
            let reject = Command::Reject(Target { with_draft: true, ..target(None) });
            self.add(CodeActionKind::QUICKFIX, format!("Reject, and say “{draft}”"), reject);
        }
        if let Some(always) = &approval.always {
            let title = format!("Always allow {}", one_line(always, 2 * MAX_QUOTE_BYTES));
            self.add(CodeActionKind::QUICKFIX, title, Command::Always(target(None)));
        }
    }

    /// A whole approval, as the object of "Accept".
    fn describe(&self, approval: &Approval, hunks: usize) -> String {
        let title = one_line(&approval.title, 2 * MAX_QUOTE_BYTES);
        match (approval.kind, &approval.command) {
            (ApprovalKind::Edit, _) if hunks > 1 => format!("all {hunks} hunks ({title})"),
            (ApprovalKind::Edit, _) => format!("the edit ({title})"),
            (ApprovalKind::Command, Some(command)) => {
                // Nothing saves for us here, and a command sees only the disk.
                let unsaved = self.workspace.unsaved().into_iter().map(|(path, _)| self.workspace.display(&path));
                let unsaved =
                    one_line(&unsaved.filter(|it| !chat::is_chat(it)).collect::<Vec<_>>().join(", "), MAX_QUOTE_BYTES);
                let warning = if unsaved.is_empty() { unsaved } else { format!(" (not saved: {unsaved})") };
                format!("the command `{}`{warning}", one_line(command, MAX_QUOTE_BYTES))
            }
            _ => format!("“{title}”"),
        }
    }

    /// The hunks that the cursor or the selection touches, and what to call them.
    fn hunks_here(&self, files: &[FileDiff]) -> Option<(String, Vec<HunkId>)> {
        let file = files.iter().find(|file| file.uri == self.buffer.uri)?;
        let here = file.hunks.iter().filter(|hunk| touches(hunk.range, self.range));
        let hunks: Vec<_> = here.map(|hunk| hunk.id.clone()).collect();
        match hunks.len() {
            0 => None,
            1 => Some(("this hunk".into(), hunks)),
            count => Some((format!("these {count} hunks"), hunks)),
        }
    }

    fn follow_comment(&mut self, name: &str) {
        let Some((line, instruction)) = comment::find(&self.buffer.text, self.range) else { return };
        let text = format!("{instruction}\n\nThat is the comment at {name}:{}. Remove it when it is done.", line + 1);
        let has_more = last_line(self.range) > self.range.start.line;
        let attachments = vec![if has_more { self.attach(self.range) } else { self.attach_around(line) }];
        let title = one_line(&instruction, MAX_QUOTE_BYTES);
        self.add(CodeActionKind::QUICKFIX, title, Command::Ask { text, attachments, show_chat: false });
    }

    fn fix(&mut self, name: &str, mut reported: Vec<lsp::Diagnostic>) {
        reported.retain(|it| it.source.as_deref() != Some(hints::SOURCE));
        let (title, what) = match &reported[..] {
            [] => return,
            [only] => (format!("Fix “{}”", one_line(&only.message, MAX_QUOTE_BYTES)), "problem"),
            several => (format!("Fix these {} problems", several.len()), "problems"),
        };
        let line = reported[0].range.start.line;
        let problem = |it: lsp::Diagnostic| Diagnostic {
            uri: self.buffer.uri.clone(),
            range: from_lsp(it.range),
            severity: match it.severity {
                Some(lsp::DiagnosticSeverity::WARNING) => Severity::Warning,
                Some(lsp::DiagnosticSeverity::INFORMATION) => Severity::Info,
                Some(lsp::DiagnosticSeverity::HINT) => Severity::Hint,
                _ => Severity::Error,
            },
            message: it.message,
            source: it.source,
        };
        let diagnostics = reported.into_iter().map(problem).collect();
        let attachments = vec![Attachment::Diagnostics { diagnostics }, self.attach_around(line)];
        let text = format!("Fix the attached {what} in {name}.");
        self.add(CodeActionKind::QUICKFIX, title, Command::Ask { text, attachments, show_chat: false });
    }

    fn use_selection(&mut self) {
        if !self.has_selection() {
            return;
        }
        for (verb, text, show_chat) in [
            ("Explain", "Explain the attached selection.", true),
            ("Improve", "Fix any bugs in the attached selection and make it clearer. Change nothing else.", false),
        ] {
            let ask = Command::Ask { text: text.into(), attachments: vec![self.attach(self.range)], show_chat };
            self.add(CodeActionKind::REFACTOR_REWRITE, format!("{verb} the selection"), ask);
        }
    }

    /// A block cursor is sent as a selection of one character.
    fn has_selection(&self) -> bool {
        let span = self.workspace.documents.encoding.span(&self.buffer.text, self.range).unwrap_or_default();
        let selected = self.buffer.text.byte_slice(span);
        selected.len_chars() > 1 && selected != "\r\n"
    }

    fn focus(&self) -> FocusParams {
        let selection = if self.has_selection() { self.range } else { Range { end: self.range.start, ..self.range } };
        FocusParams { uri: Some(self.buffer.uri.clone()), selection: Some(selection) }
    }

    fn attach(&self, range: Range) -> Attachment {
        Attachment::Selection { uri: self.buffer.uri.clone(), range }
    }

    fn attach_around(&self, line: u32) -> Attachment {
        let (above, below) = CONTEXT_LINES;
        let [start, end] =
            [line.saturating_sub(above), line.saturating_add(below + 1)].map(|line| Position { line, character: 0 });
        self.attach(Range { start, end })
    }
}

pub(super) fn from_lsp(range: lsp::Range) -> Range {
    let [start, end] = [range.start, range.end].map(|at| Position { line: at.line, character: at.character });
    Range { start, end }
}

/// A range that ends at the start of a line does not reach into it.
pub(super) fn last_line(Range { start, end }: Range) -> u32 {
    end.line - u32::from(end.character == 0 && end.line > start.line)
}

/// Whether two ranges share a line.
pub(super) fn touches(a: Range, b: Range) -> bool {
    a.start.line <= last_line(b) && b.start.line <= last_line(a)
}
