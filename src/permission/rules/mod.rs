//! The rules that decide without asking: which commands are allowed, and what must stay secret.

mod allowlist;
mod grants;
mod mask;
mod secret_values;
mod shell;
mod survey;

pub(crate) use allowlist::Allowlist;
pub(crate) use grants::Grants;
pub use mask::Mask;
pub use shell::plain_words;
