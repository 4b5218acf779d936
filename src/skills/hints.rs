//! Picks the skills that a prompt seems to call for, by the words that they share with it.

use std::collections::{BTreeSet, HashMap};

use super::Skill;

/// A prompt says what it is about early; the rest is mostly pasted text.
const PROMPT_WORDS: usize = 300;
const FILLER: &str = "about after all also and any are ask asks before but can does for from get has have how into its \
    make need not one our out please should skill some that the their them then there these this use used user uses \
    using want was what when where which while why will with would you your";

/// Up to `most` skills, best first. A skill matches by a word of its name, or by two of its description.
pub fn matching<'a>(skills: &'a [Skill], prompt: &str, most: usize) -> Vec<&'a Skill> {
    let filler: BTreeSet<_> = words(FILLER).collect();
    let asked: BTreeSet<_> = words(prompt).take(PROMPT_WORDS).filter(|word| !filler.contains(word)).collect();
    let shared = |text: &str| words(text).filter_map(|word| asked.get(&word)).collect::<BTreeSet<_>>();
    let found: Vec<_> = skills.iter().map(|skill| (skill, shared(&skill.name), shared(&skill.description))).collect();

    let mut holders = HashMap::<_, f64>::new();
    for word in found.iter().flat_map(|(_, name, description)| name.union(description)) {
        *holders.entry(*word).or_default() += 1.0;
    }
    // A word that few skills have says more than one that many have.
    let weight = |words: &BTreeSet<&String>| -> f64 {
        words.iter().map(|word| (1.0 + skills.len() as f64 / holders[word]).ln()).sum()
    };
    let mut scored: Vec<_> = found
        .iter()
        .filter(|(_, name, description)| !name.is_empty() || description.len() >= 2)
        .map(|(skill, name, description)| (2.0 * weight(name) + weight(description), *skill))
        .collect();
    scored.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    scored.into_iter().take(most).map(|(_, skill)| skill).collect()
}

/// Words in lower case and without their commonest endings, so that "Releases" meets "releasing".
fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 2).map(|word| {
        let mut word = word.to_lowercase();
        for ending in ["s", "ing", "ed", "e"] {
            if word.len() >= ending.len() + 3 && word.ends_with(ending) && !word.ends_with("ss") {
                word.truncate(word.len() - ending.len());
            }
        }
        word
    })
}
