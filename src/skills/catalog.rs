//! Finds the skills of the user and of the repository.

use std::collections::HashSet;
use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::front_matter::FrontMatter;
use crate::config::Config;
use crate::search::parallel;

/// The file that makes a folder a skill.
pub const FILE: &str = "SKILL.md";
pub(super) const MAX_FILE_BYTES: u64 = 256 << 10;
/// A skill's own folder and three levels of category.
pub(super) const MAX_DEPTH: usize = 4;
const MAX_FOLDERS: usize = 10_000;

/// A folder that holds skills.
#[derive(Clone, Debug, PartialEq)]
pub struct Shelf {
    pub path: PathBuf,
    /// The user's own shelf may link to anywhere. A repository's may not lead out of the repository.
    pub own: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Skill {
    pub name: String,
    /// The folders between the shelf and the skill, joined by `/`. May be empty.
    pub category: String,
    pub description: String,
    pub shelf: Shelf,
    pub folder: PathBuf,
    /// The folder, if a symbolic link lies between it and the shelf, and the file, if that is a link.
    pub links: Vec<PathBuf>,
}

/// What a scan found.
#[derive(Debug, Default)]
pub struct Catalog {
    /// The skills that apply here, by shelf and then by path. Each name occurs once.
    pub skills: Vec<Skill>,
    /// Those that their front matter hides, or that an earlier one of the same name does.
    pub hidden: Vec<Skill>,
    /// A line for each file that could not be used.
    pub faults: Vec<String>,
}

impl Shelf {
    /// Where pilcrow puts the user's new skills.
    pub fn of_user(config: &Config) -> Self {
        Self { path: config.folders.config.join("skills"), own: true }
    }

    /// Where pilcrow puts the repository's new skills.
    pub fn of_repository(root: &Path) -> Self {
        Self { path: root.join(".pilcrow/skills"), own: false }
    }

    /// The shelves that exist. Where two hold the same name, the earlier wins.
    pub fn all(config: &Config, root: &Path) -> Vec<Self> {
        let user = Self::of_user(config);
        let shared = [".agents/skills", ".claude/skills"].map(|path| Self { path: root.join(path), own: false });
        let repository = [Self::of_repository(root)].into_iter().chain(shared);
        let mut all: Vec<_> = repository.filter(|shelf| shelf.path != user.path).collect();
        all.push(user);
        all.retain(|shelf| shelf.path.is_dir());
        all
    }
}

impl Skill {
    pub fn file(&self) -> PathBuf {
        self.folder.join(FILE)
    }

    /// `category/name`, or the name alone.
    pub fn id(&self) -> String {
        if self.category.is_empty() { self.name.clone() } else { format!("{}/{}", self.category, self.name) }
    }
}

impl Catalog {
    pub fn scan(config: &Config, root: &Path) -> Self {
        let shelves = Shelf::all(config, root);
        let mut scan = Scan { root, found: Vec::new(), faults: Vec::new(), folders: 0 };
        for shelf in &shelves {
            if scan.may_follow(shelf, &shelf.path) {
                scan.category(shelf, &shelf.path, 1, false);
            }
        }
        let Scan { found, mut faults, folders, .. } = scan;
        if folders > MAX_FOLDERS {
            faults.push(format!("only the first {MAX_FOLDERS} folders were searched for skills"));
        }

        let (mut catalog, mut names) = (Self { faults, ..Self::default() }, HashSet::new());
        for loaded in parallel::map(&found, |it| it.load(config, root).map_err(|why| fault(&it.folder.join(FILE), why)))
        {
            match loaded {
                Ok((skill, true)) if names.insert(skill.name.clone()) => catalog.skills.push(skill),
                Ok((skill, _)) => catalog.hidden.push(skill),
                Err(fault) => catalog.faults.push(fault),
            }
        }
        catalog
    }
}

struct Scan<'a> {
    root: &'a Path,
    found: Vec<Found<'a>>,
    faults: Vec<String>,
    folders: usize,
}

/// A folder with a `SKILL.md` that has not been read yet.
struct Found<'a> {
    shelf: &'a Shelf,
    folder: PathBuf,
    links: Vec<PathBuf>,
}

impl<'a> Scan<'a> {
    fn category(&mut self, shelf: &'a Shelf, category: &Path, depth: usize, linked: bool) {
        let entries = match fs::read_dir(category) {
            Ok(entries) => entries.flatten().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")),
            Err(error) => return self.faults.push(fault(category, error)),
        };
        let mut entries: Vec<_> = entries.filter_map(|entry| Some((entry.path(), entry.file_type().ok()?))).collect();
        entries.sort_unstable_by(|(a, _), (b, _)| a.as_os_str().cmp(b.as_os_str()));
        for (folder, kind) in entries {
            if !(kind.is_dir() || kind.is_symlink() && folder.is_dir() && self.may_follow(shelf, &folder)) {
                continue;
            }
            self.folders += 1;
            if self.folders > MAX_FOLDERS {
                return;
            }
            let (file, linked) = (folder.join(FILE), linked || kind.is_symlink());
            match file.symlink_metadata() {
                Ok(found) if found.is_symlink() && !self.may_follow(shelf, &file) => {}
                Ok(found) => {
                    let links = [linked.then(|| folder.clone()), found.is_symlink().then(|| file.clone())];
                    self.found.push(Found { shelf, folder, links: links.into_iter().flatten().collect() });
                }
                Err(error) if error.kind() != ErrorKind::NotFound => self.faults.push(fault(&file, error)),
                Err(_) if depth < MAX_DEPTH => self.category(shelf, &folder, depth + 1, linked),
                Err(_) => {}
            }
        }
    }

    fn may_follow(&mut self, shelf: &Shelf, path: &Path) -> bool {
        let inside = || Some(path.canonicalize().ok()?.starts_with(self.root.canonicalize().ok()?));
        let allowed = shelf.own || inside() == Some(true);
        if !allowed {
            self.faults.push(fault(path, "the link leads out of the workspace"));
        }
        allowed
    }
}

impl Found<'_> {
    /// The skill, and whether it applies here.
    fn load(&self, config: &Config, root: &Path) -> Result<(Skill, bool)> {
        let front = FrontMatter::read(&read(&self.folder.join(FILE))?)?;
        let id = self.folder.strip_prefix(&self.shelf.path)?.to_string_lossy();
        let (category, name) = id.rsplit_once('/').unwrap_or(("", &id));
        let skill = Skill {
            name: name.to_owned(),
            category: category.to_owned(),
            description: front.description()?,
            shelf: self.shelf.clone(),
            folder: self.folder.clone(),
            links: self.links.clone(),
        };
        Ok((skill, front.applies(&config.environment, root)))
    }
}

fn fault(path: &Path, why: impl std::fmt::Display) -> String {
    format!("{}: {why}", path.display())
}

pub(super) fn read(file: &Path) -> io::Result<String> {
    let found = file.metadata()?;
    if !found.is_file() || found.len() > MAX_FILE_BYTES {
        return Err(io::Error::other("a skill must be a regular file of at most 256 KiB"));
    }
    let mut bytes = Vec::with_capacity(found.len() as usize);
    fs::File::open(file)?.take(found.len()).read_to_end(&mut bytes)?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(io::Error::other("the file is not UTF-8; save it as UTF-8")),
    }
}
