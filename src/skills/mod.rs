//! Skills: folders of instructions, each with a `SKILL.md` in the Agent Skills format.
//!
//! The model sees an index and reads a skill with `read_file` when it needs one. A skill is named by its folder, and
//! the folders between that and a skills folder are its category.

mod catalog;
mod folder;
mod front_matter;
mod hints;
mod index;
mod usage;

use std::path::Path;

use anyhow::{Context, Result, anyhow};
pub use catalog::{Catalog, FILE, Shelf, Skill};
pub use front_matter::{check_id, renamed, validate};
pub use hints::matching;
pub use index::index;
pub use usage::Usage;

use crate::config::Config;
use crate::protocol::SlashCommand;

/// A slash command for each skill that applies here.
pub fn commands(config: &Config, root: &Path) -> Vec<SlashCommand> {
    let command =
        |skill: Skill| SlashCommand { name: skill.name, arguments: "[REQUEST]".into(), description: skill.description };
    Catalog::scan(config, root).skills.into_iter().map(command).collect()
}

/// The note that `/name` adds to a prompt, or `None` if no skill has that name.
pub fn invoke(config: &Config, root: &Path, name: &str) -> Option<Result<String>> {
    let Catalog { skills, hidden, .. } = Catalog::scan(config, root);
    let named = |skills: Vec<Skill>| skills.into_iter().find(|skill| skill.name == name);
    let Some(skill) = named(skills) else {
        let file = named(hidden)?.file();
        return Some(Err(anyhow!(
            "/{name} is hidden here by the `platforms`, `requires` or `dirs` of {}",
            file.display()
        )));
    };
    let folder = skill.folder.display();
    let text = catalog::read(&skill.file()).with_context(|| format!("cannot read the skill in {folder}"));
    Some(text.and_then(|text| {
        let (_, body) = front_matter::split(&text)?;
        Ok(format!("The user ran the skill {name}. Follow it. Its files are in {folder}.\n\n{}", body.trim()))
    }))
}
