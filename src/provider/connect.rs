//! Choosing the provider, the model and its limits.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};

use super::catalog::Model;
use super::discover::{self, Offer};
use super::endpoint::{self, Endpoint};
use super::fault::{Fault, Kind};
use super::remote::Remote;
use super::request::Target;
use super::transport::Transport;
use super::wire::Wire;
use crate::config::{Config, ToolsMode};
use crate::seam::Provider;

const UNKNOWN_WINDOW: u64 = 128_000;
/// Ollama reserves memory for the whole window, so a model's own is used only up to what it recommends for agents.
const OLLAMA_WINDOW: u64 = 65_536;
const UNKNOWN_OUTPUT: u64 = 32_000;
/// Room for a reply is kept free in the window, so a model's own limit is used only up to this.
const USUAL_OUTPUT: u64 = 64_000;
const NO_MODEL: &str = "No model is set up. Set ANTHROPIC_API_KEY or OPENAI_API_KEY to use a cloud model, \
                        or install Ollama, start it with `ollama serve`, and run `ollama pull qwen3-coder`.";

/// A session's override of the settings.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Choice {
    /// A preset's or profile's name.
    pub provider: Option<String>,
    /// The model's name.
    pub model: Option<String>,
}

/// A model that is ready for requests.
#[derive(Clone)]
pub struct Connection {
    /// Where requests go.
    pub provider: Arc<dyn Provider>,
    /// The provider's name.
    pub name: String,
    /// The model's name.
    pub model: String,
    /// The most tokens in a request and its reply.
    pub context_window: u64,
    /// The room to keep for a reply.
    pub max_output_tokens: u64,
    /// The model was trained to edit with `apply_patch`.
    pub prefers_patch: bool,
    /// What was chosen for the user, if anything was.
    pub notice: Option<String>,
}

/// Sets up a provider. Only Ollama, or a server for which no model is named, is asked anything.
pub async fn connect(config: &Config, choice: &Choice) -> Result<Connection> {
    let settings = &config.settings.model;
    let found = choice.provider.clone().or_else(|| endpoint::chosen(config, choice.model.as_deref()));
    if found.is_none() && settings.base_url.is_some() {
        bail!("`base_url` is set without `provider`; set that to anthropic, openai, openai-chat or ollama");
    }
    let name = found.as_deref().unwrap_or("ollama");
    let transport = Transport::new(config, Endpoint::resolve(config, name)?).await?;
    let endpoint = &transport.endpoint;

    // The `model` setting goes with the provider that the settings choose.
    let is_default = endpoint::chosen(config, None).as_deref().unwrap_or("ollama") == name;
    let named = choice.model.as_deref().or(settings.model.as_deref().filter(|_| is_default));
    let named = named.or(endpoint.profile.model.as_deref());
    let usual = endpoint.preset.model.filter(|_| endpoint.is_vendor() || !has_own_address(config, endpoint));
    let offer = find_model(&transport, named.or(usual), found.is_some()).await?;

    let mut model = Model::find(settings, &offer.name);
    let set_window = settings.context_window.or(settings.models.get(&offer.name).and_then(|own| own.context_window));
    let served_window = offer.facts.context_window;
    model.learn(offer.facts);
    model.learn(endpoint.wire().usual_facts());
    let context_window = if endpoint.wire() == Wire::Ollama {
        let window = set_window.or(offer.preferred_window).unwrap_or(OLLAMA_WINDOW);
        let window = window.min(served_window.unwrap_or(u64::MAX));
        tracing::info!(model = offer.name, num_ctx = window, model_maximum = served_window, "Ollama context size");
        window
    } else {
        set_window.or(served_window).or(model.facts.context_window).unwrap_or(UNKNOWN_WINDOW)
    };
    let set_output = settings.max_output_tokens;
    let usual_output =
        model.facts.max_output_tokens.unwrap_or(UNKNOWN_OUTPUT).min(USUAL_OUTPUT).min(context_window / 4);
    let max_output_tokens = set_output.unwrap_or(usual_output).max(1);

    let was_chosen = named.is_none() || (choice.provider.is_none() && settings.provider.is_none());
    let notice = was_chosen.then(|| match &endpoint.key {
        Some(key) => format!("Using {} from {name}, with the key in {}.", offer.name, key.variable),
        None => format!("Using {} from {name} at {}.", offer.name, endpoint.place()),
    });
    let prefers_patch = model.facts.prefers_patch.unwrap_or(false);
    let target = Target {
        wire: endpoint.wire(),
        dialect: endpoint.preset.name,
        is_vendor: endpoint.is_vendor(),
        name: offer.name.clone(),
        context_window,
        max_output_tokens,
        limits_output: set_output.is_some(),
        stream: settings.stream,
        cache: settings.prompt_cache,
        extra_body: endpoint.profile.extra_body.clone(),
        prompted: settings.tools == ToolsMode::Prompted || (settings.tools == ToolsMode::Auto && offer.lacks_tools),
        alternating: false,
        forgotten: 0,
        omitted: Vec::new(),
        model,
    };
    let provider = Arc::new(Remote::new(transport, target, settings));
    let name = name.to_owned();
    Ok(Connection { provider, name, model: offer.name, context_window, max_output_tokens, prefers_patch, notice })
}

/// Whether the settings point a preset at another server, which need not have the vendor's models.
fn has_own_address(config: &Config, endpoint: &Endpoint) -> bool {
    config.settings.model.base_url.is_some() || endpoint.profile.base_url.is_some()
}

async fn find_model(transport: &Transport, name: Option<&str>, was_asked_for: bool) -> Result<Offer> {
    let endpoint = &transport.endpoint;
    let explain = |fault: Fault| match fault.kind {
        Kind::Unreachable | Kind::WrongAddress if !was_asked_for => anyhow!(NO_MODEL),
        _ => anyhow!(fault.explain(endpoint, name.unwrap_or_default())),
    };
    match name {
        Some(name) if endpoint.wire() == Wire::Ollama => {
            let offer = discover::show(transport, name).await.map_err(explain)?;
            offer.with_context(|| format!("`{name}` is an embedding model and cannot chat; see `pilcrow models`"))
        }
        Some(name) => Ok(Offer { name: name.to_owned(), ..Offer::default() }),
        None if endpoint.is_vendor() => {
            bail!("{} has no default model; set `model` from `pilcrow models`", endpoint.name)
        }
        None => {
            let offers = match (discover::offers(transport).await, endpoint.preset.model) {
                (Ok(offers), _) => offers,
                (Err(fault), Some(usual)) if !matches!(fault.kind, Kind::Unreachable | Kind::Certificate) => {
                    vec![Offer { name: usual.to_owned(), ..Offer::default() }]
                }
                (Err(fault), _) => return Err(explain(fault)),
            };
            let preference = |offer: &Offer| (endpoint.preset.model != Some(&offer.name), offer.lacks_tools);
            offers.into_iter().min_by_key(preference).with_context(|| match endpoint.wire() {
                Wire::Ollama => "Ollama has no models; get one with `ollama pull qwen3-coder`".to_owned(),
                _ => format!("{} lists no models; set `model`", endpoint.place()),
            })
        }
    }
}
