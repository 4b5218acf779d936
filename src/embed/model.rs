//! Choosing the model. Nothing else in the library reads the environment or a settings file.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value};

use super::Error;
use super::function::{Function, ModelCall};
use crate::config::{Config, Environment, ModelSettings};
use crate::conversation::Reply;
use crate::protocol::Thinking;
use crate::provider::{self, Choice};
use crate::seam::Provider;

const FUNCTION_WINDOW: u64 = 128_000;

/// What answers an agent's requests. Clones are cheap, and agents on one runtime share HTTP connections.
#[derive(Clone)]
pub struct Model(Source);

#[derive(Clone)]
enum Source {
    Settings(Arc<Config>),
    Function(Connected),
}

/// A model that is ready for one agent's requests.
#[derive(Clone)]
pub(super) struct Connected {
    pub provider: Arc<dyn Provider>,
    pub name: String,
    pub context_window: u64,
}

impl Model {
    /// The model that the `pilcrow` command would use: from this process's variables, such as `ANTHROPIC_API_KEY` or
    /// `PILCROW_MODEL`, and the user's `config.toml`. With neither, that is a local Ollama.
    pub fn from_env() -> Result<Self, Error> {
        let config = Config::load(&Environment::of_process(), None, &Value::Null).map_err(Error::invalid)?;
        config.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        Ok(Self(Source::Settings(Arc::new(config))))
    }

    /// A model from these settings, which are the model settings of `config.toml`, and these variables, which hold
    /// its key and any proxy. The process's own variables and the user's settings are not read.
    ///
    /// ```
    /// # let key = "a key";
    /// let settings = serde_json::json!({"provider": "anthropic", "max_retries": 2});
    /// let model = pilcrow::Model::new(settings, &[("ANTHROPIC_API_KEY", key)])?;
    /// # Ok::<(), pilcrow::Error>(())
    /// ```
    pub fn new(settings: Value, variables: &[(&str, &str)]) -> Result<Self, Error> {
        Ok(Self(Source::Settings(Arc::new(isolated(&settings, variables).map_err(Error::invalid)?))))
    }

    /// A provider of your own, as one function. It returns text, a [`ToolCall`](crate::ToolCall) or a whole [`Reply`].
    ///
    /// A cancel drops its future. An error ends the turn, except that
    /// [`ProviderError::Overflow`](crate::ProviderError::Overflow) has the conversation summarised and sent again.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> anyhow::Result<()> {
    /// use pilcrow::{Agent, Model};
    ///
    /// let model = Model::from_fn(async |call| Ok(format!("That is message {}.", call.messages.len())));
    /// let agent = Agent::builder(model).build()?;
    /// assert_eq!(agent.send("Hello").await?.text, "That is message 1.");
    /// assert_eq!(agent.instruct("Count again.").await?.text, "That is message 3.");
    /// # Ok(()) }
    /// ```
    pub fn from_fn<F, Fut, T>(answer: F) -> Self
    where
        F: Fn(ModelCall) -> Fut + Send + Sync + 'static,
        Fut: Future<Output = Result<T>> + Send,
        T: Into<Reply>,
    {
        let provider = Arc::new(Function(answer));
        Self(Source::Function(Connected { provider, name: "function".into(), context_window: FUNCTION_WINDOW }))
    }

    /// Sets the context window in tokens. Old messages are summarised when they fill four fifths of it. The default
    /// is the model's own, and 128,000 for a function.
    #[must_use]
    pub fn context_window(mut self, tokens: std::num::NonZeroU64) -> Self {
        match &mut self.0 {
            Source::Settings(config) => Arc::make_mut(config).settings.model.context_window = Some(tokens.get()),
            Source::Function(function) => function.context_window = tokens.get(),
        }
        self
    }

    pub(super) fn thinking(&self) -> Thinking {
        match &self.0 {
            Source::Settings(config) => config.settings.model.thinking,
            Source::Function(_) => Thinking::Unset,
        }
    }

    /// Each agent connects for itself, since a provider keeps the encoding of one conversation.
    pub(super) async fn connect(&self) -> Result<Connected> {
        match &self.0 {
            Source::Function(function) => Ok(function.clone()),
            Source::Settings(config) => {
                let made = provider::connect(config, &Choice::default()).await?;
                made.notice.iter().for_each(|notice| tracing::info!("{notice}"));
                let name = format!("{}/{}", made.name, made.model);
                Ok(Connected { provider: made.provider, name, context_window: made.context_window })
            }
        }
    }
}

fn isolated(settings: &Value, variables: &[(&str, &str)]) -> Result<Config> {
    let parsed: ModelSettings = serde_path_to_error::deserialize(settings).context("the model's settings")?;
    let known: Map<String, Value> = serde_json::from_value(serde_json::to_value(parsed)?)?;
    for key in settings.as_object().into_iter().flat_map(Map::keys) {
        let names = || Vec::from_iter(known.keys().map(String::as_str)).join(", ");
        ensure!(known.contains_key(key), "`{key}` is not a setting of the model; those are {}", names());
    }
    // No file can be below this home, so no user's settings are found.
    let environment = variables.iter().copied().chain([("PILCROW_HOME", "/dev/null")]).collect();
    let config = Config::load(&environment, None, settings)?;
    ensure!(config.warnings.is_empty(), "{}", config.warnings.join("\n"));
    Ok(config)
}
