//! Lines of JSON on stdin and stdout. Unlike the library's own transport, this bounds a line and the wait for a client
//! that has stopped reading, outlives bytes that are not UTF-8, and writes all that is waiting in one call.

use std::io;
use std::time::Duration;

use agent_client_protocol::Lines;
use futures::{Sink, Stream};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream, Stdin};
use tokio::time::timeout;

use crate::protocol::framing::MAX_BODY_BYTES;
use crate::protocol::json::{MAX_VALUES, has_more_values};

const BUFFER_BYTES: usize = 256 << 10;
/// A client that takes nothing for this long has hung. Everything is in the store, so the agent just ends.
const WRITE_WAIT: Duration = Duration::from_secs(60);

/// The transport, and the work of writing for it, which ends once the transport has been dropped.
pub(super) fn open() -> (
    Lines<impl Sink<String, Error = io::Error> + Send, impl Stream<Item = io::Result<String>> + Send>,
    impl Future<Output = io::Result<()>>,
) {
    let (queue, queued) = tokio::io::duplex(BUFFER_BYTES);
    let outgoing = futures::sink::unfold(queue, |mut queue, line: String| async move {
        queue.write_all((line + "\n").as_bytes()).await.map(|()| queue)
    });
    let incoming = futures::stream::try_unfold(BufReader::with_capacity(BUFFER_BYTES, tokio::io::stdin()), read_line);
    (Lines::new(outgoing, incoming), write_all(queued))
}

async fn read_line(mut stdin: BufReader<Stdin>) -> io::Result<Option<(String, BufReader<Stdin>)>> {
    let mut line = Vec::new();
    match (&mut stdin).take(MAX_BODY_BYTES as u64 + 1).read_until(b'\n', &mut line).await? {
        0 => Ok(None),
        1..=MAX_BODY_BYTES if has_more_values(&line, MAX_VALUES) => {
            Err(io::Error::other(format!("a message is over the limit of {MAX_VALUES} values")))
        }
        // The library answers whatever is not JSON with a parse error.
        1..=MAX_BODY_BYTES => Ok(Some((String::from_utf8(line).unwrap_or_else(|_| "not UTF-8".into()), stdin))),
        _ => Err(io::Error::other(format!("a message is over the limit of {} MiB", MAX_BODY_BYTES >> 20))),
    }
}

async fn write_all(mut queued: DuplexStream) -> io::Result<()> {
    let (mut stdout, mut waiting) = (tokio::io::stdout(), Vec::with_capacity(BUFFER_BYTES));
    while queued.read_buf(&mut waiting).await? > 0 {
        let write = async { stdout.write_all(&waiting).await.and(stdout.flush().await) };
        let stuck = |_| io::Error::other(format!("the client has read nothing for {WRITE_WAIT:?}"));
        timeout(WRITE_WAIT, write).await.map_err(stuck)??;
        waiting.clear();
    }
    Ok(())
}
