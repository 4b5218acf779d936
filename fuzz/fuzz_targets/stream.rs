//! Stream assembly. The input is a byte that picks the wire, and then the body of a provider's response.

#![no_main]

use std::collections::HashSet;

use libfuzzer_sys::fuzz_target;
use pilcrow::conversation::{Part, Reply, ToolSpec};
use pilcrow::provider::{Wire, decode};
use pilcrow_fuzz::{Words, cuts, sorted};
use serde_json::json;

const WIRES: [Wire; 4] = [Wire::Anthropic, Wire::Responses, Wire::Chat, Wire::Ollama];

fuzz_target!(|input: &[u8]| {
    let Some((&choice, body)) = input.split_first() else { return };
    let wire = WIRES[usize::from(choice) % WIRES.len()];
    let whole = read(wire, &[body]);
    for pieces in cuts(body) {
        assert_eq!(read(wire, &pieces), whole, "the reply depends on how the stream is cut");
    }
});

/// The reply without the ids of its calls, which may be random, or nothing if it is void.
fn read(wire: Wire, pieces: &[&[u8]]) -> Option<Reply> {
    let properties = json!({"path": {"type": "string"}, "limit": {"type": "integer"}, "all": {"type": "boolean"}});
    let tool =
        ToolSpec { name: "read".into(), description: String::new(), parameters: json!({"properties": properties}) };
    let mut shown = Words::default();
    let decoded = decode(wire, pieces, &[tool], &mut |delta| shown.hear(delta));
    let mut reply = decoded.error.is_none().then_some(decoded.reply)?;

    // Blocks may stream in turns, so the order can differ.
    let kept = Words::of(reply.blocks.iter().map(|block| &block.part));
    assert!(sorted(&shown.text) == sorted(&kept.text), "showed {shown:?} but kept {kept:?}");
    assert!(sorted(&shown.thinking) == sorted(&kept.thinking), "showed {shown:?} but kept {kept:?}");

    let mut ids = HashSet::new();
    for block in &mut reply.blocks {
        if let Part::Call(call) = &mut block.part {
            let id = std::mem::take(&mut call.id.0);
            assert!(!id.is_empty() && ids.insert(id), "a call has no id of its own");
        }
    }
    Some(reply)
}
