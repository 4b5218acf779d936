//! `search`: the lines that match a regular expression.

use std::sync::Arc;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::seam::{Effect, Tool};
use crate::search::{self, Query};
use crate::tools::Kit;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    pattern: String,
    /// File or folder
    path: Option<String>,
    /// Only these files, such as *.py
    glob: Option<String>,
}

pub(super) fn tool(kit: &Arc<Kit>) -> Arc<dyn Tool> {
    let description = "Find lines by ripgrep regex; (?i) ignores case. Skips git-ignored files.";
    kit.tool("search", description, Effect::Reads, |kit, arguments, _| find(kit, arguments))
}

async fn find(kit: Arc<Kit>, arguments: Arguments) -> Result<String> {
    let mut scope = super::glob::scope(&kit, arguments.path.as_deref(), arguments.glob.as_deref())?;
    if [&arguments.path, &arguments.glob].into_iter().flatten().all(String::is_empty) {
        scope.starts.extend(kit.workspace.untitled().into_iter().map(|(name, _)| name));
    }
    // CR is part of a line's end, unless it is what is being looked for.
    let crlf = !["\r", r"\r", r"\x0d", r"\x0D"].iter().any(|spelling| arguments.pattern.contains(spelling));
    let query = Query { patterns: vec![arguments.pattern], crlf, ..Query::default() };
    let found = search::text(&kit.workspace, scope, query, &kit.config.settings.search).await?;
    Ok(super::answer(&kit, found).await)
}
