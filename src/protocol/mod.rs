//! The wire types of the LSP extension, defined once.
//!
//! `schema/protocol.json` and the editors' types are generated from these, so doc comments here are what client
//! authors read. Plain data: nothing in this module does I/O.

mod approval;
mod catalog;
mod editor;
mod event;
pub mod framing;
mod ids;
mod job;
pub(crate) mod json;
mod lsp;
pub mod method;
mod session;
mod turn;

pub use approval::*;
pub use catalog::*;
pub use editor::*;
pub use event::*;
pub use ids::*;
pub use job::*;
pub use lsp::*;
pub use session::*;
pub use turn::*;
