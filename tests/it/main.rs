//! Drives the real `pilcrow` binary over stdio, with a scripted model on loopback.

mod acp;
mod clients;
mod commands;
mod extensions;
mod finding;
mod harness;
mod plain;
mod providers;
mod schema;
