//! `skill_write`: creates, patches, deletes and moves skills.
//!
//! A change is checked whole before the user sees it, and is always put to them, as one decision.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::skill_guide::SkillGuide;
use crate::edit::{Draft, Proposal};
use crate::seam::{Call, Effect, Tool};
use crate::skills::{self, Catalog, FILE, Shelf, Skill};
use crate::text::{FileContent, Occurrences, replace};
use crate::tools::typed;
use crate::workspace::Access;

pub(super) const NAME: &str = "skill_write";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    action: Action,
    /// [category/]name
    name: String,
    /// The file's text, or what replaces old_text
    content: Option<String>,
    old_text: Option<String>,
    /// Default SKILL.md
    file: Option<String>,
    /// New [category/]name
    to: Option<String>,
    /// Keep it in this repository
    project: Option<bool>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Create,
    Patch,
    Delete,
    Move,
}

pub(super) fn tool(guide: &Arc<SkillGuide>) -> Arc<dyn Tool> {
    let description = "Save a reusable procedure as a skill: a SKILL.md with `name` and `description` in YAML front \
                       matter. Read a skill before changing it.";
    let guide = guide.clone();
    typed(NAME, description, Effect::ChangesAndReports, move |arguments, call| run(guide.clone(), arguments, call))
}

async fn run(guide: Arc<SkillGuide>, arguments: Arguments, call: Call) -> Result<String> {
    guide.kit.edits.check_mode()?;
    let Catalog { skills, hidden, faults } = guide.rescan().await;
    let before = Change { skills: [skills, hidden].concat(), guide: &guide };
    let name = arguments.name.clone();
    let proposal = before.plan(arguments).await?;
    let files: Vec<_> = proposal.drafts.iter().map(|draft| draft.path.clone()).collect();
    let report = guide.kit.edits.propose(Proposal { always_ask: true, indivisible: true, ..proposal }, &call).await?;
    guide.wrote(files);
    if let Ok(skill) = before.find(&name) {
        skill.remove_empty_folders();
    }
    // The change was merged with whatever the user typed meanwhile.
    let broken = guide.rescan().await.faults.into_iter().filter(|fault| !faults.contains(fault));
    Ok(broken.fold(report, |report, fault| format!("{report}\nWhat landed is not a valid skill. {fault}")))
}

/// The skills as they are before a change, those that apply first.
struct Change<'a> {
    guide: &'a SkillGuide,
    skills: Vec<Skill>,
}

impl Change<'_> {
    async fn plan(
        &self,
        Arguments { action, name, content, old_text, file, to, project }: Arguments,
    ) -> Result<Proposal> {
        let file = file.as_deref().map(file_name).transpose()?;
        let content = || content.context("`content` is needed");
        let draft = match (action, file) {
            (Action::Create, None | Some(FILE)) => {
                let (folder, content) = (self.new_folder(&self.shelf(project), &name, None)?, content()?);
                skills::validate(&content, last(&name))?;
                self.create(&folder.join(FILE), FileContent::utf8(&content)).await?
            }
            (Action::Create, Some(file)) => {
                self.create(&self.find(&name)?.folder.join(file), FileContent::utf8(&content()?)).await?
            }
            (Action::Patch, file) => {
                let (skill, file) = (self.find(&name)?, file.unwrap_or(FILE));
                let (path, base) = self.read_again(&skill.folder.join(file)).await?;
                let text = base.text().with_context(|| format!("{file} is not text"))?;
                let new = replace(text, &old_text.context("`old_text` is needed")?, &content()?, Occurrences::OnlyOne)?;
                if file == FILE {
                    skills::validate(&new.to_string(), &skill.name).context("the skill was not changed")?;
                }
                Draft { path, new: base.with_text(new), base }
            }
            (Action::Delete, None | Some(FILE)) => return Ok(self.delete(self.find(&name)?).await?.into()),
            (Action::Delete, Some(file)) => {
                let (path, base) = self.read_again(&self.find(&name)?.folder.join(file)).await?;
                Draft { path, base, new: FileContent::Missing }
            }
            (Action::Move, None) => {
                return self.relocate(self.find(&name)?, &to.context("`to` is needed")?, project).await;
            }
            (Action::Move, Some(_)) => bail!("move takes a whole skill, so leave out `file`"),
        };
        Ok(vec![draft].into())
    }

    async fn create(&self, path: &Path, new: FileContent) -> Result<Draft> {
        let (path, base) = self.read(path).await?;
        ensure!(base == FileContent::Missing, "{} exists already; patch it", path.display());
        Ok(Draft { path, base, new })
    }

    /// A draft for each file of the skill, in the order of [`Skill::files`].
    async fn delete(&self, skill: &Skill) -> Result<Vec<Draft>> {
        self.read_again(&skill.file()).await?;
        let mut drafts = Vec::new();
        for file in skill.files()? {
            let (path, base) = self.read(&skill.folder.join(file)).await?;
            drafts.push(Draft { path, base, new: FileContent::Missing });
        }
        Ok(drafts)
    }

    async fn relocate(&self, skill: &Skill, to: &str, project: Option<bool>) -> Result<Proposal> {
        let shelf = if project.is_some() { self.shelf(project) } else { skill.shelf.clone() };
        let folder = self.new_folder(&shelf, to, Some(skill))?;
        let mut proposal = Proposal::default();
        for (file, deleted) in skill.files()?.into_iter().zip(self.delete(skill).await?) {
            let mut content = deleted.base.clone();
            if let Some(text) = content.text().filter(|_| file == Path::new(FILE) && last(to) != skill.name) {
                content = content.with_text(skills::renamed(&text.to_string(), last(to))?.into());
            }
            let created = self.create(&folder.join(file), content).await?;
            proposal.moves.push((deleted.path.clone(), created.path.clone()));
            proposal.drafts.extend([deleted, created]);
        }
        Ok(proposal)
    }

    fn find(&self, name: &str) -> Result<&Skill> {
        let named = |skill: &&Skill| skill.id() == name || skill.name == name;
        self.skills.iter().find(named).with_context(|| format!("there is no skill called {name}"))
    }

    fn shelf(&self, project: Option<bool>) -> Shelf {
        let kit = &self.guide.kit;
        if project == Some(true) { Shelf::of_repository(kit.workspace.root()) } else { Shelf::of_user(&kit.config) }
    }

    /// The folder for a skill that is new, or is `moving` there.
    fn new_folder(&self, shelf: &Shelf, id: &str, moving: Option<&Skill>) -> Result<PathBuf> {
        skills::check_id(id)?;
        let folder = shelf.path.join(id);
        for skill in &self.skills {
            let place = skill.folder.display();
            ensure!(skill.name != last(id) || moving == Some(skill), "a skill of that name exists already, in {place}");
            ensure!(!skill.folder.starts_with(&folder), "{id} exists already, and holds {place}");
            ensure!(!folder.starts_with(&skill.folder), "{id} would be inside another skill, {place}");
        }
        Ok(folder)
    }

    async fn read(&self, path: &Path) -> Result<(PathBuf, FileContent)> {
        let workspace = &self.guide.kit.workspace;
        let path = workspace.resolve(&path.to_string_lossy(), Access::Read)?;
        let content = workspace.read(&path).await?.content;
        Ok((path, content))
    }

    /// A file that the model must have read itself.
    async fn read_again(&self, path: &Path) -> Result<(PathBuf, FileContent)> {
        let (resolved, content) = self.read(path).await?;
        ensure!(content != FileContent::Missing, "{} does not exist", path.display());
        ensure!(self.guide.has_seen(&resolved), "read {} with read_file first", path.display());
        Ok((resolved, content))
    }
}

fn file_name(file: &str) -> Result<&str> {
    let file = file.trim_start_matches("./");
    let plain = Path::new(file).components().all(|part| matches!(part, Component::Normal(_)));
    ensure!(
        plain && !file.is_empty() && !file.ends_with(['/', '.']),
        "`file` must be a file within the skill's folder"
    );
    Ok(if file.eq_ignore_ascii_case(FILE) { FILE } else { file })
}

/// The name in `category/name`.
fn last(id: &str) -> &str {
    id.rsplit_once('/').map_or(id, |(_, name)| name)
}
