//! Recordings of requests to a model and their responses: one numbered JSON file each, with no headers, host or key.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use serde::Serialize;
use serde_json::Value;

use super::endpoint::Endpoint;

/// A longer response is cut.
const MAX_RESPONSE_BYTES: usize = 32 << 20;

/// An exchange in progress.
pub struct Recording {
    folder: PathBuf,
    path: String,
    request: Bytes,
    status: u16,
    response: Vec<u8>,
}

/// An exchange as it is saved.
#[derive(Serialize)]
struct Exchange<'a> {
    path: &'a str,
    request: Option<Value>,
    status: u16,
    response: Vec<&'a str>,
}

impl Recording {
    pub fn new(folder: &Path, request: Bytes, response: &reqwest::Response) -> Self {
        let (path, status) = (response.url().path().to_owned(), response.status().as_u16());
        Self { folder: folder.to_owned(), path, request, status, response: Vec::new() }
    }

    pub fn add(&mut self, bytes: &[u8]) {
        self.response.extend_from_slice(&bytes[..bytes.len().min(MAX_RESPONSE_BYTES - self.response.len())]);
    }

    /// A recording that cannot be written is a warning, and the reply goes on.
    pub async fn save(self, endpoint: &Endpoint) {
        let endpoint = endpoint.clone();
        let write = move || {
            let response = String::from_utf8_lossy(&self.response);
            let exchange = Exchange {
                path: &self.path,
                request: serde_json::from_slice(&self.request).ok(),
                status: self.status,
                response: response.split_inclusive('\n').collect(),
            };
            let text = endpoint.scrub(&serde_json::to_string_pretty(&exchange).expect("it is plain data")) + "\n";
            if let Err(error) = next_file(&self.folder).and_then(|mut file| file.write_all(text.as_bytes())) {
                tracing::warn!("cannot record in {}: {error}", self.folder.display());
            }
        };
        tokio::task::spawn_blocking(write).await.ok();
    }
}

fn next_file(folder: &Path) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    let mut number = fs::read_dir(folder)?.count();
    loop {
        number += 1;
        match File::options().write(true).create_new(true).mode(0o600).open(folder.join(format!("{number:04}.json"))) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            opened => return opened,
        }
    }
}
