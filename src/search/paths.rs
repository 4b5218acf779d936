//! Finds files by their paths.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::found::{Gathered, Row, Unit};
use super::walk::Walk;
use super::{Entry, Found, Scope, shown, stop};
use crate::config::SearchSettings;
use crate::workspace::Workspace;

/// Every entry that the scope takes, newest first.
pub async fn paths(workspace: &Arc<Workspace>, scope: Scope, settings: &SearchSettings) -> Result<Found> {
    let workspace = workspace.clone();
    let gathered = Gathered::new(Unit::Paths { most: settings.max_paths });
    stop::run(Duration::from_millis(settings.timeout_ms), move |stop| {
        let walk = Walk::new(&workspace, &scope, stop);
        walk.run(|| |entry: &Entry| gathered.add(entry, vec![Row::new(shown(&workspace, entry.path))]))?;
        Ok(gathered.finish(&walk, false))
    })
    .await
}
