//! Asking a server which models it has, and what they can do.

use futures::future::join_all;
use futures::{StreamExt, stream};
use serde_json::{Value, json};

use super::catalog::{self, Model};
use super::endpoint::{self, Endpoint};
use super::fault::{Fault, Kind};
use super::presets::PRESETS;
use super::transport::Transport;
use super::wire::Wire;
use crate::config::{Config, ModelFacts};
use crate::protocol::{ModelInfo, ModelListResponse, Thinking};

const MAX_PAGES: usize = 20;
/// How many of Ollama's models are asked about at once.
const MAX_LOOKUPS: usize = 8;

/// What a server says about a model.
#[derive(Default)]
pub struct Offer {
    pub name: String,
    pub facts: ModelFacts,
    /// It is known to have no tool calling of its own.
    pub lacks_tools: bool,
    /// The context size that its Ollama Modelfile sets.
    pub preferred_window: Option<u64>,
}

/// The models of one provider, or of every provider that is set up.
pub async fn list_models(config: &Config, only: Option<&str>) -> ModelListResponse {
    let settings = &config.settings.model;
    let mut names = only.map_or_else(|| set_up(config), |name| vec![name.to_owned()]);
    // Ollama needs no setting up, so its absence is news only when there is nothing else.
    let unasked = only.is_none() && !names.is_empty() && !names.iter().any(|name| name == "ollama");
    if names.is_empty() || unasked {
        names.push("ollama".to_owned());
    }
    let answers = join_all(names.iter().map(|name| async move {
        let transport = Transport::new(config, Endpoint::resolve(config, name)?).await?;
        offers(&transport).await.map_err(|fault| anyhow::anyhow!(fault.explain(&transport.endpoint, "")))
    }));

    let mut list = ModelListResponse::default();
    for (provider, answer) in names.iter().zip(answers.await) {
        let offers = answer.unwrap_or_else(|problem| {
            if !(unasked && provider == "ollama") {
                list.problems.push(format!("{problem:#}"));
            }
            catalog::names_from(provider).map(|name| Offer { name: name.clone(), ..Offer::default() }).collect()
        });
        list.models.extend(offers.into_iter().map(|offer| {
            let mut model = Model::find(settings, &offer.name);
            model.learn(offer.facts);
            let ModelFacts { context_window, input_price, output_price, .. } = model.facts;
            ModelInfo { provider: provider.clone(), model: offer.name, context_window, input_price, output_price }
        }));
    }
    list
}

/// The chosen provider, the profiles, and the presets whose key is set.
fn set_up(config: &Config) -> Vec<String> {
    let settings = &config.settings.model;
    let mut names = Vec::from_iter(endpoint::chosen(config, None));
    let with_keys = PRESETS.iter().filter(|preset| {
        preset.name != "openai-chat" && preset.key_env.is_some_and(|key| config.environment.get(key).is_some())
    });
    for name in settings.providers.keys().cloned().chain(with_keys.map(|preset| preset.name.to_owned())) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

/// Every model that the server offers.
pub async fn offers(transport: &Transport) -> Result<Vec<Offer>, Fault> {
    let endpoint = &transport.endpoint;
    let (path, list, read): (_, _, fn(&Value) -> Option<Offer>) = match endpoint.wire() {
        Wire::Ollama => ("api/tags", "models", |entry| entry["name"].as_str().map(free)),
        Wire::Anthropic => ("v1/models", "data", listed),
        Wire::Chat | Wire::Responses => ("models", "data", listed),
    };
    let mut offers = Vec::new();
    let mut url = endpoint.at(path);
    for _ in 0..MAX_PAGES {
        let page = transport.look_up(url, None).await?;
        offers.extend(page[list].as_array().into_iter().flatten().filter_map(read));
        let (Some(true), Some(last)) = (page["has_more"].as_bool(), page["last_id"].as_str()) else { break };
        url = endpoint.at(path);
        url.query_pairs_mut().append_pair("after_id", last);
    }
    if endpoint.wire() != Wire::Ollama {
        return Ok(offers);
    }
    let describe = |offer: Offer| async move { show(transport, &offer.name).await.unwrap_or(Some(offer)) };
    Ok(stream::iter(offers).map(describe).buffered(MAX_LOOKUPS).filter_map(std::future::ready).collect().await)
}

/// What Ollama says about one model; nothing for one that cannot chat.
pub async fn show(transport: &Transport, name: &str) -> Result<Option<Offer>, Fault> {
    let mut offer = free(name);
    let shown = match transport.look_up(transport.endpoint.at("api/show"), Some(json!({ "model": name }))).await {
        Ok(shown) => shown,
        // A gateway may pass on nothing but chats.
        Err(Fault { kind: Kind::WrongAddress | Kind::Rejected | Kind::Transient, .. }) => return Ok(Some(offer)),
        Err(fault) => return Err(fault),
    };
    let mut details = shown["model_info"].as_object().into_iter().flatten();
    offer.facts.context_window =
        details.find(|(key, _)| key.ends_with(".context_length")).and_then(|(_, n)| n.as_u64());
    let mut parameters = shown["parameters"].as_str().unwrap_or_default().lines();
    offer.preferred_window = parameters.find_map(|line| line.strip_prefix("num_ctx")?.trim().parse().ok());
    if let Some(capabilities) = shown["capabilities"].as_array() {
        let can = |what: &str| capabilities.iter().any(|capability| capability == what);
        if can("embedding") && !can("completion") {
            return Ok(None);
        }
        let mut levels = vec![Thinking::Off, Thinking::Low, Thinking::Medium, Thinking::High, Thinking::Max];
        levels.retain(|level| if *level == Thinking::Off { !name.contains("gpt-oss") } else { can("thinking") });
        offer.facts.thinking_levels = Some(levels);
        offer.facts.images = Some(can("vision"));
        offer.lacks_tools = !can("tools");
    }
    Ok(Some(offer))
}

/// Whether llama-server's chat template leaves tools out, which it does with no error.
pub async fn template_lacks_tools(transport: &Transport) -> bool {
    let mut url = transport.endpoint.url.clone();
    url.set_path(&format!("{}/props", transport.endpoint.url.path().trim_end_matches('/').trim_end_matches("/v1")));
    transport.look_up(url, None).await.is_ok_and(|props| props["chat_template_caps"]["supports_tools"] == false)
}

fn free(name: &str) -> Offer {
    let facts = ModelFacts { input_price: Some(0.0), output_price: Some(0.0), ..ModelFacts::default() };
    Offer { name: name.to_owned(), facts, ..Offer::default() }
}

/// Each server has its own name for the window.
fn listed(entry: &Value) -> Option<Offer> {
    let number = |places: &[&str]| places.iter().find_map(|place| entry.pointer(place)?.as_u64().filter(|n| *n > 0));
    let price = |kind: &str| entry["pricing"][kind].as_str()?.parse::<f64>().ok().filter(|price| *price >= 0.0);
    let per_million = |kind: &str| Some((price(kind)? * 1e12).round() / 1e6);
    let facts = ModelFacts {
        context_window: number(&["/max_input_tokens", "/max_model_len", "/meta/n_ctx", "/context_length"]),
        max_output_tokens: number(&["/max_tokens", "/top_provider/max_completion_tokens"]),
        input_price: per_million("prompt"),
        output_price: per_million("completion"),
        ..ModelFacts::default()
    };
    let name = entry["id"].as_str()?;
    // Gemini lists its models with a prefix that requests do not need.
    let name = if name.starts_with("models/gemini") { &name["models/".len()..] } else { name };
    Some(Offer { name: name.to_owned(), facts, ..Offer::default() })
}
