//! The ways in which a turn ends.

use std::any::Any;

use crate::conversation::{Reply, Stop};
use crate::protocol::EndReason;

/// How a turn ended.
#[derive(Clone, Debug, PartialEq)]
pub struct Ending {
    pub reason: EndReason,
    pub message: Option<String>,
    /// The error was a panic.
    pub panicked: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("internal error (a panic): {0}")]
struct Panic(String);

impl Ending {
    pub const CANCELLED: Self = Self { reason: EndReason::Cancelled, message: None, panicked: false };
    pub const DONE: Self = Self { reason: EndReason::Done, message: None, panicked: false };

    pub fn error(error: &anyhow::Error) -> Self {
        Self { reason: EndReason::Error, message: Some(format!("{error:#}")), panicked: error.is::<Panic>() }
    }

    pub(super) fn guard(why: &str) -> Self {
        Self {
            reason: EndReason::Guard,
            message: Some(format!("{why} Nothing is lost: continue the turn to go on.")),
            ..Self::DONE
        }
    }

    pub(super) fn after(reply: &Reply) -> Self {
        let message = match reply.stop {
            Stop::Length => {
                Some("The reply was cut off at the output limit (max_output_tokens). Continue the turn for more.")
            }
            Stop::Refusal => Some("The model declined to go on."),
            _ => reply.text().trim().is_empty().then_some("The model ended its turn without a reply."),
        };
        Self { message: message.map(str::to_owned), ..Self::DONE }
    }
}

pub fn describe_panic(panic: Box<dyn Any + Send>) -> anyhow::Error {
    let text = panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
    Panic(text.unwrap_or("no message").to_owned()).into()
}
