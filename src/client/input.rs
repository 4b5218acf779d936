//! Reading what the user pipes in or names, within a limit.

use std::io::Read;

use anyhow::{Result, ensure};

/// For piped input and for a script.
pub const MAX_INPUT_BYTES: usize = 16 << 20;

/// All of `source`. It stops reading at the limit, so a source with no end is refused too.
pub fn read_within(source: impl Read, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= limit, "it is over the limit of {} MiB", limit.div_ceil(1 << 20));
    Ok(bytes)
}
