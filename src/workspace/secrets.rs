//! The deny list: files that are never read, searched, attached or edited.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use globset::{GlobBuilder, GlobSet};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// Matched without regard to case, since some file systems have none.
pub const SECRETS: &[&str] = &[
    "**/.env",
    "**/.env.*",
    "**/*.pem",
    "**/id_{rsa,dsa,ecdsa,ed25519}*",
    "**/.npmrc",
    "**/.netrc",
    "**/.pypirc",
    "**/.git-credentials",
    "**/.git/config",
    "**/.git/modules/**/config",
];

/// The ordinary files among those.
pub const NOT_SECRETS: &[&str] = &["**/.env*.{example,sample,template}", "**/id_*.pub"];

static BUILT_IN: LazyLock<[GlobSet; 2]> = LazyLock::new(|| {
    [SECRETS, NOT_SECRETS].map(|globs| {
        let globs = globs.iter().map(|glob| GlobBuilder::new(glob).literal_separator(true).build());
        GlobSet::new(globs.map(|glob| glob.expect("a valid glob"))).expect("valid globs")
    })
});

pub(super) struct Secrets {
    /// The `deny` setting.
    more: Gitignore,
}

impl Secrets {
    pub fn new(deny: &[String]) -> Result<Self> {
        let mut more = GitignoreBuilder::new("");
        more.case_insensitive(true)?;
        for pattern in deny {
            ensure!(!pattern.starts_with('!'), "`deny` can only add files, but it holds {pattern:?}");
            more.add_line(None, pattern).with_context(|| format!("`deny` holds a broken pattern, {pattern:?}"))?;
        }
        Ok(Self { more: more.build()? })
    }

    /// `relative` is the path within its workspace folder, if it is in one.
    pub fn contains(&self, path: &Path, relative: Option<&Path>) -> bool {
        let [secrets, ordinary] = &*BUILT_IN;
        let lowered = path.as_os_str().to_ascii_lowercase();
        (secrets.is_match(&lowered) && !ordinary.is_match(&lowered))
            || relative.is_some_and(|relative| self.more.matched_path_or_any_parents(relative, false).is_ignore())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_told_from_their_ordinary_neighbours() {
        let secrets = Secrets::new(&["vault/".into(), "*.token".into()]).unwrap();
        let is_secret = |name: &str| secrets.contains(&Path::new("/vault/w").join(name), Some(Path::new(name)));
        for name in [".env", "a/.ENV.local", "k.pem", "id_rsa", "id_ed25519_sk", ".git/config", "vault/a", "b/x.token"]
        {
            assert!(is_secret(name), "{name}");
        }
        for name in [".env.example", ".env.local.sample", "id_gen.rs", "id_rsa.pub", "env.rs", "config", ".env.d/a.md"]
        {
            assert!(!is_secret(name), "{name}");
        }
    }
}
