//! The rules that decide without asking: which commands are allowed, and what must stay secret.

mod grants;
mod shell;

pub use grants::Grants;
pub use shell::plain_words;
