//! `doctor`: tries each thing that a turn depends on, and says how to fix what fails.

use std::io::{self, Write};

use anyhow::Result;
use ratatui::style::{Style, Stylize};
use ratatui::text::Line;

use crate::client::connection::Link;
use crate::client::view::text::{colours, hang, lines, paint};
use crate::client::{Launch, exit};
use crate::config::{Config, Folders};
use crate::process::Sandbox;
use crate::protocol::method::{ModelList, SessionList, Status};
use crate::protocol::{ListParams, ModelListParams, NoParams};
use crate::tools::extensions::check_servers;

#[derive(Clone, Copy, PartialEq)]
enum Health {
    Good,
    Doubtful,
    Broken,
}

#[derive(Default)]
struct Report {
    broken: bool,
}

/// Prints a line for each check. The exit code is 1 if any failed.
pub fn doctor(launch: &Launch) -> Result<u8> {
    let mut report = Report::default();
    match launch.config() {
        Ok(config) => {
            let client = launch.start()?;
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            report.settings(&config)?;
            report.model(&client.link)?;
            report.sandbox(
                &config,
                runtime.block_on(Sandbox::find(&config.environment, std::slice::from_ref(&launch.root))),
            )?;
            report.store(&client.link, &config.folders)?;
            report.mcp(runtime.block_on(check_servers(&config, &launch.root)))?;
        }
        Err(error) => report.add(
            Health::Broken,
            "settings",
            &format!("{error:#}\nFix this first: the other checks depend on it."),
        )?,
    }
    Ok(if report.broken { exit::ERROR } else { exit::DONE })
}

impl Report {
    fn add(&mut self, health: Health, subject: &str, finding: &str) -> io::Result<()> {
        self.broken |= health == Health::Broken;
        let sign = match health {
            Health::Good => format!("ok    {subject:10}").green(),
            Health::Doubtful => format!("warn  {subject:10}").yellow(),
            Health::Broken => format!("FAIL  {subject:10}").red(),
        };
        let rows: Vec<Line> = hang(sign, lines(finding, Style::new()), usize::MAX);
        io::stdout().write_all(paint(&rows, colours(&io::stdout())).as_bytes())
    }

    fn settings(&mut self, config: &Config) -> io::Result<()> {
        let file = config.folders.config_file();
        let defaults = if file.exists() { "" } else { " is not there, which is fine; `pilcrow config init` writes it" };
        self.add(Health::Good, "settings", &format!("{}{defaults}", file.display()))?;
        let untrusted = config.untrusted.iter().map(|untrusted| {
            format!(
                "{} waits for your trust; a chat asks for it, and --trust-workspace applies it",
                untrusted.file.display()
            )
        });
        config.warnings.iter().cloned().chain(untrusted).try_for_each(|it| self.add(Health::Doubtful, "settings", &it))
    }

    fn model(&mut self, link: &Link) -> Result<()> {
        let status = link.request::<Status>(NoParams {})?;
        let (None, Some(provider), Some(model)) = (&status.problem, status.provider, status.model) else {
            return Ok(self.add(Health::Broken, "provider", status.problem.as_deref().unwrap_or("none is set up"))?);
        };
        let list = link.request::<ModelList>(ModelListParams { provider: Some(provider.clone()) })?;
        if !list.problems.is_empty() {
            let advice = "Check that it runs, and check `base_url` and the key's variable.";
            return Ok(self.add(Health::Broken, "provider", &format!("{}\n{advice}", list.problems.join("\n")))?);
        }
        self.add(Health::Good, "provider", &format!("{provider} answers"))?;
        let names = list.models.iter().map(|listed| listed.model.as_str());
        if names.clone().any(|name| name == model || name.strip_suffix(":latest") == Some(&model)) {
            return Ok(self.add(Health::Good, "model", &model)?);
        }
        let nearest =
            names.min_by_key(|name| strsim::levenshtein(name, &model)).map(|name| format!(" The nearest is {name}."));
        let finding = format!(
            "{provider} does not list {model}; `pilcrow models` shows what it does.{}",
            nearest.unwrap_or_default()
        );
        Ok(self.add(Health::Doubtful, "model", &finding)?)
    }

    fn sandbox(&mut self, config: &Config, sandbox: Result<Sandbox>) -> io::Result<()> {
        match sandbox {
            _ if !config.settings.commands.sandbox => self.add(
                Health::Doubtful,
                "sandbox",
                "auto mode runs commands unconfined; set `sandbox = true` to confine them",
            ),
            Ok(sandbox) => self.add(Health::Good, "sandbox", &format!("{} holds", sandbox.name())),
            Err(error) => self.add(
                Health::Doubtful,
                "sandbox",
                &format!("{error:#}\nUntil then, auto mode asks before each command."),
            ),
        }
    }

    fn mcp(&mut self, servers: Result<Vec<(String, Result<usize>)>>) -> io::Result<()> {
        match servers {
            Ok(servers) if servers.is_empty() => {
                self.add(Health::Good, "mcp", "no servers are set up; `mcp_config` names them")
            }
            Ok(servers) => servers.into_iter().try_for_each(|(name, tools)| match tools {
                Ok(tools) => self.add(Health::Good, "mcp", &format!("{name} answers; tools: {tools}")),
                Err(error) => self.add(
                    Health::Broken,
                    "mcp",
                    &format!("{name}: {error:#}\nCheck its entry in the `mcp_config` file."),
                ),
            }),
            Err(error) => self.add(Health::Broken, "mcp", &format!("{error:#}")),
        }
    }

    fn store(&mut self, link: &Link, folders: &Folders) -> io::Result<()> {
        let check = || -> Result<usize> {
            Folders::create_private(&folders.data)?;
            tempfile::tempfile_in(&folders.data)?.write_all(b"pilcrow")?;
            Ok(link
                .request::<SessionList>(ListParams { all_workspaces: true, ..ListParams::default() })?
                .sessions
                .len())
        };
        let folder = folders.data.display();
        match check() {
            Ok(count) => self.add(Health::Good, "store", &format!("{folder} can be written; sessions stored: {count}")),
            Err(error) => self.add(
                Health::Broken,
                "store",
                &format!("{folder}: {error:#}\nRepair it, or set PILCROW_HOME to another folder."),
            ),
        }
    }
}
