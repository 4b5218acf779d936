//! Keeps provider keys, and the secrets in the workspace's denied files, out of what the model and the store see.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use parking_lot::{Mutex, MutexGuard};

use super::secret_values::{self, Secret, read_start};
use super::survey::{self, Reach, Survey};
use crate::watch::file::Stamp;
use crate::workspace::{Workspace, in_thread};

/// Shorter keys are stand-ins for servers that need none, such as `ollama`.
const MIN_KEY_BYTES: usize = 8;
const MAX_FILES: usize = 1000;
/// For all secrets together. The search for them takes many times as much memory.
const MAX_TOTAL_BYTES: usize = 1 << 20;
/// What only the nearest files may use of that, so that a heap of test keys cannot keep out a new `.env`.
const RESERVED_BYTES: usize = 256 << 10;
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
    /// Held while secrets are added to a copy of `secrets`, which is itself locked only for a moment.
    learning: Mutex<()>,
    secrets: Mutex<Arc<Secrets>>,
}

#[derive(Default)]
struct Sources {
    survey: Survey,
    files: Vec<(PathBuf, Option<Stamp>)>,
    /// When the whole workspace was last looked through.
    updated: Option<Instant>,
}

#[derive(Clone, Default)]
struct Secrets {
    /// Each text to look for, and how much of it is left in place.
    texts: BTreeMap<String, usize>,
    longest: usize,
    bytes: usize,
    pattern: OnceLock<AhoCorasick>,
}

impl Mask {
    /// What stands in for a secret.
    pub const MARK: &str = concat!("[masked", " secret]");

    /// `keys` are the values of the provider keys. Nothing is read until the first refresh.
    pub(crate) fn new(keys: Vec<String>, workspace: Arc<Workspace>) -> Self {
        let keys = keys.iter().map(|key| key.trim()).filter(|key| key.len() >= MIN_KEY_BYTES).map(Secret::whole);
        let secrets = Mutex::new(Arc::new(Secrets::from_iter(keys)));
        Self(Arc::new(Shared { workspace, sources: Mutex::default(), learning: Mutex::default(), secrets }))
    }

    /// Learns of new secrets. It costs a few `stat` calls if nothing has changed.
    pub(crate) async fn refresh(&self) {
        let needed = self.0.sources.try_lock().map_or(Some(Reach::All), |sources| sources.update_needed());
        if let Some(reach) = needed {
            self.update(reach).await;
        }
    }

    /// Learns only of the secrets at the top of each workspace folder, which takes no walk.
    pub async fn refresh_nearby(&self) {
        let shared = self.0.clone();
        in_thread(move || shared.learn(survey::top_files(&shared.workspace).iter().enumerate())).await;
    }

    /// Refreshes before a command. It could print a denied file from anywhere, among the packages too.
    pub(crate) async fn refresh_for_command(&self) {
        if self.0.sources.try_lock().is_some_and(|sources| sources.survey.covers_generated()) {
            self.refresh().await;
        } else {
            self.update(Reach::Generated).await;
        }
    }

    /// Looks through the whole workspace, and returns its denied files and folders.
    pub(crate) async fn denied_paths(&self) -> Vec<PathBuf> {
        let shared = self.0.clone();
        in_thread(move || shared.update(Reach::Generated).survey.cover()).await
    }

    async fn update(&self, reach: Reach) {
        let shared = self.0.clone();
        in_thread(move || drop(shared.update(reach))).await;
    }

    /// Masks the secrets known at the last refresh.
    pub(crate) fn apply(&self, text: String) -> String {
        match self.secrets().apply(&text) {
            Cow::Owned(masked) => masked,
            Cow::Borrowed(_) => text,
        }
    }

    /// Takes from a stream's `pending` text all that is safe to show, and masks it. What stays may begin a secret.
    pub(crate) fn release(&self, pending: &mut String) -> String {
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
        let files_hold = self.files.iter().take(NEAR_FILES).all(|(path, stamp)| survey::holds(*stamp, path));
        (!(files_hold && self.survey.holds_nearby())).then_some(Reach::Near)
    }
}

impl Shared {
    fn update(&self, reach: Reach) -> MutexGuard<'_, Sources> {
        let mut sources = self.sources.lock();
        let Sources { survey, files, updated } = &mut *sources;
        survey.update(&self.workspace, reach);
        let known: HashMap<_, _> = files.drain(..).collect();
        files.extend(survey.files().take(MAX_FILES).map(|path| (path.clone(), survey::stamp(path))));
        let is_known = |(path, stamp): &(PathBuf, Option<Stamp>)| stamp.is_some() && known.get(path) == Some(stamp);
        self.learn(files.iter().enumerate().filter(|(_, file)| !is_known(file)).map(|(rank, (path, _))| (rank, path)));
        if reach != Reach::Near {
            *updated = Some(Instant::now());
        }
        sources
    }

    /// Each file comes after its place among the denied files, nearest the root first.
    fn learn<'a>(&self, files: impl Iterator<Item = (usize, &'a PathBuf)>) {
        let _alone = self.learning.lock();
        let mut secrets = self.secrets.lock().clone();
        for (rank, path) in files {
            let room = MAX_TOTAL_BYTES - if rank < NEAR_FILES { 0 } else { RESERVED_BYTES };
            for secret in secret_values::find(&read_start(path)) {
                let bytes = secret.text.len();
                if bytes <= MAX_SECRET_BYTES
                    && secrets.bytes + bytes <= room
                    && !secrets.texts.contains_key(&secret.text)
                {
                    Arc::make_mut(&mut secrets).add(secret);
                }
            }
        }
        // Built here, off the runtime's thread.
        secrets.pattern();
        *self.secrets.lock() = secrets;
    }
}

impl FromIterator<Secret> for Secrets {
    fn from_iter<T: IntoIterator<Item = Secret>>(all: T) -> Self {
        let mut secrets = Self::default();
        all.into_iter().for_each(|secret| secrets.add(secret));
        secrets
    }
}

impl Secrets {
    fn add(&mut self, Secret { text, shown }: Secret) {
        self.longest = self.longest.max(text.len());
        self.bytes += text.len();
        self.texts.insert(text, shown);
        self.pattern.take();
    }

    fn pattern(&self) -> Option<&AhoCorasick> {
        let build = || {
            let mut builder = AhoCorasick::builder();
            builder.match_kind(MatchKind::LeftmostLongest).kind(Some(AhoCorasickKind::ContiguousNFA));
            builder.build(self.texts.keys()).expect("the secrets are far below its limits")
        };
        (!self.texts.is_empty()).then(|| self.pattern.get_or_init(build))
    }

    fn apply<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let Some(pattern) = self.pattern().filter(|pattern| pattern.is_match(text)) else { return text.into() };
        let mut masked = String::new();
        pattern.replace_all_with(text, &mut masked, |_, secret, masked| {
            masked.extend([&secret[..self.texts[secret]], Mask::MARK]);
            true
        });
        masked.into()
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
        let secrets = Secrets::from_iter(["dummy-41", "dummy-41-long", "41é-other"].map(Secret::whole));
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
