//! What ends a turn that would otherwise run away.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::conversation::{ToolCall, ToolResult};
use crate::process::Spill;
use crate::protocol::Usage;

const MAX_REPEATS: u32 = 3;

/// The bounds of one turn.
#[derive(Clone, Debug)]
pub struct Limits {
    pub steps: u64,
    pub tokens: Option<u64>,
    pub cost_usd: Option<f64>,
    /// Whether a result only says that something is still going on, so that getting it again is no loop.
    pub is_poll: fn(&ToolResult) -> bool,
}

pub(super) struct Guards<'a> {
    limits: &'a Limits,
    steps: u64,
    same_call: Run,
    same_step: Run,
}

/// A value, and how often in a row it has come.
#[derive(Default)]
struct Run(u64, u32);

impl<'a> Guards<'a> {
    pub fn new(limits: &'a Limits) -> Self {
        Self { limits, steps: 0, same_call: Run::default(), same_step: Run::default() }
    }

    pub fn count_step(&mut self) {
        self.steps += 1;
    }

    pub fn is_first_step(&self) -> bool {
        self.steps == 1
    }

    /// Why no further request may be sent, given the last step's calls and what the turn has used.
    pub fn check(&mut self, answered: &[(ToolCall, ToolResult)], used: Usage) -> Option<String> {
        if let Some(name) = self.repeated(answered) {
            return Some(format!(
                "Stopped: the model repeated the same {name} call with the same result {MAX_REPEATS} times in a row."
            ));
        }
        let Limits { steps, tokens, cost_usd, .. } = *self.limits;
        if self.steps >= steps {
            return Some(format!("Stopped at the limit of {steps} steps (max_steps)."));
        }
        if let Some(tokens) = tokens.filter(|&tokens| used.total() >= tokens) {
            return Some(format!(
                "Stopped: the turn has used {} tokens of a budget of {tokens} (token_budget).",
                used.total()
            ));
        }
        let (cost, budget) = used.cost_usd.zip(cost_usd).filter(|(cost, budget)| cost >= budget)?;
        Some(format!("Stopped: the turn has cost ${cost:.4} of a budget of ${budget} (cost_budget)."))
    }

    fn repeated<'c>(&mut self, answered: &'c [(ToolCall, ToolResult)]) -> Option<&'c str> {
        if answered.is_empty() || answered.iter().any(|(_, result)| (self.limits.is_poll)(result)) {
            (self.same_call, self.same_step) = Default::default();
            return None;
        }
        let calls: Vec<_> =
            answered.iter().map(|(call, result)| hash((&call.name, &call.arguments, gist(result)))).collect();
        calls.iter().for_each(|&call| self.same_call.add(call));
        self.same_step.add(hash(&calls));
        answered
            .last()
            .filter(|_| self.same_call.1.max(self.same_step.1) >= MAX_REPEATS)
            .map(|(call, _)| call.name.as_str())
    }
}

impl Run {
    fn add(&mut self, value: u64) {
        *self = Self(value, if self.0 == value { self.1 + 1 } else { 1 });
    }
}

/// A result without the lines that name its spill file, which is a new one each time.
fn gist(result: &ToolResult) -> Vec<&str> {
    result.content.text.lines().filter(|line| !Spill::is_named_in(line)).collect()
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
