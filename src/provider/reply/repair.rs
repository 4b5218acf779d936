//! Putting right the slips in a tool call whose meaning is beyond doubt. Anything else is left for the model to fix.

use std::collections::HashSet;

use serde_json::Value;

use crate::conversation::{Part, Reply, Stop, ToolCall, ToolSpec};
use crate::protocol::CallId;

/// How many `$ref`s and unions in a row are followed, so that a schema that refers to itself ends.
const MAX_HOPS: usize = 4;

/// Gives every call an id of its own and arguments that fit its tool, and marks those that were cut off.
pub fn calls(reply: &mut Reply, tools: &[ToolSpec]) {
    let was_stopped = matches!(reply.stop, Stop::Length | Stop::Refusal);
    let last = reply.blocks.len().saturating_sub(1);
    let mut ids = HashSet::new();
    for (index, block) in reply.blocks.iter_mut().enumerate() {
        let Part::Call(call) = &mut block.part else { continue };
        while call.id.0.is_empty() || !ids.insert(call.id.clone()) {
            call.id = CallId(format!("call_{}", CallId::random()));
        }
        let schema = tools.iter().find(|tool| tool.name == call.name).map(|tool| &tool.parameters);
        if !call.cut_off {
            arguments(call, schema.unwrap_or(&Value::Null), was_stopped && index == last);
        }
    }
}

fn arguments(call: &mut ToolCall, schema: &Value, may_be_cut: bool) {
    let is_blank = call.arguments.trim().is_empty();
    let written = match serde_json::from_str::<Value>(&call.arguments) {
        Ok(written) => written,
        Err(_) if is_blank && !may_be_cut => Value::Null,
        Err(error) => return call.cut_off = may_be_cut || error.is_eof(),
    };
    let mut value = written.clone();
    while let Some(inner) = value.as_str().and_then(|text| serde_json::from_str(text).ok()) {
        value = inner;
    }
    if value.is_null() || value == "" {
        value = Value::Object(Default::default());
    }
    coerce(&mut value, schema, schema);
    if value != written {
        call.arguments = value.to_string();
    }
}

/// Reads a string as JSON where the schema takes no string but does take what the string spells.
fn coerce(value: &mut Value, schema: &Value, root: &Value) {
    let mut choices = Vec::new();
    alternatives(schema, root, MAX_HOPS, &mut choices);
    let takes = |kind: &str| {
        let mut kinds = choices.iter().map(|choice| &choice["type"]);
        kinds.any(|kinds| kinds == kind || kinds.as_array().is_some_and(|kinds| kinds.iter().any(|one| one == kind)))
    };
    if let Some(text) = value.as_str().filter(|_| !takes("string")) {
        let spelled = match text.trim() {
            "True" => Ok(true.into()),
            "False" => Ok(false.into()),
            text => serde_json::from_str(text),
        };
        let fits = |spelled: &Value| match spelled {
            Value::Number(number) => takes("number") || (takes("integer") && !number.is_f64()),
            Value::Bool(_) => takes("boolean"),
            Value::Array(_) => takes("array"),
            Value::Object(_) => takes("object"),
            Value::Null => takes("null"),
            Value::String(_) => false,
        };
        if let Some(spelled) = spelled.ok().filter(fits) {
            *value = spelled;
        }
    }
    match value {
        Value::Object(fields) => {
            for (name, field) in fields {
                if let Some(schema) = only(choices.iter().filter_map(|choice| choice["properties"].get(name))) {
                    coerce(field, schema, root);
                }
            }
        }
        Value::Array(items) => {
            if let Some(schema) = only(choices.iter().filter_map(|choice| choice.get("items"))) {
                items.iter_mut().for_each(|item| coerce(item, schema, root));
            }
        }
        _ => {}
    }
}

/// The schema, and those that it stands for.
fn alternatives<'a>(schema: &'a Value, root: &'a Value, hops: usize, found: &mut Vec<&'a Value>) {
    if found.iter().any(|seen| std::ptr::eq(*seen, schema)) {
        return;
    }
    found.push(schema);
    let Some(hops) = hops.checked_sub(1) else { return };
    let referred = schema["$ref"].as_str().and_then(|path| root.pointer(path.strip_prefix('#')?));
    let members = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|union| schema[union].as_array()).flatten();
    referred.into_iter().chain(members).for_each(|schema| alternatives(schema, root, hops, found));
}

/// The one schema on offer. With several, the meaning is in doubt.
fn only<'a>(mut schemas: impl Iterator<Item = &'a Value>) -> Option<&'a Value> {
    schemas.next().filter(|first| schemas.all(|other| other == *first))
}
