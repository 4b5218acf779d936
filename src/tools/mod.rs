//! The tools that the model can call: typed arguments in, text out.

pub mod commands;
pub mod extensions;
pub mod finding;
mod typed;

pub use typed::typed;
