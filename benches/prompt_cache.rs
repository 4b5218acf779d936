//! What prompt caching saves on input, computed from Anthropic's published rules. Nothing is billed.

#![allow(dead_code, unused_imports, reason = "these are the tests' helpers")]

#[path = "../tests/it/providers/billing.rs"]
mod billing;
#[path = "../tests/it/harness/mod.rs"]
mod harness;
#[path = "../tests/it/providers/rig.rs"]
mod rig;
#[path = "../tests/it/providers/wires.rs"]
mod wires;

use pilcrow::protocol::Usage;

fn main() {
    println!("| workload | requests | input tokens | without caching | with caching | saved |");
    println!("|---|---|---|---|---|---|");
    report("a stable prefix of 2,000 tokens", billing::stable_prefix);
    report("a coding session, all input", billing::coding_session);
}

fn report(name: &str, run: fn(&str) -> Vec<Usage>) {
    let requests = run("5m");
    let tokens: u64 = requests.iter().map(Usage::prompt).sum();
    let (without, with) = (billing::cost(&run("off")), billing::cost(&requests));
    let saved = 100.0 * (1.0 - with / without);
    println!("| {name} | {} | {tokens} | ${without:.4} | ${with:.4} | {saved:.1}% |", requests.len());
}
