//! Noticing that a server cut the prompt and said nothing.

use super::fault::{Fault, Kind};
use super::reply::Server;
use super::request::Target;
use super::wire::Wire;

/// No context window is smaller, so a lower count is a gateway's placeholder.
const SMALLEST_WINDOW: u64 = 256;

/// A count of tokens that no tokenizer goes below: none joins two words, or keeps a long one whole.
pub fn least_tokens(text: &str) -> u64 {
    let words = text.as_bytes().split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric());
    words.map(|word| word.len().div_ceil(16) as u64).sum()
}

/// Refuses a prompt that cannot fit the context that Ollama is asked for.
pub fn check_fit(target: &Target, least_tokens: u64) -> Result<(), Fault> {
    if target.wire == Wire::Ollama && least_tokens >= target.context_window {
        return Err(overflow(target));
    }
    Ok(())
}

/// Compares the number of tokens that the server says it read with what was sent.
pub fn check_count(target: &Target, server: Server, least_tokens: u64, counted: u64) -> Result<(), Fault> {
    if target.is_vendor || counted < SMALLEST_WINDOW {
        return Ok(());
    }
    if target.wire == Wire::Ollama {
        // Versions that ignore `truncate: false` fill the window, or drop whole messages.
        return if counted >= target.context_window || counted < least_tokens { Err(overflow(target)) } else { Ok(()) };
    }
    // Some gateways leave cached tokens out of their count, so an unknown server gets the benefit of the doubt.
    let is_window = counted.is_power_of_two() || (counted + 1).is_power_of_two();
    let margin = if server == Server::Ollama || is_window { 1 } else { 3 };
    if counted.saturating_mul(margin) >= least_tokens {
        return Ok(());
    }
    let message = format!(
        "the server truncated the prompt: it read {counted} tokens of at least {least_tokens}. For Ollama, set \
         `provider` to ollama or raise OLLAMA_CONTEXT_LENGTH; otherwise raise the server's context size, or set \
         `context_window` to it"
    );
    Err(Fault::new(Kind::Rejected, message))
}

fn overflow(target: &Target) -> Fault {
    Fault::new(Kind::Overflow, format!("Ollama would cut it to {} tokens; see `context_window`", target.context_window))
}
