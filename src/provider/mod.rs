//! Models over HTTP.
//!
//! `connect` turns the settings into an endpoint and a model. `request` makes a conversation into bytes and `reply`
//! makes bytes into a reply; all that differs between the four APIs is in `wire`. `remote` joins them, with retries.

mod adapt;
mod catalog;
mod connect;
mod discover;
mod endpoint;
mod fault;
mod network;
mod presets;
mod record;
mod remote;
mod reply;
mod request;
mod transport;
mod truncation;
mod wire;

pub use connect::{Choice, Connection, connect};
pub use discover::list_models;
pub use endpoint::key_variables;
pub(crate) use endpoint::keys;
pub(crate) use network::http_client;
pub use reply::{Decoded, decode, split_markup};
pub use wire::Wire;
