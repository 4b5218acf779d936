//! What a front end provides, and the settings and workspace that follow from it.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use serde_json::Value;

use crate::config::{Config, Environment};
use crate::events::Sink;
use crate::seam::Editor;
use crate::workspace::{Documents, Workspace};

/// Where sessions run.
pub struct Place {
    pub environment: Environment,
    /// Flags or `initializationOptions`.
    pub options: Value,
    /// The workspace folders. A change reaches each session at its next turn.
    pub folders: Mutex<Vec<PathBuf>>,
    pub documents: Arc<Documents>,
    pub editor: Arc<dyn Editor>,
    pub sink: Sink,
}

impl Place {
    /// The settings as the files have them now.
    pub fn config(&self) -> Result<Config> {
        Config::load(&self.environment, self.root().ok().as_deref(), &self.options)
    }

    pub fn workspace(&self, config: &Config) -> Result<Arc<Workspace>> {
        let deny = &config.settings.agent.deny;
        Workspace::new(&self.folders.lock(), deny, self.documents.clone(), self.editor.clone()).map(Arc::new)
    }

    pub(super) fn root(&self) -> Result<PathBuf> {
        let folder =
            self.folders.lock().first().cloned().context("no workspace folder is open; open a folder in the editor")?;
        folder.canonicalize().with_context(|| format!("cannot open the workspace folder {}", folder.display()))
    }

    /// What the store knows the workspace by.
    pub(super) fn key(&self) -> Result<String> {
        Ok(self.root()?.to_string_lossy().into_owned())
    }
}
