//! Providers: in process against mock servers, through the real binary, and against real local servers.

mod billing;
mod caching;
mod choosing;
mod endless;
mod failures;
mod history;
mod live;
mod local;
mod markup;
mod network;
mod ollama;
mod recordings;
mod relay;
mod repair;
mod rig;
mod sessions;
mod streams;
mod thinking;
mod wires;
