//! Starting and ending turns. A session runs one at a time, in a task of its own.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use futures::FutureExt;
use tokio_util::sync::CancellationToken;

use super::rig::Rig;
use super::{Host, Session, SessionError, slash};
use crate::agent::{Ending, describe_panic};
use crate::conversation::Message;
use crate::protocol::{ConfigureParams, EndReason, Input, Mode, SendParams, Severity, TurnCause, TurnId};

/// Jobs that end this close together are reported together.
const JOB_SETTLING: Duration = Duration::from_millis(100);

/// A prompt as it is shown, and as the model is sent it.
pub(super) type Prompt = (Input, Vec<Message>);

#[derive(Default)]
pub(super) struct Activity {
    running: Option<Running>,
    /// The last turn ended by itself, so a finished job may start another.
    may_wake: bool,
    /// A job has finished during this turn.
    has_news: bool,
    is_closed: bool,
}

struct Running {
    /// `None` for work that is not a turn of the agent.
    turn: Option<TurnId>,
    cancel: CancellationToken,
}

/// The right to be the one thing that a session is doing.
pub(super) struct Claim {
    session: Arc<Session>,
    pub cancel: CancellationToken,
}

impl Host {
    /// Starts a turn, or runs a slash command as one.
    pub async fn send(self: &Arc<Self>, params: SendParams) -> Result<TurnId> {
        let session = self.session(&params.session_id)?;
        ensure!(session.activity.borrow().running.is_none(), SessionError::Busy);
        if let Some(command) = slash::parse(&params) {
            return slash::run_as_turn(self.clone(), session, command, &params);
        }
        // Claimed first, so that a cancel that comes while the attachments are read is not lost.
        let (id, claim) = session.claim_turn()?;
        let rig = session.rig_for(session.place.config()?)?;
        let prompt = session.prompt(&rig.kit, params).await?;
        session.launch(id, claim, TurnCause::User, Some(prompt), false)
    }

    /// Adds a message to the running turn at its next step, or starts a turn with it.
    pub async fn steer(self: &Arc<Self>, params: SendParams) -> Result<TurnId> {
        let session = self.session(&params.session_id)?;
        let Some(turn) = session.running_turn() else { return self.send(params).await };
        if let Some(command) = slash::parse(&params) {
            session.memory.events.notice(Severity::Info, slash::run_beside_turn(self, &session, command).await?);
            return Ok(turn);
        }
        let (input, mut messages) = session.prompt(&session.rig().kit, params).await?;
        // The turn may have ended while the attachments were read.
        let Some(turn) = session.running_turn() else {
            return session.begin(TurnCause::User, Some((input, messages)), false);
        };
        let prompt = messages.pop();
        messages.into_iter().try_for_each(|note| session.memory.queue(note, None))?;
        prompt.map(|prompt| session.memory.queue(prompt, Some(input))).transpose()?;
        Ok(turn)
    }
}

impl Session {
    /// Goes on with no new input.
    pub fn continue_turn(self: &Arc<Self>, ask_again: bool) -> Result<TurnId> {
        ensure!(
            self.memory.read(|it| !it.messages().is_empty()),
            "there is nothing to continue: the session has no turn yet"
        );
        self.begin(TurnCause::Continue, None, ask_again)
    }

    /// Leaves plan mode, and has the model carry out what it proposed.
    pub fn approve_plan(self: &Arc<Self>, mode: Option<Mode>) -> Result<TurnId> {
        let mode = mode.unwrap_or(Mode::Ask);
        ensure!(self.activity.borrow().running.is_none(), SessionError::Busy);
        ensure!(self.gate.mode() == Mode::Plan && self.memory.read(|it| it.has_reply()), "there is no plan to approve");
        ensure!(mode != Mode::Plan, "a plan is carried out in ask or auto mode");
        self.configure(ConfigureParams { mode: Some(mode), ..ConfigureParams::default() })?;
        let input = Input { text: "The plan is approved. Carry it out.".into(), ..Input::default() };
        self.begin(TurnCause::User, Some((input.clone(), vec![Message::User(input.text.into())])), false)
    }

    pub fn cancel(&self) {
        self.activity.borrow().running.iter().for_each(|running| running.cancel.cancel());
    }

    /// Summarises all but the last turn.
    pub async fn compact(self: &Arc<Self>) -> Result<()> {
        self.compact_within(&self.claim(None)?).await
    }

    pub(super) async fn compact_within(self: &Arc<Self>, claim: &Claim) -> Result<()> {
        self.memory.close_interrupted(false)?;
        let compacted =
            claim.cancel.run_until_cancelled(async { self.agent(&claim.cancel).await?.compact().await }).await;
        self.announce();
        compacted.unwrap_or_else(|| Err(anyhow::anyhow!("The compaction was cancelled, and nothing was changed.")))
    }

    pub fn running_turn(&self) -> Option<TurnId> {
        self.activity.borrow().running.as_ref()?.turn.clone()
    }

    /// Ends the turn and the jobs, for good.
    pub(super) async fn stop(&self) {
        self.activity.send_modify(|activity| activity.is_closed = true);
        self.cancel();
        self.rig().commands.kill_all();
        let _ = self.activity.subscribe().wait_for(|activity| activity.running.is_none()).await;
    }

    pub(super) fn claim(self: &Arc<Self>, turn: Option<TurnId>) -> Result<Claim> {
        let cancel = CancellationToken::new();
        let claimed = self.activity.send_if_modified(|activity| {
            let is_free = activity.running.is_none() && !activity.is_closed;
            if is_free {
                activity.running = Some(Running { turn, cancel: cancel.clone() });
            }
            is_free
        });
        ensure!(claimed, SessionError::Busy);
        Ok(Claim { session: self.clone(), cancel })
    }

    fn claim_turn(self: &Arc<Self>) -> Result<(TurnId, Claim)> {
        let id = TurnId::random();
        Ok((id.clone(), self.claim(Some(id))?))
    }

    fn begin(self: &Arc<Self>, cause: TurnCause, prompt: Option<Prompt>, ask_again: bool) -> Result<TurnId> {
        let (id, claim) = self.claim_turn()?;
        self.launch(id, claim, cause, prompt, ask_again)
    }

    /// Stores the turn's input, and only then starts it.
    fn launch(
        self: &Arc<Self>,
        id: TurnId,
        claim: Claim,
        cause: TurnCause,
        prompt: Option<Prompt>,
        ask_again: bool,
    ) -> Result<TurnId> {
        let opening = self.memory.begin(&id, cause, prompt, ask_again)?;
        let (session, turn) = (self.clone(), id.clone());
        let open = move |session: &Self| {
            session.memory.events.set_turn(Some(turn));
            opening.into_iter().for_each(|event| session.memory.events.emit(event));
        };
        // A client learns a turn's id from the response before it sees the events; a job's turn has no response.
        let open = if cause == TurnCause::Job {
            open(self);
            None
        } else {
            Some(open)
        };
        let turn = id.clone();
        tokio::spawn(async move {
            open.into_iter().for_each(|open| open(&session));
            let outcome = AssertUnwindSafe(session.run(&turn, cause, &claim.cancel)).catch_unwind().await;
            let ending = outcome
                .unwrap_or_else(|panic| Err(describe_panic(panic)))
                .unwrap_or_else(|error| Ending::error(&error));
            session.finish(&turn, ending, claim);
        });
        Ok(id)
    }

    async fn run(self: &Arc<Self>, turn: &TurnId, cause: TurnCause, cancel: &CancellationToken) -> Result<Ending> {
        let prepare = async {
            if cause == TurnCause::Job {
                tokio::time::sleep(JOB_SETTLING).await;
            }
            self.agent(cancel).await
        };
        let Some(agent) = cancel.run_until_cancelled(prepare).await.transpose()? else { return Ok(Ending::CANCELLED) };
        self.recall_reads().await;
        self.announce();
        let limit = self.model.config().settings.agent.time_limit;
        let time_up = async {
            match limit.and_then(|seconds| Duration::try_from_secs_f64(seconds.max(0.0)).ok()) {
                Some(limit) => self.gate.working_time(limit).await,
                None => std::future::pending().await,
            }
            format!("Stopped at the time limit of {} s (time_limit).", limit.unwrap_or_default())
        };
        Ok(agent.run(turn, cancel, time_up).await)
    }

    fn finish(self: &Arc<Self>, turn: &TurnId, ending: Ending, claim: Claim) {
        let rig = self.rig();
        let is_done = ending.reason == EndReason::Done;
        self.announce();
        self.memory.end(ending, rig.kit.edits.changed_by(turn).unwrap_or_default());
        self.memory.events.set_turn(None);
        let mut had_news = false;
        self.activity
            .send_modify(|activity| (activity.may_wake, had_news) = (is_done, std::mem::take(&mut activity.has_news)));
        drop(claim);

        // What came too late for this turn starts the next. After a cancel or a guard it waits for the user.
        let has_news = self.keep_job_notes(&rig) && had_news;
        if is_done && self.memory.is_steered() {
            self.wake(TurnCause::Continue);
        } else if is_done && has_news {
            self.wake(TurnCause::Job);
        }
    }

    pub(super) fn on_job_finished(self: &Arc<Self>) {
        let may_wake = self.activity.borrow().may_wake;
        if self.running_turn().is_some() {
            self.activity.send_modify(|activity| activity.has_news = true);
        } else if !(may_wake && self.wake(TurnCause::Job)) {
            self.keep_job_notes(&self.rig());
        }
    }

    /// Stores what finished jobs have to say, for the next request. Returns whether there was anything.
    pub(super) fn keep_job_notes(&self, rig: &Rig) -> bool {
        let note = rig.commands.take_finished();
        note.is_some_and(|note| {
            self.memory.queue(Message::note(&note), None).inspect_err(|error| self.report(error)).is_ok()
        })
    }

    fn wake(self: &Arc<Self>, cause: TurnCause) -> bool {
        self.begin(cause, None, false).inspect_err(|error| self.report(error)).is_ok()
    }

    fn report(&self, error: &anyhow::Error) {
        if !error.is::<SessionError>() {
            self.memory.events.notice(Severity::Error, format!("{error:#}"));
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.session.activity.send_modify(|activity| activity.running = None);
    }
}
