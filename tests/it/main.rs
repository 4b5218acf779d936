//! Drives the real `pilcrow` binary over stdio, with a scripted model on loopback.

mod acp;
mod clients;
mod commands;
mod compaction;
mod context;
mod crashes;
mod extensions;
mod files;
mod finding;
mod harness;
mod layers;
mod library;
mod limits;
mod plain;
mod providers;
mod review;
mod schema;
mod settings;
mod store;
mod stress;
mod transport;
mod turns;
mod undo;
