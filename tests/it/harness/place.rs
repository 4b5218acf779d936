//! What outlives a server: the workspace, the home folder and the model.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use pilcrow::client::editor::uri_of;
use pilcrow::client::model::{ModelRequest, ScriptedModel};
use tempfile::TempDir;

use super::PATIENCE;

/// A temporary folder that holds `work` (the workspace), `home` (`PILCROW_HOME`), `user` (`HOME`) and `tmp`.
#[derive(Clone)]
pub struct Place {
    pub root: PathBuf,
    pub home: PathBuf,
    /// The folder around them all, with links resolved.
    pub outer: PathBuf,
    pub model: Arc<ScriptedModel>,
    /// The whole environment of whatever is started here.
    pub environment: BTreeMap<String, OsString>,
    _folder: Arc<TempDir>,
}

impl Place {
    pub(super) fn new(workspace: &str) -> Self {
        let folder = tempfile::Builder::new().prefix("pilcrow-test-").tempdir().unwrap();
        let outer = folder.path().canonicalize().unwrap();
        let [root, home, user, tmp] = [workspace, "home", "user", "tmp"].map(|name| outer.join(name));
        [&root, &home, &user, &tmp].into_iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
        let model = ScriptedModel::start().unwrap();
        let machine = [
            ("PATH", std::env::var_os("PATH").unwrap()),
            ("LANG", "C.UTF-8".into()),
            ("HOME", user.into()),
            ("TMPDIR", tmp.into()),
            ("PILCROW_HOME", home.clone().into()),
        ];
        let variables = machine.into_iter().chain(model.environment().map(|(name, value)| (name, value.into())));
        let environment = variables.map(|(name, value)| (name.to_owned(), value)).collect();
        Self { root, home, outer, model: Arc::new(model), environment, _folder: Arc::new(folder) }
    }

    /// The absolute path of a file of the workspace. `../home/x` and `../user/x` reach the other folders.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    pub fn uri(&self, path: &str) -> String {
        uri_of(&self.path(path))
    }

    /// Writes a file and the folders above it.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        String::from_utf8(self.bytes(path)).unwrap()
    }

    #[track_caller]
    pub fn bytes(&self, path: &str) -> Vec<u8> {
        fs::read(self.path(path)).unwrap()
    }

    pub fn exists(&self, path: &str) -> bool {
        self.path(path).exists()
    }

    /// Any program, in the workspace, with the clean environment and no input.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.environment).current_dir(&self.root).stdin(Stdio::null());
        command
    }

    /// The binary under test.
    pub fn pilcrow(&self, arguments: &[&str]) -> Command {
        let mut command =
            self.command(std::env::var_os("PILCROW_BENCH_BIN").unwrap_or(env!("CARGO_BIN_EXE_pilcrow").into()));
        command.args(arguments);
        command
    }

    /// Runs a shell line that must succeed, and returns its output.
    #[track_caller]
    pub fn sh(&self, line: &str) -> String {
        let output = self.command("sh").args(["-c", line]).output().unwrap();
        assert!(output.status.success(), "`{line}` failed: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    /// Makes the workspace a git repository, with everything committed.
    pub fn commit(&self) {
        self.sh(
            "git init -q && git add -A && git -c user.name=t -c user.email=t@example.com commit -qm t --allow-empty",
        );
    }

    /// Waits until the model has had `count` requests, and returns the latest.
    #[track_caller]
    pub fn model_request(&self, count: usize) -> ModelRequest {
        self.model.wait_for(count, PATIENCE).expect("the model was not asked")
    }

    /// The latest request to the model.
    #[track_caller]
    pub fn last_request(&self) -> ModelRequest {
        self.model_request(1)
    }

    /// The tool results in the latest request to the model.
    #[track_caller]
    pub fn tool_results(&self) -> Vec<String> {
        self.last_request().tool_results()
    }
}
