//! The YAML at the top of a `SKILL.md`.
//!
//! Reading takes what other agents take. Writing is held to the format's rules, so that other agents take the result.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use globset::{GlobBuilder, GlobSet};
use serde::Deserialize;

use super::catalog::{MAX_DEPTH, MAX_FILE_BYTES};
use crate::config::Environment;
use crate::process::find_program;

const MAX_NAME: usize = 64;
const MAX_DESCRIPTION: usize = 1024;
const MAX_YAML_ITEMS: usize = 10_000;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct FrontMatter {
    name: Option<String>,
    description: Option<String>,
    platforms: Option<Words>,
    requires: Option<Words>,
    dirs: Option<Words>,
}

/// A list, which people also write as `a, b`.
#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "`platforms`, `requires` and `dirs` must be lists of text")]
enum Words {
    Line(String),
    List(Vec<String>),
}

impl FrontMatter {
    /// Reads the front matter of a whole file.
    pub fn read(text: &str) -> Result<Self> {
        let (yaml, _) = split(text)?;
        // `description: Use when: …` is not YAML, but published skills are full of it.
        let as_block = || yaml.replacen("\ndescription: ", "\ndescription: >-\n ", 1);
        parse(yaml).or_else(|error| parse(&as_block()).map_err(|_| error))
    }

    /// The description on one line, cut to the format's limit.
    pub fn description(&self) -> Result<String> {
        let words = self.description.as_deref().unwrap_or_default().split_whitespace();
        let line: String = words.collect::<Vec<_>>().join(" ").chars().take(MAX_DESCRIPTION).collect();
        ensure!(!line.is_empty(), "the front matter needs a `description`");
        Ok(line)
    }

    /// Whether the skill is for this platform, this machine's programs and this workspace.
    pub fn applies(&self, environment: &Environment, root: &Path) -> bool {
        let (platforms, dirs) = (words(&self.platforms), words(&self.dirs));
        (platforms.is_empty() || platforms.into_iter().any(is_this_platform))
            && words(&self.requires).into_iter().all(|program| find_program(program, environment, &[]).is_some())
            && (dirs.is_empty() || dirs.into_iter().any(|dir| covers(dir, environment, root)))
    }
}

/// Checks a `SKILL.md` that is about to be written to a folder called `name`.
pub fn validate(text: &str, name: &str) -> Result<()> {
    ensure!(text.len() as u64 <= MAX_FILE_BYTES, "the file is over 256 KiB; move details to other files");
    let (yaml, body) = split(text)?;
    let front = parse(yaml)?;
    ensure!(front.name.as_deref() == Some(name), "the front matter needs `name: {name}`, as the folder is called");
    front.description()?;
    let length = front.description.unwrap_or_default().chars().count();
    ensure!(length <= MAX_DESCRIPTION, "the description has {length} characters; the limit is {MAX_DESCRIPTION}");
    ensure!(!body.trim().is_empty(), "there are no instructions after the front matter");
    Ok(())
}

/// The file with another `name` in its front matter.
pub fn renamed(text: &str, name: &str) -> Result<String> {
    let (yaml, _) = split(text)?;
    let start = yaml.find("\nname:").context("the front matter has no `name`")? + 1;
    let end = start + yaml[start..].find(['\r', '\n']).unwrap_or_default();
    Ok(format!("{}name: {name}{}", &text[..start], &text[end..]))
}

/// Checks the `category/name` of a new skill.
pub fn check_id(id: &str) -> Result<()> {
    ensure!(id.split('/').count() <= MAX_DEPTH, "a skill has at most {} levels of category", MAX_DEPTH - 1);
    id.split('/').try_for_each(check_name)
}

fn check_name(name: &str) -> Result<()> {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_lowercase() || c.is_ascii_digit());
    ensure!(
        name.chars().count() <= MAX_NAME && name.split('-').all(is_word),
        "`{name}` is not a valid name: use up to {MAX_NAME} lower-case letters, digits and single hyphens"
    );
    Ok(())
}

/// The YAML, from the top of the file so that its line numbers are the file's, and the instructions after it.
pub(super) fn split(text: &str) -> Result<(&str, &str)> {
    let mut offset = 0;
    let mut opened = false;
    for line in text.split_inclusive('\n') {
        match (line.trim_end(), opened) {
            ("---", true) => return Ok((&text[..offset], &text[offset + line.len()..])),
            ("---", false) => opened = true,
            ("", _) | (_, true) => {}
            (_, false) => break,
        }
        offset += line.len();
    }
    bail!("the file must start with YAML front matter between two `---` lines")
}

fn parse(yaml: &str) -> Result<FrontMatter> {
    // Aliases let a few lines stand for any amount of YAML.
    let budget = serde_saphyr::budget! { max_events: MAX_YAML_ITEMS, max_total_scalar_bytes: MAX_FILE_BYTES as usize };
    let front = serde_saphyr::from_str_with_options(yaml, serde_saphyr::options! { budget: budget });
    let front: Option<_> = front.map_err(|error| anyhow!("{}", error.without_snippet()))?;
    front.context("the front matter is empty")
}

fn words(words: &Option<Words>) -> Vec<&str> {
    match words {
        Some(Words::Line(line)) => line.split(',').map(str::trim).filter(|word| !word.is_empty()).collect(),
        Some(Words::List(list)) => list.iter().map(String::as_str).collect(),
        None => Vec::new(),
    }
}

fn is_this_platform(name: &str) -> bool {
    match name.to_lowercase().as_str() {
        "darwin" | "mac" | "osx" => std::env::consts::OS == "macos",
        name => name == std::env::consts::OS || name == std::env::consts::FAMILY,
    }
}

/// An absolute `dir` is a glob of folders that the workspace must be in. A relative one is a folder that it must have.
fn covers(dir: &str, environment: &Environment, root: &Path) -> bool {
    let dir = match (dir.strip_prefix('~'), environment.get("HOME")) {
        (Some(rest), Some(home)) => format!("{}{rest}", globset::escape(home)),
        _ => dir.to_owned(),
    };
    if !dir.starts_with('/') {
        return root.join(dir).is_dir();
    }
    let glob = GlobBuilder::new(dir.trim_end_matches('/')).literal_separator(true).build();
    glob.and_then(|glob| GlobSet::new([glob])).is_ok_and(|glob| root.ancestors().any(|folder| glob.is_match(folder)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn description(text: &str) -> String {
        FrontMatter::read(text).and_then(|front| front.description()).unwrap_or_else(|error| format!("error: {error}"))
    }

    #[test]
    fn reads_front_matter_as_people_write_it() {
        assert_eq!(description("---\r\nname: a\r\ndescription: Café menus\r\n---\r\nBody"), "Café menus");
        assert_eq!(description("\n--- \ndescription: >\n  two\n  lines\nlicense: MIT\n---"), "two lines");
        assert_eq!(description("---\ndescription: Use when: asked\nplatforms:\n---\n"), "Use when: asked");
    }

    #[test]
    fn names_what_is_wrong_with_front_matter() {
        assert!(description("# Title\n---\n---\n").contains("must start with YAML front matter"));
        assert!(description("---\nname: a\n---\n").contains("needs a `description`"));
        assert!(description("---\nname: a\ndescription: b\ndirs: [a}\n---\n").contains("line 4"));
    }

    #[test]
    fn aliases_cannot_multiply_front_matter() {
        let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9));
        let bomb = format!("---\na0: &a0 x\n{}dirs: *a11\n---\n", (1..12).map(level).collect::<String>());
        assert!(description(&bomb).contains("(10000)"));
    }

    #[test]
    fn conditions_hide_what_does_not_apply() {
        let home = tempfile::tempdir().unwrap();
        let root = home.path().join("work/shop");
        std::fs::create_dir_all(root.join("migrations")).unwrap();
        let environment = Environment::from_iter([("HOME", home.path()), ("PATH", Path::new("/bin"))]);
        let applies =
            |yaml: &str| FrontMatter::read(&format!("---\n{yaml}\n---")).unwrap().applies(&environment, &root);

        for yaml in ["platforms: [Linux, darwin]", "requires: sh, ls", "dirs: ~/work/", "dirs: [a, migrations]"] {
            assert!(applies(yaml), "{yaml}");
        }
        for yaml in ["platforms: windows", "requires: [sh, no-such-program]", "dirs: ~/play/*", "dirs: [src]"] {
            assert!(!applies(yaml), "{yaml}");
        }
    }

    #[test]
    fn writing_is_held_to_the_format() {
        let fault = |text: &str| validate(text, "a").unwrap_err().to_string();
        assert!(validate("---\nname: a\ndescription: b\n---\nDo it.", "a").is_ok());
        assert!(fault("---\nname: b\ndescription: b\n---\nDo it.").contains("`name: a`"));
        assert!(fault("---\nname: a\ndescription: b\n---\n").contains("no instructions"));
        assert!(fault(&format!("---\nname: a\ndescription: {}\n---\nx", "é".repeat(1025))).contains("1025 characters"));
        for name in ["", "..", "A", "a--b", "-a", "a b", "a//b", "a/b/c/d/e", &"a".repeat(65)] {
            assert!(check_id(name).is_err(), "{name}");
        }
    }
}
