//! `write_file`

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{target, text_of};
use crate::edit::Draft;
use crate::seam::{Call, Effect, Tool};
use crate::text::{FileContent, rewrite};
use crate::tools::Kit;
use crate::workspace::offload;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    path: String,
    content: String,
}

pub fn tool(kit: &Arc<Kit>) -> Arc<dyn Tool> {
    let description = "Create a file and its folders, or rewrite one that you have read.";
    kit.tool("write_file", description, Effect::ChangesAndReports, run)
}

async fn run(kit: Arc<Kit>, Arguments { path, content }: Arguments, call: Call) -> Result<String> {
    kit.edits.propose(vec![draft(&kit, &path, content).await?], &call).await
}

/// The base is the text that the model last read, so that what the user has written since is merged, not overwritten.
pub(super) async fn draft(kit: &Kit, name: &str, content: String) -> Result<Draft> {
    ensure!(!name.ends_with('/'), "{name} names a folder. Folders are made with the files in them.");
    let (path, now) = target(kit, name).await?;
    if now.content == FileContent::Missing {
        return Ok(Draft { path, base: FileContent::Missing, new: FileContent::utf8(&content) });
    }
    let current = text_of(name, &now.content)?;
    let base = kit.edits.seen.whole(&path).or_else(|| current.chars().all(char::is_whitespace).then_some(current));
    let base = base.with_context(|| {
        format!(
            "{name} exists, and you have not read it to the end. Read it first, so that nothing is lost, or edit it."
        )
    })?;
    let old = base.clone();
    let new = offload(content.len(), move || rewrite(&old, &content)).await;
    Ok(Draft { path, base: now.content.with_text(base), new: now.content.with_text(new) })
}
