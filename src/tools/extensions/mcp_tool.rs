//! An MCP tool, behind the user's approval.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Result, ensure};
use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::Value;

use crate::config::names_match;
use crate::conversation::{Content, ToolSpec};
use crate::mcp::RemoteTool;
use crate::permission::Verdict;
use crate::protocol::{Approval, Mode};
use crate::seam::{Call, Effect, Tool};
use crate::tools::Kit;

/// The (server, tool) pairs that the user has answered `always` to in this session.
pub(super) type Granted = Arc<Mutex<HashSet<(String, String)>>>;

pub(super) struct McpTool {
    pub remote: RemoteTool,
    pub kit: Arc<Kit>,
    pub granted: Granted,
}

#[async_trait]
impl Tool for McpTool {
    fn spec(&self) -> &ToolSpec {
        &self.remote.spec
    }

    /// A server's claim that a tool only reads cannot be checked.
    fn effect(&self) -> Effect {
        Effect::Changes
    }

    async fn call(&self, arguments: Value, call: &Call) -> Result<Content> {
        self.refuse_in_plan_mode()?;
        self.allow(&arguments, call).await?;
        // The mode may have changed while the user decided.
        self.refuse_in_plan_mode()?;
        self.remote.call(arguments, &*call.progress).await
    }
}

impl McpTool {
    fn refuse_in_plan_mode(&self) -> Result<()> {
        ensure!(self.kit.gate.mode() != Mode::Plan, "MCP tools are refused in plan mode.");
        Ok(())
    }

    async fn allow(&self, arguments: &Value, call: &Call) -> Result<()> {
        let (name, mode) = (&self.remote.spec.name, self.kit.gate.mode());
        let pair = (self.remote.server().to_owned(), self.remote.name.clone());
        let listed = mode == Mode::Auto && names_match(&self.kit.config.settings.extensions.allow_tools, name);
        if listed || self.granted.lock().contains(&pair) {
            return Ok(());
        }
        let approval = Approval {
            call_id: call.id.clone(),
            title: format!("Call {name}"),
            detail: Some(format!("{arguments:#}")),
            always: Some(format!("{name}, for the rest of this session")),
            ..Approval::default()
        };
        if self.kit.gate.ask(approval, &call.cancel).await.allowed()? == Verdict::Always {
            self.granted.lock().insert(pair);
        }
        Ok(())
    }
}
