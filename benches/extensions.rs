//! Benchmarks of extensions.

fn main() {}
