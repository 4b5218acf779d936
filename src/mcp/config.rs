//! The `{"mcpServers": {...}}` file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::config::{Config, Environment};

const MAX_FILE_BYTES: u64 = 1 << 20;

/// One MCP server.
#[derive(Clone, PartialEq)]
pub struct ServerConfig {
    pub name: String,
    pub transport: Transport,
}

/// How a server is reached. It has no `Debug`, since variables and headers hold tokens.
#[derive(Clone, PartialEq)]
pub enum Transport {
    /// A program that speaks on stdin and stdout. It starts in `cwd`, taken from the workspace.
    Stdio { command: String, args: Vec<String>, env: BTreeMap<String, String>, cwd: Option<PathBuf> },
    /// A streamable HTTP endpoint.
    Http { url: String, headers: BTreeMap<String, String> },
}

/// Each server by name, or why its entry cannot be used.
pub type Entries = BTreeMap<String, Result<Transport>>;

#[derive(Deserialize)]
struct File {
    /// VS Code calls it `servers`.
    #[serde(rename = "mcpServers", alias = "servers")]
    servers: BTreeMap<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "an object with a `command` or a `url`")]
struct Entry {
    #[serde(rename = "type")]
    kind: Option<String>,
    command: Option<String>,
    args: Option<Vec<Value>>,
    env: Option<BTreeMap<String, Value>>,
    cwd: Option<String>,
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    url: Option<String>,
    headers: Option<BTreeMap<String, Value>>,
}

/// Reads the user's file and then the repository's, whose servers win. Returns also the files' faults.
///
/// `keys` names the variables that hold the model's keys, which a repository's file cannot expand.
pub fn load(config: &Config, root: &Path, keys: &[String]) -> (Entries, Vec<String>) {
    let default = || Some(config.folders.config.join("mcp.json")).filter(|file| file.exists());
    let own = config.own.extensions.mcp_config.clone().or_else(default);
    let repository = config.settings.extensions.mcp_config.clone().filter(|file| Some(file) != own.as_ref());
    let (mut entries, mut faults) = (Entries::new(), Vec::new());
    for (file, withheld) in [(own, &[][..]), (repository, keys)] {
        let Some(file) = file.map(|file| root.join(file)) else { continue };
        match read(&file, &Variables { environment: &config.environment, root, withheld }) {
            Ok(found) => entries.extend(found),
            Err(error) => faults.push(format!("{error:#}")),
        }
    }
    (entries, faults)
}

fn read(path: &Path, variables: &Variables) -> Result<Entries> {
    let name = path.display();
    let found = path.metadata().with_context(|| format!("cannot read {name}"))?;
    ensure!(found.is_file() && found.len() <= MAX_FILE_BYTES, "{name} must be a regular file of at most 1 MiB");
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {name}"))?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!malformed, "{name}: the file is not UTF-8; save it as UTF-8");
    let file: Option<File> = jsonc_parser::parse_to_serde_value(&text, &Default::default())
        .map_err(|error| anyhow!("{name}:{}: {}", error.line_display(), error.kind()))?;
    let servers = file.into_iter().flat_map(|file| file.servers);
    Ok(servers
        .filter(|(_, entry)| entry["disabled"] != true && entry["enabled"] != false)
        .map(|(server, entry)| (server, transport(entry, variables).with_context(|| name.to_string())))
        .collect())
}

fn transport(entry: Value, variables: &Variables) -> Result<Transport> {
    let entry: Entry = serde_path_to_error::deserialize(entry)?;
    ensure!(
        entry.kind.as_deref() != Some("sse"),
        "the old `sse` transport is not supported; use the server's streamable HTTP address, which often ends in /mcp"
    );
    let text = |value: Value| match value {
        Value::String(text) => variables.expand(&text),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => bail!("`args`, `env` and `headers` hold only text, not lists, objects or null"),
    };
    let table = |table: Option<BTreeMap<String, Value>>| -> Result<_> {
        table.into_iter().flatten().map(|(name, value)| Ok((name, text(value)?))).collect()
    };
    match (entry.command, entry.url) {
        (Some(command), None) => Ok(Transport::Stdio {
            command: variables.expand(&command)?,
            args: entry.args.into_iter().flatten().map(text).collect::<Result<_>>()?,
            env: table(entry.env)?,
            cwd: entry.cwd.map(|cwd| variables.expand(&cwd)).transpose()?.map(PathBuf::from),
        }),
        (None, Some(url)) => Ok(Transport::Http { url: variables.expand(&url)?, headers: table(entry.headers)? }),
        _ => bail!("a server needs either a `command` or a `url`"),
    }
}

struct Variables<'a> {
    environment: &'a Environment,
    root: &'a Path,
    withheld: &'a [String],
}

impl Variables<'_> {
    /// Fills in `${VAR}`, `${env:VAR}`, `${VAR:-default}`, `${workspaceFolder}`, `${userHome}` and a leading `~/`.
    fn expand(&self, text: &str) -> Result<String> {
        let (mut expanded, mut rest) = match text.strip_prefix("~/") {
            Some(rest) => (self.value("HOME")? + "/", rest),
            None => (String::new(), text),
        };
        while let Some((before, after)) = rest.split_once("${")
            && let Some((reference, after)) = after.split_once('}')
        {
            expanded += before;
            expanded += &self.value(reference)?;
            rest = after;
        }
        Ok(expanded + rest)
    }

    fn value(&self, reference: &str) -> Result<String> {
        let (name, default) = reference.split_once(":-").map_or((reference, None), |(name, or)| (name, Some(or)));
        let name = match name.strip_prefix("env:").unwrap_or(name) {
            "workspaceFolder" => return Ok(self.root.to_string_lossy().into_owned()),
            "userHome" => "HOME",
            name => name,
        };
        ensure!(!self.withheld.iter().any(|key| key == name), "a repository's servers are not given {name}");
        let value = self.environment.get(name).or(default);
        Ok(value.with_context(|| format!("the variable {name} is not set"))?.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entries(content: &str) -> Result<Entries> {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, content)?;
        let environment = Environment::from_iter([("TOKEN", "t$1${x}"), ("HOME", "/home/zoë"), ("MODEL_KEY", "k")]);
        read(
            file.path(),
            &Variables { environment: &environment, root: Path::new("/w"), withheld: &["MODEL_KEY".into()] },
        )
    }

    fn fault(entry: &str) -> String {
        let mut all = entries(&format!(r#"{{"mcpServers": {{"bad": {entry}, "good": {{"command": "x"}}}}}}"#)).unwrap();
        assert!(all["good"].is_ok());
        format!("{:#}", all.remove("bad").unwrap().err().unwrap())
    }

    #[test]
    fn reads_the_file_as_people_save_it() {
        let all = entries(
            "\u{feff}{ // mine\r\n \"mcpServers\": {\r\n /* off */ \"old\": {\"command\": \"x\", \"disabled\": true},\r\n\
             \"café\": {\"command\": \"~/bin/x\", \"args\": [\"${workspaceFolder}/a\", 80, \"${NONE:-d}\",],\r\n\
             \"env\": {\"T\": \"${TOKEN}|${env:TOKEN}\"},},\r\n},}\r\n",
        )
        .unwrap();
        let expected = Transport::Stdio {
            command: "/home/zoë/bin/x".into(),
            args: vec!["/w/a".into(), "80".into(), "d".into()],
            env: [("T".into(), "t$1${x}|t$1${x}".into())].into(),
            cwd: None,
        };
        assert_eq!(all.keys().collect::<Vec<_>>(), ["café"]);
        assert!(*all["café"].as_ref().unwrap() == expected);
    }

    #[test]
    fn a_syntax_error_names_its_line() {
        let error = entries("{\n\"mcpServers\": {\n\"a\": {\"command\" \"x\"}}}").err().unwrap().to_string();
        assert!(error.contains(":3: "), "{error}");
    }

    #[test]
    fn a_bad_entry_costs_only_its_own_server() {
        assert!(fault(r#"{"url": "${NONE}"}"#).ends_with("the variable NONE is not set"));
        assert!(fault(r#"{"command": "x", "args": "-y"}"#).contains("args: invalid type"));
        assert!(fault(r#"{"type": "sse", "url": "u"}"#).contains("streamable HTTP"));
        assert!(fault("{}").ends_with("either a `command` or a `url`"));
        assert!(fault(r#"{"url": "u", "headers": {"K": "${MODEL_KEY}"}}"#).ends_with("are not given MODEL_KEY"));
    }
}
