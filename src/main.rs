//! The `pilcrow` binary.

fn main() {}
