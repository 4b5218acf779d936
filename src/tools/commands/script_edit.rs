//! `script_edit`: a script changes copies of some files, and the difference is proposed like any other edit.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Commands;
use super::copies::{Copies, MAX_TOTAL_BYTES, Original};
use super::execution::{seconds, with_notes};
use super::permit::Request;
use super::start::Program;
use crate::process::find_program;
use crate::seam::{Call, Effect, Tool};
use crate::tools::typed;
use crate::workspace::{Access, in_thread};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_PATHS: usize = 2000;

const DESCRIPTION: &str = "Make bulk or computed edits with a script. It runs in a folder that holds only copies of \
    `paths`; what it changes, creates or deletes among them is proposed as an edit. Use relative paths.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    code: String,
    paths: Vec<String>,
    #[schemars(with = "Language", default)]
    lang: Option<Language>,
    /// Seconds, default 10
    timeout: Option<f64>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Language {
    #[serde(alias = "python3", alias = "py")]
    Python,
    #[serde(alias = "javascript", alias = "js", alias = "nodejs")]
    Node,
}

pub(super) fn tool(commands: &Arc<Commands>) -> Arc<dyn Tool> {
    let commands = commands.clone();
    typed("script_edit", DESCRIPTION, Effect::ChangesAndReports, move |arguments, call| {
        run(commands.clone(), arguments, call)
    })
}

async fn run(commands: Arc<Commands>, arguments: Arguments, call: Call) -> Result<String> {
    let Arguments { code, paths: names, lang, timeout } = arguments;
    let (kit, workspace) = (&commands.kit, &commands.kit.workspace);
    ensure!(!names.is_empty(), "`paths` must name the files that the script may touch.");
    ensure!(names.len() <= MAX_PATHS, "`paths` can name at most {MAX_PATHS} files.");
    let timeout = Some(timeout.map_or(Ok(DEFAULT_TIMEOUT), seconds)?);
    let paths = names.iter().map(|name| workspace.resolve(name, Access::Write)).collect::<Result<Vec<_>>>()?;
    let (interpreter, options, script_name): (_, &[&str], _) = match lang.unwrap_or(Language::Python) {
        Language::Python => ("python3", &["-B", "-X", "utf8"], "script.py"),
        Language::Node if code.lines().any(|line| line.starts_with("import ")) => ("node", &[], "script.mjs"),
        Language::Node => ("node", &[], "script.cjs"),
    };
    let permit = commands.judge(Request::Script { interpreter, code: &code, paths: &names }).await?;
    let program = find_program(interpreter, &kit.config.environment, &[])
        .with_context(|| format!("{interpreter} is not on PATH. Try the other `lang`, or another tool."))?;
    let sandbox = commands.obtain(permit, &call).await?;

    // Read only now, because the user may have typed while deciding.
    let (mut originals, mut bytes) = (Vec::new(), 0);
    for (name, path) in names.into_iter().zip(paths) {
        let content = workspace.read(&path).await?.content;
        bytes += content.size();
        ensure!(bytes <= MAX_TOTAL_BYTES, "The files hold over {} MiB in all.", MAX_TOTAL_BYTES >> 20);
        originals.push(Original { name, path, content });
    }
    let root = workspace.root().to_owned();
    let copies = in_thread(move || Copies::write(&root, originals, script_name, &code)).await?;

    let words =
        [program.into()].into_iter().chain(options.iter().map(Into::into)).chain([copies.script.clone().into()]);
    let folders = Some((copies.root.clone(), copies.folder().to_owned()));
    let execution =
        commands.start(Program { words: words.collect(), sandbox, timeout, copies: folders }, &call).await?;
    let finished = execution.wait(None, &call.cancel).await.and_then(|()| execution.result());
    let output = finished.map_err(|report| anyhow!("The script did not succeed, so nothing is proposed.\n{report}"))?;

    let (drafts, unlisted) = in_thread(move || copies.compare()).await?;
    let outcome = if drafts.is_empty() {
        Ok("The script changed nothing.".into())
    } else {
        kit.edits.propose(drafts, &call).await
    };
    let ignored =
        (!unlisted.is_empty()).then(|| format!("Ignored, as they are not in `paths`: {}", unlisted.join(", ")));
    let printed = if output.is_empty() { output } else { format!("\nIt printed:\n{output}") };
    match outcome {
        Ok(landed) => Ok(with_notes(landed + &printed, ignored)),
        Err(error) => Err(anyhow!(with_notes(format!("{error:#}{printed}"), ignored))),
    }
}
