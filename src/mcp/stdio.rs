//! Servers that are programs, with one message a line on stdin and stdout.

use std::io;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use bytes::Bytes;
use futures::{Stream, StreamExt};
use parking_lot::Mutex;
use rmcp::service::ClientInitializeError;
use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::io::AsyncRead;
use tokio::process::{ChildStderr, Command};
use tokio::sync::oneshot;
use tokio_util::codec::{AnyDelimiterCodec, AnyDelimiterCodecError, BytesCodec, FramedRead};
use tokio_util::io::{ReaderStream, StreamReader};
use tokio_util::task::AbortOnDropHandle;

use super::client::{self, Client, Opening};
use super::paced::paced_bytes;
use super::size;
use crate::process::{Supervised, spawn_supervised};

/// Far above the 16 MiB at which a message is refused, so that such a message costs one call and not the server.
const MAX_LINE_BYTES: usize = 64 << 20;
/// So many lines in a row that are not messages mean a program that is no server.
const MAX_JUNK_LINES: usize = 100_000;
const CHUNK_BYTES: usize = 64 << 10;
const LAST_WORDS_BYTES: usize = 600;
/// How long a program that has closed one of its streams is given to exit and close the others.
const EXIT_GRACE: Duration = Duration::from_secs(1);

/// A running server. Dropping it ends the program.
pub(super) struct Program {
    process: Supervised,
    /// Ends when nothing more is read from it, and says why if that is for a limit.
    cut_off: oneshot::Receiver<String>,
    /// The end of its stderr.
    last_words: Arc<Mutex<String>>,
    logging: AbortOnDropHandle<()>,
}

/// Starts the program that `command` describes, and opens the connection.
///
/// The handshake comes first, because an older program may hang or exit on any other first request, while one that has
/// no handshake must answer it with an error.
pub(super) async fn connect(name: &str, command: impl Fn() -> Command) -> Result<(Arc<Client>, Program)> {
    let mut opening = Opening::Handshake;
    loop {
        let (program, streams) = Program::start(name, command())?;
        match (client::open(streams, opening).await.map_err(|error| *error), opening) {
            (Ok(client), _) => return Ok((client, program)),
            (Err(ClientInitializeError::JsonRpcError(_)), Opening::Handshake) => opening = Opening::Discovery,
            (Err(ClientInitializeError::ConnectionClosed(_) | ClientInitializeError::TransportError { .. }), _) => {
                return Err(program.stopped().await);
            }
            (Err(ClientInitializeError::LegacyFallbackFailed { fallback, .. }), _) => return Err(fallback.into()),
            (Err(error), _) => return Err(error.into()),
        }
    }
}

impl Program {
    fn start(name: &str, mut command: Command) -> Result<(Self, (impl AsyncRead + use<>, tokio::process::ChildStdin))> {
        let program = command.as_std().get_program().display().to_string();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = spawn_supervised(command).with_context(|| format!("cannot start `{program}`"))?;
        let child = &mut process.child;
        let ((stdin, stdout), stderr) =
            child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take()).expect("the streams are piped");
        let ((complain, cut_off), last_words) = (oneshot::channel(), Arc::default());
        let logging = AbortOnDropHandle::new(tokio::spawn(log(name.to_owned(), stderr, Arc::clone(&last_words))));
        let messages = StreamReader::new(messages(name.to_owned(), stdout, complain).boxed());
        Ok((Self { process, cut_off, last_words, logging }, (messages, stdin)))
    }

    /// Waits until the program is of no more use, and says why.
    pub async fn stopped(mut self) -> anyhow::Error {
        tokio::select! {
            biased;
            complaint = &mut self.cut_off => if let Ok(complaint) = complaint {
                return anyhow!(complaint);
            },
            _ = self.process.child.wait() => {}
        }
        let ending = match tokio::time::timeout(EXIT_GRACE, self.process.child.wait()).await {
            Ok(Ok(status)) => format!("it stopped ({status})"),
            _ => "it stopped sending MCP messages".to_owned(),
        };
        let _ = tokio::time::timeout(EXIT_GRACE, &mut self.logging).await;
        let last_words = strip_ansi_escapes::strip_str(&*self.last_words.lock());
        match last_words.split_whitespace().collect::<Vec<_>>().join(" ") {
            none if none.is_empty() => anyhow!(ending),
            words => anyhow!("{ending}: {words}"),
        }
    }
}

/// The lines of stdout that are messages. The others are logged.
fn messages(
    name: String,
    stdout: impl AsyncRead + Unpin,
    complain: oneshot::Sender<String>,
) -> impl Stream<Item = io::Result<Bytes>> {
    let stdout = StreamReader::new(Box::pin(paced_bytes(ReaderStream::with_capacity(stdout, CHUNK_BYTES))));
    let lines =
        FramedRead::new(stdout, AnyDelimiterCodec::new_with_max_length(vec![b'\n'], Vec::new(), MAX_LINE_BYTES));
    futures::stream::unfold((name, lines, complain), |(name, mut lines, complain)| async move {
        let mut complaint = format!("it printed {MAX_JUNK_LINES} lines that are not MCP");
        for _ in 0..MAX_JUNK_LINES {
            let line = match lines.next().await? {
                Err(AnyDelimiterCodecError::MaxChunkLengthExceeded) => {
                    complaint = format!("it printed a line of over {} MiB", MAX_LINE_BYTES >> 20);
                    break;
                }
                line => line.ok()?,
            };
            // Junk that lacks a line break of its own runs into the next message.
            let start = memchr::memchr(b'{', &line).filter(|&start| is_message(&line[start..]));
            let (junk, message) = line.split_at(start.unwrap_or(line.len()));
            if !junk.trim_ascii().is_empty() {
                let line = String::from_utf8_lossy(&junk[..junk.len().min(LAST_WORDS_BYTES)]);
                tracing::info!(server = name, ?line, "skipped output that is not MCP");
            }
            if !message.is_empty()
                && let Some(line) = admitted(message)
            {
                return Some((Ok(line.into()), (name, lines, complain)));
            }
            tokio::task::consume_budget().await;
        }
        let _ = complain.send(complaint);
        None
    })
}

fn is_message(text: &[u8]) -> bool {
    memchr::memmem::find(text, b"\"jsonrpc\"").is_some() && serde_json::from_slice::<IgnoredAny>(text).is_ok()
}

/// The line to pass on. Of messages that are too large, an answer becomes an error and the others are skipped.
fn admitted(message: &[u8]) -> Option<Vec<u8>> {
    #[derive(Deserialize)]
    struct Head {
        id: u64,
        method: Option<IgnoredAny>,
    }
    let Err(too_large) = size::check(message) else { return Some([message, b"\n"].concat()) };
    let head = serde_json::from_slice(message).ok().filter(|head: &Head| head.method.is_none())?;
    Some((too_large.answer(head.id) + "\n").into())
}

async fn log(name: String, stderr: ChildStderr, last_words: Arc<Mutex<String>>) {
    let mut pieces = FramedRead::new(stderr, BytesCodec::new());
    while let Some(Ok(piece)) = pieces.next().await {
        let text = String::from_utf8_lossy(&piece);
        tracing::info!(server = name, text = ?text.trim_end(), "stderr of an MCP server");
        {
            let mut words = last_words.lock();
            words.push_str(&text);
            let excess = words.ceil_char_boundary(words.len().saturating_sub(LAST_WORDS_BYTES));
            words.drain(..excess);
        }
        // A megabyte a second at most, so that a program that prints for ever does not keep pilcrow busy.
        tokio::time::sleep(Duration::from_micros(piece.len() as u64)).await;
    }
}
