//! Deciding an approval hunk by hunk, as in `git add -p`. The prompts and the dialog share it.

use crate::protocol::*;

/// What the user can say to an approval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    Yes,
    No,
    AcceptRest,
    RejectRest,
    Always,
    /// Reject the rest, and say why.
    Explain,
    CancelTurn,
}

/// How far the user has come through one approval.
#[derive(Debug, Default)]
pub struct Review {
    approval_id: ApprovalId,
    decided: usize,
}

/// The ids of the undecided hunks. The two halves of a move count once.
pub fn hunks(approval: &Approval) -> Vec<&HunkId> {
    let mut seen = std::collections::HashSet::new();
    approval.files.iter().flat_map(|file| &file.hunks).map(|hunk| &hunk.id).filter(|id| seen.insert(*id)).collect()
}

/// The choices that an approval offers, each with its key and its meaning.
pub fn choices(approval: &Approval) -> Vec<(char, Choice, String)> {
    let mut choices = vec![('y', Choice::Yes, "yes".into()), ('n', Choice::No, "no".into())];
    if hunks(approval).len() > 1 {
        choices.push(('a', Choice::AcceptRest, "accept the rest".into()));
        choices.push(('d', Choice::RejectRest, "reject the rest".into()));
    }
    choices.extend(approval.always.as_ref().map(|what| ('A', Choice::Always, format!("always: {what}"))));
    if approval.kind != ApprovalKind::Trust {
        choices.push(('f', Choice::Explain, "reject with feedback".into()));
    }
    choices.push(('q', Choice::CancelTurn, "cancel the turn".into()));
    choices
}

/// The choice that a key stands for. `a` and `d` still work when only one hunk is left.
pub fn choice(approval: &Approval, key: char) -> Option<Choice> {
    match key {
        'a' if approval.kind == ApprovalKind::Edit => Some(Choice::AcceptRest),
        'd' if approval.kind == ApprovalKind::Edit => Some(Choice::RejectRest),
        _ => choices(approval).into_iter().find(|(offered, ..)| *offered == key).map(|(_, choice, _)| choice),
    }
}

/// Decides all that remains of an approval.
pub fn whole(approval: &Approval, decision: Decision, feedback: Option<String>) -> AnswerParams {
    AnswerParams { approval_id: approval.approval_id.clone(), decision, hunks: None, feedback }
}

impl Review {
    /// Whether part of this approval has been decided.
    pub fn has_begun(&self, approval: &Approval) -> bool {
        self.approval_id == approval.approval_id
    }

    /// The question for the next step, such as `Accept hunk 2 of 3?`.
    pub fn question(&self, approval: &Approval) -> String {
        let decided = if self.has_begun(approval) { self.decided } else { 0 };
        match (approval.kind, decided + hunks(approval).len()) {
            (ApprovalKind::Edit, 0 | 1) => "Accept this edit?".into(),
            (ApprovalKind::Edit, total) => format!("Accept hunk {} of {total}?", decided + 1),
            (ApprovalKind::Command, _) => "Run it?".into(),
            (ApprovalKind::Tool, _) => "Allow it?".into(),
            (ApprovalKind::Trust, _) => "Trust these settings?".into(),
        }
    }

    /// The answer that a choice stands for. `CancelTurn` has none.
    pub fn answer(&mut self, approval: &Approval, choice: Choice, feedback: &str) -> Option<AnswerParams> {
        let decision = match choice {
            Choice::Yes | Choice::AcceptRest => Decision::Accept,
            Choice::No | Choice::RejectRest | Choice::Explain => Decision::Reject,
            Choice::Always => Decision::Always,
            Choice::CancelTurn => return None,
        };
        let mut answer = whole(approval, decision, Some(feedback.trim().to_owned()).filter(|it| !it.is_empty()));
        if let (Choice::Yes | Choice::No, Some(&first)) = (choice, hunks(approval).first()) {
            answer.hunks = Some(vec![first.clone()]);
            let decided = if self.has_begun(approval) { self.decided + 1 } else { 1 };
            *self = Self { approval_id: approval.approval_id.clone(), decided };
        }
        Some(answer)
    }
}
