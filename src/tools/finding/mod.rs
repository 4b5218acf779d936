//! Tools that find files and text, and the shell commands that are answered in the same way.

mod glob;
mod list_dir;
pub mod route;
mod search;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
pub(super) use route::route;

use super::Kit;
use crate::seam::Tool;
use crate::search::Found;
use crate::workspace::Access;

/// `list_dir`, `glob` and `search`.
pub(crate) fn tools(kit: &Arc<Kit>) -> Vec<Arc<dyn Tool>> {
    vec![list_dir::tool(kit), glob::tool(kit), search::tool(kit)]
}

/// The place that a tool's `path` names, or every workspace folder if it has none.
fn starts(kit: &Kit, path: Option<&str>) -> Result<Vec<PathBuf>> {
    match path.filter(|path| !path.is_empty()) {
        Some(path) => Ok(vec![kit.workspace.resolve(path, Access::Read)?]),
        None => Ok(kit.workspace.roots().to_vec()),
    }
}

/// What the model is told. A result that is over a cap is kept whole in a spill file.
async fn answer(kit: &Arc<Kit>, found: Found) -> String {
    let kit = kit.clone();
    crate::workspace::offload(found.size(), move || found.render(|all| kit.spill.keep(&kit.mask.apply(all.to_owned()))))
        .await
}
