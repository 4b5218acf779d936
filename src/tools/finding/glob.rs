//! `glob`: the files whose paths match a pattern.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use globset::{GlobBuilder, GlobSet};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::seam::{Effect, Tool};
use crate::search::{self, Entry, Kind, Scope};
use crate::tools::Kit;
use crate::workspace::Access;

const MAX_GLOB_BYTES: usize = 4096;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    pattern: String,
    /// Folder to look in
    path: Option<String>,
}

pub(super) fn tool(kit: &Arc<Kit>) -> Arc<dyn Tool> {
    let description = "Find files by glob, such as *.rs (any depth) or src/**/*.{ts,tsx}. Newest first.";
    kit.tool("glob", description, Effect::Reads, |kit, arguments, _| find(kit, arguments))
}

async fn find(kit: Arc<Kit>, arguments: Arguments) -> Result<String> {
    let scope = scope(&kit, arguments.path.as_deref(), Some(&arguments.pattern))?;
    let found = search::paths(&kit.workspace, scope, &kit.config.settings.search).await?;
    Ok(super::answer(&kit, found).await)
}

/// The files under `path` that match `glob`, or with a leading `!` those that do not.
///
/// As in `.gitignore`, a glob with no `/` is matched against names at any depth. One with a `/` is matched against the
/// path from `path`, or else from the workspace folder, since models mean either.
pub(super) fn scope(kit: &Kit, path: Option<&str>, glob: Option<&str>) -> Result<Scope> {
    let mut starts = super::starts(kit, path)?;
    let ignored = kit.config.settings.search.ignored;
    let is_file = |entry: &Entry| entry.kind == Kind::File || (entry.kind == Kind::Link && entry.path.is_file());
    let Some(glob) = glob.filter(|glob| !glob.is_empty()) else {
        return Ok(Scope::of_project(starts, ignored, is_file));
    };
    ensure!(glob.len() <= MAX_GLOB_BYTES, "the glob is over {MAX_GLOB_BYTES} bytes long");
    let (wanted, mut glob) = glob.strip_prefix('!').map_or((true, glob), |glob| (false, glob));
    let has_folder = glob.trim_end_matches('/').contains('/');
    let mut roots = if path.is_some() { kit.workspace.roots().to_vec() } else { Vec::new() };

    // Starting in the folder that the glob spells out is quicker, and reaches one that is ignored.
    for (slash, _) in glob.rmatch_indices('/').filter(|_| wanted && has_folder) {
        let inside = folders_named(kit, &starts, &glob[..=slash])?;
        if !inside.is_empty() {
            (starts, glob, roots) = (inside, &glob[slash + 1..], Vec::new());
            break;
        }
    }
    let matcher = compile(glob.trim_start_matches("./"), has_folder)?;
    Ok(Scope::of_project(starts, ignored, move |entry| {
        let from_roots = roots.iter().filter_map(|root| entry.path.strip_prefix(root).ok());
        from_roots.chain([entry.relative]).any(|path| matcher.is_match(path)) == wanted && is_file(entry)
    }))
}

/// The folders that `name`, read as a plain path, leads to from each start. `app/[id]/` is often one.
fn folders_named(kit: &Kit, starts: &[PathBuf], name: &str) -> Result<Vec<PathBuf>> {
    let folders = starts.iter().map(|start| start.join(name)).filter(|folder| folder.is_dir());
    let (mut allowed, mut refusal) = (Vec::new(), None);
    for folder in folders {
        match kit.workspace.resolve(&folder.to_string_lossy(), Access::Read) {
            Ok(folder) if !allowed.contains(&folder) => allowed.push(folder),
            other => refusal = refusal.or(other.err()),
        }
    }
    refusal.filter(|_| allowed.is_empty()).map_or(Ok(allowed), Err)
}

fn compile(glob: &str, anchored: bool) -> Result<GlobSet> {
    let any_depth = if anchored { "" } else { "**/" };
    let contents = if glob.is_empty() || glob.ends_with('/') { "**" } else { "" };
    let glob = GlobBuilder::new(&format!("{any_depth}{glob}{contents}")).literal_separator(true).build()?;
    Ok(GlobSet::new([glob])?)
}
