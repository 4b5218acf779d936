//! An editor with every fault that real ones have, and positions worked out apart from the server's code.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use fastrand::Rng;
use parking_lot::Mutex;

use crate::protocol::{ApplyEditResponse, DocumentEdit, Position, Range};
use crate::seam::Editor;
use crate::text::Encoding;
use crate::workspace::{Change, Documents, paths};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Refuses a stale edit.
    Honest,
    /// Skips a stale edit, and says that it applied it.
    Lying,
    /// Takes no versions, and applies whatever comes. It reports an edit before it answers; the others may be late.
    Blind,
    /// The file is not open; typing stands for another program's writes.
    Closed,
}

pub struct User {
    pub kind: Kind,
    pub text: String,
    /// The characters that the user has typed and not deleted. Each is unique.
    pub typed: HashSet<char>,
    /// Whether they type while an edit is on its way, and the editor refuses some for no reason.
    pub is_busy: bool,
    pub random: Rng,
    path: PathBuf,
    documents: Arc<Documents>,
    version: i32,
    unsent: Vec<(i32, Vec<Change>)>,
    keys: u32,
}

pub struct Flaky(pub Mutex<User>);

impl User {
    pub fn new(kind: Kind, path: PathBuf, text: String, documents: Arc<Documents>, random: Rng) -> Self {
        std::fs::write(&path, &text).unwrap();
        if kind != Kind::Closed {
            documents.open(&paths::to_uri(&path), 1, &text);
        }
        Self {
            kind,
            text,
            typed: HashSet::new(),
            is_busy: false,
            random,
            path,
            documents,
            version: 1,
            unsent: vec![],
            keys: 0,
        }
    }

    /// Types a character, a line break or a whole line somewhere.
    pub fn type_key(&mut self) {
        self.keys += 1;
        let key = char::from_u32(if self.random.bool() { 0x4e00 } else { 0x1f300 } + self.keys).unwrap();
        let at = self.somewhere();
        let text = [format!("{key}"), format!("{key}\n"), format!("\n{key}"), format!("x\n{key}\r\n")];
        let text = self.random.choice(text).unwrap();
        self.typed.insert(key);
        self.change(vec![(at..at, text)]);
    }

    pub fn delete_some(&mut self) {
        let start = self.somewhere();
        let end = self.stops().into_iter().filter(|&at| at >= start).take(self.random.usize(2..6)).last().unwrap();
        self.typed.retain(|key| !self.text[start..end].contains(*key));
        self.change(vec![(start..end, String::new())]);
    }

    /// Sends the changes that have been held back.
    pub fn send_changes(&mut self) {
        for (version, changes) in std::mem::take(&mut self.unsent) {
            self.documents.change(&paths::to_uri(&self.path), version, changes);
        }
    }

    /// The same, and takes in the server's writes.
    pub fn flush(&mut self) {
        self.send_changes();
        if self.kind == Kind::Closed {
            self.text = std::fs::read_to_string(&self.path).unwrap();
        }
    }

    fn somewhere(&mut self) -> usize {
        if self.kind == Kind::Closed {
            self.flush();
        }
        let stops = self.stops();
        stops[self.random.usize(..stops.len())]
    }

    /// Where a cursor can stand.
    fn stops(&self) -> Vec<usize> {
        let all = self.text.char_indices().map(|(at, _)| at).chain([self.text.len()]);
        all.filter(|&at| !self.text[..at].ends_with('\r')).collect()
    }

    /// Makes replacements, the last in the text first, as one new version.
    fn change(&mut self, replacements: Vec<(std::ops::Range<usize>, String)>) {
        let mut changes = Vec::new();
        for (span, text) in replacements {
            let range = Range { start: self.position(span.start), end: self.position(span.end) };
            self.text.replace_range(span, &text);
            changes.push(Change { range: Some(range), text });
        }
        if self.kind == Kind::Closed {
            return std::fs::write(&self.path, &self.text).unwrap();
        }
        if self.random.u8(..8) == 0 {
            changes = vec![Change { range: None, text: self.text.clone() }];
        }
        self.version += 1;
        self.unsent.push((self.version, changes));
    }

    fn position(&self, offset: usize) -> Position {
        let before = &self.text[..offset];
        let line = before.rsplit('\n').next().unwrap();
        let character =
            if self.documents.encoding == Encoding::Utf8 { line.len() } else { line.encode_utf16().count() };
        Position { line: before.matches('\n').count() as u32, character: character as u32 }
    }

    fn offset(&self, position: Position) -> usize {
        let start: usize = self.text.split_inclusive('\n').take(position.line as usize).map(str::len).sum();
        let line = self.text[start..].lines().next().unwrap_or_default();
        let stops = line.char_indices().map(|(at, _)| at).chain([line.len()]).map(|at| start + at);
        stops.take_while(|&at| at == start || self.position(at) <= position).last().unwrap()
    }
}

#[async_trait]
impl Editor for Flaky {
    fn takes_versions(&self) -> bool {
        self.0.lock().kind != Kind::Blind
    }

    async fn apply(&self, edit: DocumentEdit) -> anyhow::Result<ApplyEditResponse> {
        self.dawdle().await;
        let applied = {
            let user = &mut *self.0.lock();
            let is_stale = edit.text_document.version != Some(user.version) && user.kind != Kind::Blind;
            let refuses = user.is_busy && user.kind != Kind::Blind && user.random.u8(..10) == 0;
            if !is_stale && !refuses {
                let spans = edit
                    .edits
                    .into_iter()
                    .rev()
                    .map(|it| (user.offset(it.range.start)..user.offset(it.range.end), it.new_text));
                let spans = spans.collect();
                user.change(spans);
            }
            if user.kind == Kind::Blind {
                user.send_changes();
            }
            !refuses && (!is_stale || user.kind == Kind::Lying)
        };
        self.dawdle().await;
        Ok(ApplyEditResponse { applied, failure_reason: None })
    }
}

impl Flaky {
    /// Lets time pass, in which the user may type, and changes may or may not be sent.
    async fn dawdle(&self) {
        let wait = {
            let user = &mut *self.0.lock();
            if user.is_busy && user.random.u8(..4) == 0 {
                user.type_key();
            }
            if user.random.bool() {
                user.flush();
            }
            user.random.choice([0, 0, 0, 1, 1, 90, 90, 2500]).unwrap()
        };
        tokio::time::sleep(Duration::from_millis(wait)).await;
    }
}
