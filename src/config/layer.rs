//! One source of settings: reading it, checking it, and merging it with the others.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Settings, in_home};
use crate::text::clip;

/// Lists that restrict. A later layer adds to them, so it can never lift what an earlier one forbade.
const CUMULATIVE: &[&str] = &["deny", "disabled_tools", "hooks"];
/// Keys whose relative paths start at the file that holds them.
pub const PATHS: &[&str] = &["ca_file", "mcp_config", "record", "sandbox_writable"];
const POSITIVE: &[&str] =
    &["max_steps", "token_budget", "cost_budget", "time_limit", "context_window", "max_output_tokens"];
pub(super) const MAX_FILE_BYTES: u64 = 1 << 20;
/// Far more than there are settings. Each key is checked on its own.
const MAX_KEYS: usize = 200;
const MAX_WARNINGS: usize = 50;

/// The keys that one source sets. Each is known to have a valid value.
#[derive(Debug, Default)]
pub(super) struct Layer {
    pub keys: Map<String, Value>,
    pub warnings: Vec<String>,
}

impl Layer {
    /// Reads a TOML file. A missing file is an empty layer.
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display();
        match path.metadata() {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(Self::default());
            }
            Ok(file) if !file.is_file() || file.len() > MAX_FILE_BYTES => {
                bail!("{name}: settings must be a regular file of at most 1 MiB")
            }
            _ => {}
        }
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {name}"))?;
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        let at =
            |offset: usize| format!("{name}:{}", text[..text.floor_char_boundary(offset)].matches('\n').count() + 1);
        if malformed {
            bail!("{}: the file is not UTF-8; save it as UTF-8", at(text.find('\u{fffd}').unwrap_or(0)));
        }
        let broken =
            |error: toml::de::Error| anyhow!("{}: {}", at(error.span().map_or(0, |span| span.start)), error.message());
        let spans = toml::de::DeTable::parse(&text).map_err(broken)?;
        let mut keys: Map<String, Value> = toml::from_str(&text).map_err(broken)?;
        for (_, value) in keys.iter_mut().filter(|(key, _)| PATHS.contains(&key.as_str())) {
            anchor(value, path.parent().unwrap_or(path));
        }
        Self::check(keys, |key| {
            at(spans.get_ref().keys().find(|found| found.get_ref() == key).map_or(0, |found| found.span().start))
        })
    }

    /// Takes a JSON object. `null`, for the whole or for a key, sets nothing.
    pub fn from_json(source: &str, value: Value) -> Result<Self> {
        match value {
            Value::Object(keys) => {
                Self::check(keys.into_iter().filter(|(_, value)| !value.is_null()).collect(), |_| source.to_owned())
            }
            Value::Null => Ok(Self::default()),
            // Lua cannot tell an empty object from an empty list.
            Value::Array(items) if items.is_empty() => Ok(Self::default()),
            other => bail!("{source}: settings must be an object, not {other}"),
        }
    }

    fn check(keys: Map<String, Value>, place: impl Fn(&str) -> String) -> Result<Self> {
        if let Some(key) = keys.keys().nth(MAX_KEYS) {
            bail!("{}: there are over {MAX_KEYS} keys, so these cannot be pilcrow's settings", place(key));
        }
        let mut layer = Self::default();
        for (key, value) in keys {
            // TOML's `nan` and `inf` arrive as null.
            if POSITIVE.contains(&key.as_str())
                && (value.is_null() || value.as_f64().is_some_and(|number| number <= 0.0))
            {
                bail!("{}: `{key}` must be a number above 0", place(&key));
            }
            let alone = Value::from_iter([(key.clone(), value.clone())]);
            let parsed = Settings::deserialize(&alone).map_err(|error| anyhow!("{}: `{key}`: {error}", place(&key)))?;
            // A key that does not survive the round trip is one that no setting took.
            let known = serde_json::to_value(parsed)?;
            unknown_keys(&alone, &known, "", &mut |warning| {
                if layer.warnings.len() < MAX_WARNINGS {
                    layer.warnings.push(format!("{}: {}", place(&key), clip(&warning, 500)));
                }
            });
            if known.get(&key).is_some() {
                layer.keys.insert(key, value);
            }
        }
        Ok(layer)
    }
}

/// The settings that the layers give, the last one winning.
pub(super) fn merge<'a>(layers: impl IntoIterator<Item = &'a Layer>) -> Result<Settings> {
    let mut merged = Map::new();
    for layer in layers {
        overlay(&mut merged, &layer.keys);
    }
    Settings::deserialize(Value::Object(merged)).context("the settings do not fit together")
}

fn overlay(below: &mut Map<String, Value>, above: &Map<String, Value>) {
    for (key, value) in above {
        match (below.get_mut(key), value) {
            (Some(Value::Object(below)), Value::Object(above)) => overlay(below, above),
            (Some(Value::Array(below)), Value::Array(above)) if CUMULATIVE.contains(&key.as_str()) => {
                below.extend(above.iter().cloned());
            }
            _ => drop(below.insert(key.clone(), value.clone())),
        }
    }
}

fn anchor(paths: &mut Value, folder: &Path) {
    match paths {
        Value::Array(paths) => paths.iter_mut().for_each(|path| anchor(path, folder)),
        Value::String(path) => {
            *path = in_home(path).unwrap_or_else(|| folder.join(&*path)).to_string_lossy().into_owned();
        }
        _ => {}
    }
}

fn unknown_keys(given: &Value, known: &Value, within: &str, warn: &mut impl FnMut(String)) {
    match (given, known) {
        (Value::Object(given), Value::Object(known)) => {
            for (key, value) in given {
                match known.get(key) {
                    Some(inner) => unknown_keys(value, inner, &format!("{within}{key}."), warn),
                    None if key.ends_with("key") => {
                        warn(format!("`{within}{key}` is ignored: keys come only from environment variables"));
                    }
                    None => {
                        let likeness = |name: &&String| (strsim::jaro_winkler(name, key) * 1000.0) as u32;
                        let hint = known.keys().max_by_key(likeness).map(|name| format!("; did you mean `{name}`?"));
                        warn(format!("unknown setting `{within}{key}`{}", hint.unwrap_or_default()));
                    }
                }
            }
        }
        (Value::Array(given), Value::Array(known)) => {
            given.iter().zip(known).for_each(|(given, known)| unknown_keys(given, known, within, warn));
        }
        _ => {}
    }
}
