//! Tools that ask the editor's other language servers.

mod diagnostics;
mod navigate;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};

use super::Kit;
use crate::seam::Tool;

/// The tools that this editor can serve.
pub fn tools(kit: &Arc<Kit>) -> Vec<Arc<dyn Tool>> {
    let services = kit.workspace.editor.services();
    let offered =
        [services.diagnostics.then(|| diagnostics::tool(kit)), services.navigation.then(|| navigate::tool(kit))];
    offered.into_iter().flatten().collect()
}

async fn in_time<T>(answer: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(Duration::from_secs(20), answer).await.ok().context("The editor did not answer in 20 s")?
}
