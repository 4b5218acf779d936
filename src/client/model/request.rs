//! What the scripted model was sent.

use bytes::Bytes;
use serde_json::Value;

/// One recorded request.
#[derive(Clone, Debug)]
pub struct ModelRequest {
    /// Counts from 1.
    pub number: usize,
    pub path: String,
    pub headers: http::HeaderMap,
    pub body: Bytes,
}

impl ModelRequest {
    /// The body, or `null` if it is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// The messages, as Chat Completions has them.
    pub fn messages(&self) -> Vec<Value> {
        serde_json::from_value(self.json()["messages"].take()).unwrap_or_default()
    }

    /// The text of each message with this role.
    pub fn texts(&self, role: &str) -> Vec<String> {
        self.messages().iter().filter(|message| message["role"] == role).map(text_of).collect()
    }

    /// The text of all messages, a line break after each.
    pub fn text(&self) -> String {
        self.messages().iter().map(|message| text_of(message) + "\n").collect()
    }

    /// The result of each tool call so far.
    pub fn tool_results(&self) -> Vec<String> {
        self.texts("tool")
    }

    /// The names of the tools on offer.
    pub fn tool_names(&self) -> Vec<String> {
        let body = self.json();
        let tools = body["tools"].as_array().into_iter().flatten();
        tools.filter_map(|tool| Some(tool["function"]["name"].as_str()?.to_owned())).collect()
    }
}

fn text_of(message: &Value) -> String {
    match &message["content"] {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n"),
        content => content.as_str().unwrap_or_default().to_owned(),
    }
}
