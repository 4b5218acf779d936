//! Runs an agent's turns: one at a time, within a deadline, and again from the store after a crash.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;
use tokio::sync::{OnceCell, mpsc};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::model::Connected;
use super::{Answer, Builder, Error, Event};
use crate::agent::{Agent, Ending, Memory};
use crate::conversation::{Entry, Message, Prefix};
use crate::events::Events;
use crate::protocol::{self, EndReason, Input, Role, SessionId, TurnCause, TurnId, Usage};
use crate::store::Log;
use crate::workspace::in_thread;

/// How long a cancelled tool gets to say how far it got, before it is dropped.
const GRACE: Duration = Duration::from_secs(5);

type Listener = mpsc::UnboundedSender<Result<Event, Error>>;
type WeakListener = mpsc::WeakUnboundedSender<Result<Event, Error>>;

pub(super) struct Supervisor {
    plan: Builder,
    log: Option<Arc<Log>>,
    memory: Mutex<Arc<Memory>>,
    model: OnceCell<Connected>,
    /// Weak, so that a stream ends when its turn's task does, however that ends.
    listener: Arc<Mutex<Option<WeakListener>>>,
    latest: Mutex<Option<Claim>>,
}

/// One turn's hold on the agent.
#[derive(Clone, Default)]
struct Claim {
    /// Fires when the turn is told to stop, or ends. From then on another is accepted.
    cancel: CancellationToken,
    /// Fires when it has ended. The next turn waits for this.
    ended: CancellationToken,
}

impl Supervisor {
    pub fn new(plan: Builder, log: Option<Log>) -> Result<Self> {
        let listener = Arc::<Mutex<Option<WeakListener>>>::default();
        let current = listener.clone();
        let relay = move |event: protocol::Event| {
            if let Some((listener, event)) =
                current.lock().as_ref().and_then(WeakListener::upgrade).zip(Event::of(event.kind))
            {
                let _ = listener.send(Ok(event));
            }
        };
        let log = log.map(Arc::new);
        let memory = Memory::open(log.clone(), Events::new(SessionId::default(), Arc::new(relay)))?;
        Ok(Self { plan, log, memory: Arc::new(memory).into(), model: OnceCell::new(), listener, latest: None.into() })
    }

    pub fn memory(&self) -> Arc<Memory> {
        self.memory.lock().clone()
    }

    pub fn cancel(&self) {
        self.latest.lock().iter().for_each(|claim| claim.cancel.cancel());
    }

    /// Starts a turn in a task of its own, and returns what cancels it.
    pub fn start(
        self: Arc<Self>,
        prompt: Option<Message>,
        deadline: Duration,
        listener: Listener,
    ) -> Result<CancellationToken, Error> {
        let claim = Claim::default();
        let previous = match &mut *self.latest.lock() {
            Some(running) if !running.cancel.is_cancelled() => return Err(Error::Busy),
            latest => latest.replace(claim.clone()),
        };
        let cancel = claim.cancel.clone();
        // These free the agent even if the task is dropped with its runtime.
        let release = (claim.cancel.clone().drop_guard(), claim.ended.drop_guard());
        let turn = async move {
            if let Some(previous) = previous {
                previous.ended.cancelled().await;
            }
            *self.listener.lock() = Some(listener.downgrade());
            let outcome = self.run_within(deadline, prompt, &claim.cancel, &listener).await;
            self.memory().events.flush();
            // Whoever gets the outcome may at once start a turn, or drop the agent and open its conversation anew.
            drop((self, release));
            let _ = listener.send(outcome.map(Event::Done));
        };
        tokio::spawn(turn.in_current_span());
        Ok(cancel)
    }

    async fn run_within(
        &self,
        deadline: Duration,
        prompt: Option<Message>,
        cancel: &CancellationToken,
        listener: &Listener,
    ) -> Result<Answer, Error> {
        let mut is_late = false;
        let give_up = async {
            is_late = tokio::time::timeout(deadline, cancel.cancelled()).await.is_err();
            cancel.cancel();
            tokio::time::sleep(GRACE).await;
        };
        let outcome = tokio::select! {
            biased;
            // The next turn answers the calls that this leaves open, as it does after a kill.
            () = give_up => Err(Error::Cancelled),
            outcome = self.supervise(prompt, cancel, listener) => outcome,
        };
        outcome.map_err(|error| if is_late && error == Error::Cancelled { Error::Deadline(deadline) } else { error })
    }

    async fn supervise(
        &self,
        mut prompt: Option<Message>,
        cancel: &CancellationToken,
        listener: &Listener,
    ) -> Result<Answer, Error> {
        if prompt.is_none() && self.memory().read(|it| it.messages().is_empty()) {
            return Err(Error::Invalid("there is nothing to resume: the agent has had no turn yet".into()));
        }
        let (mut usage, mut restarts) = (Usage::default(), 0);
        loop {
            let (memory, id) = (self.memory(), TurnId::random());
            let cause = if prompt.is_some() { TurnCause::User } else { TurnCause::Continue };
            let opening = prompt.take().map(|message| (shown(&message), vec![message]));
            memory.begin(&id, cause, opening, false).map_err(Error::failed)?;
            let ending = match cancel.run_until_cancelled(self.agent(memory.clone(), usage)).await {
                Some(Ok(agent)) => agent.run(&id, cancel, std::future::pending()).await,
                Some(Err(error)) => Ending::error(&error),
                None => Ending::CANCELLED,
            };
            usage += memory.read(|it| it.turn_usage);
            let Ending { reason, message, panicked } = ending.clone();
            memory.end(ending, Vec::new());

            let cause = message.unwrap_or_default();
            match reason {
                EndReason::Error if panicked => {}
                EndReason::Error => return Err(Error::Failed(cause)),
                EndReason::Guard => return Err(Error::Limit(cause)),
                EndReason::Cancelled => return Err(Error::Cancelled),
                EndReason::Done => {
                    let last = memory.read(|it| it.last_reply().map(|reply| (reply.text(), reply.stop)));
                    let (text, stop) = last.unwrap_or_default();
                    return Ok(Answer { text, stop, usage });
                }
            }
            if restarts == self.plan.max_restarts {
                return Err(Error::Crashed { restarts, cause });
            }
            restarts += 1;
            tracing::warn!(restarts, "restarting an agent that crashed");
            self.reload().await.map_err(Error::failed)?;
            let _ = listener.send(Ok(Event::Restarted(cause)));
        }
    }

    /// The loop's agent, with the conversation's prefix in place and what is left of the turn's budgets.
    async fn agent(&self, memory: Arc<Memory>, used: Usage) -> Result<Agent> {
        let Builder { model, system, tools, hooks, thinking, limits, .. } = &self.plan;
        let Connected { provider, name, context_window } =
            self.model.get_or_try_init(|| model.connect()).await?.clone();
        let specs = tools.iter().map(|tool| tool.spec());
        let is_current =
            |it: &Arc<Prefix>| it.system == *system && it.model == name && it.tools.iter().eq(specs.clone());
        if !memory.read(|it| it.prefix().is_some_and(is_current)) {
            let prefix = Prefix { system: system.clone(), tools: specs.cloned().collect(), model: name };
            memory.append([Entry::Prefix(Arc::new(prefix))])?;
        }
        let mut limits = limits.clone();
        limits.tokens = limits.tokens.map(|tokens| tokens.saturating_sub(used.total()));
        limits.cost_usd = limits.cost_usd.map(|usd| usd - used.cost_usd.unwrap_or(0.0));
        let (tools, hooks) = (tools.clone(), hooks.clone());
        Ok(Agent { memory, provider, tools, hooks, filter: None, limits, thinking: *thinking, context_window })
    }

    /// Reads the conversation back from its store. Without a file, the memory is the store: it takes entries whole.
    async fn reload(&self) -> Result<()> {
        if let Some(log) = self.log.clone() {
            let events = self.memory().events.clone();
            let memory = in_thread(|| Memory::open(Some(log), events)).await?;
            *self.memory.lock() = Arc::new(memory);
        }
        Ok(())
    }
}

/// What a store lists a turn by. The message itself holds the whole text.
fn shown(prompt: &Message) -> Input {
    const MAX_BYTES: usize = 200;
    let (role, text) = match prompt {
        Message::User(content) => (Role::User, content.text.as_str()),
        Message::Developer(text) => (Role::Developer, text.as_str()),
        _ => Default::default(),
    };
    Input { role, text: crate::text::clip(text, MAX_BYTES), attachments: Vec::new() }
}
