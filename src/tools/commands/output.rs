//! A command's output on its way to the model, the spill file and the client: plain, masked and bounded for all three.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use crate::permission::rules::Mask;
use crate::process::{Bounded, PlainText};

/// The client gets the first piece at once, and after that at most [`PIECE_BYTES`] in each interval.
const INTERVAL: Duration = Duration::from_millis(100);
const PIECE_BYTES: usize = 32 << 10;
/// Once the spill file is full, only this much of the newest output is ever looked at.
const WINDOW_BYTES: usize = 64 << 10;
/// How much is dropped after a gap in a very long line, since it may be the rest of a secret.
const GAP_BYTES: usize = 4096;

pub(super) struct Output {
    mask: Arc<Mask>,
    unread: Vec<u8>,
    /// How many bytes before `unread` were dropped.
    skipped: u64,
    plain: PlainText,
    /// Plain text that may be the start of a secret.
    unmasked: String,
    kept: Bounded,
    live: Option<Live>,
}

struct Live {
    show: Arc<dyn Fn(&str) + Send + Sync>,
    waiting: String,
    has_gap: bool,
    not_before: Instant,
}

impl Output {
    pub fn new(mask: Arc<Mask>, kept: Bounded, show: Arc<dyn Fn(&str) + Send + Sync>) -> Self {
        let live = Some(Live { show, waiting: String::new(), has_gap: false, not_before: Instant::now() });
        Self { mask, unread: Vec::new(), skipped: 0, plain: PlainText::default(), unmasked: String::new(), kept, live }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.unread.extend_from_slice(bytes);
        if !self.kept.is_full() {
            self.read();
        } else if self.unread.len() > 4 * WINDOW_BYTES {
            self.skipped += self.unread.drain(..self.unread.len() - WINDOW_BYTES).len() as u64;
        }
        if self.due().is_some_and(|due| due <= Instant::now()) {
            self.show();
        }
    }

    /// When [`Output::show`] should next be called.
    pub fn due(&self) -> Option<Instant> {
        let live = self.live.as_ref()?;
        (!live.waiting.is_empty() || !self.unread.is_empty()).then_some(live.not_before)
    }

    /// Sends the client what is waiting.
    pub fn show(&mut self) {
        self.read();
        if let Some(live) = self.live.as_mut().filter(|live| !live.waiting.is_empty()) {
            let gap = if std::mem::take(&mut live.has_gap) { "\n[output skipped]\n" } else { "" };
            (live.show)(&format!("{gap}{}", std::mem::take(&mut live.waiting)));
            live.not_before = Instant::now() + INTERVAL;
        }
    }

    /// Stops showing it, because the call is over.
    pub fn detach(&mut self) {
        self.show();
        self.live = None;
    }

    pub fn finish(&mut self) {
        self.read();
        let rest = std::mem::take(&mut self.unmasked) + &self.plain.finish();
        self.keep(&self.mask.apply(rest));
        self.kept.close();
        self.unread = Vec::new();
        self.detach();
    }

    /// The output so far, or its head and tail.
    pub fn text(&mut self) -> String {
        self.read();
        self.mask.apply(self.kept.text())
    }

    fn read(&mut self) {
        let mut bytes = &self.unread[..];
        if self.skipped > 0 {
            let broken = memchr::memchr(b'\n', &bytes[..GAP_BYTES]).map_or(GAP_BYTES, |end| end + 1);
            bytes = &bytes[broken..];
            self.kept.skip(std::mem::take(&mut self.skipped) + (broken + self.unmasked.len()) as u64);
            (self.plain, self.unmasked) = Default::default();
        }
        if !bytes.is_empty() {
            self.unmasked += &self.plain.push(bytes);
            self.unread.clear();
            let text = self.mask.release(&mut self.unmasked);
            self.keep(&text);
        }
    }

    fn keep(&mut self, text: &str) {
        self.kept.push(text);
        if let Some(live) = &mut self.live {
            live.waiting.push_str(text);
            let excess = live.waiting.ceil_char_boundary(live.waiting.len().saturating_sub(PIECE_BYTES));
            live.waiting.drain(..excess);
            live.has_gap |= excess > 0;
        }
    }
}
