//! Translates a model's indentation into a file's, going by the lines that it quoted.

use std::collections::BTreeSet;

pub(super) fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

/// The most spaces that follow a tab in any line's indentation.
pub(super) fn alignment(text: &str) -> usize {
    let after_tabs = text.lines().flat_map(|line| indentation(line).split('\t').skip(1));
    after_tabs.map(|rest| rest.len() - rest.trim_start_matches(' ').len()).max().unwrap_or(0)
}

/// What the quoted lines show about how the two relate.
pub(super) struct Indents {
    /// The model's indentation and the file's.
    pairs: BTreeSet<(String, String)>,
    /// Every rule that explains all the pairs.
    rules: Vec<Rule>,
}

enum Rule {
    /// The model's lines start with the first where the file's start with the second.
    Shift(String, String),
    /// Each step of the first stands for a step of the second. What is left over is alignment, and stays.
    Steps(&'static str, &'static str),
}

impl Indents {
    pub fn learn<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let pairs: BTreeSet<_> = pairs.map(|(quoted, real)| (quoted.to_owned(), real.to_owned())).collect();
        let mut rules = Vec::new();
        if let Some((quoted, real)) = pairs.first() {
            rules.extend(real.strip_suffix(quoted.as_str()).map(|more| Rule::Shift(String::new(), more.into())));
            rules.extend(quoted.strip_suffix(real.as_str()).map(|less| Rule::Shift(less.into(), String::new())));
        }
        // Where nothing differs, nothing suggests that the steps do.
        if pairs.iter().any(|(quoted, real)| quoted != real) {
            let steps = ["\t", "  ", "    ", "        "];
            rules.extend(steps.iter().flat_map(|from| steps.iter().map(move |to| Rule::Steps(from, to))));
        }
        rules.retain(|rule| pairs.iter().all(|(quoted, real)| rule.apply(quoted).as_ref() == Some(real)));
        Self { pairs, rules }
    }

    /// If spaces may stand for tabs, the fewest that make one.
    pub fn tab_width(&self) -> Option<usize> {
        let width = |rule: &Rule| match rule {
            Rule::Steps(step, "\t") if step.starts_with(' ') => Some(step.len()),
            _ => None,
        };
        self.rules.iter().filter_map(width).min()
    }

    /// Whether one rule explains every line.
    pub fn is_regular(&self) -> bool {
        !self.rules.is_empty()
    }

    /// The line as the file would indent it, or `None` if that is open to doubt.
    pub fn apply(&self, line: &str) -> Option<String> {
        // Whitespace on a blank line may or may not have been shifted with the rest.
        if line.trim().is_empty() {
            return (line.is_empty() || self.pairs.iter().all(|(quoted, real)| quoted == real))
                .then(|| line.to_owned());
        }
        let quoted = indentation(line);
        let seen = self.pairs.iter().filter(|pair| pair.0 == quoted).map(|pair| Some(pair.1.clone()));
        let mut readings: BTreeSet<_> = seen.collect();
        if readings.is_empty() {
            readings = self.rules.iter().map(|rule| rule.apply(quoted)).collect();
        }
        let only = readings.pop_first().filter(|_| readings.is_empty())??;
        Some(only + &line[quoted.len()..])
    }
}

impl Rule {
    fn apply(&self, quoted: &str) -> Option<String> {
        match self {
            Self::Shift(from, to) => Some(format!("{to}{}", quoted.strip_prefix(from.as_str())?)),
            Self::Steps(from, to) => {
                let rest = quoted.trim_start_matches(from);
                Some(to.repeat((quoted.len() - rest.len()) / from.len()) + rest)
            }
        }
    }
}
