//! A model of how Anthropic bills a prompt, from its published cache rules, and a coding session to run against it.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use pilcrow::protocol::{EventKind, Mode, Usage};

use super::rig::{Rig, setup, user};
use super::wires::{Step, anthropic};
use crate::harness::*;

const BYTES_PER_TOKEN: usize = 4;
const MAX_MARKERS: usize = 4;
/// How many blocks are tried, from a marker backwards.
const LOOKBACK: usize = 20;
const SHORTEST_CACHED: u64 = 1024;
/// Writes cost 1.25 times the input price, and reads a tenth. Output is free here, so that the cost is the input's.
const PRICES: &str =
    "[models.billed]\ninput_price = 3\ncache_write_price = 3.75\ncache_read_price = 0.30\noutput_price = 0";

/// The prefixes that are cached. Requests are taken to come within five minutes of each other, so none expires.
#[derive(Default)]
struct Cache(HashSet<u64>);

/// A prompt up to the end of one block.
struct Prefix {
    hash: u64,
    tokens: u64,
    is_marked: bool,
}

impl Cache {
    fn bill(&mut self, request: &Value) -> Value {
        let prefixes = prefixes(request);
        let marked: Vec<_> = (0..prefixes.len()).filter(|index| prefixes[*index].is_marked).collect();
        assert!(marked.len() <= MAX_MARKERS);
        let within_reach = marked.iter().flat_map(|index| prefixes[..=*index].iter().rev().take(LOOKBACK));
        let hits = within_reach.filter(|prefix| self.0.contains(&prefix.hash));
        let read = hits.map(|prefix| prefix.tokens).max().unwrap_or(0);

        let mut cached = read;
        for prefix in marked.iter().map(|index| &prefixes[*index]).filter(|prefix| prefix.tokens >= SHORTEST_CACHED) {
            self.0.insert(prefix.hash);
            cached = cached.max(prefix.tokens);
        }
        let uncached = prefixes.last().unwrap().tokens - cached;
        json!({"input_tokens": uncached, "cache_read_input_tokens": read, "cache_creation_input_tokens": cached - read})
    }
}

/// The prompt runs tools, system, messages. Another model or effort shares nothing.
fn prefixes(request: &Value) -> Vec<Prefix> {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let contents = list(&request["messages"]).into_iter().flat_map(|message| list(&message["content"]));
    let (mut hasher, mut bytes) = (DefaultHasher::new(), 0);
    [&request["model"], &request["thinking"], &request["output_config"]].hash(&mut hasher);
    let blocks = list(&request["tools"]).into_iter().chain(list(&request["system"])).chain(contents);
    let prefixes = blocks.map(|mut block| {
        let is_marked = block.as_object_mut().unwrap().shift_remove("cache_control").is_some();
        block.hash(&mut hasher);
        bytes += block["text"].as_str().map_or_else(|| block.to_string().len(), str::len);
        Prefix { hash: hasher.finish(), tokens: (bytes / BYTES_PER_TOKEN) as u64, is_marked }
    });
    prefixes.collect()
}

/// A model that gives these replies, and bills for each request.
pub fn billed(prompt_cache: &str, replies: Vec<Vec<Step>>) -> Setup {
    let setup = setup("anthropic", "billed").config(PRICES).setting("prompt_cache", prompt_cache);
    let (mut cache, mut replies) = (Cache::default(), replies.into_iter());
    setup.model.otherwise(move |request| anthropic(&replies.next().unwrap(), cache.bill(&request.json())));
    setup.setting("context_window", 1_000_000)
}

pub fn cost(requests: &[Usage]) -> f64 {
    requests.iter().map(|usage| usage.cost_usd.unwrap()).sum()
}

/// Ten requests that share a system prompt of 2,000 tokens. Their questions are too short to count.
pub fn stable_prefix(prompt_cache: &str) -> Vec<Usage> {
    let mut rig = Rig::new(billed(prompt_cache, vec![vec![Step::Say("ok")]; 10]));
    (rig.prefix.system, rig.prefix.tools) = ("x".repeat(2000 * BYTES_PER_TOKEN), Vec::new());
    let ask = |number: u8| {
        rig.messages = vec![user(&number.to_string()).into()];
        rig.send([]).ok().reply.usage
    };
    (0..10).map(ask).collect()
}

/// Three turns of ten steps, through the real server and its tools, on a copy of some of this project's source.
pub fn coding_session(prompt_cache: &str) -> Vec<Usage> {
    let tasks = [["fault", "remote", "adapt"], ["catalog", "connect", "discover"], ["network", "transport", "record"]];
    let setup = billed(prompt_cache, tasks.iter().flat_map(|files| task(*files)).collect());
    for file in tasks.as_flattened() {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("src/provider/{file}.rs"));
        setup.write(format!("src/{file}.rs"), format!("// Unchecked.\n{}", std::fs::read_to_string(source).unwrap()));
    }
    let mut t = setup.mode(Mode::Auto).setting("sandbox", false).start();
    let turns = tasks.map(|files| t.turn(&format!("Check the error handling in {}.", files.join(", "))).done());
    assert!(turns.iter().flat_map(Turn::outcomes).all(|outcome| outcome.ok));
    let usage = |event: &EventKind| if let EventKind::Usage(usage) = event { Some(*usage) } else { None };
    turns.iter().flat_map(|turn| turn.pick(usage)).collect()
}

fn task(files: [&str; 3]) -> Vec<Vec<Step>> {
    let paths = files.map(|file| format!("src/{file}.rs"));
    let read = |path| Step::Call("read_file", json!({"path": path}));
    let edit = |path| Step::Call("edit_file", json!({"path": path, "old_text": "Unchecked.", "new_text": "Checked."}));
    let calls = [Step::Call("search", json!({"pattern": "Result<"})), Step::Call("list_dir", json!({"path": "src"}))];
    let calls = calls.into_iter().chain(paths.iter().map(read)).chain(paths.iter().map(edit));
    let calls = calls.chain([Step::Call("run_command", json!({"command": "wc -l src/*.rs"}))]);
    let steps = calls.map(|call| vec![Step::Think("One thing at a time."), Step::Say("Next:"), call]);
    steps.chain([vec![Step::Say("All three are checked.")]]).collect()
}
