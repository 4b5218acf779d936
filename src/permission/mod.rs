//! Who may do what: the mode, the questions put to the user, and the rules that spare them.

mod gate;
pub mod rules;

pub use gate::{Answer, Gate, Verdict};
