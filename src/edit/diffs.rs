//! Stored changes as unified diffs, for showing a session afterwards.

use std::collections::HashMap;

use anyhow::{Context, Result};

use super::ledger::{self, Step};
use crate::store::StoredChange;
use crate::text::{FileContent, diff, unified};

/// The `@@` sections of each change. A change builds on earlier ones, so these must be all of a session's, in order.
pub fn diffs(changes: &[StoredChange]) -> Result<Vec<String>> {
    let mut latest = HashMap::new();
    let mut all = Vec::new();
    for StoredChange { path, body, .. } in changes {
        let Step { before, after, .. } = ledger::read(body.get(), latest.entry(path).or_default())
            .with_context(|| format!("the record of {} is damaged", path.display()))?;
        all.push(if matches!(before, FileContent::Bytes(_)) || matches!(after, FileContent::Bytes(_)) {
            "Binary files differ\n".to_owned()
        } else {
            let [before, after] = [before, after].map(|content| content.text().cloned().unwrap_or_default());
            unified(&before, &diff(&before, &after))
        });
    }
    Ok(all)
}
