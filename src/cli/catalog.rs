//! `models` and `permissions`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use serde_json::json;

use super::Setup;
use super::print::{print_json, print_table, tell};
use crate::client::view::text::{count, one_line};
use crate::client::{Launch, exit};
use crate::protocol::method::{ModelList, PermissionList, PermissionRevoke, Status};
use crate::protocol::{ModelInfo, ModelListParams, NoParams, RevokeParams, Severity};

#[derive(Args)]
pub struct Models {
    /// List only models whose name holds this text
    filter: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    setup: Setup,
}

impl Models {
    pub fn execute(self) -> Result<u8> {
        let launch = self.setup.launch()?;
        let client = launch.start()?;
        let provider = launch.options["provider"].as_str().map(str::to_owned);
        let mut list = client.link.request::<ModelList>(ModelListParams { provider })?;
        list.problems.iter().for_each(|problem| tell(Severity::Warning, problem));
        if list.models.is_empty() {
            let problem = client.link.request::<Status>(NoParams {})?.problem.filter(|it| !list.problems.contains(it));
            tell(Severity::Error, problem.as_deref().unwrap_or("no provider listed a model"));
            return Ok(exit::ERROR);
        }
        let filter = self.filter.unwrap_or_default().to_lowercase();
        list.models.retain(|model| model.model.to_lowercase().contains(&filter));
        if self.json {
            print_json(&list.models)?;
        } else {
            let price = |price: Option<f64>| price.map(|price| format!("{price:.2}")).unwrap_or_default();
            let row = |it: ModelInfo| {
                let window = it.context_window.map(count).unwrap_or_default();
                [it.provider, it.model, window, price(it.input_price), price(it.output_price)]
            };
            print_table(["PROVIDER", "MODEL", "CONTEXT", "$/M IN", "$/M OUT"], list.models.into_iter().map(row))?;
        }
        Ok(exit::DONE)
    }
}

#[derive(Args)]
pub struct Permissions {
    #[command(subcommand)]
    action: Option<Action>,
    /// The folder whose permissions these are
    #[arg(short = 'C', long, value_name = "DIR", default_value = ".", global = true)]
    workspace: PathBuf,
}

#[derive(Subcommand)]
enum Action {
    /// List the command prefixes that run without asking (the default)
    List,
    /// Ask again for a command prefix
    Revoke {
        /// The prefix, as it is listed
        #[arg(required_unless_present = "all", trailing_var_arg = true)]
        prefix: Vec<String>,
        /// Revoke every prefix
        #[arg(long, conflicts_with = "prefix")]
        all: bool,
    },
}

impl Permissions {
    pub fn execute(self) -> Result<()> {
        let client = Launch::new(&self.workspace, json!({}))?.start()?;
        let granted = client.link.request::<PermissionList>(NoParams {})?.commands;
        let revoked = match self.action.unwrap_or(Action::List) {
            Action::List if granted.is_empty() => {
                tell(Severity::Info, "No command has been answered \"always\" in this workspace.");
                return Ok(());
            }
            Action::List => return Ok(granted.iter().try_for_each(|it| writeln!(io::stdout(), "{}", one_line(it)))?),
            Action::Revoke { all: true, .. } => granted,
            Action::Revoke { prefix, .. } => {
                let prefix = prefix.join(" ");
                ensure!(granted.contains(&prefix), "`{prefix}` is not among those that `pilcrow permissions` lists");
                vec![prefix]
            }
        };
        for command in revoked {
            client.link.request::<PermissionRevoke>(RevokeParams { command })?;
        }
        Ok(())
    }
}
