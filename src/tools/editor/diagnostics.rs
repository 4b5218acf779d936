//! `diagnostics`

use std::sync::Arc;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::in_time;
use crate::edit::describe;
use crate::protocol::DiagnosticsParams;
use crate::seam::{Call, Effect, Tool};
use crate::tools::Kit;
use crate::workspace::Access;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    path: Option<String>,
}

pub fn tool(kit: &Arc<Kit>) -> Arc<dyn Tool> {
    kit.tool("diagnostics", "The editor's errors and warnings, for one file or all.", Effect::Reads, run)
}

async fn run(kit: Arc<Kit>, Arguments { path }: Arguments, _: Call) -> Result<String> {
    let workspace = &kit.workspace;
    let path = path.map(|path| workspace.resolve(&path, Access::Read)).transpose()?.filter(|path| !path.is_dir());
    let uris = path.iter().map(|path| workspace.uri(path)).collect();
    let params = DiagnosticsParams { uris, wait_ms: 0, first_wait_ms: kit.config.settings.agent.diagnostics_wait_ms };
    let found = describe(workspace, &in_time(workspace.editor.diagnostics(params)).await?);
    Ok(if found.is_empty() { "No problems reported.".into() } else { found })
}
