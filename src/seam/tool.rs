//! A tool, as the agent sees it.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::conversation::{Content, ToolSpec};
use crate::protocol::{CallId, TurnId};

/// Something that the model can call.
#[async_trait]
pub trait Tool: Send + Sync {
    /// Its name, description and schema.
    fn spec(&self) -> &ToolSpec;

    /// How its calls are scheduled and stopped.
    fn effect(&self) -> Effect;

    /// Runs one call. An error's text, with its causes, is what the model is told.
    async fn call(&self, arguments: Value, call: &Call) -> anyhow::Result<Content>;
}

/// What a tool does to the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Only reads. Calls run side by side, and a cancel drops them.
    Reads,
    /// Changes something. Calls run alone and in order, and a cancel drops them.
    Changes,
    /// Like `Changes`, but a cancel waits: the tool watches [`Call::cancel`], stops promptly and says how far it got.
    ChangesAndReports,
}

/// What a tool knows about the call that it serves.
#[derive(Clone)]
pub struct Call {
    /// The call's id.
    pub id: CallId,
    /// The turn that it belongs to.
    pub turn: TurnId,
    /// Fires when the turn is stopped.
    pub cancel: CancellationToken,
    /// Shows the user a piece of output while the call runs.
    pub progress: Arc<dyn Fn(&str) + Send + Sync>,
}
