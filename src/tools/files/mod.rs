//! Tools that read and change single files.

mod apply_patch;
mod edit_file;
mod move_file;
pub mod read_file;
mod write_file;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use ropey::Rope;

use super::Kit;
use crate::seam::Tool;
use crate::text::{FileContent, MAX_LINES};
use crate::workspace::{Access, Snapshot};

/// `patches` is for the models that are trained on `apply_patch`.
pub fn tools(kit: &Arc<Kit>, patches: bool) -> Vec<Arc<dyn Tool>> {
    let editing = if patches { vec![apply_patch::tool(kit)] } else { vec![edit_file::tool(kit), move_file::tool(kit)] };
    [vec![read_file::tool(kit, read_file::Reader::Agent), write_file::tool(kit)], editing].concat()
}

/// The file that a tool means to change, as it is now.
async fn target(kit: &Kit, name: &str) -> Result<(PathBuf, Snapshot)> {
    kit.edits.check_mode()?;
    let path = kit.workspace.resolve(name, Access::Write)?;
    let mut now = kit.workspace.read(&path).await?;
    if now.is_stale() {
        kit.workspace.sync(&[]).await;
        now = kit.workspace.read(&path).await?;
    }
    Ok((path, now))
}

fn text_of(name: &str, content: &FileContent) -> Result<Rope> {
    match content {
        FileContent::Text(text, _) if text.len_lines() > MAX_LINES + 1 => {
            bail!("{name} is over the limit of {MAX_LINES} lines, so it cannot be edited.")
        }
        FileContent::Text(text, _) => Ok(text.clone()),
        FileContent::Missing => bail!("{name} does not exist."),
        FileContent::Bytes(bytes) if bytes.contains(&0) => bail!("{name} is a binary file, so it cannot be edited."),
        FileContent::Bytes(_) => bail!(
            "{name} is not valid UTF-8 and its encoding is unknown, so it was not changed. \
             It can be edited while the user has it open in the editor, in its own encoding."
        ),
    }
}

/// The file that a tool means to delete or move away, with its bytes.
async fn source(kit: &Kit, name: &str) -> Result<(PathBuf, FileContent)> {
    let (path, _) = target(kit, name).await?;
    ensure!(
        !kit.workspace.root().join(name).is_symlink(),
        "{name} is a symbolic link; use run_command to move or remove it."
    );
    if kit.workspace.documents.is_open(&path) {
        kit.edits.before_command().await;
    }
    let now = kit.workspace.read(&path).await?;
    ensure!(now.content != FileContent::Missing, "{name} does not exist.");
    let is_safe = now.disk.is_some() || !is_on_disk(&path) || kit.workspace.editor.services().deletes;
    ensure!(is_safe, "{name} has unsaved changes in the editor. Ask the user to save it first.");
    Ok((path, now.whole().clone()))
}

/// A path at which a tool means to create a file.
async fn vacant(kit: &Kit, name: &str) -> Result<PathBuf> {
    let (path, now) = target(kit, name).await?;
    ensure!(now.content == FileContent::Missing, "{name} already exists.");
    Ok(path)
}

fn is_on_disk(path: &Path) -> bool {
    path.is_absolute() && path.exists()
}
