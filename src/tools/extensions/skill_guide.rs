//! A session's view of the skills: the index, the hints, the reminder, and which skill files the model has read.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::Value;

use super::skill_write;
use crate::conversation::ToolResult;
use crate::hooks::{Hook, new_prompt};
use crate::protocol::{Mode, Severity};
use crate::seam::Request;
use crate::skills::{self, Catalog, Shelf, Skill, Usage};
use crate::tools::Kit;
use crate::workspace::{Access, in_thread};

const REMINDER: &str = "If you have learnt a procedure worth reusing, save it with skill_write.";
const MAX_FAULTS_SHOWN: usize = 5;

pub(super) struct SkillGuide {
    pub kit: Arc<Kit>,
    /// The index, as it was when the session began.
    pub index: String,
    skills: Mutex<Arc<[Skill]>>,
    /// The files that the model has read or written.
    seen: Mutex<HashSet<PathBuf>>,
    /// The skills that it has been hinted or has read.
    known: Mutex<HashSet<String>>,
    /// Steps since the last reminder or change of a skill.
    steps: AtomicU64,
}

impl SkillGuide {
    pub async fn start(kit: Arc<Kit>) -> Arc<Self> {
        let (mut skills, mut index) = (Vec::new(), String::new());
        if !Shelf::all(&kit.config, kit.workspace.root()).is_empty() {
            let catalog = scan(&kit).await;
            report(&kit, &catalog.faults);
            skills = catalog.skills;
            index = skills::index(
                &skills,
                &kit.config.settings.extensions.skills,
                &Usage::of(&kit.config.folders).counts(),
            );
        }
        let skills = Mutex::new(skills.into());
        Arc::new(Self { kit, index, skills, seen: Mutex::default(), known: Mutex::default(), steps: 0.into() })
    }

    /// What is on disk now.
    pub async fn rescan(&self) -> Catalog {
        let catalog = scan(&self.kit).await;
        *self.skills.lock() = catalog.skills.as_slice().into();
        catalog
    }

    pub fn has_seen(&self, file: &Path) -> bool {
        self.seen.lock().contains(file)
    }

    /// Records that the model has changed these files.
    pub fn wrote(&self, files: impl IntoIterator<Item = PathBuf>) {
        self.seen.lock().extend(files);
        self.steps.store(0, Ordering::Relaxed);
    }

    /// Records that the model has been given the skill of this name, if there is one.
    async fn note_use(&self, name: &str) {
        if self.skills.lock().iter().any(|skill| skill.name == name) {
            self.known.lock().insert(name.to_owned());
            if self.kit.saved {
                let (usage, name) = (Usage::of(&self.kit.config.folders), name.to_owned());
                in_thread(move || usage.count(&name)).await;
            }
        }
    }

    async fn hints(&self, prompt: &str) -> Option<String> {
        let (skills, most) = (self.skills.lock().clone(), self.kit.config.settings.extensions.skills.hints);
        if skills.is_empty() || most == 0 {
            return None;
        }
        let prompt = prompt.to_owned();
        let search = move || skills::matching(&skills, &prompt, most).into_iter().cloned().collect();
        let mut found: Vec<Skill> = in_thread(search).await;
        found.retain(|skill| self.known.lock().insert(skill.name.clone()));
        let line = |skill: &Skill| format!("\n- {}: {}", self.kit.workspace.display(&skill.file()), skill.description);
        (!found.is_empty()).then(|| format!("Skills that may apply:{}", found.iter().map(line).collect::<String>()))
    }

    fn reminder(&self, request: Request<'_>) -> Option<String> {
        let every = self.kit.config.settings.extensions.skills.remind_every;
        let due = every > 0 && self.steps.fetch_add(1, Ordering::Relaxed) >= every;
        let possible = || request.prefix.tools.iter().any(|tool| tool.name == skill_write::NAME);
        (due && self.kit.gate.mode() != Mode::Plan && possible()).then(|| {
            self.steps.store(1, Ordering::Relaxed);
            REMINDER.to_owned()
        })
    }
}

#[async_trait]
impl Hook for SkillGuide {
    async fn before_request(&self, request: Request<'_>) -> Result<Option<String>> {
        let hints = match new_prompt(request) {
            Some(prompt) => {
                if let Some(command) = prompt.split_whitespace().next().and_then(|word| word.strip_prefix('/')) {
                    self.note_use(command).await;
                }
                self.hints(prompt).await
            }
            None => None,
        };
        Ok(hints.into_iter().chain(self.reminder(request)).reduce(|hints, reminder| format!("{hints}\n{reminder}")))
    }

    async fn after_tool(&self, arguments: &Value, result: &ToolResult) -> Result<Option<String>> {
        // Every shelf has this name, so other reads cost nothing here.
        let may_be_skill = |path: &&str| path.contains("skills/") || path.ends_with(skills::FILE);
        let path = arguments["path"].as_str().filter(|_| result.ok && result.name == "read_file").filter(may_be_skill);
        let Some(Ok(file)) = path.map(|path| self.kit.workspace.resolve(path, Access::Read)) else { return Ok(None) };
        let is_main = |path: &&str| path.ends_with(skills::FILE);
        let folder = path.filter(is_main).and_then(|path| Path::new(path).parent()?.file_name());
        if self.seen.lock().insert(file)
            && let Some(name) = folder.and_then(OsStr::to_str)
        {
            self.note_use(name).await;
        }
        Ok(None)
    }
}

/// Finds the skills, and opens the user's own to `read_file`.
async fn scan(kit: &Arc<Kit>) -> Catalog {
    let kit = kit.clone();
    let work = move || {
        let catalog = Catalog::scan(&kit.config, kit.workspace.root());
        kit.workspace.allow_outside(&Shelf::of_user(&kit.config).path, Access::Read);
        for skill in catalog.skills.iter().chain(&catalog.hidden).filter(|skill| skill.shelf.own) {
            skill.links.iter().for_each(|link| kit.workspace.allow_outside(link, Access::Read));
        }
        catalog
    };
    in_thread(work).await
}

fn report(kit: &Kit, faults: &[String]) {
    for fault in faults.iter().take(MAX_FAULTS_SHOWN) {
        kit.events.notice(Severity::Warning, format!("A skill was left out: {fault}"));
    }
    if let Some(more @ 1..) = faults.len().checked_sub(MAX_FAULTS_SHOWN) {
        kit.events.notice(Severity::Warning, format!("{more} more skills were left out."));
    }
}
