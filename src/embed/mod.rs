//! The library: the agent loop behind a small interface, for programs that embed it.
//!
//! There is no loop here. This layer chooses a model and a store, runs one turn at a time, and restarts after a crash.

#![warn(missing_docs)]

mod builder;
mod error;
mod event;
mod function;
mod model;
mod store;
mod supervisor;
mod turn;

use std::sync::Arc;

pub use builder::Builder;
pub use error::Error;
pub use event::{Answer, Event, EventStream};
pub use function::ModelCall;
pub use model::Model;
pub use store::Store;
use supervisor::Supervisor;
pub use turn::Turn;

use crate::conversation::{Content, Message};

/// One conversation with a model, which runs one turn at a time. Clones share it.
#[derive(Clone)]
pub struct Agent(Arc<Supervisor>);

impl Agent {
    /// Starts to describe an agent. It has no tools but those that you give it.
    pub fn builder(model: Model) -> Builder {
        Builder::new(model)
    }

    /// A turn that starts with the user's words, and any pictures.
    pub fn send(&self, prompt: impl Into<Content>) -> Turn {
        Turn::new(self.0.clone(), Some(Message::User(prompt.into())))
    }

    /// A turn that starts with an instruction from your program, in the developer's role.
    pub fn instruct(&self, instruction: impl Into<String>) -> Turn {
        Turn::new(self.0.clone(), Some(Message::Developer(instruction.into())))
    }

    /// A turn with no new input: goes on after a deadline, a cancel, a limit, an error or a crash.
    ///
    /// A call that was cut short is not run again. The model is told that it may have run in part.
    pub fn resume(&self) -> Turn {
        Turn::new(self.0.clone(), None)
    }

    /// Stops the running turn, if there is one. It ends with [`Error::Cancelled`], and the next may start at once.
    pub fn cancel(&self) {
        self.0.cancel();
    }

    /// Whether the last turn is unfinished: it is running, or was cut short, perhaps in an earlier process.
    pub fn is_unfinished(&self) -> bool {
        self.0.memory().read(|it| it.interrupted)
    }

    /// The conversation as the model is sent it. After a compaction, a summary stands for its start.
    pub fn messages(&self) -> Vec<Arc<Message>> {
        self.0.memory().read(|it| it.messages().to_vec())
    }
}
