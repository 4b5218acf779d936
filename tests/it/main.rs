//! Drives the real `pilcrow` binary over stdio, with a scripted model on loopback.

mod acp;
mod asking;
mod clients;
mod commands;
mod context;
mod extensions;
mod files;
mod finding;
mod harness;
mod plain;
mod providers;
mod review;
mod schema;
mod transport;
mod turns;
mod undo;
