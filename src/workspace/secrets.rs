//! The deny list: files that are never read, searched, attached or edited.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use globset::{GlobBuilder, GlobSet};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::config::in_home;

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
            let home = in_home(pattern).map(|path| path.to_string_lossy().into_owned());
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

    /// `relative` gives the path within its workspace folder, if it is in one.
    pub fn contains<'a>(&self, path: &Path, relative: impl FnOnce() -> Option<&'a Path>) -> bool {
        let denies = |list: &Gitignore, path| list.matched_path_or_any_parents(path, false).is_ignore();
        is_built_in(path)
            || (!self.absolute.is_empty() && path.is_absolute() && denies(&self.absolute, path))
            || (!self.more.is_empty() && relative().is_some_and(|relative| denies(&self.more, relative)))
    }
}

fn is_built_in(path: &Path) -> bool {
    path.file_name().is_some_and(|name| is_suspect(name.as_encoded_bytes())) && {
        let ([secrets, ordinary], lowered) = (&*BUILT_IN, path.as_os_str().to_ascii_lowercase());
        secrets.is_match(&lowered) && !ordinary.is_match(&lowered)
    }
}

/// Every file of a workspace is asked about, and this spares nearly all of them the globs.
fn is_suspect(name: &[u8]) -> bool {
    let is = |part: Option<&[u8]>, text: &str| part.is_some_and(|part| part.eq_ignore_ascii_case(text.as_bytes()));
    name.starts_with(b".") || is(name.get(..3), "id_") || is(name.rchunks(4).next(), ".pem") || is(Some(name), "config")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_glob_names_a_file_that_the_quick_check_would_pass() {
        for glob in SECRETS {
            assert!(is_suspect(glob.rsplit('/').next().unwrap().as_bytes()), "{glob}");
        }
    }

    #[test]
    fn secrets_are_told_from_their_ordinary_neighbours() {
        let secrets = Secrets::new(
            &["vault/", "*.token", "./one", "/vault/w/two", "/vault"].map(String::from),
            &["/vault/w".into()],
        )
        .unwrap();
        let is_secret = |name: &str| secrets.contains(&Path::new("/vault/w").join(name), || Some(Path::new(name)));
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
