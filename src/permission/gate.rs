//! A session's mode and its open approvals.
//!
//! An approval is open for exactly as long as its [`Question`] lives, so a call that is dropped, or that panics,
//! closes its approval.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::events::Events;
use crate::protocol::{AnswerParams, AnswerResponse, Approval, ApprovalId, ApprovalKind, Decision, EventKind, Mode};

pub struct Gate {
    events: Events,
    mode: Mutex<Mode>,
    /// The user has answered `always` to an edit since they last chose a mode.
    accepts_edits: AtomicBool,
    open: Mutex<Vec<Open>>,
    /// Whether any approval is open.
    deciding: watch::Sender<bool>,
    on_open: OnceLock<Box<dyn Fn(ApprovalKind) + Send + Sync>>,
}

struct Open {
    approval: Approval,
    answers: mpsc::UnboundedSender<Answer>,
}

/// An open approval, held by the call that waits for it.
pub struct Question {
    gate: Arc<Gate>,
    id: ApprovalId,
    answers: mpsc::UnboundedReceiver<Answer>,
}

/// An answer, with the way to tell its sender what came of it.
pub struct Answer {
    pub params: AnswerParams,
    pub reply: oneshot::Sender<Result<AnswerResponse>>,
}

/// What came of a yes-or-no question.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Once,
    Always,
    Rejected { feedback: Option<String> },
    Cancelled,
}

impl Gate {
    pub fn new(events: Events, mode: Mode) -> Arc<Self> {
        Arc::new(Self {
            events,
            mode: Mutex::new(mode),
            accepts_edits: AtomicBool::new(false),
            open: Mutex::default(),
            deciding: watch::Sender::new(false),
            on_open: OnceLock::new(),
        })
    }

    /// Sets what is called just before each approval is shown.
    pub fn on_open(&self, callback: impl Fn(ApprovalKind) + Send + Sync + 'static) {
        let _ = self.on_open.set(Box::new(callback));
    }

    pub fn mode(&self) -> Mode {
        *self.mode.lock()
    }

    pub fn set_mode(&self, mode: Mode) {
        *self.mode.lock() = mode;
        self.accepts_edits.store(false, Ordering::Relaxed);
    }

    /// Whether an ordinary edit waits for the user.
    pub fn reviews_edits(&self) -> bool {
        self.mode() == Mode::Ask && !self.accepts_edits.load(Ordering::Relaxed)
    }

    pub fn accept_all_edits(&self) {
        self.accepts_edits.store(true, Ordering::Relaxed);
    }

    /// Asks a yes-or-no question. The approval's id is filled in here.
    pub async fn ask(self: &Arc<Self>, approval: Approval, cancel: &CancellationToken) -> Verdict {
        let mut question = self.open(approval);
        let Some(Answer { params, reply }) = cancel.run_until_cancelled(question.answer()).await else {
            return Verdict::Cancelled;
        };
        let _ = reply.send(Ok(AnswerResponse::default()));
        match params.decision {
            Decision::Accept => Verdict::Once,
            Decision::Always => Verdict::Always,
            Decision::Reject => Verdict::Rejected { feedback: params.feedback },
        }
    }

    /// Opens an approval that may change, and be answered more than once. Its id is filled in here.
    pub fn open(self: &Arc<Self>, approval: Approval) -> Question {
        self.on_open.get().inspect(|callback| callback(approval.kind));
        let id = ApprovalId::random();
        let approval = Approval { approval_id: id.clone(), ..approval };
        let (sender, answers) = mpsc::unbounded_channel();
        self.open.lock().push(Open { approval: approval.clone(), answers: sender });
        self.deciding.send_replace(true);
        self.events.emit(EventKind::Approval(approval));
        Question { gate: self.clone(), id, answers }
    }

    /// The open approvals, oldest first.
    pub fn approvals(&self) -> Vec<Approval> {
        self.open.lock().iter().map(|open| open.approval.clone()).collect()
    }

    pub fn is_open(&self, id: &ApprovalId) -> bool {
        self.open.lock().iter().any(|open| open.approval.approval_id == *id)
    }

    /// Passes an answer to the call that waits for it, and returns what came of it.
    pub async fn answer(&self, params: AnswerParams) -> Result<AnswerResponse> {
        let id = params.approval_id.clone();
        let (reply, outcome) = oneshot::channel();
        let answer = Answer { params, reply };
        match self.open.lock().iter().find(|open| open.approval.approval_id == id) {
            Some(open) => drop(open.answers.send(answer)),
            None => drop(answer),
        }
        outcome.await.ok().with_context(|| format!("approval {id} is not open: it was answered, or its turn ended"))?
    }

    /// Returns once `limit` has passed, not counting the time in which a person is deciding.
    pub async fn working_time(&self, mut limit: Duration) {
        let mut deciding = self.deciding.subscribe();
        loop {
            let _ = deciding.wait_for(|deciding| !deciding).await;
            let started = Instant::now();
            if tokio::time::timeout(limit, deciding.wait_for(|deciding| *deciding)).await.is_err() {
                return;
            }
            limit = limit.saturating_sub(started.elapsed());
        }
    }
}

impl Question {
    /// The next answer. Safe to drop and call again.
    pub async fn answer(&mut self) -> Answer {
        self.answers.recv().await.expect("the gate holds the sender for as long as the question lives")
    }

    /// Sends the approval again, if it differs from what was last sent.
    pub fn update(&self, approval: Approval) {
        let approval = Approval { approval_id: self.id.clone(), ..approval };
        let mut all = self.gate.open.lock();
        if let Some(open) =
            all.iter_mut().find(|open| open.approval.approval_id == self.id && open.approval != approval)
        {
            open.approval = approval.clone();
            drop(all);
            self.gate.events.emit(EventKind::Approval(approval));
        }
    }
}

impl Drop for Question {
    fn drop(&mut self) {
        let mut open = self.gate.open.lock();
        open.retain(|open| open.approval.approval_id != self.id);
        self.gate.deciding.send_replace(!open.is_empty());
        drop(open);
        self.gate.events.emit(EventKind::ApprovalClosed { approval_id: self.id.clone() });
    }
}

impl Verdict {
    /// The verdict if it allows the call, else the error that the model is given.
    pub fn allowed(self) -> Result<Self> {
        match self {
            Self::Once | Self::Always => Ok(self),
            Self::Rejected { feedback: Some(why) } => anyhow::bail!("The user rejected this, and said: {why}"),
            Self::Rejected { feedback: None } => anyhow::bail!("The user rejected this. It did not run."),
            Self::Cancelled => anyhow::bail!("Cancelled before it ran."),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn the_clock_stops_while_a_person_decides() {
        let (gate, start) = (Gate::new(Events::new("s".into(), Arc::new(drop)), Mode::Ask), Instant::now());
        let person = async {
            tokio::time::sleep(Duration::from_secs(4)).await;
            let _question = gate.open(Approval::default());
            tokio::time::sleep(Duration::from_secs(100)).await;
        };
        tokio::join!(gate.working_time(Duration::from_secs(10)), person);
        assert_eq!(start.elapsed().as_secs(), 110);
    }
}
