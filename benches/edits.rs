//! Benchmarks of edits.

fn main() {}
