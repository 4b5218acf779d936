//! Learning from a refusal what a model cannot take, so that the next request leaves it out.
//!
//! Each adaptation applies only while it would change the request, so none can repeat.

use super::fault::{Fault, Kind};
use super::request::Target;
use super::wire::Wire;
use crate::config::ToolsMode;
use crate::conversation::{Message, ToolResult};
use crate::protocol::Thinking;
use crate::seam::Request;

const NO_TOOLS: [&str; 5] = [
    "does not support tools",
    "--enable-auto-tool-choice",
    "requires --jinja",
    "that support tool use",
    "tool calling is not supported",
];
const STALE_REASONING: [&str; 4] =
    ["bound to a different conversation", "invalid `signature`", "invalid signature", "encrypted content"];
/// Fields that a request can do without, by the words with which they are refused.
const OPTIONAL: [(&str, &str); 4] = [
    ("reasoning summaries", "/reasoning/summary"),
    ("encrypted content is not supported", "/include"),
    ("stream_options", "/stream_options"),
    ("prompt_cache_key", "/prompt_cache_key"),
];
const UNSUPPORTED: [&str; 9] = [
    "not support",
    "unsupported",
    "unrecognized",
    "unknown",
    "unexpected",
    "not permitted",
    "only supported",
    "must be",
    "should be",
];

#[derive(Clone, Copy, Debug)]
pub enum Adaptation {
    PromptTools,
    ForgetReasoning,
    DropDeveloperRole,
    Alternate,
    DropImages,
    DropThinking,
    Omit(&'static str),
}

/// The change that would get past this fault, if there is one.
pub fn diagnose(fault: &Fault, target: &Target, request: Request<'_>, tools: ToolsMode) -> Option<Adaptation> {
    if matches!(fault.kind, Kind::Overflow | Kind::Key | Kind::Quota | Kind::Unreachable | Kind::Certificate) {
        return None;
    }
    let facts = &target.model.facts;
    let has = |test: fn(&Message) -> bool| request.messages.iter().any(|message| test(message));
    let refuses = |things: &[&str]| fault.says(things) && fault.says(&UNSUPPORTED);
    let sends_developer =
        facts.developer_role != Some(false) && has(|message| matches!(message, Message::Developer(_)));

    let optional = OPTIONAL.iter().find(|(words, field)| fault.says(&[words]) && !target.omitted.contains(field));

    if let Some((_, field)) = optional {
        Some(Adaptation::Omit(field))
    } else if fault.says(&NO_TOOLS) {
        (tools == ToolsMode::Auto && !target.prompted).then_some(Adaptation::PromptTools)
    } else if fault.says(&STALE_REASONING) {
        (target.forgotten < request.messages.len()).then_some(Adaptation::ForgetReasoning)
    } else if fault.says(&["must alternate"]) && target.wire == Wire::Chat && !target.alternating {
        Some(Adaptation::Alternate)
    } else if sends_developer && (fault.says(&["must alternate"]) || refuses(&["role", "system message"])) {
        Some(Adaptation::DropDeveloperRole)
    } else if facts.images != Some(false) && has(has_images) && fault.says(&["image", "multimodal", "vision"]) {
        (fault.kind != Kind::Transient || fault.says(&UNSUPPORTED)).then_some(Adaptation::DropImages)
    } else if target.model.nearest_level(request.thinking) != Thinking::Unset {
        refuses(&["think", "reasoning", "effort"]).then_some(Adaptation::DropThinking)
    } else {
        None
    }
}

impl Adaptation {
    pub fn apply(self, target: &mut Target, request: Request<'_>) {
        let facts = &mut target.model.facts;
        match self {
            Self::PromptTools => target.prompted = true,
            Self::ForgetReasoning => target.forgotten = request.messages.len(),
            Self::DropDeveloperRole => facts.developer_role = Some(false),
            Self::Alternate => target.alternating = true,
            Self::DropImages => facts.images = Some(false),
            Self::Omit(field) => target.omitted.push(field),
            Self::DropThinking => {
                use Thinking::{High, Low, Medium, Off};
                // Every API with levels has the middle three; if one of those is refused too, it has none.
                let refused = target.model.nearest_level(request.thinking);
                let mut levels = target.model.facts.thinking_levels.take().unwrap_or(vec![Off, Low, Medium, High]);
                levels.retain(|level| *level != refused && !matches!(refused, Low | Medium | High));
                target.model.facts.thinking_levels = Some(levels);
            }
        }
    }

    /// What the user is told.
    pub fn reason(self) -> &'static str {
        match self {
            Self::PromptTools => "the model has no tool calling of its own, so the tools go in its prompt",
            Self::ForgetReasoning => "the model refused its earlier reasoning, so that is left out",
            Self::DropDeveloperRole => "the model takes no developer messages",
            Self::Alternate => "the model needs roles to alternate, so neighbouring messages are joined",
            Self::DropImages => "the model refused an image, so images are left out",
            Self::DropThinking => "the model refused the thinking level",
            Self::Omit(_) => "the server refused an optional field, so that is left out",
        }
    }
}

fn has_images(message: &Message) -> bool {
    matches!(message, Message::User(content) | Message::Result(ToolResult { content, .. }) if !content.images.is_empty())
}
