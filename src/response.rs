//! Reads an HTTP response's body, within a bound on memory.

use reqwest::Response;

/// Reads no further once it has more than `limit` bytes, so the length tells whether the body was over the limit.
pub async fn read_body(mut response: Response, limit: usize) -> reqwest::Result<Vec<u8>> {
    let mut body = Vec::new();
    while body.len() <= limit
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}
