//! The list of skills in the system prompt.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use super::{FILE, Skill};
use crate::config::{SkillIndex, SkillSettings};

/// The most skills that `auto` describes in full.
const SMALL_SET: usize = 30;

/// The index, or nothing if there are no skills. `uses` counts the uses of each name.
pub fn index(skills: &[Skill], settings: &SkillSettings, uses: &BTreeMap<String, u64>) -> String {
    let described = match settings.index {
        _ if skills.is_empty() => return String::new(),
        SkillIndex::Off => return String::new(),
        SkillIndex::Auto if skills.len() <= SMALL_SET => skills.len(),
        SkillIndex::Full => skills.len(),
        SkillIndex::Auto | SkillIndex::Compact => settings.most_used,
    };
    let mut by_use: Vec<_> = skills.iter().map(|skill| &skill.name).collect();
    by_use.sort_by_cached_key(|name| Reverse(uses.get(*name)));
    let described: HashSet<_> = by_use.into_iter().take(described).collect();

    let mut text = format!("# Skills\nBefore a task that a skill covers, read FOLDER/SKILL/{FILE} and follow it.\n");
    for shelf in skills.chunk_by(|a, b| a.shelf == b.shelf) {
        text += &format!("In {}:\n", shelf[0].shelf.path.display());
        let mut named: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for skill in shelf {
            if described.contains(&skill.name) {
                text += &format!("- {}: {}\n", skill.id(), skill.description);
            } else {
                named.entry(&skill.category).or_default().push(&skill.name);
            }
        }
        for (category, names) in named {
            text += &match category {
                "" => format!("- {}\n", names.join(", ")),
                _ => format!("- {category}/{{{}}}\n", names.join(",")),
            };
        }
    }
    text
}
