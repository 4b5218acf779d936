//! Confines a command with what the system offers: bubblewrap on Linux, Seatbelt on macOS.

mod bubblewrap;
mod policy;
mod seatbelt;

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
pub use policy::{Placeholder, Policy, Rule};

use super::{Supervised, TemporaryFolder, command, find_program, spawn_supervised};
use crate::config::Environment;

const TRIAL_TIME: Duration = Duration::from_secs(10);
const INSTALL: &str = "Install it with `sudo apt install bubblewrap`, or your system's equivalent.";
const ENABLE: &str = "It needs unprivileged user namespaces: containers often forbid them, and Ubuntu 24.04 needs an \
    AppArmor profile for bwrap.";

/// A sandbox that has been seen to hold.
#[derive(Clone, Debug)]
pub enum Sandbox {
    Bubblewrap(PathBuf),
    Seatbelt,
}

impl Sandbox {
    /// Finds the system's sandbox outside the `workspace` folders, and tries it. The error says why there is none,
    /// and how to get one.
    pub async fn find(environment: &Environment, workspace: &[PathBuf]) -> Result<Self> {
        let (sandbox, advice) = if cfg!(target_os = "macos") {
            (Self::Seatbelt, "It cannot start inside another sandbox.")
        } else {
            let program = find_program("bwrap", environment, workspace);
            (
                Self::Bubblewrap(program.with_context(|| format!("bubblewrap (bwrap) is not on PATH. {INSTALL}"))?),
                ENABLE,
            )
        };
        match sandbox.try_out().await {
            Ok(()) => Ok(sandbox),
            Err(error) => Err(anyhow!("{} does not work here ({error:#}). {advice}", sandbox.name())),
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Bubblewrap(_) => "bubblewrap",
            Self::Seatbelt => "Seatbelt",
        }
    }

    /// The program and arguments that run `words` under `policy`.
    pub fn wrap(&self, policy: &Policy, words: Vec<OsString>) -> Vec<OsString> {
        let wrapper = match self {
            Self::Bubblewrap(program) => bubblewrap::wrapper(program, policy),
            Self::Seatbelt => seatbelt::wrapper(policy),
        };
        wrapper.into_iter().chain(words).collect()
    }

    /// Runs a command that writes where it may, writes where it may not, and reads what it may not.
    async fn try_out(&self) -> Result<()> {
        let folder = TemporaryFolder::new("trial");
        let [inside, outside, temporary] = ["inside", "outside", "tmp"].map(|name| folder.path().join(name));
        folder.create()?;
        [&inside, &outside, &temporary].into_iter().try_for_each(fs::create_dir)?;
        fs::write(inside.join("hidden"), "hidden\n")?;

        let mut policy = Policy::new(&temporary);
        policy.add(&inside, Rule::Writable);
        policy.add(&outside, Rule::ReadOnly);
        policy.add(&inside.join("hidden"), Rule::Hidden);
        let script = r#"read -r line <hidden; echo >"$0/written"; echo "ran$line" >report"#;
        let words = self.wrap(&policy, vec!["/bin/sh".into(), "-c".into(), script.into(), outside.clone().into()]);
        let mut trial = command(&words[0], &Environment::default(), &[]);
        trial.args(&words[1..]).current_dir(&inside).stderr(Stdio::piped());
        let Supervised { tree: _tree, child } = spawn_supervised(trial)?;
        let output = tokio::time::timeout(TRIAL_TIME, child.wait_with_output()).await.context("it hangs")??;

        let complaint = String::from_utf8_lossy(&output.stderr);
        let report = fs::read_to_string(inside.join("report"));
        let report = report.map_err(|_| anyhow!("{}: {}", output.status, complaint.trim()))?;
        ensure!(!outside.join("written").exists(), "a command wrote outside it");
        ensure!(report == "ran\n", "a command read a hidden file");
        Ok(())
    }
}
