//! LSP's base protocol: a `Content-Length` header, a blank line, and a body.
//!
//! A broken frame is reported once and skipped; reading goes on at the next header.

use bytes::{Buf, Bytes, BytesMut};
use memchr::memmem;

/// The largest body that the server reads.
pub const MAX_BODY_BYTES: usize = 128 << 20;
const MAX_HEADER_BYTES: usize = 4096;
const LENGTH_HEADER: &[u8] = b"content-length:";

/// Why some bytes were not a message.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum FrameError {
    #[error("broken frame: expected a Content-Length header with a number")]
    Header,
    #[error("a message of {length} bytes is over the limit of {limit}")]
    TooLarge { length: usize, limit: usize },
}

/// Cuts a byte stream into message bodies.
#[derive(Debug)]
pub struct Decoder {
    limit: usize,
    state: State,
    skipped: Vec<u8>,
}

#[derive(Clone, Copy, Debug, Default)]
enum State {
    #[default]
    Header,
    Body(usize),
    Skipping(usize),
    /// Looking for the next header after a broken one.
    Lost,
}

impl Default for Decoder {
    fn default() -> Self {
        Self::with_limit(MAX_BODY_BYTES)
    }
}

impl Decoder {
    /// A body of more than `limit` bytes is skipped without being held in memory.
    pub fn with_limit(limit: usize) -> Self {
        Self { limit, state: State::default(), skipped: Vec::new() }
    }

    /// Takes the next frame off the front of `input`, or returns `None` if more bytes are needed.
    pub fn next(&mut self, input: &mut BytesMut) -> Option<Result<Bytes, FrameError>> {
        loop {
            match self.state {
                State::Header => {
                    let window = &input[..input.len().min(MAX_HEADER_BYTES)];
                    let end = memmem::find(window, b"\r\n\r\n");
                    if end.is_none() && window.len() < MAX_HEADER_BYTES {
                        return None;
                    }
                    let Some((end, length)) = end.and_then(|end| Some((end, content_length(&window[..end])?))) else {
                        input.advance(1);
                        self.state = State::Lost;
                        return Some(Err(FrameError::Header));
                    };
                    input.advance(end + 4);
                    if length > self.limit {
                        self.state = State::Skipping(length);
                        return Some(Err(FrameError::TooLarge { length, limit: self.limit }));
                    }
                    self.state = State::Body(length);
                }
                State::Body(length) if input.len() < length => return None,
                State::Body(length) => {
                    self.state = State::Header;
                    return Some(Ok(input.split_to(length).freeze()));
                }
                // No JSON text holds a raw CRLF pair after a header's name, so a wrong length cannot swallow the rest.
                State::Skipping(length) if memmem::find(&input[..input.len().min(length)], b"\r\n\r\n").is_some() => {
                    self.state = State::Lost;
                }
                State::Skipping(length) if input.len() < length => {
                    let done = input.len().saturating_sub(MAX_HEADER_BYTES);
                    self.skip(input, done);
                    self.state = State::Skipping(length - done);
                    return None;
                }
                State::Skipping(length) => {
                    self.skip(input, length);
                    self.state = State::Header;
                }
                State::Lost => {
                    let found =
                        input.windows(LENGTH_HEADER.len()).position(|it| it.eq_ignore_ascii_case(LENGTH_HEADER));
                    self.skip(input, found.unwrap_or(input.len().saturating_sub(LENGTH_HEADER.len())));
                    found?;
                    self.state = State::Header;
                }
            }
        }
    }

    /// The start of what has been passed over since the last call, to tell what was lost.
    pub fn take_skipped(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.skipped)
    }

    fn skip(&mut self, input: &mut BytesMut, count: usize) {
        self.skipped.extend(input[..count].iter().take(MAX_HEADER_BYTES - self.skipped.len()));
        input.advance(count);
    }
}

fn content_length(header: &[u8]) -> Option<usize> {
    let mut length = None;
    for line in str::from_utf8(header).ok()?.trim_start().split("\r\n") {
        let (name, value) = line.split_once(':')?;
        if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
            return None;
        }
        if name.eq_ignore_ascii_case("content-length") {
            length = Some(value.trim().parse().ok()?);
        }
    }
    length
}

/// Appends `body` to `output` as one frame.
pub fn encode(body: &[u8], output: &mut Vec<u8>) {
    output.extend_from_slice(format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes());
    output.extend_from_slice(body);
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Asserts that `stream` gives `expected` in pieces of every size. `!` stands for an error.
    fn check(stream: &str, expected: &[&str]) {
        for size in 1..=stream.len() {
            let (mut decoder, mut input, mut frames) = (Decoder::default(), BytesMut::new(), Vec::new());
            for piece in stream.as_bytes().chunks(size) {
                input.extend_from_slice(piece);
                while let Some(frame) = decoder.next(&mut input) {
                    frames.push(frame.map_or("!".into(), |body| String::from_utf8(body.to_vec()).unwrap()));
                }
            }
            assert_eq!(frames, expected, "in pieces of {size}");
        }
    }

    #[test]
    fn reads_frames_however_they_are_cut() {
        check("Content-Length: 2\r\n\r\n{}content-type: a/b\r\nCONTENT-LENGTH:4\r\n\r\n\"é\"", &["{}", "\"é\""]);
    }

    #[test]
    fn a_broken_header_costs_only_its_own_message() {
        check("Content-Length: two\r\n\r\n{}Content-Length: 1\r\n\r\n1", &["!", "1"]);
        check("junk\r\n\r\nContent-Length: 1\r\n\r\n1", &["!", "1"]);
        check("junk Content-Length: 1\r\n\r\n1", &["!", "1"]);
    }

    #[test]
    fn a_short_length_costs_only_its_own_message() {
        check("Content-Length: 3\r\n\r\n{\"a\":1}Content-Length: 1\r\n\r\n1", &["{\"a", "!", "1"]);
    }

    #[test]
    fn an_absurd_length_costs_only_its_own_message() {
        check("Content-Length: 99999999999\r\n\r\n{}Content-Length: 1\r\n\r\n1", &["!", "1"]);
    }
}
