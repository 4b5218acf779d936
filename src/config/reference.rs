//! The settings' reference, made from their definitions.

use serde::Deserialize;
use serde_json::Value;

use super::Settings;

/// The content of `schema/settings.json`.
pub fn schema() -> Value {
    schemars::schema_for!(Settings).to_value()
}

/// A `config.toml` that describes every setting and changes none.
pub fn default_file() -> String {
    let schema = schema();
    let mut file =
        "# pilcrow's settings. Remove the `#` before a setting to change it; the values are the defaults.\n".to_owned();
    for (key, setting) in schema["properties"].as_object().into_iter().flatten() {
        file.push('\n');
        for line in setting["description"].as_str().unwrap_or_default().lines() {
            file += &format!("## {line}\n");
        }
        file += &match toml::Value::deserialize(&setting["default"]) {
            Ok(default) => format!("# {key} = {default}\n"),
            Err(_) => format!("# {key} =\n"),
        };
    }
    file
}
