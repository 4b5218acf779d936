//! Reviews a diff, and prints the findings as a compiler would. Fails if one of them is a bug.
//!
//! ```sh
//! git diff main | cargo run --example code_review
//! ```

use std::io::Read;
use std::process::ExitCode;
use std::sync::mpsc;

use anyhow::{Result, ensure};
use pilcrow::{Agent, Effect, Model, tool};
use schemars::JsonSchema;
use serde::Deserialize;

const SYSTEM: &str = "You review a diff. Report each real problem in the changed lines with the report tool. \
                      Then give your verdict in one sentence.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Finding {
    path: String,
    /// The line in the new file.
    line: u32,
    severity: Severity,
    /// What is wrong, and how to fix it.
    comment: String,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Severity {
    Bug,
    Suggestion,
}

#[tokio::main]
async fn main() -> Result<ExitCode> {
    let mut diff = Vec::new();
    std::io::stdin().read_to_end(&mut diff)?;
    ensure!(!diff.trim_ascii().is_empty(), "there is no diff on standard input");

    let (found, findings) = mpsc::channel();
    let report = tool("report", "Report one problem.", Effect::Changes, move |finding: Finding, _| {
        let found = found.clone();
        async move {
            found.send(finding)?;
            Ok("Noted.")
        }
    });
    let reviewer = Agent::builder(Model::from_env()?).system(SYSTEM).tool(report).max_steps(30).build()?;
    let verdict = reviewer.send(String::from_utf8_lossy(&diff)).await?;

    let mut has_bug = false;
    for Finding { path, line, severity, comment } in findings.try_iter() {
        println!("{}", plain(&format!("{path}:{line}: {severity:?}: {comment}")));
        has_bug |= severity == Severity::Bug;
    }
    println!("{}", plain(&verdict.text));
    Ok(if has_bug { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// One line, with nothing in it that a terminal would obey.
fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}
