//! Settings, and where pilcrow keeps its files.
//!
//! Later layers win: defaults, the user's `config.toml`, the workspace's `.pilcrow/config.toml`, the environment,
//! then flags or `initializationOptions`. A layer that cannot be read is an error, never a silent default.

mod environment;
mod layer;
mod reference;
mod repository;
mod settings;

use std::path::Path;

use anyhow::Result;
pub use environment::{Environment, Folders, in_home};
use layer::Layer;
pub use layer::PATHS;
pub use reference::{default_file, schema};
pub use repository::Untrusted;
use serde_json::Value;
pub use settings::*;

/// The settings in force, with what they were made from.
#[derive(Clone, Debug)]
pub struct Config {
    pub settings: Settings,
    /// The same without the repository's layer. A key is set up for the endpoints that these name, and no others.
    pub own: Settings,
    pub environment: Environment,
    pub folders: Folders,
    /// The repository's settings that are left out until the user trusts them.
    pub untrusted: Option<Untrusted>,
    /// Faults that do not stop pilcrow, such as unknown keys.
    pub warnings: Vec<String>,
}

impl Config {
    /// Reads every layer. `options` are the flags or `initializationOptions`; `trust_workspace: true` among them
    /// trusts the repository's settings without asking.
    pub fn load(environment: &Environment, workspace: Option<&Path>, options: &Value) -> Result<Self> {
        let folders = Folders::find(environment)?;
        let mut options = options.clone();
        let trust_all = options.as_object_mut().and_then(|keys| keys.remove("trust_workspace")) == Some(true.into());

        let user = Layer::read(&folders.config_file())?;
        let variables = Layer::from_json("the environment", environment.settings())?;
        let options = Layer::from_json("the editor's options or the flags", options)?;
        let own = layer::merge([&user, &variables, &options])?;

        let mut repository = Layer::default();
        let mut untrusted = None;
        // With the home folder as workspace, `.pilcrow/config.toml` can be the user's own file.
        if let Some(root) = workspace.filter(|root| repository::file(root) != folders.config_file()) {
            repository = Layer::read(&repository::file(root))?;
            if !trust_all {
                untrusted = repository::withhold(&mut repository, root, &own, &folders);
            }
        }
        let layers = [&user, &repository, &variables, &options];
        Ok(Self {
            settings: layer::merge(layers)?,
            own,
            environment: environment.clone(),
            folders,
            untrusted,
            warnings: layers.iter().flat_map(|layer| layer.warnings.clone()).collect(),
        })
    }
}
