//! Paths, links and URIs.

use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use url::Url;

/// Linux's own limit.
pub const MAX_PATH_BYTES: usize = 4096;

/// The path of a `file:` URI.
pub fn from_uri(uri: &str) -> Option<PathBuf> {
    uri.starts_with("file:").then(|| Url::parse(uri).ok()?.to_file_path().ok())?
}

pub fn to_uri(path: &Path) -> String {
    Url::from_file_path(path).map_or_else(|()| path.to_string_lossy().into_owned(), String::from)
}

/// Whether `name` is the URI of a buffer that has never been given a file.
pub fn is_untitled(name: &str) -> bool {
    name.starts_with("untitled:")
}

/// Where an absolute path really leads. Its last parts need not exist, and a dangling link is followed too.
pub fn follow_links(path: &Path) -> io::Result<PathBuf> {
    if path.as_os_str().len() > MAX_PATH_BYTES {
        return Err(rustix::io::Errno::NAMETOOLONG.into());
    }
    match path.canonicalize() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
        resolved => return resolved,
    }
    const MAX_LINKS: usize = 40;
    let mut resolved = PathBuf::new();
    let mut rest = path.to_owned();
    let mut links = 0;
    loop {
        let mut parts = rest.components();
        match parts.next() {
            None => return Ok(resolved),
            Some(Component::CurDir) => {}
            Some(Component::ParentDir) => drop(resolved.pop()),
            Some(part) => resolved.push(part),
        }
        rest = parts.as_path().to_owned();
        if let Ok(target) = resolved.read_link() {
            links += 1;
            if links > MAX_LINKS {
                return Err(rustix::io::Errno::LOOP.into());
            }
            resolved.pop();
            rest = target.join(rest);
        }
    }
}
