//! The bundled stdio client, behind `run`, `chat`, `client`, `demo` and the integration tests.
//!
//! It reaches the agent only through the protocol, as an editor does. It uses plain threads: one reads the server,
//! and whoever calls blocks until the answer is there.

pub mod buffer;
pub mod connection;
pub mod editor;
pub mod model;
