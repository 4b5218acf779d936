//! pilcrow is a coding agent that runs as a language server. This crate embeds the same agent in a Rust program,
//! with your tools and no editor.
//!
//! ```
//! use pilcrow::{Agent, Effect, Model, tool};
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Add { a: f64, b: f64 }
//!
//! # async fn _with_a_real_model() -> anyhow::Result<()> {
//! let model = Model::from_env()?;
//! # Ok(()) }
//! # #[tokio::main(flavor = "current_thread")] async fn main() -> anyhow::Result<()> {
//! # let model = Model::from_fn(async |call| Ok(match call.messages.last().map(|it| &**it) {
//! #     Some(pilcrow::Message::Result(sum)) => pilcrow::Reply::from(sum.content.text.as_str()),
//! #     _ => pilcrow::ToolCall::new("add", serde_json::json!({"a": 19, "b": 23})).into(),
//! # }));
//! let add = tool("add", "Add two numbers.", Effect::Reads, async |Add { a, b }, _| Ok((a + b).to_string()));
//! let agent = Agent::builder(model).system("Be brief.").tool(add).build()?;
//! let answer = agent.send("What is 19 + 23?").await?;
//! assert!(answer.text.contains("42"));
//! # Ok(()) }
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | choose a model, or supply your own | [`Model`] |
//! | set the prompt, limits and restarts | [`Builder`] |
//! | collect or stream a turn, with a deadline | [`Turn`] |
//! | give the model something to call | [`tool`], [`note_tools`] |
//! | watch, deny or rewrite what it does | [`Hook`] |
//! | keep conversations across runs | [`Store`] |
//!
//! Turns need a tokio runtime, of either flavour, with time and I/O enabled.

mod acp;
mod agent;
mod edit;
mod embed;
mod events;
mod hooks;
mod mcp;
mod process;
mod response;
mod search;
mod server;
mod session;
mod skills;
mod store;
mod trace;

// For the binary, the tests, the benchmarks and the fuzz targets. Any release may change these.
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod client;
#[doc(hidden)]
pub mod config;
#[doc(hidden)]
pub mod conversation;
#[doc(hidden)]
pub mod permission;
#[doc(hidden)]
pub mod protocol;
#[doc(hidden)]
pub mod provider;
#[doc(hidden)]
pub mod seam;
#[doc(hidden)]
pub mod text;
#[doc(hidden)]
pub mod tools;
#[doc(hidden)]
pub mod watch;
#[doc(hidden)]
pub mod workspace;

#[doc(inline)]
pub use crate::{
    conversation::{Block, Content, Image, Message, Part, Prefix, Reply, Stop, ToolCall, ToolResult, ToolSpec},
    embed::{Agent, Answer, Builder, Error, Event, EventStream, Model, ModelCall, Store, Turn},
    hooks::{Hook, Ruling},
    protocol::{CallId, Thinking, TurnId, Usage},
    seam::{Call, Effect, ProviderError, Request, Tool},
    tools::{extensions::notes::tools as note_tools, typed as tool},
};
