//! The deny list: files that are never read, searched, attached or edited.

use std::path::{Path, PathBuf};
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
    /// Those of its patterns that can be read as absolute paths.
    absolute: Gitignore,
}

impl Secrets {
    pub fn new(deny: &[String], roots: &[PathBuf]) -> Result<Self> {
        let mut patterns = Vec::new();
        for pattern in deny {
            ensure!(!pattern.starts_with('!'), "`deny` can only add files, but it holds {pattern:?}");
            let home =
                pattern.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest).to_str()?.to_owned()));
            patterns.push(home.unwrap_or_else(|| {
                pattern.strip_prefix('.').filter(|it| it.starts_with('/')).unwrap_or(pattern).to_owned()
            }));
        }
        let build = |root: &str, patterns: &[String]| -> Result<Gitignore> {
            let mut builder = GitignoreBuilder::new(root);
            builder.case_insensitive(true)?;
            for pattern in patterns {
                builder
                    .add_line(None, pattern)
                    .with_context(|| format!("`deny` holds a broken pattern, {pattern:?}"))?;
            }
            Ok(builder.build()?)
        };
        let more = build("", &patterns)?;
        // `/tmp` means the workspace's folder of that name, and must not deny a whole workspace that lies in `/tmp`.
        patterns.retain(|pattern| pattern.starts_with('/') && !roots.iter().any(|root| root.starts_with(pattern)));
        Ok(Self { more, absolute: build("/", &patterns)? })
    }

    /// `relative` is the path within its workspace folder, if it is in one.
    pub fn contains(&self, path: &Path, relative: Option<&Path>) -> bool {
        let [secrets, ordinary] = &*BUILT_IN;
        let lowered = path.as_os_str().to_ascii_lowercase();
        (secrets.is_match(&lowered) && !ordinary.is_match(&lowered))
            || (path.is_absolute() && self.absolute.matched_path_or_any_parents(path, false).is_ignore())
            || relative.is_some_and(|relative| self.more.matched_path_or_any_parents(relative, false).is_ignore())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_told_from_their_ordinary_neighbours() {
        let secrets = Secrets::new(
            &["vault/", "*.token", "./one", "/vault/w/two", "/vault"].map(String::from),
            &["/vault/w".into()],
        )
        .unwrap();
        let is_secret = |name: &str| secrets.contains(&Path::new("/vault/w").join(name), Some(Path::new(name)));
        for name in [
            ".env",
            "a/.ENV.local",
            "k.pem",
            "id_rsa",
            "id_ed25519_sk",
            ".git/config",
            "vault/a",
            "b/x.token",
            "one",
            "two/a",
        ] {
            assert!(is_secret(name), "{name}");
        }
        for name in [".env.example", ".env.local.sample", "id_gen.rs", "id_rsa.pub", "env.rs", "config", ".env.d/a.md"]
        {
            assert!(!is_secret(name), "{name}");
        }
    }
}
