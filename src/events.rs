//! A session's one ordered channel to its front end.
//!
//! Pieces of text that arrive while more work is ready to run are merged into one event. None waits for a timer: the
//! merged event leaves as soon as the runtime has nothing else to do, or before the next event of another type.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::protocol::{Event, EventKind, SessionId, Severity, TurnId};

/// Receives every event of every session, in order. It must neither block nor emit.
pub type Sink = Arc<dyn Fn(Event) + Send + Sync>;

/// The sending end. Clones share one sequence.
#[derive(Clone)]
pub struct Events(Arc<Mutex<Channel>>);

struct Channel {
    sink: Sink,
    session: SessionId,
    turn: Option<TurnId>,
    seq: u64,
    /// Text or thinking that has not left yet.
    waiting: Option<EventKind>,
}

impl Events {
    pub fn new(session: SessionId, sink: Sink) -> Self {
        Self(Arc::new(Mutex::new(Channel { sink, session, turn: None, seq: 0, waiting: None })))
    }

    /// Sends an event as part of the running turn, if there is one.
    pub fn emit(&self, kind: EventKind) {
        let mut channel = self.0.lock();
        match (&mut channel.waiting, kind) {
            (Some(EventKind::Text { text: waiting }), EventKind::Text { text })
            | (Some(EventKind::Thinking { text: waiting }), EventKind::Thinking { text }) => waiting.push_str(&text),
            (_, kind @ (EventKind::Text { .. } | EventKind::Thinking { .. })) => {
                channel.flush();
                channel.waiting = Some(kind);
                let events = self.clone();
                tokio::spawn(async move {
                    tokio::task::yield_now().await;
                    events.flush();
                });
            }
            (_, kind) => {
                channel.flush();
                channel.send(kind);
            }
        }
    }

    /// Tells the user something that is not part of the reply.
    pub fn notice(&self, severity: Severity, message: impl Into<String>) {
        self.emit(EventKind::Notice { severity, message: message.into() });
    }

    /// Says which turn later events belong to.
    pub fn set_turn(&self, turn: Option<TurnId>) {
        let mut channel = self.0.lock();
        channel.flush();
        channel.turn = turn;
    }

    /// The turn that is running.
    pub fn turn(&self) -> Option<TurnId> {
        self.0.lock().turn.clone()
    }

    /// Sends what is waiting, and returns the `seq` of the last event.
    pub fn flush(&self) -> u64 {
        let mut channel = self.0.lock();
        channel.flush();
        channel.seq
    }
}

impl Channel {
    fn flush(&mut self) {
        if let Some(kind) = self.waiting.take() {
            self.send(kind);
        }
    }

    fn send(&mut self, kind: EventKind) {
        self.seq += 1;
        (self.sink)(Event { session_id: self.session.clone(), turn_id: self.turn.clone(), seq: self.seq, kind });
    }
}
