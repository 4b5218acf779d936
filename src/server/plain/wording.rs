//! Approvals and hunks in words. Whatever a model or a tool wrote passes through [`visible`] on its way to the editor.

use crate::protocol::{Approval, ApprovalKind, FileDiff, Hunk, Operation};
use crate::text::{clip, fenced, lines, without_line_end};

pub(super) const MAX_MESSAGE_BYTES: usize = 500;
const MAX_LINE_BYTES: usize = 1000;

pub(super) fn visible(text: &str) -> String {
    crate::text::visible(&text.replace("\r\n", "\n"))
}

/// For a menu or a status line. A line break stays in sight, since in a command it means something.
pub(super) fn one_line(text: &str, limit: usize) -> String {
    visible(&clip(text.trim(), limit)).replace('\n', " ⏎ ").replace('\t', " ")
}

/// "1 hunk", "2 hunks".
pub(super) fn hunks(count: usize) -> String {
    format!("{count} hunk{}", if count == 1 { "" } else { "s" })
}

/// What an approval asks for, as a status message.
pub(super) fn request(approval: &Approval) -> String {
    let what = match &approval.command {
        Some(command) if approval.kind == ApprovalKind::Command => format!("Run `{}`?", clip(command, 200)),
        _ => format!("{}?", approval.title.trim_end_matches('?')),
    };
    // The last line of a command's detail is the one that asks for files to be saved.
    let detail = approval.detail.as_deref().filter(|_| approval.kind == ApprovalKind::Command);
    format!("{what} {}", detail.and_then(|detail| detail.lines().last()).unwrap_or("Answer with a code action."))
}

/// All that there is to read about an approval but its hunks, as plain text.
pub(super) fn question(approval: &Approval) -> String {
    let command = approval.command.as_ref().filter(|command| !approval.title.contains(*command));
    let parts: Vec<_> =
        [&approval.title].into_iter().chain(command).chain(&approval.detail).map(String::as_str).collect();
    visible(&parts.join("\n"))
}

/// A hunk as the lines of a diff, at most `limit` of each side.
pub(super) fn diff(file: &FileDiff, hunk: &Hunk, limit: usize) -> String {
    let mut shown = Vec::new();
    match file.operation {
        _ if hunk.conflict => shown.push("You have changed these lines, so this hunk will be left out.".to_owned()),
        Operation::Create => shown.push(format!("Create {}", file.path)),
        Operation::Delete => shown.push(format!("Delete {}", file.path)),
        Operation::Modify => {}
    }
    for (sign, text) in [('-', &hunk.old_text), ('+', &hunk.new_text)] {
        let mut lines = lines(text);
        shown.extend(
            lines.by_ref().take(limit).map(|it| format!("{sign}{}", clip(without_line_end(it), MAX_LINE_BYTES))),
        );
        shown.extend(Some(lines.count()).filter(|&more| more > 0).map(|more| format!("{sign}… {more} more lines")));
    }
    if shown.is_empty() {
        shown.push(format!("Change {}, which is not text", file.path));
    }
    visible(&shown.join("\n"))
}

/// A Markdown block that is coloured as a diff.
pub(super) fn fenced_diff(diff: &str) -> String {
    fenced(diff).replacen('\n', "diff\n", 1)
}
