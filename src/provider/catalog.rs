//! What is known about models: the table in `models.toml`, with the user's additions.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::config::{ModelFacts, ModelSettings, PromptCache};
use crate::protocol::{Thinking, Usage};

static TABLE: LazyLock<Vec<Model>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        models: Vec<Model>,
    }
    toml::from_str::<File>(include_str!("models.toml")).expect("the built-in table of models is valid").models
});

/// An entry of the table. The default is a model about which nothing is known.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Model {
    names: Vec<String>,
    /// The preset of the vendor that makes it.
    pub provider: Option<String>,
    /// It takes a number of thinking tokens in place of an effort.
    pub thinking_budget: bool,
    long_prompt: Option<Surcharge>,
    #[serde(flatten)]
    pub facts: ModelFacts,
}

/// What prices are multiplied by once a prompt is `above` so many tokens.
#[derive(Clone, Copy, Debug, Deserialize)]
struct Surcharge {
    above: u64,
    input: f64,
    output: f64,
}

impl Model {
    /// What the settings and the table say about a model.
    pub fn find(settings: &ModelSettings, name: &str) -> Self {
        let listed = TABLE.iter().find(|model| model.names.iter().any(|known| is_snapshot_of(name, known)));
        let mut model = listed.cloned().unwrap_or_default();
        if let Some(own) = settings.models.get(name) {
            model.facts = overlay(own.clone(), model.facts);
        }
        model
    }

    /// Takes from `facts` whatever is not known yet.
    pub fn learn(&mut self, facts: ModelFacts) {
        self.facts = overlay(std::mem::take(&mut self.facts), facts);
    }

    /// Whether it is one of this vendor's.
    pub fn is_from(&self, provider: &str) -> bool {
        self.provider.as_deref() == Some(provider)
    }

    /// What a request cost in US dollars, if the prices are known.
    pub fn cost(&self, usage: &Usage, cache: PromptCache) -> Option<f64> {
        let (input, output) = (self.facts.input_price?, self.facts.output_price?);
        let read = self.facts.cache_read_price.unwrap_or(input);
        let write = match cache {
            PromptCache::Long if self.is_from("anthropic") => 2.0 * input,
            _ => self.facts.cache_write_price.unwrap_or(input),
        };
        let surcharge = self.long_prompt.filter(|surcharge| usage.prompt() > surcharge.above);
        let (on_input, on_output) = surcharge.map_or((1.0, 1.0), |surcharge| (surcharge.input, surcharge.output));
        let prompt = usage.input as f64 * input + usage.cache_read as f64 * read + usage.cache_write as f64 * write;
        Some((prompt * on_input + usage.output as f64 * output * on_output) / 1e6)
    }

    /// The level to ask for in place of `wanted`. Only `off` maps to `off`, and a tie goes towards `high`.
    pub fn nearest_level(&self, wanted: Thinking) -> Thinking {
        let Some(levels) = &self.facts.thinking_levels else { return wanted };
        if wanted == Thinking::Unset || levels.contains(&wanted) {
            return wanted;
        }
        let distance = |from: Thinking, to: Thinking| (from as u8).abs_diff(to as u8);
        let thinking = levels.iter().copied().filter(|level| *level > Thinking::Off);
        thinking.min_by_key(|level| (distance(*level, wanted), distance(*level, Thinking::High))).unwrap_or_default()
    }
}

/// The names that the table has for a vendor.
pub fn names_from(provider: &str) -> impl Iterator<Item = &'static String> {
    TABLE.iter().filter(move |model| model.is_from(provider)).flat_map(|model| &model.names)
}

/// A level as the settings, and most APIs, spell it.
pub fn level_name(level: Thinking) -> String {
    format!("{level:?}").to_lowercase()
}

fn is_snapshot_of(name: &str, model: &str) -> bool {
    let is_date =
        |rest: &str| rest.starts_with("-20") && rest.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
    name.strip_prefix(model).is_some_and(|rest| rest.is_empty() || is_date(rest))
}

fn overlay(above: ModelFacts, below: ModelFacts) -> ModelFacts {
    ModelFacts {
        context_window: above.context_window.or(below.context_window),
        max_output_tokens: above.max_output_tokens.or(below.max_output_tokens),
        input_price: above.input_price.or(below.input_price),
        output_price: above.output_price.or(below.output_price),
        cache_read_price: above.cache_read_price.or(below.cache_read_price),
        cache_write_price: above.cache_write_price.or(below.cache_write_price),
        thinking_levels: above.thinking_levels.or(below.thinking_levels),
        images: above.images.or(below.images),
        developer_role: above.developer_role.or(below.developer_role),
        prefers_patch: above.prefers_patch.or(below.prefers_patch),
    }
}
