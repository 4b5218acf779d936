//! The conversation: an append-only log of entries, and the messages that follow from it.

mod message;

pub use message::*;
