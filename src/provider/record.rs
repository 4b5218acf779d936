//! Recordings of requests to a model and their responses: one numbered JSON file each, with no headers, host or key.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use serde::Serialize;
use serde_json::Value;

use super::endpoint::Endpoint;
use crate::workspace::in_thread;

/// A longer response is cut.
const MAX_RESPONSE_BYTES: usize = 16 << 20;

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
        let (endpoint, folder) = (endpoint.clone(), self.folder.clone());
        if let Err(error) = in_thread(move || self.write(&endpoint)).await {
            tracing::warn!("cannot record in {}: {error}", folder.display());
        }
    }

    fn write(&self, endpoint: &Endpoint) -> io::Result<()> {
        let [path, request, response] = [self.path.as_bytes(), &self.request, &self.response]
            .map(|bytes| endpoint.scrub(&String::from_utf8_lossy(bytes)));
        let (request, response) = (serde_json::from_str(&request).ok(), response.split_inclusive('\n').collect());
        let mut file = BufWriter::new(next_file(&self.folder)?);
        serde_json::to_writer_pretty(&mut file, &Exchange { path: &path, request, status: self.status, response })?;
        writeln!(file).and_then(|()| file.flush())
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
