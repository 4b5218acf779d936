//! A stored session as one HTML page, which needs no key and no network.
//!
//! The session travels as JSON, and the script puts it on the page only as text. The page's policy lets nothing else
//! run or load.

mod timeline;

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use base64::prelude::*;
use sha2::{Digest, Sha256};
use timeline::Timeline;

use crate::config::Config;
use crate::permission::rules::Mask;
use crate::protocol::SessionSummary;
use crate::seam::NoEditor;
use crate::store::Store;
use crate::workspace::Workspace;

const BODY: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// The page for a session, which may be in use. Its diffs are masked for the secrets of the workspace at `root`.
pub fn page(store: &Store, session: &SessionSummary, root: &Path, config: &Config) -> Result<String> {
    let timeline = Timeline::of(session, &store.read(&session.session_id)?, &mask(root, config)?)?;
    // Without a `<`, no text can end the element or open a comment in it.
    let data = serde_json::to_string(&timeline)?.replace('<', "\\u003c");
    let [style, script] = [STYLE, SCRIPT].map(|source| BASE64_STANDARD.encode(Sha256::digest(source)));
    Ok(format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'sha256-{style}'; script-src 'sha256-{script}'">
<title>pilcrow trace</title>
<style>{STYLE}</style>
{BODY}<script type="application/json" id="data">{data}</script>
<script type="module">{SCRIPT}</script>
</html>
"#
    ))
}

/// Messages were masked before they were stored. Changes were not, since undo needs their real text.
fn mask(root: &Path, config: &Config) -> Result<Mask> {
    let workspace = Workspace::new(&[root.into()], &config.settings.agent.deny, Arc::default(), Arc::new(NoEditor))?;
    let mask = Mask::new(crate::provider::keys(config), Arc::new(workspace));
    tokio::runtime::Builder::new_current_thread().build()?.block_on(mask.refresh());
    Ok(mask)
}
