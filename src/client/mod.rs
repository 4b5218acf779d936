//! The bundled stdio client, behind `run`, `chat`, `client`, `demo` and the integration tests.
//!
//! It reaches the agent only through the protocol, as an editor does. It uses plain threads: the server, signals and
//! the keyboard each feed one channel of `Input`, and a request blocks until it is answered.

pub mod buffer;
pub(crate) mod chat;
mod completion;
pub mod connection;
pub(crate) mod demo;
pub mod editor;
pub(crate) mod input;
mod keyboard;
mod launch;
pub mod model;
mod patch;
mod printer;
mod prompter;
mod review;
pub(crate) mod run;
pub(crate) mod script;
mod session;
pub(crate) mod tui;
pub(crate) mod view;

pub(crate) use launch::Launch;
use launch::{Client, Input};
use session::Session;
pub(crate) use session::Which;

/// The exit codes of the command line.
pub(crate) mod exit {
    pub const DONE: u8 = 0;
    pub const ERROR: u8 = 1;
    pub const USAGE: u8 = 2;
    pub const GUARD: u8 = 3;
    pub const CANCELLED: u8 = 130;
    /// As after SIGPIPE: whoever read stdout has gone.
    pub const BROKEN_PIPE: u8 = 141;
}
