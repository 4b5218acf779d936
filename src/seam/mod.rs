//! The three traits at which an implementation is really swapped: the model, a tool, and the editor.

mod editor;
mod provider;
mod tool;

pub use editor::*;
pub use provider::*;
pub use tool::*;
