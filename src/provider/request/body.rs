//! Joining encoded messages into one JSON body.

use bytes::Bytes;
use serde_json::{Value, json};

use super::Target;
use crate::config::PromptCache;
use crate::provider::wire::Wire;

/// How a user's message of plain text begins, on every wire that has such messages.
const USER_TEXT: &[u8] = br#"{"role":"user","content":""#;

/// One element of a request's list of messages, as JSON.
pub struct Piece {
    json: Vec<u8>,
    place: Place,
}

/// What a piece is, as far as that decides where it goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// Instructions.
    System,
    /// From the user, or a result that is a message of its own.
    User,
    /// From the model.
    Assistant,
    /// A result that shares one message with the results beside it. Its content is a list of one block.
    Result,
    /// A result that is a message of its own, and must directly follow the call or another result.
    ToolMessage,
    /// What goes with a result, but has to wait until all the results have been given.
    AfterResults,
}

impl Piece {
    /// A message that can take a cache marker has a list of blocks as its last field.
    pub fn new(place: Place, message: &Value) -> Self {
        Self { json: serde_json::to_vec(message).expect("a JSON value can be written"), place }
    }
}

impl Target {
    /// The value of `cache_control`.
    pub fn cache_marker(&self) -> Value {
        match self.cache {
            PromptCache::Long => json!({ "type": "ephemeral", "ttl": "1h" }),
            _ => json!({ "type": "ephemeral" }),
        }
    }
}

/// The body up to its first message.
pub fn head(target: &Target, mut settings: Value) -> Vec<u8> {
    let list = if target.wire == Wire::Responses { "input" } else { "messages" };
    for (parent, key) in target.omitted.iter().filter_map(|pointer| pointer.rsplit_once('/')) {
        settings.pointer_mut(parent).and_then(Value::as_object_mut).and_then(|fields| fields.shift_remove(key));
    }
    for (key, extra) in target.extra_body.iter().filter(|(key, _)| *key != list) {
        match (&mut settings[key], extra) {
            (Value::Object(fields), Value::Object(extra)) => fields.extend(extra.clone()),
            (field, _) => *field = extra.clone(),
        }
    }
    settings[list] = json!([]);
    let mut head = settings.to_string().into_bytes();
    head.truncate(head.len() - "]}".len());
    head
}

/// The whole body.
pub fn join(target: &Target, head: &[u8], pieces: &[&Piece], marks_cache: bool) -> Bytes {
    let pieces = in_order(pieces);
    let marked = if marks_cache { breakpoints(&pieces) } else { [None; 2] };
    let mut body =
        Vec::with_capacity(head.len() + pieces.iter().map(|piece| piece.json.len() + 1).sum::<usize>() + 128);
    body.extend_from_slice(head);
    for (index, piece) in pieces.iter().enumerate() {
        let before = index.checked_sub(1).map(|index| pieces[index]);
        let both = |test: fn(&Piece) -> bool| before.is_some_and(test) && test(piece);
        if both(|piece| piece.place == Place::Result) {
            let blocks = memchr::memchr(b'[', &piece.json).map_or(0, |bracket| bracket + 1);
            splice(&mut body, "]}".len(), &[b",", &piece.json[blocks..]]);
        } else if target.alternating && both(|piece| piece.json.starts_with(USER_TEXT)) {
            splice(&mut body, "\"}".len(), &[br"\n\n", &piece.json[USER_TEXT.len()..]]);
        } else {
            splice(&mut body, 0, &[if before.is_some() { b"," } else { b"" }, &piece.json]);
        }
        if marked.contains(&Some(index)) {
            let marker = target.cache_marker().to_string();
            splice(&mut body, "}]}".len(), &[br#","cache_control":"#, marker.as_bytes(), b"}]}"]);
        }
    }
    body.extend_from_slice(b"]}");
    body.into()
}

/// Replaces the last `cut` bytes.
fn splice(body: &mut Vec<u8>, cut: usize, parts: &[&[u8]]) {
    body.truncate(body.len() - cut);
    parts.iter().for_each(|part| body.extend_from_slice(part));
}

fn in_order<'a>(pieces: &[&'a Piece]) -> Vec<&'a Piece> {
    let mut pieces = pieces.to_vec();
    let is_of_results = |piece: &Piece| matches!(piece.place, Place::ToolMessage | Place::AfterResults);
    for results in pieces.chunk_by_mut(|one, next| is_of_results(one) && is_of_results(next)) {
        results.sort_by_key(|piece| piece.place == Place::AfterResults);
    }
    pieces
}

/// The end of this request, and the end of the one before: the cache looks back only 20 blocks from a marker, and
/// one step with many calls adds more.
fn breakpoints(pieces: &[&Piece]) -> [Option<usize>; 2] {
    let takes_marker =
        |piece: &&Piece| !matches!(piece.place, Place::Assistant | Place::System) && piece.json.ends_with(b"}]}");
    let last_reply = pieces.iter().rposition(|piece| piece.place == Place::Assistant);
    [pieces.len(), last_reply.unwrap_or(0)].map(|end| pieces[..end].iter().rposition(takes_marker))
}
