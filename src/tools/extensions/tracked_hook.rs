//! An `after_tool` hook whose changes join the turn's.
//!
//! Otherwise a formatter's changes would count as the user's, and the edit that it reformatted could not be undone.

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use serde_json::Value;

use crate::conversation::ToolResult;
use crate::hooks::{CommandHook, Hook};
use crate::tools::commands::Commands;

/// After the other tools, a hook is not worth a look at the workspace.
const WRITERS: [&str; 6] = ["edit_file", "write_file", "apply_patch", "move_file", "script_edit", "run_command"];

pub(super) struct TrackedHook {
    pub hook: CommandHook,
    pub commands: Arc<Commands>,
}

#[async_trait]
impl Hook for TrackedHook {
    async fn after_tool(&self, arguments: &Value, result: &ToolResult) -> Result<Option<String>> {
        let running = self.hook.after_tool(arguments, result);
        let may_write = WRITERS.contains(&&*result.name) && self.hook.covers(&result.name);
        if may_write { self.commands.track(running).await } else { running.await }
    }
}
