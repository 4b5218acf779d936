//! `config`.

use std::fs::File;
use std::io::{self, ErrorKind, Write};

use anyhow::{Context, Result, bail};
use clap::Subcommand;

use super::print::print_json;
use crate::config::{self, Environment, Folders};

#[derive(Subcommand)]
pub enum Action {
    /// Write your config.toml, with every setting described and commented out
    Init,
    /// Print the file that `init` writes
    Defaults,
    /// Print the path of your config.toml
    Path,
    /// Print the settings' JSON Schema
    Schema,
}

impl Action {
    pub fn execute(self) -> Result<()> {
        let folders = || Folders::find(&Environment::of_process());
        match self {
            Self::Init => {
                let folders = folders()?;
                let path = folders.config_file();
                let created = Folders::create_private(&folders.config).and_then(|()| File::create_new(&path));
                if created.as_ref().is_err_and(|error| error.kind() == ErrorKind::AlreadyExists) {
                    bail!(
                        "{} exists, and is left as it is; `pilcrow config defaults` prints the new file",
                        path.display()
                    );
                }
                let written = created.and_then(|mut file| file.write_all(config::default_file().as_bytes()));
                written.with_context(|| format!("cannot write {}", path.display()))?;
                writeln!(io::stdout(), "{}", path.display())?;
            }
            Self::Defaults => io::stdout().write_all(config::default_file().as_bytes())?,
            Self::Path => writeln!(io::stdout(), "{}", folders()?.config_file().display())?,
            Self::Schema => print_json(&config::schema())?,
        }
        Ok(())
    }
}
