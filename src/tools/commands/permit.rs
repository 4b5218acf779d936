//! Decides whether a program may run and whether it is confined, and asks the user where the rules do not say.

use anyhow::{Result, bail, ensure};

use super::Commands;
use crate::permission::Verdict;
use crate::permission::rules::{Allowlist, Grants};
use crate::process::Sandbox;
use crate::protocol::{Approval, ApprovalKind, Mode, Severity};
use crate::seam::Call;

pub(super) enum Request<'a> {
    Command {
        line: &'a str,
        unsandboxed: bool,
    },
    /// Allowed without asking only where its interpreter is, with any arguments.
    Script {
        interpreter: &'a str,
        code: &'a str,
        paths: &'a [String],
    },
}

/// The terms on which a program may run. By default it runs unconfined, and nobody is asked.
#[derive(Default)]
pub(super) struct Permit {
    sandbox: Option<Sandbox>,
    pub approval: Option<Approval>,
    /// What an answer of "always" would grant.
    wanted: Vec<String>,
}

impl Commands {
    /// What the mode and the rules say. An error is a refusal.
    pub(super) async fn judge(&self, request: Request<'_>) -> Result<Permit> {
        self.refuse_in_plan_mode()?;
        let settings = &self.kit.config.settings.commands;
        let allowlist = Allowlist::new(settings.allow_commands.iter().chain(&self.grants().list()?));
        let (line, unsandboxed) = match request {
            Request::Command { line, unsandboxed } => (line, unsandboxed),
            Request::Script { interpreter, .. } => (&*format!("{interpreter} script"), false),
        };
        if settings.strict_commands && !allowlist.allows(line) {
            bail!("Not allowed: strict_commands is on, so only these run, with no shell: {}", allowlist.describe());
        }

        let mut approval = approval(&request);
        if self.kit.gate.mode() == Mode::Auto {
            if !settings.sandbox {
                return Ok(Permit::default());
            }
            match self.sandbox().await {
                Ok(_) if unsandboxed => {
                    approval.title = "Run this command outside the sandbox?".into();
                    approval.detail = Some("It can reach the network, and read and write all that you can.".into());
                    return Ok(Permit { approval: Some(approval), ..Permit::default() });
                }
                Ok(sandbox) => return Ok(Permit { sandbox: Some(sandbox), ..Permit::default() }),
                Err(why) => approval.detail = Some(format!("Auto mode asks because it has no sandbox: {why}")),
            }
        }
        if allowlist.allows(line) {
            return Ok(Permit::default());
        }
        let wanted = allowlist.wanted(line).filter(|_| matches!(request, Request::Command { .. }));
        approval.always = wanted.as_ref().map(|entries| Allowlist::new(entries).describe());
        Ok(Permit { sandbox: None, approval: Some(approval), wanted: wanted.unwrap_or_default() })
    }

    /// Asks, if the permit says so, and returns the sandbox to run in.
    pub(super) async fn obtain(&self, permit: Permit, call: &Call) -> Result<Option<Sandbox>> {
        let Permit { sandbox, approval, wanted } = permit;
        let Some(approval) = approval else { return Ok(sandbox) };
        // A first command has to look through the whole workspace, which is best done while the user decides.
        let (tracker, mask) = (self.tracker.clone(), self.kit.mask.clone());
        tokio::spawn(async move { tokio::join!(tracker.prepare(), mask.refresh_for_command()) });
        let approval = Approval { call_id: call.id.clone(), ..approval };
        if self.kit.gate.ask(approval, &call.cancel).await.allowed()? == Verdict::Always
            && !wanted.is_empty()
            && let Err(error) = self.grants().add(&wanted)
        {
            self.kit.events.notice(Severity::Warning, format!("The permission was not stored: {error:#}"));
        }
        // The mode may have changed while the user decided.
        self.refuse_in_plan_mode()?;
        Ok(sandbox)
    }

    fn refuse_in_plan_mode(&self) -> Result<()> {
        ensure!(
            self.kit.gate.mode() != Mode::Plan,
            "Refused: plan mode runs no commands or scripts. Read and search, then give the user your plan."
        );
        Ok(())
    }

    async fn sandbox(&self) -> Result<Sandbox> {
        if let Some(sandbox) = self.sandbox.get() {
            return Ok(sandbox.clone());
        }
        let found = Sandbox::find(&self.kit.config.environment, self.kit.workspace.roots()).await?;
        Ok(self.sandbox.get_or_init(|| found).clone())
    }

    fn grants(&self) -> Grants {
        Grants::of(&self.kit.config.folders, self.kit.workspace.root())
    }
}

fn approval(request: &Request) -> Approval {
    let (title, command, detail) = match request {
        Request::Command { line, .. } => ("Run this command?".into(), line, None),
        Request::Script { interpreter, code, paths } => {
            let detail = format!("It is given copies of {}, but is not confined to them.", paths.join(", "));
            (format!("Run this {interpreter} script?"), code, Some(detail))
        }
    };
    Approval { kind: ApprovalKind::Command, title, command: Some(command.to_string()), detail, ..Approval::default() }
}
