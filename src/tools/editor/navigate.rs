//! `navigate`

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;

use super::in_time;
use crate::protocol::{Location, NavigateParams, Navigation, Position};
use crate::seam::{Call, Effect, Tool};
use crate::text::clip;
use crate::tools::Kit;
use crate::workspace::{Access, Workspace, paths};

const MAX_LOCATIONS: usize = 100;

/// A model counts columns badly, so it names the symbol instead.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    kind: Navigation,
    path: Option<String>,
    line: Option<usize>,
    symbol: Option<String>,
}

pub fn tool(kit: &Arc<Kit>) -> Arc<dyn Tool> {
    let description = "Ask the language server about a symbol on a line of a file. \
                       `symbols` outlines a file, or with no path searches the workspace.";
    kit.tool("navigate", description, Effect::Reads, run)
}

async fn run(kit: Arc<Kit>, Arguments { kind, path, line, symbol }: Arguments, _: Call) -> Result<String> {
    let workspace = &kit.workspace;
    let path = path.map(|path| workspace.resolve(&path, Access::Read)).transpose()?;
    let position = match (kind, &path, &symbol) {
        (Navigation::Symbols, ..) => None,
        (_, Some(path), Some(symbol)) => Some(locate(workspace, path, line, symbol).await?),
        _ => bail!("Give `path` and `symbol`, and `line` if it is not the symbol's first use."),
    };
    let query = symbol.filter(|_| kind == Navigation::Symbols);
    let params = NavigateParams { kind, uri: path.map(|path| workspace.uri(&path)), position, query };
    let found = in_time(workspace.editor.navigate(params)).await?;

    let mut lines: Vec<_> = found.text.into_iter().filter(|text| !text.is_empty()).collect();
    for location in found.locations.iter().take(MAX_LOCATIONS) {
        lines.extend(show(workspace, location).await);
    }
    if found.locations.len() > MAX_LOCATIONS {
        lines.push(format!("[{} more]", found.locations.len() - MAX_LOCATIONS));
    }
    Ok(if lines.is_empty() { "Nothing found.".into() } else { lines.join("\n") })
}

/// The position of the first whole-word `symbol` on the line, or in the file.
async fn locate(workspace: &Workspace, path: &Path, line: Option<usize>, symbol: &str) -> Result<Position> {
    let now = workspace.read(path).await?;
    let text = now.shown().context("That is not a text file.")?;
    let index = line.map(|line| line.saturating_sub(1));
    let within = index
        .map_or(Some(text.slice(..)), |index| text.get_line(index))
        .context("The file has no such line.")?
        .to_string();
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let mut starts = within.match_indices(symbol).map(|(at, _)| at);
    let start =
        starts.find(|&at| !within[..at].ends_with(is_word) && !within[at + symbol.len()..].starts_with(is_word));
    let start = start.with_context(|| format!("`{symbol}` is not there: {}", clip(within.trim(), 200)))?;
    // In `a.b` or `a::b`, it is `b` that is meant.
    let last_part = symbol.trim_end_matches(|it| !is_word(it)).trim_end_matches(is_word).len();
    Ok(workspace.documents.encoding.position(text, text.line_to_byte(index.unwrap_or(0)) + start + last_part))
}

/// A place outside the workspace is named but not quoted, and one in a secret file is left out.
async fn show(workspace: &Workspace, Location { uri, range, name }: &Location) -> Option<String> {
    let path = paths::from_uri(uri).unwrap_or_else(|| uri.into());
    let line = range.start.line as usize;
    let (path, text) = match workspace.resolve(uri, Access::Read) {
        Ok(path) if name.is_none() => {
            let now = workspace.read(&path).await.ok();
            (path, now.and_then(|now| Some(now.content.text()?.get_line(line)?.to_string())))
        }
        Ok(path) => (path, name.clone()),
        Err(_) if workspace.is_secret(&path) => return None,
        Err(_) => (path, name.clone()),
    };
    Some(format!("{}:{}: {}", workspace.display(&path), line + 1, clip(text.unwrap_or_default().trim(), 200)))
}
