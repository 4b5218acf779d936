//! Code that runs at fixed points of a turn.

mod command;
mod program;

use anyhow::Result;
use async_trait::async_trait;
pub use command::{CommandHook, new_prompt};
pub use program::Surroundings;
use serde_json::Value;

use crate::conversation::{Reply, ToolResult};
use crate::seam::Request;

/// Watches or steers the agent. Every method has a default that does nothing.
///
/// An error is shown to the user and the turn goes on, except that an error before a tool denies the call.
#[async_trait]
pub trait Hook: Send + Sync {
    /// Before a session's first request. Returns a note for the model.
    async fn session_start(&self) -> Result<Option<String>> {
        Ok(None)
    }

    /// Before each model request. Returns a note to add to it.
    async fn before_request(&self, _request: Request<'_>) -> Result<Option<String>> {
        Ok(None)
    }

    /// After each model request.
    async fn after_request(&self, _reply: &Reply) -> Result<()> {
        Ok(())
    }

    /// Before each tool call.
    async fn before_tool(&self, _name: &str, _arguments: &Value) -> Result<Ruling> {
        Ok(Ruling::Allow)
    }

    /// After each tool call that ran. Returns text to add to its result.
    async fn after_tool(&self, _arguments: &Value, _result: &ToolResult) -> Result<Option<String>> {
        Ok(None)
    }

    /// When the model has finished. Returns a note that makes it go on instead.
    async fn turn_end(&self, _reply: &Reply) -> Result<Option<String>> {
        Ok(None)
    }
}

/// What a hook says about a tool call.
#[derive(Clone, Debug, PartialEq)]
pub enum Ruling {
    /// No objection. The usual approvals still apply.
    Allow,
    /// The call does not run; the model is given this reason.
    Deny(String),
    /// The call runs with these arguments instead.
    Rewrite(Value),
}
