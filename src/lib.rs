//! pilcrow is a coding agent that runs as a language server.

pub mod acp;
pub mod agent;
pub mod cli;
pub mod client;
pub mod config;
pub mod conversation;
pub mod edit;
pub mod events;
pub mod hooks;
pub mod mcp;
pub mod permission;
pub mod process;
pub mod protocol;
pub mod provider;
pub mod seam;
pub mod search;
pub mod server;
pub mod session;
pub mod skills;
pub mod store;
pub mod text;
pub mod tools;
pub mod trace;
pub mod watch;
pub mod workspace;
