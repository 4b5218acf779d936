//! Tools for a model that has no tool calling: schemas, calls and results as plain text.
//!
//! The tags are those that most open models were trained on. `reply::markup` reads them back.

use serde_json::json;

use super::{Answer, Said};
use crate::conversation::{Block, Part, Prefix};

const INSTRUCTIONS: &str = r#"To call a tool, write this, once for each call:
<tool_call>{"name": "TOOL_NAME", "arguments": {"ARGUMENT": "VALUE"}}</tool_call>
Then stop. Each result comes back in <tool_response> tags; never write those yourself."#;

/// The prefix with its tools moved into the system prompt.
pub fn prefix(prefix: &Prefix) -> Prefix {
    let tools: String = prefix.tools.iter().map(|tool| format!("{}\n", json!(tool))).collect();
    let system = format!("{}\n\n# Tools\n<tools>\n{tools}</tools>\n{INSTRUCTIONS}", prefix.system);
    Prefix { system, tools: Vec::new(), model: prefix.model.clone() }
}

/// A reply as one piece of text.
pub fn reply(blocks: &[Block]) -> Block {
    let lines = blocks.iter().filter_map(|block| match &block.part {
        Part::Text(text) => Some(text.trim().to_owned()),
        Part::Call(call) => {
            Some(format!(r#"<tool_call>{{"name": "{}", "arguments": {}}}</tool_call>"#, call.name, call.arguments))
        }
        Part::Thinking(_) => None,
    });
    Part::Text(lines.collect::<Vec<_>>().join("\n")).into()
}

/// A result as a message in the user's role.
pub fn result(Answer { name, ok, said, .. }: Answer<'_>) -> Said<'_> {
    // A tool's output must not be able to end its own tags and go on as the user.
    let text = said.text.replace("</tool_response", "<\\/tool_response");
    let failed = if ok { "" } else { " failed=\"true\"" };
    Said { text: format!("<tool_response name=\"{name}\"{failed}>\n{text}\n</tool_response>").into(), ..said }
}
