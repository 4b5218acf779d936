//! LSP framing. The input is a byte stream from an editor.

#![no_main]

use bytes::{Bytes, BytesMut};
use libfuzzer_sys::fuzz_target;
use pilcrow::protocol::framing::{Decoder, FrameError, encode};
use pilcrow_fuzz::cuts;

fuzz_target!(|stream: &[u8]| {
    let whole = frames(&[stream]);
    for pieces in cuts(stream) {
        assert_eq!(frames(&pieces), whole, "the frames depend on how the stream is cut");
    }

    let mut framed = Vec::new();
    encode(stream, &mut framed);
    encode(b"{}", &mut framed);
    let bodies = [Ok(Bytes::copy_from_slice(stream)), Ok(Bytes::from_static(b"{}"))];
    assert_eq!(frames(&[&framed]), bodies, "a body does not come back as it was sent");
});

fn frames(pieces: &[&[u8]]) -> Vec<Result<Bytes, FrameError>> {
    let (mut decoder, mut input, mut frames) = (Decoder::default(), BytesMut::new(), Vec::new());
    for piece in pieces {
        input.extend_from_slice(piece);
        frames.extend(std::iter::from_fn(|| decoder.next(&mut input)));
    }
    // How many broken headers are noticed within a message that is being skipped does not matter.
    frames.dedup_by(|next, kept| kept.is_err() && *next == Err(FrameError::Header));
    frames
}
