//! Sessions, turns and approvals.

use pilcrow::protocol::method::*;
use pilcrow::protocol::*;

use super::{Server, Value, call, json, say};

/// A turn that has ended.
#[derive(Debug)]
pub struct Turn {
    pub id: TurnId,
    pub reason: EndReason,
    /// Empty if there is none.
    pub message: String,
    pub changed: Vec<String>,
    pub events: Vec<EventKind>,
}

/// How a tool call ended.
#[derive(Debug)]
pub struct Outcome {
    pub ok: bool,
    pub output: String,
}

impl Turn {
    /// Asserts that the turn ended well.
    #[track_caller]
    pub fn done(self) -> Self {
        assert_eq!(self.reason, EndReason::Done, "{}", self.message);
        self
    }

    /// All of the reply.
    pub fn text(&self) -> String {
        self.pick(|event| if let EventKind::Text { text } = event { Some(text.as_str()) } else { None }).concat()
    }

    /// The tool calls, in the order in which they ended.
    pub fn outcomes(&self) -> Vec<Outcome> {
        self.pick(|event| match event {
            EventKind::ToolEnded { ok, output, .. } => Some(Outcome { ok: *ok, output: output.clone() }),
            _ => None,
        })
    }

    /// Each approval, as it was first sent.
    pub fn approvals(&self) -> Vec<Approval> {
        let mut seen = std::collections::HashSet::new();
        self.pick(|event| match event {
            EventKind::Approval(approval) if seen.insert(&approval.approval_id) => Some(approval.clone()),
            _ => None,
        })
    }

    /// The notices, a line each.
    pub fn notices(&self) -> String {
        self.pick(|event| if let EventKind::Notice { message, .. } = event { Some(&**message) } else { None })
            .join("\n")
    }

    pub fn pick<'a, T>(&'a self, pick: impl FnMut(&'a EventKind) -> Option<T>) -> Vec<T> {
        self.events.iter().filter_map(pick).collect()
    }
}

impl Server {
    /// The current session, which is made if there is none.
    #[track_caller]
    pub fn session(&mut self) -> SessionId {
        match &self.session_id {
            Some(id) => id.clone(),
            None => self.new_session(NewParams::default()).session_id,
        }
    }

    /// The parameters of a request about the current session.
    pub fn this_session(&mut self) -> SessionParams {
        SessionParams { session_id: self.session() }
    }

    /// Sends any request about the current session. It must succeed.
    #[track_caller]
    pub fn ask(&mut self, method: &str, mut params: Value) -> Value {
        params["sessionId"] = json!(self.session());
        self.raw(method, params).unwrap()
    }

    /// Makes a session, which becomes the current one.
    #[track_caller]
    pub fn new_session(&mut self, params: NewParams) -> SessionResponse {
        let session = self.request::<SessionNew>(params);
        self.session_id = Some(session.session_id.clone());
        session
    }

    /// Resumes the current session.
    #[track_caller]
    pub fn resume(&mut self) -> SessionResponse {
        let session_id = self.session();
        self.request::<SessionResume>(ResumeParams { session_id, mode: None })
    }

    /// Starts a turn.
    #[track_caller]
    pub fn send(&mut self, text: &str) -> TurnId {
        let session_id = self.session();
        self.request::<TurnSend>(SendParams { session_id, text: text.into(), ..SendParams::default() }).turn_id
    }

    #[track_caller]
    pub fn cancel(&mut self) {
        let session = self.this_session();
        self.request::<TurnCancel>(session);
    }

    #[track_caller]
    pub fn undo(&mut self, turn_id: &TurnId) -> UndoResponse {
        let session_id = self.session();
        self.request::<TurnUndo>(UndoParams { session_id, turn_id: turn_id.clone(), hunks: None })
    }

    /// Runs a turn that must ask nothing.
    #[track_caller]
    pub fn turn(&mut self, text: &str) -> Turn {
        self.send(text);
        self.finish()
    }

    /// Runs a turn, and gives every approval the same answer.
    #[track_caller]
    pub fn turn_answering(&mut self, text: &str, decision: Decision) -> Turn {
        self.send(text);
        self.finish_answering(Some(decision))
    }

    /// Runs a turn in which the model makes one call, and accepts whatever is asked.
    #[track_caller]
    pub fn tool(&mut self, name: &str, arguments: Value) -> Outcome {
        self.model.push([call(name, arguments), say("Done.")]);
        self.turn_answering("Go", Decision::Accept).done().outcomes().pop().expect("the call has a result")
    }

    /// Waits for the current session's turn to end. A new approval fails the test.
    #[track_caller]
    pub fn finish(&mut self) -> Turn {
        self.finish_answering(None)
    }

    /// Waits for the current session's turn to end, and answers new approvals.
    #[track_caller]
    pub fn finish_answering(&mut self, decision: Option<Decision>) -> Turn {
        let session_id = self.session();
        loop {
            let event = self.next_event();
            match event.kind {
                _ if event.session_id != session_id => {}
                EventKind::Approval(approval) if self.is_new(&approval) => {
                    let Some(decision) = decision else { panic!("did not expect to be asked: {}", approval.title) };
                    self.answer(&approval, decision);
                }
                EventKind::TurnEnded { reason, message, changed } => {
                    let events = self.events.iter().filter(|it| it.turn_id == event.turn_id);
                    let events = events.map(|it| it.kind.clone()).collect();
                    return Turn {
                        id: event.turn_id.unwrap(),
                        reason,
                        message: message.unwrap_or_default(),
                        changed,
                        events,
                    };
                }
                _ => {}
            }
        }
    }

    /// Waits for an event of the current session that `pick` takes, passing over the others.
    #[track_caller]
    pub fn wait_for<T>(&mut self, mut pick: impl FnMut(&EventKind) -> Option<T>) -> T {
        let session_id = self.session();
        loop {
            let event = self.next_event();
            if event.session_id == session_id
                && let Some(found) = pick(&event.kind)
            {
                return found;
            }
        }
    }

    /// Waits until the reply, or a command's output, has streamed `part`.
    #[track_caller]
    pub fn wait_for_text(&mut self, part: &str) {
        let mut streamed = String::new();
        self.wait_for(|event| {
            if let EventKind::Text { text } | EventKind::ToolOutput { text, .. } = event {
                streamed += text;
            }
            streamed.contains(part).then_some(())
        });
    }

    /// Waits for the next approval event, new or changed. The end of the turn fails the test.
    #[track_caller]
    pub fn approval(&mut self) -> Approval {
        self.wait_for(|event| match event {
            EventKind::Approval(approval) => Some(approval.clone()),
            EventKind::TurnEnded { .. } => panic!("expected an approval, not {event:?}"),
            _ => None,
        })
    }

    #[track_caller]
    pub fn accept(&self, approval: &Approval) -> AnswerResponse {
        self.answer(approval, Decision::Accept)
    }

    #[track_caller]
    pub fn reject(&self, approval: &Approval) -> AnswerResponse {
        self.answer(approval, Decision::Reject)
    }

    #[track_caller]
    pub fn answer(&self, approval: &Approval, decision: Decision) -> AnswerResponse {
        let approval_id = approval.approval_id.clone();
        self.request::<ApprovalAnswer>(AnswerParams { approval_id, decision, hunks: None, feedback: None })
    }

    /// Decides the hunks with these indexes, counted through all of the approval's files.
    #[track_caller]
    pub fn answer_hunks(&self, approval: &Approval, decision: Decision, indexes: &[usize]) -> AnswerResponse {
        let all: Vec<_> = approval.files.iter().flat_map(|file| &file.hunks).collect();
        let hunks = Some(indexes.iter().map(|&index| all[index].id.clone()).collect());
        let approval_id = approval.approval_id.clone();
        self.request::<ApprovalAnswer>(AnswerParams { approval_id, decision, hunks, feedback: None })
    }

    /// Whether the latest event is the first of this approval.
    fn is_new(&self, approval: &Approval) -> bool {
        let same = |it: &Event| matches!(&it.kind, EventKind::Approval(it) if it.approval_id == approval.approval_id);
        !self.events.iter().rev().skip(1).any(same)
    }
}
