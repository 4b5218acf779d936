//! `move_file`, which also deletes.

use std::sync::Arc;

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{source, vacant};
use crate::edit::{Draft, Proposal};
use crate::seam::{Call, Effect, Tool};
use crate::text::FileContent;
use crate::tools::Kit;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    path: String,
    to: Option<String>,
    delete: Option<bool>,
}

pub fn tool(kit: &Arc<Kit>) -> Arc<dyn Tool> {
    kit.tool("move_file", "Move a file to a new path, or delete it.", Effect::ChangesAndReports, run)
}

async fn run(kit: Arc<Kit>, Arguments { path, to, delete }: Arguments, call: Call) -> Result<String> {
    if to.is_some() == (delete == Some(true)) {
        bail!("Give either `to` or `delete: true`.");
    }
    let (from, content) = source(&kit, &path).await?;
    let mut proposal =
        Proposal::from(vec![Draft { path: from.clone(), base: content.clone(), new: FileContent::Missing }]);
    if let Some(to) = to {
        let to = vacant(&kit, &to).await?;
        proposal.drafts.push(Draft { path: to.clone(), base: FileContent::Missing, new: content });
        proposal.moves.push((from, to));
    }
    kit.edits.propose(proposal, &call).await
}
