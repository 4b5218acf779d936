//! `run --diff`: edits land in buffers that are never saved, and leave as a patch for `git apply`.
//!
//! The agent reads and searches those buffers, so later edits build on earlier ones.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use similar::{ChangeTag, TextDiff};
use url::Url;

use super::editor::Editor;
use crate::protocol::FileDiff;

pub struct Patch {
    editor: Arc<Mutex<Editor>>,
    /// Where the patch's paths start: the top of the git repository, as in `git diff`, or else the workspace.
    top: PathBuf,
    /// Each file as it is on disk, or `None` if it is not there.
    originals: Vec<(PathBuf, Option<String>)>,
    /// An edit could not be held, so the patch lacks it.
    pub incomplete: bool,
}

impl Patch {
    pub fn new(editor: Arc<Mutex<Editor>>, root: &Path) -> Self {
        let top = root.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(root);
        Self { editor, top: top.into(), originals: Vec::new(), incomplete: false }
    }

    /// Opens the files of a proposal, so that accepting it changes only buffers.
    pub fn hold(&mut self, files: &[FileDiff]) -> Result<()> {
        let held = files.iter().try_for_each(|file| {
            self.open(&file.uri).with_context(|| format!("{} cannot be part of a patch", file.path))
        });
        self.incomplete |= held.is_err();
        held
    }

    fn open(&mut self, uri: &str) -> Result<()> {
        let path = Url::parse(uri)?.to_file_path().ok().context("it is not a file")?;
        if self.originals.iter().all(|(known, _)| *known != path) {
            ensure!(path.starts_with(&self.top), "it is outside {}", self.top.display());
            let original = path.exists().then(|| std::fs::read_to_string(&path)).transpose()?;
            self.editor.lock().open_as(&path, uri)?;
            self.originals.push((path, original));
        }
        Ok(())
    }

    /// The patch, in git's format.
    pub fn text(&self) -> Result<String> {
        let mut patch = String::new();
        for (path, old) in &self.originals {
            let buffer = self.editor.lock().buffer(path)?.clone();
            let new = (!buffer.deleted).then(|| buffer.content());
            let executable = path.metadata().is_ok_and(|file| file.permissions().mode() & 0o100 != 0);
            let name = path.strip_prefix(&self.top)?.to_string_lossy();
            patch += &file_patch(&name, old.as_deref(), new.as_deref(), executable);
        }
        Ok(patch)
    }
}

fn file_patch(name: &str, old: Option<&str>, new: Option<&str>, executable: bool) -> String {
    if old == new {
        return String::new();
    }
    let (a, b) = (quoted("a", name), quoted("b", name));
    let mut patch = format!("diff --git {a} {b}\n");
    match (old, new) {
        (None, _) => patch += "new file mode 100644\n",
        (_, None) => patch += if executable { "deleted file mode 100755\n" } else { "deleted file mode 100644\n" },
        _ => {}
    }
    // git breaks lines only at LF, where `TextDiff::from_lines` also breaks at a lone CR.
    let [old_lines, new_lines] =
        [old, new].map(|text| text.unwrap_or_default().split_inclusive('\n').collect::<Vec<_>>());
    if old_lines == new_lines {
        return patch;
    }
    let end = if name.contains(' ') { "\t" } else { "" };
    let [a, b] = [(old, a), (new, b)].map(|(text, name)| text.map_or("/dev/null".into(), |_| name + end));
    patch += &format!("--- {a}\n+++ {b}\n");
    let diff = TextDiff::configure().timeout(std::time::Duration::from_secs(2)).diff_slices(&old_lines, &new_lines);
    for hunk in diff.unified_diff().iter_hunks() {
        patch += &format!("{}\n", hunk.header());
        for change in hunk.iter_changes() {
            patch.push(match change.tag() {
                ChangeTag::Equal => ' ',
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
            });
            patch += change.value();
            if !change.value().ends_with('\n') {
                patch += "\n\\ No newline at end of file\n";
            }
        }
    }
    patch
}

/// A path as git writes it.
fn quoted(side: &str, name: &str) -> String {
    if name.contains(|it: char| it.is_control() || it == '"' || it == '\\') {
        let escape = |byte: u8| match byte {
            b'"' | b'\\' | ..b' ' | 0x7f.. => format!("\\{byte:03o}"),
            _ => char::from(byte).into(),
        };
        format!("\"{side}/{}\"", name.bytes().map(escape).collect::<String>())
    } else {
        format!("{side}/{name}")
    }
}
