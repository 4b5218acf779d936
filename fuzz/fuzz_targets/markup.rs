//! Prompted tool calls. The input is the text of a model's reply.

#![no_main]

use libfuzzer_sys::fuzz_target;
use pilcrow::conversation::Part;
use pilcrow::provider::split_markup;
use pilcrow_fuzz::{Words, cuts};
use serde_json::json;

fuzz_target!(|text: &str| {
    let whole = split(&[text]);
    for pieces in cuts(&Vec::from_iter(text.chars())) {
        let pieces = Vec::from_iter(pieces.into_iter().map(String::from_iter));
        assert_eq!(split(&Vec::from_iter(pieces.iter().map(String::as_str))), whole, "the parts depend on the cuts");
    }
    if !text.contains("<think>") && !text.contains("<tool_call>") {
        assert_eq!(whole, [Part::Text(text.into())], "text without tags was changed");
    }

    let arguments = json!({"content": text});
    let written = format!("Now.\n<tool_call>{}</tool_call>", json!({"name": "write_file", "arguments": arguments}));
    match &split(&[&written])[..] {
        [Part::Text(prose), Part::Call(call)] if prose == "Now.\n" && call.name == "write_file" && !call.cut_off => {
            assert_eq!(call.arguments, arguments.to_string());
        }
        parts => panic!("text in an argument broke out of its call: {parts:?}"),
    }
});

fn split(pieces: &[&str]) -> Vec<Part> {
    let mut shown = Words::default();
    let parts = split_markup(pieces, &mut |delta| shown.hear(delta));
    assert_eq!(shown, Words::of(&parts), "what was shown is not what was kept");
    parts
}
