//! `edit_file`

use std::sync::Arc;

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{target, text_of};
use crate::edit::Draft;
use crate::seam::{Call, Effect, Tool};
use crate::text::{Occurrences, replace};
use crate::tools::Kit;
use crate::workspace::offload;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    path: String,
    old_text: String,
    new_text: String,
    replace_all: Option<bool>,
}

pub fn tool(kit: &Arc<Kit>) -> Arc<dyn Tool> {
    let description = "Replace old_text, which must match exactly one place in the file, with new_text.";
    kit.tool("edit_file", description, Effect::ChangesAndReports, run)
}

async fn run(
    kit: Arc<Kit>,
    Arguments { path: name, old_text, new_text, replace_all }: Arguments,
    call: Call,
) -> Result<String> {
    let (path, now) = target(&kit, &name).await?;
    let text = text_of(&name, &now.content)?;
    let occurrences = if replace_all == Some(true) { Occurrences::All } else { Occurrences::OnlyOne };
    let replaced = offload(text.len_bytes(), move || replace(&text, &old_text, &new_text, occurrences)).await;
    let new = now.content.with_text(replaced.with_context(|| format!("{name} was not changed"))?);
    kit.edits.propose(vec![Draft { path, base: now.content, new }], &call).await
}
