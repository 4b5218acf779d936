//! `workspace/executeCommand`. Every command but `ask` also works with no argument, so that it can be bound to a key.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tower_lsp::jsonrpc;
use tower_lsp::lsp_types::{self as lsp, ExecuteCommandParams};

use super::{Plain, wording};
use crate::protocol::{
    AnswerParams, ApprovalId, Attachment, Decision, FileDiff, HunkId, Operation, Position, SendParams, Severity, TurnId,
};
use crate::session::Session;

pub(in crate::server) const NAMES: [&str; 9] = [
    "pilcrow.chat",
    "pilcrow.send",
    "pilcrow.ask",
    "pilcrow.accept",
    "pilcrow.always",
    "pilcrow.reject",
    "pilcrow.next",
    "pilcrow.undo",
    "pilcrow.cancel",
];

#[derive(Serialize, Deserialize)]
#[serde(tag = "command", content = "argument", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum Command {
    Chat {},
    Send {},
    Ask {
        text: String,
        #[serde(default)]
        attachments: Vec<Attachment>,
        /// The reply is the point, so the chat is shown.
        #[serde(default)]
        show_chat: bool,
    },
    Accept(Target),
    Always(Target),
    Reject(Target),
    Next {},
    Undo {
        turn_id: Option<TurnId>,
        hunks: Option<Vec<HunkId>>,
    },
    Cancel {},
}

/// What a decision is about. Without a word, all of the oldest approval.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Target {
    pub approval_id: Option<ApprovalId>,
    pub hunks: Option<Vec<HunkId>>,
    /// The chat's draft goes to the model as the reason.
    pub with_draft: bool,
}

/// The latest turn that has changes left to undo.
pub(super) struct Undoable {
    pub session: Arc<Session>,
    pub turn: TurnId,
    pub files: Vec<FileDiff>,
}

impl Command {
    pub fn titled(&self, title: String) -> lsp::Command {
        let mut wire = json!(self);
        let command = format!("pilcrow.{}", wire["command"].as_str().unwrap_or_default());
        lsp::Command { title, command, arguments: Some(vec![wire["argument"].take()]) }
    }
}

impl Plain {
    /// Returns at once: the work may need the editor, which may be waiting for this answer.
    pub fn execute(self: &Arc<Self>, params: ExecuteCommandParams) -> jsonrpc::Result<()> {
        let argument = params.arguments.into_iter().next().unwrap_or_else(|| json!({}));
        let name = params.command.strip_prefix("pilcrow.").unwrap_or_default();
        let command = serde_json::from_value(json!({"command": name, "argument": argument}))
            .map_err(|error| jsonrpc::Error::invalid_params(format!("{}: {error}", params.command)))?;
        self.in_background(|plain| plain.run(command));
        Ok(())
    }

    async fn run(self: Arc<Self>, command: Command) -> Result<()> {
        match command {
            Command::Chat {} => self.open_chat().await,
            Command::Send {} => {
                let text = self.take_draft().await?;
                self.chat.note_typed(&text);
                self.follow_draft();
                self.say(text.clone(), Vec::new()).await.inspect_err(|error| self.chat.refuse(&text, error))
            }
            Command::Ask { text, attachments, show_chat } => {
                self.say(text, attachments).await?;
                if show_chat { self.open_chat().await } else { Ok(()) }
            }
            Command::Accept(target) => self.answer(target, Decision::Accept).await,
            Command::Always(target) => self.answer(target, Decision::Always).await,
            Command::Reject(target) => self.answer(target, Decision::Reject).await,
            Command::Next {} => {
                let (file, at) = self.next_hunk().context("no hunk is waiting")?;
                self.show(&file, Some(at), true).await
            }
            Command::Undo { turn_id, hunks } => self.undo(turn_id, hunks).await,
            Command::Cancel {} => {
                let running: Vec<_> = self.state.lock().running.keys().cloned().collect();
                ensure!(!running.is_empty(), "no turn is running");
                running.iter().filter_map(|id| self.host.session(id).ok()).for_each(|session| session.cancel());
                Ok(())
            }
        }
    }

    /// Starts a turn, or steers the one that is running.
    async fn say(&self, text: String, attachments: Vec<Attachment>) -> Result<()> {
        let session_id = self.session()?.id().clone();
        self.host.steer(SendParams { session_id, text, role: None, attachments: Some(attachments) }).await.map(drop)
    }

    /// Moves the cursor below the new marker, if the editor can. Nothing waits for that.
    fn follow_draft(self: &Arc<Self>) {
        let plain = self.clone();
        tokio::spawn(async move { plain.show_draft().await });
    }

    async fn answer(self: &Arc<Self>, target: Target, decision: Decision) -> Result<()> {
        let oldest = self.state.lock().approvals.first().map(|approval| approval.approval_id.clone());
        let approval_id = target.approval_id.or(oldest).context("nothing is waiting for approval")?;
        let mut feedback = None;
        if target.with_draft {
            feedback = Some(self.take_draft().await?);
            self.follow_draft();
        }
        self.host.answer(AnswerParams { approval_id, decision, hunks: target.hunks, feedback }).await.map(drop)
    }

    /// The first pending hunk after the place where the user last acted, or else the first of all.
    pub(super) fn next_hunk(&self) -> Option<(String, Position)> {
        let (state, focus) = (self.state.lock(), self.host.place.documents.focus());
        let files = state.approvals.iter().flat_map(|it| &it.files).filter(|it| it.operation != Operation::Create);
        let hunks: Vec<_> =
            files.flat_map(|file| file.hunks.iter().map(|hunk| (&file.uri, hunk.range.start))).collect();
        let line = focus.selection.unwrap_or_default().start.line;
        let passed = hunks.iter().rposition(|(uri, at)| Some(*uri) == focus.uri.as_ref() && at.line <= line);
        let in_this_file = hunks.iter().position(|(uri, _)| Some(*uri) == focus.uri.as_ref());
        let (uri, at) = hunks.get(passed.map(|index| index + 1).or(in_this_file).unwrap_or(0)).or(hunks.first())?;
        Some(((*uri).clone(), *at))
    }

    pub(super) async fn undoable(&self) -> Option<Undoable> {
        let changers = self.state.lock().changers.clone();
        for (session, turn) in changers.into_iter().rev() {
            if let Ok(session) = self.host.session(&session)
                && let Ok(files) = session.changes(&turn).await
                && !files.is_empty()
            {
                return Some(Undoable { session, turn, files });
            }
            self.state.lock().changers.retain(|(_, known)| *known != turn);
        }
        None
    }

    async fn undo(&self, wanted: Option<TurnId>, hunks: Option<Vec<HunkId>>) -> Result<()> {
        let Undoable { session, turn, .. } = self.undoable().await.context("there are no changes to undo")?;
        ensure!(wanted.is_none_or(|wanted| wanted == turn), "those are no longer the latest changes");
        match session.undo(&turn, hunks.as_deref()).await?.conflicts.len() {
            0 => self.tell(Severity::Info, "Undone."),
            kept => {
                let message = format!("{} stayed, because you have changed the lines.", wording::hunks(kept));
                self.tell(Severity::Warning, &message);
            }
        }
        Ok(())
    }
}
