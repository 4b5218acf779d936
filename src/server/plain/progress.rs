//! A running turn as `$/progress`.

use tokio::sync::watch;
use tower_lsp::Client;
use tower_lsp::lsp_types::request::WorkDoneProgressCreate;
use tower_lsp::lsp_types::*;

use super::wording;
use crate::protocol::{EventKind, TurnId};
use crate::server::editor::ask;
use crate::server::outbox::Outbox;

const WORKING: &str = "working";

pub(super) struct Progress(watch::Sender<String>);

impl Progress {
    pub fn begin(client: &Client, outbox: &Outbox) -> Self {
        let (sender, mut messages) = watch::channel(WORKING.to_owned());
        let (client, outbox) = (client.clone(), outbox.clone());
        tokio::spawn(async move {
            let token = ProgressToken::String(TurnId::random().0);
            if ask::<WorkDoneProgressCreate>(&client, WorkDoneProgressCreateParams { token: token.clone() })
                .await
                .is_err()
            {
                return;
            }
            let send = |progress| {
                let value = ProgressParamsValue::WorkDone(progress);
                outbox.notify::<notification::Progress>(ProgressParams { token: token.clone(), value });
            };
            let message = Some(messages.borrow_and_update().clone());
            send(WorkDoneProgress::Begin(WorkDoneProgressBegin {
                title: "agent".into(),
                message,
                ..Default::default()
            }));
            while messages.changed().await.is_ok() {
                let message = Some(messages.borrow_and_update().clone());
                send(WorkDoneProgress::Report(WorkDoneProgressReport { message, ..Default::default() }));
            }
            send(WorkDoneProgress::End(WorkDoneProgressEnd { message: Some(messages.borrow().clone()) }));
        });
        Self(sender)
    }

    /// An end with no message would wipe the status line, and the turn's outcome with it.
    pub fn end(self, outcome: &str) {
        self.0.send_if_modified(|shown| {
            *shown = wording::one_line(outcome, wording::MAX_MESSAGE_BYTES);
            false
        });
    }

    pub fn follow(&self, event: &EventKind) {
        let message = match event {
            EventKind::Text { .. } => "replying".to_owned(),
            EventKind::Thinking { .. } => "thinking".to_owned(),
            EventKind::Retry { .. } => "trying again".to_owned(),
            EventKind::ToolStarted { title, .. } => wording::one_line(title, 100),
            EventKind::Approval(approval) => wording::one_line(&wording::request(approval), wording::MAX_MESSAGE_BYTES),
            EventKind::ApprovalClosed { .. } | EventKind::ToolEnded { .. } => WORKING.to_owned(),
            _ => return,
        };
        self.0.send_if_modified(|shown| std::mem::replace(shown, message) != *shown);
    }
}
