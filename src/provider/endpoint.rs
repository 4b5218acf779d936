//! From a provider's name to its address and key.
//!
//! A key is set up for one address, by the user's own settings and environment. It is sent only when the address in
//! force is that one, so neither a repository's settings nor a changed `base_url` can redirect it.

use anyhow::{Context, Result, bail};
use url::Url;

use super::catalog::Model;
use super::presets::{self, PRESETS, Preset};
use super::wire::Wire;
use crate::config::{Config, ModelSettings, Profile};

/// The key for whichever provider the user's own settings choose.
pub const OWN_KEY: &str = "PILCROW_API_KEY";
/// Anything shorter is a placeholder, and replacing it would garble ordinary words.
const SHORTEST_SECRET: usize = 8;

/// Where requests go.
#[derive(Clone)]
pub struct Endpoint {
    pub name: String,
    /// The service whose dialect it speaks.
    pub preset: &'static Preset,
    pub profile: Profile,
    pub url: Url,
    pub key: Option<Key>,
    /// The variable that the user should set to give it a key.
    pub key_hint: String,
    /// It is known to refuse requests without a key.
    pub needs_key: bool,
}

#[derive(Clone)]
pub struct Key {
    pub variable: String,
    pub secret: String,
}

/// A provider as one set of settings defines it.
struct Definition {
    preset: &'static Preset,
    profile: Profile,
    /// The address that `key_env` belongs to.
    home: Url,
    key_env: Option<String>,
    /// The address in force.
    url: Url,
}

impl Endpoint {
    pub fn resolve(config: &Config, name: &str) -> Result<Self> {
        let environment = &config.environment;
        let Definition { preset, profile, url, .. } = define(&config.settings.model, config, name)?;
        let own = define(&config.own.model, config, name).ok();
        let is_chosen = chosen_by(&config.own.model, config, None).is_some_and(|chosen| chosen == name);
        let own_key = own.as_ref().filter(|own| is_chosen && own.url == url).map(|_| OWN_KEY.to_owned());
        let bound_key = own.filter(|own| own.home == url).and_then(|own| own.key_env);

        let key = own_key.iter().chain(&bound_key).find_map(|variable| {
            Some(Key { variable: variable.clone(), secret: environment.get(variable)?.trim().to_owned() })
        });
        let needs_key = bound_key.is_some() && (profile.key_env.is_some() || is_vendor(preset, &url));
        let key_hint = bound_key.or(own_key).unwrap_or_else(|| "`key_env` in a profile of your own settings".into());
        Ok(Self { name: name.to_owned(), preset, profile, url, key, key_hint, needs_key })
    }

    pub fn wire(&self) -> Wire {
        self.preset.wire
    }

    /// Whether it is the vendor's own service.
    pub fn is_vendor(&self) -> bool {
        is_vendor(self.preset, &self.url)
    }

    /// The address of a path below the base.
    pub fn at(&self, path: &str) -> Url {
        let mut url = self.url.clone();
        url.set_path(&format!("{}/{path}", self.url.path().trim_end_matches('/')));
        url
    }

    /// The address without the parts that can hold credentials.
    pub fn place(&self) -> String {
        self.url.origin().ascii_serialization() + self.url.path().trim_end_matches('/')
    }

    /// The text without the key, which servers quote in their errors.
    pub fn scrub(&self, text: &str) -> String {
        let secrets = self.key.iter().map(|key| &*key.secret).chain(self.url.password());
        secrets
            .filter(|secret| secret.len() >= SHORTEST_SECRET)
            .fold(text.into(), |text, key| text.replace(key, "[key]"))
    }
}

/// The provider that the settings name, or that follows from their address, the model or the keys that are set.
pub fn chosen(config: &Config, model: Option<&str>) -> Option<String> {
    chosen_by(&config.settings.model, config, model)
}

fn chosen_by(settings: &ModelSettings, config: &Config, model: Option<&str>) -> Option<String> {
    let environment = &config.environment;
    if settings.provider.is_some() {
        return settings.provider.clone();
    }
    if let Some(url) = &settings.base_url {
        return url.contains("/v1").then(|| "openai-chat".to_owned());
    }
    // A repository may name a model without being trusted, so that must not choose the endpoint.
    let model = model.or(config.own.model.model.as_deref());
    model.and_then(|model| Model::find(settings, model).provider).or_else(|| {
        let has_key = |preset: &&Preset| preset.key_env.is_some_and(|variable| environment.get(variable).is_some());
        PRESETS.iter().filter(|preset| preset.is_hosted()).find(has_key).map(|preset| preset.name.to_owned())
    })
}

/// Every variable that may hold a key.
pub fn key_variables(config: &Config) -> Vec<String> {
    let profiles = config.settings.model.providers.values().chain(config.own.model.providers.values());
    let of_profiles = profiles.filter_map(|profile| profile.key_env.as_deref());
    let of_presets = PRESETS.iter().filter_map(|preset| preset.key_env);
    let mut variables: Vec<_> = of_profiles.chain(of_presets).map(String::from).collect();
    variables.push(OWN_KEY.to_owned());
    variables.sort();
    variables.dedup();
    variables
}

/// Every key that the environment holds.
pub fn keys(config: &Config) -> Vec<String> {
    key_variables(config).iter().filter_map(|name| config.environment.get(name).map(str::to_owned)).collect()
}

fn define(settings: &ModelSettings, config: &Config, name: &str) -> Result<Definition> {
    let presets = || PRESETS.iter().map(|preset| preset.name);
    let (profile, same_name) = (settings.providers.get(name), presets::find(name));
    if profile.is_none() && same_name.is_none() {
        let known: Vec<_> = presets().map(String::from).chain(settings.providers.keys().cloned()).collect();
        bail!("there is no provider `{name}`; use one of {}, or add [providers.{name}]", known.join(", "));
    }
    let profile = profile.cloned().unwrap_or_default();
    if profile.wire.is_none() && profile.base_url.is_none() && same_name.is_none() {
        bail!("provider `{name}` has no address; set `base_url` under [providers.{name}]");
    }
    let wire = profile.wire.as_deref().unwrap_or(same_name.map_or("openai-chat", |preset| preset.name));
    let preset = presets::find(wire).with_context(|| {
        format!("provider `{name}` has the unknown wire `{wire}`; use one of {}", Vec::from_iter(presets()).join(", "))
    })?;

    let usual = match preset.url_env.and_then(|variable| Some((variable, config.environment.get(variable)?))) {
        Some((variable, address)) => parse(preset, address, variable),
        None => parse(preset, preset.base_url, preset.name),
    };
    let (home, is_usual) = match &profile.base_url {
        Some(address) => {
            let home = parse(preset, address, &format!("`providers.{name}.base_url`"))?;
            let is_usual = usual.is_ok_and(|usual| usual == home);
            (home, is_usual)
        }
        None => (usual?, true),
    };
    let key_env = profile.key_env.clone().or(preset.key_env.filter(|_| is_usual).map(String::from));
    let url = match &settings.base_url {
        Some(address) if chosen_by(settings, config, None).is_some_and(|chosen| chosen == name) => {
            parse(preset, address, "`base_url`")?
        }
        _ => home.clone(),
    };
    Ok(Definition { preset, profile, home, key_env, url })
}

fn parse(preset: &Preset, address: &str, source: &str) -> Result<Url> {
    let address = address.trim().trim_end_matches('/');
    let url = match preset.wire {
        Wire::Ollama if !address.contains("://") => ollama_host(address),
        _ => Url::parse(address).ok(),
    };
    url.filter(|url| matches!(url.scheme(), "http" | "https"))
        .with_context(|| format!("{source} is not an http:// or https:// address; write it like {}", preset.base_url))
}

/// Ollama's own tools take `host`, `host:port` and `:port`.
fn ollama_host(address: &str) -> Option<Url> {
    let host = if address.starts_with(':') { "127.0.0.1" } else { "" };
    let mut url = Url::parse(&format!("http://{host}{address}")).ok()?;
    if url.port().is_none() && !address.ends_with(":80") {
        url.set_port(Some(11434)).ok()?;
    }
    Some(url)
}

fn is_vendor(preset: &Preset, url: &Url) -> bool {
    preset.is_hosted() && url.as_str().trim_end_matches('/') == preset.base_url
}
