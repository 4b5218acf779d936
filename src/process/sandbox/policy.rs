//! What a confined command may touch. Whatever no rule covers can be read but not written.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use crate::config::Config;

/// Where credentials usually are, under the home folder.
const CREDENTIALS: &[&str] = &[
    ".aws",
    ".azure",
    ".bash_history",
    ".cache/huggingface/token",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".claude",
    ".claude.json",
    ".codex",
    ".config/chromium",
    ".config/gcloud",
    ".config/gh",
    ".config/git/credentials",
    ".config/github-copilot",
    ".config/google-chrome",
    ".config/op",
    ".docker",
    ".env",
    ".gem/credentials",
    ".git-credentials",
    ".gnupg",
    ".kube",
    ".local/share/keyrings",
    ".mozilla",
    ".netrc",
    ".npmrc",
    ".password-store",
    ".pgpass",
    ".pypirc",
    ".ssh",
    ".terraform.d/credentials.tfrc.json",
    ".vault-token",
    ".zsh_history",
    "Library/Keychains",
];

/// What may be done under a path. Of two rules for the same path, the later variant wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    /// Readable, even inside a folder that is hidden or replaced.
    Visible,
    Writable,
    ReadOnly,
    Hidden,
}

pub struct Policy {
    /// Parents sort before their children, so the most specific rule is applied last.
    pub(super) rules: BTreeMap<PathBuf, Rule>,
    /// The command's own temporary folder.
    pub(super) temporary: PathBuf,
    pub(super) network: bool,
}

impl Policy {
    pub(super) fn new(temporary: &Path) -> Self {
        Self { rules: BTreeMap::new(), temporary: temporary.to_owned(), network: false }
    }

    /// The policy for commands in a workspace. Its placeholders must be kept for as long as the command runs.
    pub fn of_workspace(config: &Config, roots: &[PathBuf], temporary: &Path) -> (Self, Vec<Placeholder>) {
        let settings = &config.settings.commands;
        let mut policy = Self { network: settings.sandbox_network, ..Self::new(temporary) };
        let home = config.environment.get("HOME").map(Path::new);
        let mut placeholders = Vec::new();
        for root in roots {
            policy.add(root, Rule::Writable);
            let git = root.join(".git");
            // A rule of its own stops `.git` from being swapped for a copy. In a worktree, it is a file.
            policy.add(&git, if git.is_dir() && !git.is_symlink() { Rule::Writable } else { Rule::ReadOnly });
            policy.add(&git.join("config"), Rule::ReadOnly);
            policy.add(&git.join("config.worktree"), Rule::ReadOnly);
            for folder in [git.join("hooks"), root.join(".pilcrow")] {
                placeholders.extend(Placeholder::hold(&folder));
                policy.add(&folder, Rule::ReadOnly);
            }
        }
        for folder in &settings.sandbox_writable {
            match (folder.strip_prefix("~"), home, roots.first()) {
                (Ok(rest), Some(home), _) => policy.add(&home.join(rest), Rule::Writable),
                (_, _, Some(root)) => policy.add(&root.join(folder), Rule::Writable),
                _ => policy.add(folder, Rule::Writable),
            }
        }
        for path in home.into_iter().flat_map(|home| CREDENTIALS.iter().map(|name| home.join(name))) {
            policy.add(&path, Rule::Hidden);
        }
        // pilcrow's own folders hold every conversation, the user's grants and the settings that make this policy.
        policy.add(&config.folders.data, Rule::Hidden);
        policy.add(&config.folders.config, Rule::ReadOnly);
        policy.add(&config.folders.config.join("skills"), Rule::ReadOnly);
        // The temporary folder takes the place of `/tmp`, which must not hide a project's neighbours or its tools.
        let programs = std::env::split_paths(config.environment.get("PATH").unwrap_or_default());
        for path in roots.iter().cloned().chain(programs).chain(home.map(Path::to_owned)) {
            if let Some(top) = path.strip_prefix("/tmp").ok().and_then(|rest| rest.iter().next()) {
                policy.add(&Path::new("/tmp").join(top), Rule::Visible);
            }
        }
        (policy, placeholders)
    }

    /// Takes back every right to write that was given so far.
    pub fn forbid_writes(&mut self) {
        self.rules.values_mut().filter(|rule| **rule == Rule::Writable).for_each(|rule| *rule = Rule::ReadOnly);
    }

    /// Whether `folder` lies in one that can be written, and no rule makes anything within it reachable.
    pub(super) fn is_sealed_in_writable(&self, folder: &Path) -> bool {
        folder.ancestors().any(|above| self.rules.get(above) == Some(&Rule::Writable))
            && !self.rules.keys().any(|path| path != folder && path.starts_with(folder))
    }

    /// Adds a rule for what `path` leads to, if that exists.
    pub fn add(&mut self, path: &Path, rule: Rule) {
        if let Ok(path) = path.canonicalize() {
            let held = self.rules.entry(path).or_insert(rule);
            *held = rule.max(*held);
        }
    }
}

/// How many running commands rely on each folder that was made for them.
static HELD: Mutex<BTreeMap<PathBuf, usize>> = Mutex::new(BTreeMap::new());

/// An empty folder that stands in for a protected one, since only what exists can be made read-only.
pub struct Placeholder(PathBuf);

impl Placeholder {
    fn hold(folder: &Path) -> Option<Self> {
        let mut held = HELD.lock();
        if fs::create_dir(folder).is_err() && !held.contains_key(folder) {
            return None;
        }
        *held.entry(folder.to_owned()).or_default() += 1;
        Some(Self(folder.to_owned()))
    }
}

impl Drop for Placeholder {
    fn drop(&mut self) {
        let mut held = HELD.lock();
        if let Some(count) = held.get_mut(&self.0).filter(|count| **count > 1) {
            *count -= 1;
        } else {
            held.remove(&self.0);
            // This fails, as it should, if the user has put something there.
            let _ = fs::remove_dir(&self.0);
        }
    }
}
