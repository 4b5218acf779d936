//! Benchmarks of prompt_cache.

fn main() {}
