//! A flag for each setting, made from the settings' schema.

use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser, ValueParser};
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::client::Launch;
use crate::config::{self, Settings};

/// The flags that `-h` lists. `--help` lists them all.
const COMMON: [&str; 7] = ["provider", "base_url", "model", "thinking", "mode", "time_limit", "allow_commands"];
const SET: &str = "set";
const TRUST: &str = "trust_workspace";

static SCHEMA: LazyLock<Value> = LazyLock::new(config::schema);

/// The workspace, and settings for this run.
#[derive(Args)]
pub struct Setup {
    /// The folder to work in
    #[arg(short = 'C', long, value_name = "DIR", default_value = ".")]
    workspace: PathBuf,
    #[command(flatten)]
    flags: Flags,
}

impl Setup {
    pub fn launch(self) -> Result<Launch> {
        Launch::new(&self.workspace, self.flags.options)
    }
}

/// The settings that flags gave, as `initializationOptions`.
pub struct Flags {
    pub options: Value,
}

impl Args for Flags {
    fn augment_args(command: Command) -> Command {
        let set = Arg::new(SET).long(SET).value_name("KEY=VALUE").action(ArgAction::Append).value_parser(assignment);
        let trust = Arg::new(TRUST).long("trust-workspace").action(ArgAction::SetTrue);
        let general = [
            set.help("Any setting, as a line of config.toml, such as search.ignored=true"),
            trust.help("Apply the workspace's .pilcrow/config.toml without asking"),
        ];
        command.args(
            settings()
                .flat_map(|(key, setting)| flags(key, setting))
                .chain(general)
                .map(|flag| flag.help_heading("Settings")),
        )
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Flags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut options = json!({});
        matches.get_many::<Value>(SET).into_iter().flatten().for_each(|keys| overlay(&mut options, keys));
        for (key, setting) in settings() {
            if let Ok(Some(values)) = matches.try_get_many::<Value>(key) {
                let list = Value::from_iter(values.cloned());
                options[key] = if kind(setting) == "array" { list } else { list[0].clone() };
            }
            if let Ok(Some(true)) = matches.try_get_one::<bool>(&negation(key)) {
                options[key] = false.into();
            }
        }
        Settings::deserialize(&options)
            .map_err(|error| clap::Error::raw(ErrorKind::InvalidValue, format!("--set: {error}")))?;
        if matches.get_flag(TRUST) {
            options[TRUST] = true.into();
        }
        Ok(Self { options })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

fn settings() -> impl Iterator<Item = (&'static String, &'static Value)> {
    SCHEMA["properties"].as_object().into_iter().flatten()
}

/// A setting's flag, and its opposite if it is a switch. Tables have none: `--set` reaches them.
fn flags(key: &str, setting: &'static Value) -> Vec<Arg> {
    let help = setting["description"].as_str().unwrap_or_default().replace('\n', " ");
    let help = match &setting["default"] {
        default @ (Value::Number(_) | Value::String(_) | Value::Bool(_)) => {
            format!("{help} [default: {default}]").replace('"', "")
        }
        _ => help,
    };
    let flag = Arg::new(key.to_owned()).long(key.replace('_', "-")).help(help).hide_short_help(!COMMON.contains(&key));
    let flag = flag.hide_possible_values(true);
    let item = if kind(setting) == "array" { &setting["items"] } else { setting };
    let (name, parser): (_, ValueParser) = match (kind(item), words(item)) {
        (_, words) if !words.is_empty() => ("WORD", PossibleValuesParser::new(words).map(Value::from).into()),
        ("string", _) if config::PATHS.contains(&key) => ("PATH", path.into()),
        ("string", _) => ("TEXT", clap::builder::StringValueParser::new().map(Value::from).into()),
        ("integer", _) => {
            ("N", clap::value_parser!(u64).range(item["minimum"].as_u64().unwrap_or(0)..).map(Value::from).into())
        }
        ("number", _) => ("N", number.into()),
        ("boolean", _) => {
            let flag = flag.num_args(0..=1).require_equals(true).default_missing_value("true").value_name("BOOL");
            let off =
                Arg::new(negation(key)).long(negation(key)).action(ArgAction::SetTrue).conflicts_with(key.to_owned());
            let off = off.help(format!("The same as --{}=false", key.replace('_', "-"))).hide_short_help(true);
            return vec![flag.value_parser(clap::builder::BoolishValueParser::new().map(Value::from)), off];
        }
        _ => return Vec::new(),
    };
    let action = if kind(setting) == "array" { ArgAction::Append } else { ArgAction::Set };
    vec![flag.value_name(name).value_parser(parser).action(action)]
}

fn negation(key: &str) -> String {
    format!("no-{}", key.replace('_', "-"))
}

/// What a schema stands for, past a reference and past being optional.
fn resolved(schema: &'static Value) -> &'static Value {
    let target = schema["$ref"].as_str().and_then(|pointer| SCHEMA.pointer(pointer.strip_prefix('#')?));
    target.or(schema["anyOf"].get(0)).map_or(schema, resolved)
}

fn kind(schema: &'static Value) -> &'static str {
    let kind = &resolved(schema)["type"];
    kind.get(0).unwrap_or(kind).as_str().unwrap_or_default()
}

/// The values of an enumeration.
fn words(schema: &'static Value) -> Vec<&'static str> {
    let schema = resolved(schema);
    let list = |key: &str| schema[key].as_array().into_iter().flatten();
    list("enum").chain([&schema["const"]]).filter_map(Value::as_str).chain(list("oneOf").flat_map(words)).collect()
}

fn number(text: &str) -> Result<Value, &'static str> {
    text.parse::<f64>()
        .ok()
        .filter(|it| it.is_finite() && *it >= 0.0)
        .map(Value::from)
        .ok_or("expected a number, 0 or more")
}

fn path(text: &str) -> std::io::Result<Value> {
    Ok(std::path::absolute(text)?.to_string_lossy().into())
}

fn assignment(text: &str) -> Result<Value, String> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
    let as_text = |_| toml::from_str::<Map<_, _>>(&format!("{key} = {}", toml::Value::from(value)));
    toml::from_str(text).or_else(as_text).map(Value::Object).map_err(|error| error.message().into())
}

fn overlay(below: &mut Value, above: &Value) {
    match above.as_object().filter(|_| below.is_object()) {
        Some(keys) => keys.iter().for_each(|(key, value)| overlay(&mut below[key], value)),
        None => below.clone_from(above),
    }
}
