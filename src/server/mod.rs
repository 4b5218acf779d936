//! `pilcrow serve`: sessions over LSP on stdio.
//!
//! tower-lsp keeps the lifecycle, the router and the client's pending requests. The loop around them is our own, so
//! that messages take effect in the order in which they came, leave in the order in which they were made, and no bad
//! one stops the server.

mod backend;
mod dispatch;
mod editor;
mod methods;
mod outbox;
mod plain;
mod sync;

use std::io::Read;
use std::process::ExitCode;

use anyhow::Result;
use backend::Backend;
use bytes::BytesMut;
use dispatch::{Dispatcher, Flow};
use futures::StreamExt;
use outbox::Outbox;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;
use tower_lsp::LspService;

use crate::protocol::framing::Decoder;

/// Serves one client, until it says `exit`, its input ends, or a signal comes. No child outlives this call.
pub fn serve() -> ExitCode {
    let outbox = Outbox::start(std::io::stdout());
    let served =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Into::into).and_then(|runtime| {
            let served = runtime.block_on(run(&outbox));
            outbox.close();
            runtime.shutdown_background();
            served
        });
    crate::process::end_all();
    served.unwrap_or_else(|error| {
        eprintln!("pilcrow: {error:#}");
        ExitCode::FAILURE
    })
}

async fn run(outbox: &Outbox) -> Result<ExitCode> {
    let mut input = read_stdin();
    let (service, socket) =
        methods::register(LspService::build(|client| Backend::new(client, outbox.clone()))).finish();
    let (mut requests, responses) = socket.split();
    let outgoing = outbox.clone();
    tokio::spawn(async move {
        while let Some(request) = requests.next().await {
            outgoing.send(&request);
        }
    });

    let mut dispatcher = Dispatcher::new(service, Box::pin(responses), outbox.clone());
    let messages = async {
        let (mut decoder, mut buffer) = (Decoder::default(), BytesMut::new());
        while let Some(bytes) = input.recv().await {
            buffer.extend_from_slice(&bytes);
            while let Some(frame) = decoder.next(&mut buffer) {
                if let Flow::Exit(code) = dispatcher.receive(frame, decoder.take_skipped()).await {
                    return code;
                }
            }
            // A client that floods must not keep turns from running.
            if !input.is_empty() {
                tokio::task::yield_now().await;
            }
            // One huge message must not leave its room reserved for ever.
            if buffer.is_empty() && buffer.try_reclaim(1 << 20) {
                buffer = BytesMut::new();
            }
        }
        ExitCode::SUCCESS
    };
    let [mut terminate, mut interrupt, mut hangup] =
        [signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?, signal(SignalKind::hangup())?];
    // A write past the limit on file size then fails like one to a full disk, instead of ending the process.
    let _too_large = signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?;
    let ended = tokio::select! {
        code = messages => Ok(code),
        why = outbox.failure() => Err(anyhow::anyhow!(why)),
        _ = terminate.recv() => Ok(ExitCode::SUCCESS),
        _ = interrupt.recv() => Ok(ExitCode::SUCCESS),
        _ = hangup.recv() => Ok(ExitCode::SUCCESS),
    };
    dispatcher.abandon();
    ended
}

/// Reads on a thread, since stdin may be of any kind. The channel is short, so a client that floods has to wait.
fn read_stdin() -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel(8);
    std::thread::spawn(move || {
        let (mut stdin, mut bytes) = (std::io::stdin().lock(), vec![0; 64 << 10]);
        loop {
            match stdin.read(&mut bytes) {
                Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
                Ok(count) if count > 0 && sender.blocking_send(bytes[..count].to_vec()).is_ok() => {}
                _ => break,
            }
        }
    });
    receiver
}
