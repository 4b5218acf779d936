//! What one folder holds.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::stop::{self, Stop};
use super::{Filter, Ignore, Kind, one_line, shown};
use crate::workspace::Workspace;

const MAX_ENTRIES: usize = 500;
const TIME_LIMIT: Duration = Duration::from_secs(30);

/// One row an entry of a resolved folder: folders first, with a `/`, and a word on whatever is not a plain file.
pub async fn listing(workspace: &Arc<Workspace>, folder: &Path) -> Result<String> {
    let (workspace, folder) = (workspace.clone(), folder.to_owned());
    stop::run(TIME_LIMIT, move |stop| list(&workspace, &folder, stop)).await
}

fn list(workspace: &Workspace, folder: &Path, stop: &Stop) -> Result<String> {
    let unsaved = workspace.unsaved();
    let mut entries = BTreeMap::new();
    for mut parts in unsaved.iter().filter_map(|(path, _)| Some(path.strip_prefix(folder).ok()?.iter())) {
        let Some(name) = parts.next() else { bail!("{} is a file, not a folder", shown(workspace, folder)) };
        entries.insert(name.to_owned(), if parts.next().is_some() { Kind::Folder } else { Kind::File });
    }
    match folder.read_dir() {
        Ok(on_disk) => {
            for entry in on_disk.flatten() {
                anyhow::ensure!(!stop.is_set(), "{} takes too long to list", shown(workspace, folder));
                entries.insert(entry.file_name(), entry.file_type().map_or(Kind::Special, Kind::from));
            }
        }
        Err(error) => match error.kind() {
            ErrorKind::NotFound if !entries.is_empty() => {}
            ErrorKind::NotFound => bail!("{} does not exist", shown(workspace, folder)),
            ErrorKind::NotADirectory => bail!("{} is a file, not a folder", shown(workspace, folder)),
            _ => return Err(error).with_context(|| format!("cannot list {}", shown(workspace, folder))),
        },
    }
    if entries.is_empty() {
        return Ok(format!("{} is empty.", shown(workspace, folder)));
    }

    let mut entries = Vec::from_iter(entries);
    entries.sort_by_key(|(_, kind)| *kind != Kind::Folder);
    let filter = Filter { ignore: Ignore::Always, ..Filter::default() };
    let mut rules = filter.walker(workspace.root(), folder)?.build_matchers().remove(0);
    let mut rows = Vec::new();
    for (name, kind) in entries.iter().take(MAX_ENTRIES) {
        let path = folder.join(name);
        let remark = match kind {
            Kind::File | Kind::Link if workspace.is_secret(&path) => " (denied)".to_owned(),
            Kind::Link => format!(" -> {}", one_line(path.read_link().unwrap_or_default().display().to_string())),
            Kind::Special => " (not a regular file)".to_owned(),
            _ if unsaved.iter().any(|(buffer, _)| *buffer == path) => " (unsaved)".to_owned(),
            _ if rules.matched(name, *kind == Kind::Folder).is_ignore() => " (ignored)".to_owned(),
            _ => String::new(),
        };
        let slash = if *kind == Kind::Folder { "/" } else { "" };
        rows.push(format!("{}{slash}{remark}", one_line(name.to_string_lossy().into_owned())));
    }
    if entries.len() > MAX_ENTRIES {
        rows.push(format!("[Cut to the first {MAX_ENTRIES} of {} entries. Use glob to find others.]", entries.len()));
    }
    Ok(rows.join("\n"))
}
