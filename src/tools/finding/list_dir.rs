//! `list_dir`: what one folder holds.

use std::sync::Arc;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::seam::{Effect, Tool};
use crate::search::listing;
use crate::tools::Kit;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    path: Option<String>,
}

pub(super) fn tool(kit: &Arc<Kit>) -> Arc<dyn Tool> {
    kit.tool("list_dir", "List a folder (default: the workspace).", Effect::Reads, |kit, arguments, _| {
        list(kit, arguments)
    })
}

async fn list(kit: Arc<Kit>, arguments: Arguments) -> Result<String> {
    let folders = super::starts(&kit, arguments.path.as_deref())?;
    if let [folder] = &folders[..] {
        return listing(&kit.workspace, folder).await;
    }
    let mut sections = Vec::new();
    for folder in &folders {
        let rows = listing(&kit.workspace, folder).await.unwrap_or_else(|error| format!("{error:#}"));
        sections.push(format!("In {}:\n{rows}", kit.workspace.display(folder)));
    }
    Ok(sections.join("\n\n"))
}
