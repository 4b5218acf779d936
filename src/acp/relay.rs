//! A session's events as the client's updates, in order.

use std::collections::HashMap;
use std::sync::Arc;

use agent_client_protocol::v1::schema::{self as acp, SessionUpdate};
use tokio::sync::{mpsc, oneshot};
use tokio_util::task::AbortOnDropHandle;

use super::calls::Calls;
use super::thread::Thread;
use super::{options, permission, prompt};
use crate::protocol::{
    ApprovalId, EndReason, Event, EventKind, Input, SessionState, Severity, SlashCommand, TodoItem, TodoStatus, TurnId,
};

type Ending = (EndReason, Option<String>);

pub(super) enum Item {
    Event(Box<Event>),
    /// Past events, and who is told when they have been sent.
    History(Vec<Event>, oneshot::Sender<()>),
    /// A prompt waits for the end of this turn.
    Await(TurnId, oneshot::Sender<Ending>),
    /// The client has been given the session.
    Greeted,
    Closed,
}

pub(super) struct Relay {
    thread: Arc<Thread>,
    takes_notices: bool,
    calls: Calls,
    /// Dropping one withdraws its request.
    questions: HashMap<ApprovalId, AbortOnDropHandle<()>>,
    prompts: Vec<(TurnId, oneshot::Sender<Ending>)>,
    last_ended: Option<(TurnId, Ending)>,
    /// The state as the client knows it.
    state: SessionState,
    listing: Option<AbortOnDropHandle<()>>,
}

impl Relay {
    pub fn new(thread: Arc<Thread>, takes_notices: bool) -> Self {
        Self {
            state: SessionState { todo: Vec::new(), ..thread.session.state() },
            calls: Calls::new(thread.session.clone()),
            thread,
            takes_notices,
            questions: HashMap::new(),
            prompts: Vec::new(),
            last_ended: None,
            listing: None,
        }
    }

    pub async fn run(mut self, mut items: mpsc::UnboundedReceiver<Item>) {
        while let Some(item) = items.recv().await {
            match item {
                Item::Event(event) => self.relay(*event).await,
                Item::History(events, done) => {
                    for event in events {
                        self.relay(event).await;
                    }
                    self.show_state(self.thread.session.state());
                    let _ = done.send(());
                }
                Item::Await(turn, done) => self.prompts.push((turn, done)),
                Item::Greeted => self.greet().await,
                Item::Closed => break,
            }
            if let Some((ended, ending)) = &self.last_ended {
                for (_, done) in self.prompts.extract_if(.., |(turn, _)| turn == ended) {
                    let _ = done.send(ending.clone());
                }
            }
        }
    }

    async fn relay(&mut self, Event { turn_id, seq, kind, .. }: Event) {
        let is_past = seq == 0;
        let chunk = |text: String| acp::ContentChunk::new(text.into());
        let update = match kind {
            EventKind::TurnStarted { input: Some(Input { text, .. }), .. }
            | EventKind::Steered { input: Input { text, .. } }
                if is_past =>
            {
                SessionUpdate::UserMessageChunk(chunk(text))
            }
            EventKind::Text { text } => SessionUpdate::AgentMessageChunk(chunk(text)),
            EventKind::Thinking { text } => SessionUpdate::AgentThoughtChunk(chunk(text)),
            EventKind::ToolStarted { call_id, name, arguments, title } => {
                SessionUpdate::ToolCall(self.calls.start(call_id, name, arguments, title))
            }
            EventKind::ToolOutput { call_id, text } => {
                SessionUpdate::ToolCallUpdate(self.calls.output(&call_id, &text))
            }
            EventKind::ToolEnded { call_id, ok, output } => {
                let turn = turn_id.filter(|_| !is_past);
                SessionUpdate::ToolCallUpdate(self.calls.end(&call_id, ok, &output, turn.as_ref()).await)
            }
            EventKind::Approval(approval) if !self.questions.contains_key(&approval.approval_id) => {
                let (id, call) = (approval.approval_id.clone(), self.calls.question(&approval).await);
                let asking = tokio::spawn(permission::ask(self.thread.clone(), approval, call));
                self.questions.insert(id, AbortOnDropHandle::new(asking));
                return;
            }
            EventKind::ApprovalClosed { approval_id } => return drop(self.questions.remove(&approval_id)),
            EventKind::State { state } => return self.show_state(state),
            // ACP cannot take text back, so the reply starts again below this.
            EventKind::Retry { message, .. } => aside(&format!("Trying again: {message}")),
            EventKind::Compacted { .. } => self.notice(Severity::Info, "Older messages were summarised.".into()),
            EventKind::Notice { severity, message } => self.notice(severity, message),
            EventKind::TurnEnded { reason, message, .. } => {
                // A prompt that waits reports an error as its result.
                let is_awaited = self.prompts.iter().any(|(turn, _)| Some(turn) == turn_id.as_ref());
                let said = message.clone().filter(|_| reason != EndReason::Error || !is_awaited);
                self.last_ended = turn_id.map(|turn| (turn, (reason, message)));
                let Some(said) = said else { return };
                aside(&said)
            }
            _ => return,
        };
        self.thread.update(update);
    }

    fn notice(&self, severity: Severity, message: String) -> SessionUpdate {
        let severity = match severity {
            _ if !self.takes_notices => return aside(&message),
            Severity::Error => acp::NoticeSeverity::Error,
            Severity::Warning => acp::NoticeSeverity::Warning,
            Severity::Info | Severity::Hint => acp::NoticeSeverity::Info,
        };
        SessionUpdate::Notice(acp::Notice::new(severity, message))
    }

    /// Sends what has changed.
    fn show_state(&mut self, state: SessionState) {
        let old = std::mem::replace(&mut self.state, state);
        let (thread, new) = (&self.thread, &self.state);
        if new.mode != old.mode {
            thread.update(SessionUpdate::CurrentModeUpdate(acp::CurrentModeUpdate::new(options::name_of(new.mode))));
        }
        if (new.mode, &new.model, new.thinking) != (old.mode, &old.model, old.thinking) {
            thread.update(SessionUpdate::ConfigOptionUpdate(acp::ConfigOptionUpdate::new(thread.choices(new))));
        }
        if let Some(name) = new.name.clone().filter(|_| new.name != old.name) {
            thread.update(SessionUpdate::SessionInfoUpdate(acp::SessionInfoUpdate::new().title(name)));
        }
        if new.todo != old.todo {
            thread.update(SessionUpdate::Plan(acp::Plan::new(new.todo.iter().map(step).collect())));
        }
        if let Some(window) = new.context_window
            && (new.context_tokens, new.usage) != (old.context_tokens, old.usage)
        {
            let cost = new.usage.cost_usd.map(|cost| acp::Cost::new(cost, "USD"));
            thread.update(SessionUpdate::UsageUpdate(acp::UsageUpdate::new(new.context_tokens, window).cost(cost)));
        }
        if new.provider != old.provider {
            self.list_models();
        }
    }

    async fn greet(&mut self) {
        let command = |SlashCommand { name, arguments, description }| {
            let input = (!arguments.is_empty()).then(|| acp::UnstructuredCommandInput::new(arguments));
            acp::AvailableCommand::new(name, description).input(input.map(acp::AvailableCommandInput::Unstructured))
        };
        let commands = self.thread.host.commands().await.unwrap_or_default();
        let offered = commands.into_iter().filter(|it| !prompt::SWITCHES.contains(&&*it.name)).map(command).collect();
        self.thread.update(SessionUpdate::AvailableCommandsUpdate(acp::AvailableCommandsUpdate::new(offered)));
        self.list_models();
    }

    /// Fills the model picker in the background, since that asks the provider.
    fn list_models(&mut self) {
        let Some(provider) = self.state.provider.clone() else { return };
        let thread = self.thread.clone();
        self.listing = Some(AbortOnDropHandle::new(tokio::spawn(async move {
            let listed = thread.host.models(Some(&provider)).await.unwrap_or_default();
            *thread.models.lock() = listed.models.into_iter().map(|it| it.model).collect();
            let choices = thread.choices(&thread.session.state());
            thread.update(SessionUpdate::ConfigOptionUpdate(acp::ConfigOptionUpdate::new(choices)));
        })));
    }
}

/// A paragraph in the reply that is not the model's.
fn aside(text: &str) -> SessionUpdate {
    SessionUpdate::AgentMessageChunk(acp::ContentChunk::new(format!("\n\n> {}\n\n", text.replace('\n', "\n> ")).into()))
}

fn step(item: &TodoItem) -> acp::PlanEntry {
    let status = match item.status {
        TodoStatus::Pending => acp::PlanEntryStatus::Pending,
        TodoStatus::Active => acp::PlanEntryStatus::InProgress,
        TodoStatus::Done => acp::PlanEntryStatus::Completed,
    };
    acp::PlanEntry::new(item.text.clone(), acp::PlanEntryPriority::Medium, status)
}
