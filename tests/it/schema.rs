//! Keeps the schemas, and the reference parts of the manual, in step with the types that they are made from.

use std::fs;
use std::path::{Path, PathBuf};

use pilcrow::config;
use pilcrow::protocol::method;
use serde_json::Value;

use crate::harness::Setup;

const MARKER: &str = "<!-- The rest of this page is made by scripts/generate. -->\n";

fn path(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(file)
}

fn check(file: &str, fresh: &str) {
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(path(file), fresh).unwrap();
    }
    assert!(fs::read_to_string(path(file)).unwrap() == fresh, "{file} is out of date; run scripts/generate");
}

fn check_page(file: &str, reference: &str) {
    let page = fs::read_to_string(path(file)).unwrap();
    check(file, &format!("{}{MARKER}{reference}", page.split(MARKER).next().unwrap()));
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn description(schema: &Value) -> String {
    schema["description"].as_str().unwrap_or_default().replace('\n', " ").replace('|', "\\|")
}

fn type_of(schema: &Value) -> String {
    let alternatives =
        |all: &Vec<Value>| all.iter().map(type_of).filter(|it| it != "null").collect::<Vec<_>>().join(" or ");
    match (&schema["$ref"], &schema["anyOf"], &schema["type"]) {
        (Value::String(target), ..) => {
            let name = target.rsplit('/').next().unwrap();
            if name.ends_with("Id") { "string".into() } else { format!("[{name}](#{})", name.to_lowercase()) }
        }
        (_, Value::Array(all), _) => alternatives(all),
        (.., kind) => match kind.as_str().or(kind[0].as_str()).or(schema.as_str()) {
            Some("array") => format!("list of {}", type_of(&schema["items"])),
            Some(kind) => kind.into(),
            None => "any".into(),
        },
    }
}

fn fields(schema: &Value) -> Vec<(String, &Value)> {
    let is_required = |name: &str| schema["required"].as_array().is_some_and(|all| all.contains(&name.into()));
    let fields = entries(&schema["properties"]).filter(|(_, field)| field.get("const").is_none());
    fields.map(|(name, field)| (format!("`{name}{}`", if is_required(name) { "" } else { "?" }), field)).collect()
}

fn definition(name: &str, schema: &Value) -> String {
    let mut text = format!("\n### {name}\n\n{}\n", description(schema));
    if !fields(schema).is_empty() {
        text += "\n| field | type | |\n|---|---|---|\n";
        text.extend(
            fields(schema).iter().map(|(name, it)| format!("| {name} | {} | {} |\n", type_of(it), description(it))),
        );
    }
    let variants: Vec<_> = ["oneOf", "anyOf", "enum"].iter().flat_map(|key| schema[key].as_array()).flatten().collect();
    text += if variants.is_empty() { "" } else { "\n" };
    for variant in variants {
        let tag = entries(&variant["properties"]).find_map(|(_, field)| field.get("const"));
        let tag = tag.or(variant.get("const")).or(variant.is_string().then_some(variant));
        let mut parts: Vec<_> = fields(variant).iter().map(|(name, it)| format!("{name}: {}", type_of(it))).collect();
        parts.extend(variant.get("$ref").map(|_| format!("the fields of {}", type_of(variant))));
        let parts = if parts.is_empty() { String::new() } else { format!(" ({})", parts.join(", ")) };
        let tag = tag.map(|tag| format!("`{}`", tag.as_str().unwrap())).unwrap_or_default();
        text += format!("- {tag}{parts} {}", description(variant)).trim_end();
        text += "\n";
    }
    text
}

#[test]
fn the_protocol_schema_and_page_are_current() {
    let schema = method::schema();
    check("schema/protocol.json", &format!("{schema:#}\n"));
    let mut reference = "\n## Reference\n\n| method | sent by | params | result |\n|---|---|---|---|\n".to_owned();
    let page = fs::read_to_string(path("docs/protocol.md")).unwrap();
    for kind in ["clientRequests", "clientNotifications", "serverRequests", "serverNotifications"] {
        for (name, method) in entries(&schema[kind]) {
            assert!(
                page.split(MARKER).next().unwrap().contains(&format!("`{name}`")),
                "docs/protocol.md does not explain {name}"
            );
            let result = method.get("result").map_or("none: a notification".into(), type_of);
            reference += &format!("| `{name}` | {} | {} | {result} |\n", &kind[..6], type_of(&method["params"]));
        }
    }
    let mut types: Vec<_> = entries(&schema["$defs"]).filter(|(name, _)| !name.ends_with("Id")).collect();
    types.sort_by_key(|(name, _)| *name);
    reference.extend(types.into_iter().map(|(name, schema)| definition(name, schema)));
    check_page("docs/protocol.md", &reference);
}

#[test]
fn the_examples_of_the_protocol_page_are_valid() {
    let (page, t) = (fs::read_to_string(path("docs/protocol.md")).unwrap(), Setup::new().start());
    let lines: Vec<_> = page.lines().filter_map(|line| line.strip_prefix("→ ").or(line.strip_prefix("← "))).collect();
    assert!(lines.len() > 8);
    for message in lines.into_iter().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        match message["method"].as_str() {
            Some("pilcrow/event") => {
                drop(serde_json::from_value::<pilcrow::protocol::Event>(message["params"].clone()).unwrap())
            }
            Some(method) if method.starts_with("pilcrow/") => {
                let refusal = t.raw(method, message["params"].clone()).err();
                assert!(refusal.is_none_or(|error| ![-32601, -32602].contains(&error.code)), "{message}");
            }
            _ => {}
        }
    }
}

#[test]
fn the_settings_schema_and_page_are_current() {
    let schema = config::schema();
    check("schema/settings.json", &format!("{schema:#}\n"));
    let mut reference = "\n## All settings\n\n| key | default | |\n|---|---|---|\n".to_owned();
    let mut row = |key: &str, setting: &Value, default: &Value| {
        let default = if default.is_null() { String::new() } else { format!("`{default}`") };
        reference += &format!("| `{key}` | {default} | {} |\n", description(setting));
    };
    for (key, setting) in entries(&schema["properties"]) {
        let table = setting["$ref"].as_str().and_then(|target| schema.pointer(&target[1..])?.get("properties"));
        match table {
            Some(table) => {
                entries(table).for_each(|(inner, it)| row(&format!("{key}.{inner}"), it, &setting["default"][inner]))
            }
            None => row(key, setting, &setting["default"]),
        }
    }
    check_page("docs/settings.md", &reference);
}
