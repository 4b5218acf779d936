//! Tool calls as the client draws them: a kind, the files, and a diff or the output.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use agent_client_protocol::v1::schema::{self as acp, ToolCallContent, ToolCallStatus, ToolCallUpdateFields, ToolKind};
use ropey::Rope;
use serde_json::Value;

use crate::conversation::paths_in;
use crate::protocol::{Approval, ApprovalKind, CallId, FileDiff, Hunk, Operation, TurnId};
use crate::session::Session;
use crate::text::{Splice, apply, clip, fenced};
use crate::workspace::{Access, Workspace};

/// Each update replaces a call's content, so a running command shows only this much of its latest output.
const MAX_TAIL_BYTES: usize = 4 << 10;
const MAX_RESULT_BYTES: usize = 32 << 10;
/// A proposal for a larger file is shown as its hunks alone.
const MAX_WHOLE_DIFF_BYTES: u64 = 256 << 10;

pub(super) struct Calls {
    session: Arc<Session>,
    running: HashMap<CallId, Running>,
}

#[derive(Default)]
struct Running {
    is_edit: bool,
    paths: Vec<PathBuf>,
    /// The call's content is its diff, which stays when it ends well.
    has_diff: bool,
    tail: String,
}

impl Calls {
    pub fn new(session: Arc<Session>) -> Self {
        Self { session, running: HashMap::new() }
    }

    pub fn start(&mut self, id: CallId, name: String, arguments: Value, title: String) -> acp::ToolCall {
        let (workspace, kind) = (self.session.workspace(), kind_of(&name));
        let paths: Vec<_> = paths_in(&arguments).iter().filter_map(|name| locate(&workspace, name)).collect();
        let diff = match (&paths[..], &arguments["old_text"], &arguments["new_text"]) {
            ([path], Value::String(old), Value::String(new)) if kind == ToolKind::Edit => {
                Some(acp::Diff::new(path, new).old_text(old.clone()).into())
            }
            _ => None,
        };
        let locations = paths.iter().map(acp::ToolCallLocation::new).collect();
        let is_edit = matches!(kind, ToolKind::Edit | ToolKind::Move);
        self.running.insert(id.clone(), Running { is_edit, paths, has_diff: diff.is_some(), tail: String::new() });
        acp::ToolCall::new(id.0, title)
            .name(name)
            .kind(kind)
            .status(ToolCallStatus::InProgress)
            .locations(locations)
            .content(Vec::from_iter(diff))
            .raw_input(arguments)
    }

    pub fn output(&mut self, id: &CallId, more: &str) -> acp::ToolCallUpdate {
        let tail = &mut self.running.entry(id.clone()).or_default().tail;
        tail.push_str(more);
        tail.drain(..tail.ceil_char_boundary(tail.len().saturating_sub(MAX_TAIL_BYTES)));
        acp::ToolCallUpdate::new(id.0.clone(), ToolCallUpdateFields::new().content(vec![block(tail)]))
    }

    /// `turn` is given if the call has only just ended, so that its changes can still be shown as they were made.
    pub async fn end(&mut self, id: &CallId, ok: bool, output: &str, turn: Option<&TurnId>) -> acp::ToolCallUpdate {
        let Running { is_edit, paths, has_diff, .. } = self.running.remove(id).unwrap_or_default();
        let output = clip(output, MAX_RESULT_BYTES);
        let mut content = Vec::new();
        if let Some(turn) = turn.filter(|_| ok && is_edit && !has_diff) {
            let workspace = self.session.workspace();
            for file in self.session.changes(turn).await.unwrap_or_default() {
                let path = locate(&workspace, &file.uri).filter(|path| paths.iter().any(|it| path.starts_with(it)));
                content.extend(path.into_iter().flat_map(|path| hunk_diffs(path, &file)));
            }
        }
        if content.is_empty() {
            content.push(block(&output));
        }
        let fields = ToolCallUpdateFields::new()
            .status(if ok { ToolCallStatus::Completed } else { ToolCallStatus::Failed })
            .content((!(ok && has_diff)).then_some(content))
            .raw_output(Value::from(output));
        acp::ToolCallUpdate::new(id.0.clone(), fields)
    }

    /// The call that an approval is about, with all that there is to read before deciding.
    pub async fn question(&mut self, approval: &Approval) -> acp::ToolCallUpdate {
        let workspace = self.session.workspace();
        let mut content: Vec<_> = approval.command.iter().chain(&approval.detail).map(|text| block(text)).collect();
        let mut locations = Vec::new();
        for file in &approval.files {
            let Some(path) = locate(&workspace, &file.uri) else { continue };
            let line = file.hunks.first().map(|hunk| hunk.range.start.line);
            locations.push(acp::ToolCallLocation::new(&path).line(line));
            match whole_diff(&workspace, path.clone(), file).await {
                Some(diff) => content.push(diff),
                None => content.extend(hunk_diffs(path, file)),
            }
        }
        if let Some(running) = self.running.get_mut(&approval.call_id) {
            running.has_diff = !approval.files.is_empty();
        }
        let kind = match approval.kind {
            ApprovalKind::Edit => ToolKind::Edit,
            ApprovalKind::Command => ToolKind::Execute,
            ApprovalKind::Tool | ApprovalKind::Trust => ToolKind::Other,
        };
        let fields = ToolCallUpdateFields::new()
            .title(approval.title.clone())
            .kind(kind)
            .status(ToolCallStatus::Pending)
            .content(content)
            .locations((!locations.is_empty()).then_some(locations));
        let id = if approval.kind == ApprovalKind::Trust { &approval.approval_id.0 } else { &approval.call_id.0 };
        acp::ToolCallUpdate::new(id.clone(), fields)
    }
}

/// A file's path as the client spells it, if the tools may use that file.
fn locate(workspace: &Workspace, name: &str) -> Option<PathBuf> {
    crate::workspace::paths::from_uri(&workspace.uri(&workspace.resolve(name, Access::Read).ok()?))
}

/// A proposal as the file's text before and after, from which the client can show context and line numbers.
async fn whole_diff(workspace: &Workspace, path: PathBuf, file: &FileDiff) -> Option<ToolCallContent> {
    if file.operation != Operation::Modify || path.metadata().ok()?.len() > MAX_WHOLE_DIFF_BYTES {
        return None;
    }
    let now = workspace.read(&path.canonicalize().ok()?).await.ok()?;
    let old: &Rope = now.content.text()?;
    let splice = |hunk: &Hunk| {
        let range = workspace.documents.encoding.span(old, hunk.range)?;
        (old.byte_slice(range.clone()) == hunk.old_text).then(|| Splice { range, text: hunk.new_text.clone() })
    };
    let splices = file.hunks.iter().map(splice).collect::<Option<Vec<_>>>()?;
    Some(acp::Diff::new(path, apply(old, &splices)).old_text(String::from(old)).into())
}

fn hunk_diffs(path: PathBuf, file: &FileDiff) -> impl Iterator<Item = ToolCallContent> {
    file.hunks.iter().map(move |hunk| {
        let old = (file.operation != Operation::Create).then(|| hunk.old_text.clone());
        acp::Diff::new(&path, &hunk.new_text).old_text(old).into()
    })
}

/// Clients render text as Markdown, which output and commands are not.
fn block(text: &str) -> ToolCallContent {
    fenced(text).into()
}

fn kind_of(tool: &str) -> ToolKind {
    match tool {
        "read_file" | "list_dir" | "diagnostics" | "job_status" => ToolKind::Read,
        "search" | "glob" | "navigate" => ToolKind::Search,
        "edit_file" | "write_file" | "apply_patch" | "script_edit" => ToolKind::Edit,
        "move_file" => ToolKind::Move,
        "run_command" | "job_kill" => ToolKind::Execute,
        "web_fetch" => ToolKind::Fetch,
        "todo" | "task" => ToolKind::Think,
        _ => ToolKind::Other,
    }
}
