//! Runs a hook's command once: bytes in, bytes out, within a time limit.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

use crate::config::{Environment, HookSettings};
use crate::process::{self, Supervised};

const MAX_OUTPUT_BYTES: usize = 16 << 20;
/// How much of stderr an error quotes.
const QUOTED_BYTES: usize = 4000;

/// What hook commands need from their session.
#[derive(Clone)]
pub struct Surroundings {
    /// Where they run.
    pub root: PathBuf,
    /// Their environment.
    pub environment: Environment,
    /// The variables that are taken out of it.
    pub keys: Vec<String>,
}

/// What the command prints, if it succeeds. Whatever it leaves running is ended.
pub(super) async fn run(hook: &HookSettings, around: &Surroundings, input: &[u8]) -> Result<Vec<u8>> {
    let limit = Duration::try_from_secs_f64(hook.timeout).context("its `timeout` is not a number of seconds")?;
    let mut command = process::command("/bin/sh", &around.environment, &around.keys);
    command.arg("-c").arg(&hook.command).current_dir(&around.root);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let Supervised { mut tree, mut child } = process::spawn_supervised(command).context("it cannot be started")?;
    let ((mut stdin, stdout), stderr) =
        child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take()).expect("the streams are piped");

    let feed = async move {
        // A hook need not read its input.
        let _ = stdin.write_all(input).await;
        Ok(())
    };
    let exit = async {
        let status = child.wait().await?;
        // Else a process left in the background would hold the pipes open.
        tree.end();
        Ok(status)
    };
    let all = async { tokio::try_join!(feed, read(stdout), read(stderr), exit) };
    let ((), stdout, stderr, status) =
        tokio::time::timeout(limit, all).await.ok().with_context(|| format!("it timed out after {limit:?}"))??;
    ensure!(status.success(), "it ended with {status}{}", quote(&stderr));
    Ok(stdout)
}

async fn read(stream: impl AsyncRead + Unpin) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    stream.take(MAX_OUTPUT_BYTES as u64 + 1).read_to_end(&mut bytes).await?;
    ensure!(bytes.len() <= MAX_OUTPUT_BYTES, "it printed more than 16 MiB");
    Ok(bytes)
}

/// The last lines of stderr. They are whole, since half of a secret would not be masked.
fn quote(stderr: &[u8]) -> String {
    let stderr = stderr.trim_ascii();
    let lines = match stderr.len().checked_sub(QUOTED_BYTES) {
        None => stderr,
        Some(cut) => match memchr::memchr(b'\n', &stderr[cut..]) {
            Some(end) => &stderr[cut + end + 1..],
            None => b"(a line that is too long to quote)",
        },
    };
    let text = strip_ansi_escapes::strip_str(String::from_utf8_lossy(lines));
    if text.is_empty() { text } else { format!(": {text}") }
}
