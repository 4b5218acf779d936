//! From MCP's tools and results to the conversation's.
//!
//! A provider rejects a whole request over one bad schema or picture, so nothing unfit gets through.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, bail};
use base64::prelude::*;
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents, Tool};
use serde_json::{Value, json};

use crate::conversation::{Content, Image, ToolSpec};

const MAX_TOOLS: usize = 500;
const MAX_NAME_BYTES: usize = 1024;
const MAX_DESCRIPTION: usize = 4096;
const MAX_SCHEMA_BYTES: usize = 64 << 10;
const MAX_IMAGES: usize = 10;

/// The tools of one server: the first by name, however many it lists.
#[derive(Default)]
pub(super) struct Offer {
    /// `None` for one that is unfit.
    tools: BTreeMap<String, Option<ToolSpec>>,
    is_cut: bool,
}

impl Offer {
    pub fn add(&mut self, tool: Tool) {
        self.tools.entry(format!("{:.MAX_NAME_BYTES$}", tool.name)).or_insert_with(|| spec(tool));
        if self.tools.len() > MAX_TOOLS {
            self.tools.pop_last();
            self.is_cut = true;
        }
    }

    /// The tools by name, and a line for each that is left out.
    pub fn finish(self) -> (Vec<ToolSpec>, Vec<String>) {
        let cut = self.is_cut.then(|| format!("only its first {MAX_TOOLS} tools are offered"));
        let unfit = self.tools.iter().filter(|(_, spec)| spec.is_none());
        let unfit = unfit.map(|(name, _)| format!("{name:.64} is left out, since its name or schema is too long"));
        let faults = cut.into_iter().chain(unfit).collect();
        (self.tools.into_values().flatten().collect(), faults)
    }
}

fn spec(tool: Tool) -> Option<ToolSpec> {
    let description = tool.description.as_deref().or(tool.title.as_deref()).unwrap_or(&tool.name);
    let description = format!("{:.MAX_DESCRIPTION$}", description.trim());
    let mut schema = Arc::unwrap_or_clone(tool.input_schema);
    schema.insert("type".into(), "object".into());
    schema.entry("properties").or_insert_with(|| json!({}));
    let parameters = Value::Object(schema);
    (tool.name.len() <= MAX_NAME_BYTES && parameters.to_string().len() <= MAX_SCHEMA_BYTES).then(|| ToolSpec {
        name: tool.name.into_owned(),
        description,
        parameters,
    })
}

/// What the model is told. A result that is marked as an error becomes one.
pub(super) fn content(result: CallToolResult) -> Result<Content> {
    let (mut lines, mut images) = (Vec::new(), Vec::new());
    let has_text = result.content.iter().any(|block| matches!(block, ContentBlock::Text(_)));
    let mut binary = |what: &str, data: String| match image(data) {
        Some(image) if images.len() < MAX_IMAGES => {
            images.push(image);
            format!("[Image {}]", images.len())
        }
        _ => format!("[Left out: {what}. Only {MAX_IMAGES} PNG, JPEG, GIF or WebP images of up to 3.75 MB are shown.]"),
    };
    for block in result.content {
        lines.push(match block {
            ContentBlock::Text(text) => text.text,
            ContentBlock::Image(image) => binary(&image.mime_type, image.data),
            ContentBlock::Audio(audio) => format!("[Left out: audio, {}]", audio.mime_type),
            ContentBlock::ResourceLink(link) => format!("[Resource {}: {}]", link.name, link.uri),
            ContentBlock::Resource(embedded) => match embedded.resource {
                ResourceContents::TextResourceContents { uri, text, .. } => format!("[Resource {uri}]\n{text}"),
                ResourceContents::BlobResourceContents { uri, blob, .. } => binary(&uri, blob),
                _ => "[Left out: a resource of an unknown kind]".to_owned(),
            },
            _ => "[Left out: content of an unknown kind]".to_owned(),
        });
    }
    // Servers are told to repeat structured content as text, so it is needed only where they do not.
    lines.extend(result.structured_content.filter(|_| !has_text).map(|value| value.to_string()));
    let text = Some(lines.join("\n")).filter(|text| !text.trim().is_empty());
    if result.is_error == Some(true) {
        bail!(text.unwrap_or_else(|| "The tool failed, and did not say why.".into()));
    }
    Ok(Content { text: text.unwrap_or_else(|| "The tool returned nothing.".into()), images })
}

/// The picture in `data`, under the type that its bytes have, which is not always the one that a server names.
fn image(mut data: String) -> Option<Image> {
    data.retain(|c| !c.is_ascii_whitespace());
    Image::of(&BASE64_STANDARD.decode(data).ok()?)?.ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn convert(result: Value) -> Result<Content> {
        content(serde_json::from_value(result).unwrap())
    }

    #[test]
    fn only_real_pictures_reach_the_model() {
        let image =
            |bytes: &[u8]| json!({"type": "image", "mimeType": "image/png", "data": BASE64_STANDARD.encode(bytes)});
        let huge = [b"\x89PNG", &[0; 4 << 20][..]].concat();
        let content =
            convert(json!({"content": [image(b"\xff\xd8\xff\xe0"), image(b"<svg/>"), image(&huge)]})).unwrap();
        assert_eq!(content.images, [Image { media_type: "image/jpeg".into(), data: "/9j/4A==".into() }]);
        assert_eq!(content.text.matches("[Left out: image/png").count(), 2);
    }

    #[test]
    fn structured_content_stands_in_for_missing_text() {
        let text = |content| convert(json!({"content": content, "structuredContent": {"a": 1}})).unwrap().text;
        assert_eq!(text(json!([])), r#"{"a":1}"#);
        assert_eq!(text(json!([{"type": "text", "text": "one"}])), "one");
    }

    #[test]
    fn tools_are_sorted_and_made_fit() {
        let tools = json!([
            {"name": "b", "inputSchema": {}},
            {"name": "huge", "inputSchema": {"description": "x".repeat(MAX_SCHEMA_BYTES)}},
            {"name": "a", "description": "é".repeat(5000), "inputSchema": {"type": "object"}},
            {"name": "b", "inputSchema": {}},
        ]);
        let mut offer = Offer::default();
        serde_json::from_value::<Vec<_>>(tools).unwrap().into_iter().for_each(|tool| offer.add(tool));
        let (specs, faults) = offer.finish();
        assert_eq!(specs.iter().map(|spec| &*spec.name).collect::<Vec<_>>(), ["a", "b"]);
        assert_eq!(specs[0].description.chars().count(), MAX_DESCRIPTION);
        assert_eq!(specs[1].parameters, json!({"type": "object", "properties": {}}));
        assert_eq!(faults, ["huge is left out, since its name or schema is too long"]);
    }
}
