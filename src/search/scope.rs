//! Which files a search covers.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::Result;
use ignore::WalkBuilder;
use ignore::overrides::OverrideBuilder;
use ignore::types::TypesBuilder;
use ropey::Rope;

/// Where a search looks.
pub struct Scope {
    /// Resolved files and folders. Each is covered even if the filter would leave it out.
    pub starts: Vec<PathBuf>,
    pub filter: Filter,
    /// Has the last word on each entry that passes the filter, the starts included.
    pub select: Select,
}

pub type Select = Box<dyn Fn(&Entry) -> Verdict + Send + Sync>;

/// The options of a walk. The default passes everything.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    pub ignore: Ignore,
    pub skip_hidden: bool,
    pub follow_links: bool,
    pub max_depth: Option<usize>,
    /// ripgrep's `--glob` patterns, each with whether it disregards case.
    pub globs: Vec<(String, bool)>,
    /// ripgrep's file types, each with whether it is wanted or unwanted.
    pub types: Vec<(String, bool)>,
}

/// Which ignore files count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ignore {
    #[default]
    None,
    /// `.ignore`, `.rgignore`, and git's inside a repository.
    Ripgrep,
    /// The same, and `.gitignore` outside a repository too.
    Always,
}

/// Something that a walk came upon.
pub struct Entry<'a> {
    pub path: &'a Path,
    /// The index of the start that it is under.
    pub start: usize,
    /// Its path from that start: empty for the start itself.
    pub relative: &'a Path,
    pub kind: Kind,
    /// Its unsaved text.
    pub(super) buffer: Option<&'a Rope>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Link,
    /// A pipe, socket or device, which is never opened.
    Special,
}

/// What to do with an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub take: bool,
    pub descend: bool,
}

impl Verdict {
    pub const SKIP: Self = Self { take: false, descend: false };

    /// Goes on into the entry, and takes it or not.
    pub fn take_if(take: bool) -> Self {
        Self { take, descend: true }
    }
}

impl Scope {
    /// What the user thinks of as their files: hidden ones too, but not those of version control.
    pub fn of_project(
        starts: Vec<PathBuf>,
        ignored: bool,
        take: impl Fn(&Entry) -> bool + Send + Sync + 'static,
    ) -> Self {
        let select = move |entry: &Entry| match entry.relative.file_name() {
            Some(name) if is_version_control(name) => Verdict::SKIP,
            _ => Verdict::take_if(take(entry)),
        };
        let filter = Filter { ignore: if ignored { Ignore::None } else { Ignore::Always }, ..Filter::default() };
        Self { starts, filter, select: Box::new(select) }
    }
}

impl Filter {
    /// A walker from `start`. Globs are relative to `root`. Fails on a broken glob or an unknown type.
    pub fn walker(&self, root: &Path, start: &Path) -> Result<WalkBuilder> {
        let mut walker = match self.ignore {
            Ignore::Always => ignore_rules(start),
            _ => WalkBuilder::new(start),
        };
        match self.ignore {
            Ignore::None => walker.standard_filters(false),
            _ => walker.add_custom_ignore_filename(".rgignore"),
        };
        walker.current_dir(root).hidden(self.skip_hidden).follow_links(self.follow_links).max_depth(self.max_depth);

        let mut globs = OverrideBuilder::new(root);
        for (glob, any_case) in &self.globs {
            globs.case_insensitive(*any_case)?.add(glob)?;
        }
        walker.overrides(globs.build()?);
        if !self.types.is_empty() {
            let mut types = TypesBuilder::new();
            types.add_defaults();
            for (name, wanted) in &self.types {
                if *wanted {
                    types.select(name)
                } else {
                    types.negate(name)
                };
            }
            walker.types(types.build()?);
        }
        Ok(walker)
    }
}

/// A walker that obeys `.gitignore` with or without a repository. Inside one, rules from above it do not count.
pub fn ignore_rules(start: &Path) -> WalkBuilder {
    let mut walker = WalkBuilder::new(start);
    walker.current_dir(start).hidden(false).require_git(is_in_repository(start));
    walker
}

pub fn is_in_repository(folder: &Path) -> bool {
    folder.ancestors().any(|folder| folder.join(".git").exists())
}

/// Whether this names the folder of a version control system, which holds no text of the user's.
pub fn is_version_control(name: &OsStr) -> bool {
    [".git", ".hg", ".jj", ".svn"].iter().any(|folder| name == *folder)
}

impl From<std::fs::FileType> for Kind {
    fn from(kind: std::fs::FileType) -> Self {
        match kind {
            _ if kind.is_file() => Self::File,
            _ if kind.is_dir() => Self::Folder,
            _ if kind.is_symlink() => Self::Link,
            _ => Self::Special,
        }
    }
}
