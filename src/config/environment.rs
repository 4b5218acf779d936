//! The environment variables, and the folders that follow from them.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs, io};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;
use serde_json::Value;
use sha2::{Digest, Sha256};

/// A copy of the environment. It is passed around, so that tests and embedders can give one of their own.
#[derive(Clone, Default)]
pub struct Environment(Arc<BTreeMap<OsString, OsString>>);

impl Environment {
    /// The environment of this process.
    pub fn of_process() -> Self {
        std::env::vars_os().collect()
    }

    /// A variable's value, unless it is unset or empty.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(OsStr::new(name))?.to_str().filter(|value| !value.is_empty())
    }

    /// Every variable.
    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }

    /// The settings that variables give.
    pub(super) fn settings(&self) -> Value {
        ["provider", "base_url", "model", "thinking", "log_level", "log_format", "record"]
            .into_iter()
            .filter_map(|key| Some((key, self.get(&format!("PILCROW_{}", key.to_uppercase()))?)))
            .collect()
    }
}

impl<K: Into<OsString>, V: Into<OsString>> FromIterator<(K, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(variables: I) -> Self {
        Self(Arc::new(variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect()))
    }
}

/// Shows no values, since some are keys.
impl fmt::Debug for Environment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.0.keys()).finish()
    }
}

/// Where pilcrow's own files are. Neither folder need exist yet.
#[derive(Clone, Debug)]
pub struct Folders {
    /// What the user writes: `config.toml`, `AGENTS.md`, `skills/`.
    pub config: PathBuf,
    /// What pilcrow writes: the store, trust and permissions.
    pub data: PathBuf,
}

impl Folders {
    /// `PILCROW_HOME`, or else the platform's folders.
    pub fn find(environment: &Environment) -> Result<Self> {
        if let Some(home) = environment.get("PILCROW_HOME") {
            let home = std::path::absolute(home)?;
            return Ok(Self { config: home.clone(), data: home });
        }
        let base = etcetera::choose_base_strategy().context("cannot find the home folder; set PILCROW_HOME")?;
        Ok(Self { config: base.config_dir().join("pilcrow"), data: base.data_dir().join("pilcrow") })
    }

    /// The user's settings file.
    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    /// The folder for what is kept about one workspace, outside it.
    pub fn workspace_data(&self, root: &Path) -> PathBuf {
        self.data.join("workspaces").join(&digest(root.as_os_str().as_encoded_bytes())[..32])
    }

    /// Creates a folder, and any missing parents, that only the user can enter.
    pub fn create_private(folder: &Path) -> io::Result<()> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)
    }
}

/// The path, if it starts with `~/`.
pub fn in_home(path: &str) -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(path.strip_prefix("~/")?))
}

/// SHA-256, in hexadecimal.
pub(super) fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
