//! The tools that the model can call: typed arguments in, text out.

pub mod commands;
pub mod editor;
pub mod extensions;
pub mod files;
pub mod finding;
pub mod task;
pub mod todo;
mod typed;

use std::sync::Arc;

pub use typed::typed;

use crate::config::Config;
use crate::edit::Edits;
use crate::events::Events;
use crate::permission::Gate;
use crate::permission::rules::Mask;
use crate::process::Spill;
use crate::workspace::Workspace;

/// What one session's tools work with.
pub struct Kit {
    pub config: Arc<Config>,
    pub workspace: Arc<Workspace>,
    pub gate: Arc<Gate>,
    pub events: Events,
    pub edits: Arc<Edits>,
    pub spill: Arc<Spill>,
    pub mask: Arc<Mask>,
    /// `false` for a session that is kept in memory only.
    pub saved: bool,
}

impl Kit {
    /// A [`typed`] tool whose function is also handed this kit.
    pub fn tool<A, Fut, T>(
        self: &Arc<Self>,
        name: &str,
        description: &str,
        effect: crate::seam::Effect,
        run: impl Fn(Arc<Self>, A, crate::seam::Call) -> Fut + Send + Sync + 'static,
    ) -> Arc<dyn crate::seam::Tool>
    where
        A: serde::de::DeserializeOwned + schemars::JsonSchema + 'static,
        Fut: Future<Output = anyhow::Result<T>> + Send,
        T: Into<crate::conversation::Content>,
    {
        let kit = self.clone();
        typed(name, description, effect, move |arguments, call| run(kit.clone(), arguments, call))
    }
}
