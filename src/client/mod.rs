//! The bundled stdio client, behind `run`, `chat`, `client`, `demo` and the integration tests.
//!
//! It reaches the agent only through the protocol, as an editor does. It uses plain threads: the server, signals and
//! the keyboard each feed one channel of [`Input`], and a request blocks until it is answered.

pub mod buffer;
pub mod chat;
mod completion;
pub mod connection;
pub mod demo;
pub mod editor;
mod keyboard;
mod launch;
pub mod model;
mod patch;
mod printer;
mod prompter;
mod review;
pub mod run;
pub mod script;
mod session;
pub mod tui;
pub mod view;

pub use launch::{Client, Input, Launch};
pub use session::{Session, Which};

/// The exit codes of the command line.
pub mod exit {
    pub const DONE: u8 = 0;
    pub const ERROR: u8 = 1;
    pub const USAGE: u8 = 2;
    pub const GUARD: u8 = 3;
    pub const CANCELLED: u8 = 130;
    /// As after SIGPIPE: whoever read stdout has gone.
    pub const BROKEN_PIPE: u8 = 141;
}
