//! Hunks as a client is shown them.

use std::borrow::Cow;

use ropey::Rope;

use super::hunk::{self, Body, Hunk, same_file};
use super::{Edits, rebase};
use crate::protocol::{
    self, Approval, ApprovalKind, CallId, DocumentChange, DocumentEdit, DocumentVersion, FileDiff, FileOperation,
    Operation, TextEdit, WorkspaceEdit,
};
use crate::text::{FileContent, Splice, apply, changed_words, invert, unified};
use crate::workspace::{Snapshot, Workspace, offload};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    /// As what the hunks would do.
    Forward,
    /// As the change that the hunks would take back.
    Backward,
}

/// Comparing a hunk word by word takes about as long as copying this many times its size.
const WORK_PER_BYTE: usize = 20;

impl Edits {
    /// Rebases the hunks on the current text, and shows them there.
    pub(super) async fn view(&self, hunks: &mut Vec<Hunk>, direction: Direction) -> Vec<FileDiff> {
        let snapshots = self.refresh(hunks).await;
        let (workspace, moved) = (self.workspace.clone(), std::mem::take(hunks));
        let files;
        (*hunks, files) = offload(moved.iter().map(Hunk::size).sum::<usize>() * WORK_PER_BYTE, move || {
            let by_file = moved.chunk_by(same_file).zip(&snapshots);
            let files = by_file.map(|(hunks, now)| file(&workspace, hunks, now.as_ref().ok(), direction)).collect();
            (moved, files)
        })
        .await;
        files
    }
}

pub(super) fn approval(workspace: &Workspace, call: &CallId, files: Vec<FileDiff>) -> Approval {
    let title = match files.as_slice() {
        [from, to] if from.operation == Operation::Delete && from.hunks[0].id == to.hunks[0].id => {
            format!("Move {} to {}", from.path, to.path)
        }
        [file] if file.operation == Operation::Create => format!("Create {}", file.path),
        [file] if file.operation == Operation::Delete => format!("Delete {}", file.path),
        [file] => format!("Edit {}", file.path),
        files => format!("Change {} files", files.len()),
    };
    Approval {
        call_id: call.clone(),
        kind: ApprovalKind::Edit,
        title,
        always: Some("all edits in this session".into()),
        edit: Some(workspace_edit(&files, workspace.editor.takes_versions())),
        files,
        ..Approval::default()
    }
}

fn file(workspace: &Workspace, hunks: &[Hunk], now: Option<&Snapshot>, direction: Direction) -> FileDiff {
    let encoding = workspace.documents.encoding;
    let buffer = now.and_then(|now| now.buffer.as_ref());
    let current = now.and_then(|now| now.content.text().cloned()).unwrap_or_default();

    // Ranges are for the editor, so they refer to its buffer even when that is stale.
    let stale = buffer.filter(|_| now.is_some_and(|now| now.is_stale() && !now.is_normalised()));
    let shown = stale.map_or(&current, |buffer| &buffer.text);
    let mut placed = Cow::from(hunks);
    if stale.is_some() {
        rebase::onto(placed.to_mut(), shown, None);
    }
    let conflicts: std::collections::HashSet<_> = hunks.iter().filter(|hunk| hunk.conflict).map(Hunk::id).collect();
    let show = |hunk: &Hunk| {
        let (old_text, new_text) = direction.order(hunk.texts());
        let span = hunk.lines().map_or(0..shown.len_bytes(), |lines| lines.near.clone());
        protocol::Hunk {
            id: hunk.id().clone(),
            range: shown.get_byte_slice(span.clone()).map(|_| encoding.range(shown, &span)).unwrap_or_default(),
            words: changed_words(&old_text, &new_text, encoding),
            old_text,
            new_text,
            conflict: conflicts.contains(hunk.id()),
        }
    };

    let (operation, sections) = match &hunks[0].body {
        Body::Lines(_) if direction == Direction::Forward => {
            (Operation::Modify, unified(&current, &hunk::splices(hunks)))
        }
        Body::Lines(_) => {
            let splices = hunk::splices(hunks);
            (Operation::Modify, unified(&apply(&current, &splices), &invert(&current, &splices)))
        }
        Body::Whole(whole) => whole_file(direction.order((&whole.from, &whole.to))),
    };
    let path = workspace.display(&hunks[0].path);
    let side = |prefix: &str, absent: Operation| {
        if operation == absent { "/dev/null".to_owned() } else { format!("{prefix}/{path}") }
    };
    FileDiff {
        uri: workspace.uri(&hunks[0].path),
        diff: format!("--- {}\n+++ {}\n{sections}", side("a", Operation::Create), side("b", Operation::Delete)),
        path,
        operation,
        version: buffer.map(|buffer| buffer.version),
        hunks: placed.iter().map(show).collect(),
    }
}

fn whole_file((from, to): (&FileContent, &FileContent)) -> (Operation, String) {
    let operation = match (from, to) {
        (FileContent::Missing, _) => Operation::Create,
        (_, FileContent::Missing) => Operation::Delete,
        _ => Operation::Modify,
    };
    if [from, to].iter().any(|content| matches!(content, FileContent::Bytes(_))) {
        return (operation, "Binary files differ\n".to_owned());
    }
    let [old, new]: [Rope; 2] = [from, to].map(|content| content.text().cloned().unwrap_or_default());
    let all = (old != new).then(|| Splice { range: 0..old.len_bytes(), text: new.into() });
    (operation, unified(&old, all.as_slice()))
}

fn workspace_edit(files: &[FileDiff], takes_versions: bool) -> WorkspaceEdit {
    let edits = |file: &FileDiff| -> Vec<_> {
        let fitting = file.hunks.iter().filter(|hunk| !hunk.conflict);
        fitting.map(|hunk| TextEdit { range: hunk.range, new_text: hunk.new_text.clone() }).collect()
    };
    if !takes_versions && files.iter().all(|file| file.operation == Operation::Modify) {
        return WorkspaceEdit {
            changes: Some(files.iter().map(|file| (file.uri.clone(), edits(file))).collect()),
            document_changes: None,
        };
    }
    let mut changes = Vec::new();
    for file in files.iter().filter(|file| file.hunks.iter().any(|hunk| !hunk.conflict)) {
        let uri = file.uri.clone();
        match file.operation {
            Operation::Create => changes.push(DocumentChange::Operation(FileOperation::Create { uri: uri.clone() })),
            Operation::Delete => {
                changes.push(DocumentChange::Operation(FileOperation::Delete { uri }));
                continue;
            }
            Operation::Modify => {}
        }
        let text_document = DocumentVersion { uri, version: file.version };
        changes.push(DocumentChange::Edit(DocumentEdit { text_document, edits: edits(file) }));
    }
    WorkspaceEdit { changes: None, document_changes: Some(changes) }
}

impl Direction {
    fn order<T>(self, (from, to): (T, T)) -> (T, T) {
        if self == Self::Forward { (from, to) } else { (to, from) }
    }
}
