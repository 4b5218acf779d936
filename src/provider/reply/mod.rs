//! From the bytes of a response to a reply.

mod draft;
mod markup;
mod repair;

use std::io::{self, ErrorKind};
use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use bytes::Bytes;
use futures::{FutureExt, Stream, StreamExt, TryStreamExt, stream};
use sse_stream::SseByteStream;
use tokio::time::{Instant, timeout_at};
use tokio_util::codec::{FramedRead, LinesCodec, LinesCodecError};
use tokio_util::io::StreamReader;

pub use self::draft::{Draft, Progress, Server};
pub use self::markup::{Markup, split_markup};
use super::fault::{Fault, Kind};
use super::wire::{Decoder, Wire};
use crate::conversation::{Reply, ToolSpec};
use crate::seam::OnDelta;

/// The text, reasoning and arguments of one reply: several times what any model can write.
const MAX_REPLY_BYTES: usize = 8 << 20;
const MAX_EVENT_BYTES: usize = 16 << 20;
const MAX_STREAM_BYTES: usize = 256 << 20;
/// How long the usage is waited for, once the reply itself is complete. Pings do not lengthen the wait.
const USAGE_TIMEOUT: Duration = Duration::from_secs(2);

/// A response, read as far as it goes.
#[derive(Debug, PartialEq)]
pub struct Decoded {
    /// What had come by the end.
    pub reply: Reply,
    /// Why the reply is void, if it is.
    pub error: Option<String>,
}

/// Reads the body of a response, streamed or not, that arrived in these chunks. Needs no network and no runtime.
pub fn decode(wire: Wire, chunks: &[&[u8]], tools: &[ToolSpec], on_delta: OnDelta<'_>) -> Decoded {
    let mut draft = Draft::new(Markup::Stray, on_delta);
    let body = stream::iter(chunks.iter().map(|chunk| Ok(Bytes::copy_from_slice(chunk))));
    let outcome = read(wire, body, &mut draft).now_or_never().expect("every chunk is ready");
    Decoded { reply: draft.finish(tools), error: outcome.err().map(|fault| fault.message) }
}

/// Reads a response into the draft, up to its last event.
pub async fn read(wire: Wire, body: impl Stream<Item = io::Result<Bytes>>, draft: &mut Draft<'_>) -> Result<(), Fault> {
    let (received, at_last_event) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let mut body = pin!(body.fuse().map(|chunk| {
        let size = chunk.as_ref().map_or(0, Bytes::len);
        let before = received.fetch_add(size, Relaxed);
        within("the stream", before, MAX_STREAM_BYTES)?;
        within("one event of the stream", before - at_last_event.load(Relaxed), MAX_EVENT_BYTES)?;
        chunk
    }));

    // Servers ignore `stream` and mislabel their content, so the first byte decides how the body is read.
    let mut first = Bytes::new();
    while first.is_empty() {
        let chunk = body.try_next().await.map_err(broken)?.ok_or_else(ended_early)?;
        first = chunk.slice_ref(chunk.trim_ascii_start());
    }
    let opener = first[0];
    let body = stream::iter([Ok(first)]).chain(body);
    let mut decoder = wire.decoder();
    let on_event = |_: &String| at_last_event.store(received.load(Relaxed), Relaxed);
    match (wire, opener) {
        (_, b'<') => Err(Fault::new(Kind::WrongAddress, "the answer is a web page")),
        (Wire::Ollama, _) => {
            let lines = FramedRead::new(StreamReader::new(body), LinesCodec::new()).map_err(|error| match error {
                LinesCodecError::Io(error) => error,
                other => io::Error::other(other),
            });
            follow(lines.inspect_ok(on_event), &mut *decoder, draft).await
        }
        (_, b'{') => {
            let document = body.try_collect::<Vec<_>>().await.map_err(broken)?.concat();
            decoder.document(&String::from_utf8_lossy(&document), draft)?;
            check_size(draft)
        }
        _ => {
            // The last event often lacks its blank line.
            let events = SseByteStream::new(body.chain(stream::iter([Ok(Bytes::from_static(b"\n\n"))])));
            let data = events.map_ok(|event| event.data.unwrap_or_default()).map_err(|error| match error {
                sse_stream::Error::Body(error) => error.downcast().map_or_else(io::Error::other, |error| *error),
                other => io::Error::other(other),
            });
            follow(data.inspect_ok(on_event), &mut *decoder, draft).await
        }
    }
}

async fn follow(
    events: impl Stream<Item = io::Result<String>>,
    decoder: &mut dyn Decoder,
    draft: &mut Draft<'_>,
) -> Result<(), Fault> {
    let mut events = pin!(events);
    let mut deadline = None;
    while draft.progress != Progress::Ended {
        let is_complete = draft.progress == Progress::Complete;
        let next = if !is_complete {
            events.next().await
        } else if let Some(next) = events.next().now_or_never() {
            next
        } else {
            let deadline = *deadline.get_or_insert_with(|| Instant::now() + USAGE_TIMEOUT);
            timeout_at(deadline, events.next()).await.unwrap_or_default()
        };
        let size = draft.size();
        match next {
            Some(Ok(data)) => match data.trim() {
                "[DONE]" => decoder.done(draft),
                json if json.starts_with('{') => decoder.event(json, draft)?,
                _ => {}
            },
            Some(Err(_)) | None if is_complete => break,
            Some(Err(error)) => return Err(broken(error)),
            None => return Err(ended_early()),
        }
        deadline = deadline.filter(|_| draft.size() == size);
        check_size(draft)?;
    }
    Ok(())
}

fn check_size(draft: &Draft<'_>) -> Result<(), Fault> {
    let advised = |error| Fault::new(Kind::Rejected, format!("{error}; set `max_output_tokens`"));
    within("the reply", draft.size(), MAX_REPLY_BYTES).map_err(advised)
}

fn within(what: &str, bytes: usize, limit: usize) -> io::Result<()> {
    if bytes <= limit {
        return Ok(());
    }
    let message = format!("{what} grew past the limit of {} MiB, and was stopped", limit >> 20);
    Err(io::Error::new(ErrorKind::FileTooLarge, message))
}

fn broken(error: io::Error) -> Fault {
    let kind = if error.kind() == ErrorKind::FileTooLarge { Kind::Rejected } else { Kind::Transient };
    Fault::new(kind, error.to_string())
}

fn ended_early() -> Fault {
    Fault::new(Kind::Transient, "the stream ended before the reply did")
}
