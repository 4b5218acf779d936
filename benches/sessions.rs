//! Benchmarks of sessions.

fn main() {}
