//! Keeps provider keys, and the secrets in the workspace's denied files, out of what the model and the store see.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::Read;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use regex::{Captures, Regex, RegexBuilder};

use super::secret_values::{self, Secret};
use super::survey::{Reach, Stamp, Survey};
use crate::workspace::{Workspace, offload};

/// Shorter keys are stand-ins for servers that need none, such as `ollama`.
const MIN_KEY_BYTES: usize = 8;
const MAX_FILES: usize = 1000;
const MAX_FILE_BYTES: u64 = 256 << 10;
const MAX_SECRETS: usize = 5000;
const MAX_SECRET_BYTES: usize = 4096;
/// How many denied files are checked before every tool result.
const NEAR_FILES: usize = 16;
/// How long the far parts of a large workspace are taken to be unchanged.
const FAR_TIME: Duration = Duration::from_secs(2);

/// A secret stays masked for the whole session, even once its file is gone.
pub struct Mask(Arc<Shared>);

struct Shared {
    workspace: Arc<Workspace>,
    /// Held for a whole update, so the runtime's thread only ever tries it.
    sources: Mutex<Sources>,
    secrets: Mutex<Arc<Secrets>>,
}

#[derive(Default)]
struct Sources {
    survey: Survey,
    files: Vec<(PathBuf, Option<Stamp>)>,
    /// When the whole workspace was last looked through.
    updated: Option<Instant>,
}

#[derive(Default)]
struct Secrets {
    /// Each text to look for, and how much of it is left in place.
    texts: BTreeMap<String, usize>,
    longest: usize,
    pattern: std::sync::OnceLock<Regex>,
}

impl Mask {
    /// What stands in for a secret.
    pub const MARK: &str = concat!("[masked", " secret]");

    /// `keys` are the values of the provider keys. Nothing is read until the first refresh.
    pub fn new(keys: Vec<String>, workspace: Arc<Workspace>) -> Self {
        let keys = keys.iter().map(|key| key.trim()).filter(|key| key.len() >= MIN_KEY_BYTES).map(Secret::whole);
        let secrets = Mutex::new(Arc::new(Secrets::default().with(keys)));
        Self(Arc::new(Shared { workspace, sources: Mutex::default(), secrets }))
    }

    /// Learns of new secrets. It costs a few `stat` calls if nothing has changed.
    pub async fn refresh(&self) {
        let needed = self.0.sources.try_lock().map_or(Some(Reach::All), |sources| sources.update_needed());
        if let Some(reach) = needed {
            self.update(reach).await;
        }
    }

    /// Looks through the whole workspace, and returns its denied files and folders.
    pub async fn denied_paths(&self) -> Vec<PathBuf> {
        self.update(Reach::All).await
    }

    async fn update(&self, reach: Reach) -> Vec<PathBuf> {
        let shared = self.0.clone();
        offload(usize::MAX, move || shared.update(reach)).await
    }

    /// Masks the secrets known at the last refresh.
    pub fn apply(&self, text: String) -> String {
        match self.secrets().apply(&text) {
            Cow::Owned(masked) => masked,
            Cow::Borrowed(_) => text,
        }
    }

    /// Takes from a stream's `pending` text all that is safe to show, and masks it. What stays may begin a secret.
    pub fn release(&self, pending: &mut String) -> String {
        let held = pending.split_off(self.secrets().safe_length(pending));
        self.apply(std::mem::replace(pending, held))
    }

    fn secrets(&self) -> Arc<Secrets> {
        self.0.secrets.lock().clone()
    }
}

impl Sources {
    fn update_needed(&self) -> Option<Reach> {
        let is_small = self.survey.is_small() && self.files.len() <= NEAR_FILES;
        if !self.updated.is_some_and(|updated| is_small || updated.elapsed() < FAR_TIME) {
            return Some(Reach::All);
        }
        let files_hold = self.files.iter().take(NEAR_FILES).all(|(path, stamp)| Stamp::holds(*stamp, path));
        (!(files_hold && self.survey.holds_nearby())).then_some(Reach::Near)
    }
}

impl Shared {
    fn update(&self, reach: Reach) -> Vec<PathBuf> {
        let sources = &mut *self.sources.lock();
        sources.survey.update(&self.workspace, reach);
        let known: HashMap<_, _> = sources.files.drain(..).collect();
        let mut found = Vec::new();
        for path in sources.survey.files().take(MAX_FILES) {
            let stamp = Stamp::of(path);
            if stamp.is_none() || known.get(path) != Some(&stamp) {
                found.extend(secret_values::find(&read_start(path)));
            }
            sources.files.push((path.clone(), stamp));
        }
        let secrets = self.secrets.lock().clone();
        if found.iter().any(|secret| !secrets.texts.contains_key(&secret.text)) {
            let secrets = secrets.with(found);
            // Compiled here, off the runtime's thread.
            secrets.pattern();
            *self.secrets.lock() = Arc::new(secrets);
        }
        if reach == Reach::All {
            sources.updated = Some(Instant::now());
        }
        sources.survey.cover()
    }
}

/// A file that cannot be read has no secrets that a command could print either.
fn read_start(path: &Path) -> String {
    let mut bytes = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes));
    encoding_rs::UTF_8.decode(&bytes).0.into_owned()
}

impl Secrets {
    fn with(&self, more: impl IntoIterator<Item = Secret>) -> Self {
        let mut texts = self.texts.clone();
        for secret in more.into_iter().filter(|secret| secret.text.len() <= MAX_SECRET_BYTES) {
            if texts.len() < MAX_SECRETS {
                texts.insert(secret.text, secret.shown);
            }
        }
        Self { longest: texts.keys().map(String::len).max().unwrap_or(0), texts, ..Self::default() }
    }

    fn pattern(&self) -> Option<&Regex> {
        // In reverse order, a secret comes before any that it starts with, so the longer one is matched.
        let any = || self.texts.keys().rev().map(|text| regex::escape(text)).collect::<Vec<_>>().join("|");
        let compile = || RegexBuilder::new(&any()).size_limit(usize::MAX).build().expect("escaped text is valid");
        (!self.texts.is_empty()).then(|| self.pattern.get_or_init(compile))
    }

    fn apply<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let masked = |found: &Captures| format!("{}{}", &found[0][..self.texts[&found[0]]], Mask::MARK);
        self.pattern().map_or(Cow::Borrowed(text), |pattern| pattern.replace_all(text, masked))
    }

    /// How much of `text` can be masked without knowing what follows it.
    fn safe_length(&self, text: &str) -> usize {
        let begins_secret = |end: &str| {
            let next = self.texts.range::<str, _>((Bound::Excluded(end), Bound::Unbounded)).next();
            next.is_some_and(|(secret, _)| secret.starts_with(end))
        };
        let mut starts = text.len().saturating_sub(self.longest)..text.len();
        let Some(cut) = starts.find(|&start| text.get(start..).is_some_and(begins_secret)) else { return text.len() };
        let mut whole = self.pattern().into_iter().flat_map(|pattern| pattern.find_iter(text));
        whole.find(|secret| secret.range().contains(&cut)).map_or(cut, |secret| secret.start())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_is_masked_alike_however_it_is_split() {
        let secrets = Secrets::default().with(["dummy-41", "dummy-41-long", "41é-other"].map(Secret::whole));
        let text = "a dummy-41 b dummy-41-long dummy-4 41é-other dummy-41é";
        let characters: Vec<char> = text.chars().collect();
        for size in 1..characters.len() {
            let (mut pending, mut shown) = (String::new(), String::new());
            for piece in characters.chunks(size) {
                pending.extend(piece);
                let held = pending.split_off(secrets.safe_length(&pending));
                shown += &secrets.apply(&std::mem::replace(&mut pending, held));
            }
            shown += &secrets.apply(&pending);
            assert_eq!(shown.replace(Mask::MARK, "*"), "a * b * dummy-4 * *é", "in pieces of {size}");
        }
    }
}
