//! Other programs: starting them, confining them, holding their output, and making sure that they end.

mod launch;
mod plain;
mod running;
mod sandbox;
mod spill;
mod temporary;
mod tree;
mod watchdog;

pub use launch::{Supervised, command, find_program, spawn_supervised};
pub use plain::PlainText;
pub use running::{Exit, Running, Step, until};
pub use sandbox::{Placeholder, Policy, Rule, Sandbox};
pub use spill::{Bounded, Spill};
pub use temporary::TemporaryFolder;
pub use watchdog::end_all;
