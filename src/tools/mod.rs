//! The tools that the model can call: typed arguments in, text out.

pub(crate) mod commands;
pub(crate) mod editor;
pub(crate) mod extensions;
pub(crate) mod files;
pub mod finding;
pub(crate) mod task;
pub(crate) mod todo;
mod typed;

use std::sync::Arc;

pub use typed::typed;

use crate::config::Config;
use crate::conversation::Content;
use crate::edit::Edits;
use crate::events::Events;
use crate::permission::Gate;
use crate::permission::rules::Mask;
use crate::process::Spill;
use crate::seam::{Call, Effect, Tool};
use crate::workspace::Workspace;

/// What one session's tools work with.
pub(crate) struct Kit {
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
    /// `text` without the secrets that are known now.
    pub async fn masked(&self, text: String) -> String {
        self.mask.refresh().await;
        self.mask.apply(text)
    }

    /// A [`typed`] tool whose function is also handed this kit.
    pub fn tool<A, Fut, T>(
        self: &Arc<Self>,
        name: &str,
        description: &str,
        effect: Effect,
        run: impl Fn(Arc<Self>, A, Call) -> Fut + Send + Sync + 'static,
    ) -> Arc<dyn Tool>
    where
        A: serde::de::DeserializeOwned + schemars::JsonSchema + 'static,
        Fut: Future<Output = anyhow::Result<T>> + Send,
        T: Into<Content>,
    {
        let kit = self.clone();
        typed(name, description, effect, move |arguments, call| run(kit.clone(), arguments, call))
    }
}
