//! `read_file`

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use ropey::Rope;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::conversation::{Content, Image};
use crate::edit::Excerpt;
use crate::process::Spill;
use crate::seam::{Effect, Tool};
use crate::text::{FileContent, line_end};
use crate::tools::Kit;
use crate::workspace::{Access, Workspace, disk, in_thread, offload};

const MAX_LINES: usize = 2000;
/// Room is left for the notes around a page.
const MAX_PAGE_BYTES: usize = Spill::LIMIT - 1000;
const MAX_LINE_BYTES: usize = 10_000;
/// A closed file over this size is read in passing, not loaded.
const MAX_LOADED_BYTES: u64 = 16 << 20;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    path: String,
    /// First line, from 1
    offset: Option<usize>,
    /// Number of lines
    limit: Option<usize>,
}

/// The lines to read.
#[derive(Clone, Copy, Default)]
pub struct Window {
    pub offset: Option<usize>,
    pub limit: Option<usize>,
}

/// What was read.
pub struct Reading {
    pub content: Content,
    /// The lines of a text file that are shown in full.
    pub shown: Option<Excerpt>,
}

impl<T: Into<Content>> From<T> for Reading {
    fn from(content: T) -> Self {
        Self { content: content.into(), shown: None }
    }
}

/// Who a page is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    Agent,
    /// What it reads tells the main model nothing.
    SubAgent,
}

pub fn tool(kit: &Arc<Kit>, reader: Reader) -> Arc<dyn Tool> {
    let description = "Read a text file, with the user's unsaved changes, or an image.";
    kit.tool("read_file", description, Effect::Reads, move |kit, arguments, _| run(kit, arguments, reader))
}

async fn run(kit: Arc<Kit>, Arguments { path, offset, limit }: Arguments, reader: Reader) -> Result<Content> {
    let path = kit.workspace.resolve(&path, Access::Read)?;
    let Reading { content, shown } = read(&kit.workspace, &path, Window { offset, limit }).await?;
    if let Some(shown) = shown.filter(|_| reader == Reader::Agent) {
        kit.edits.seen.read(shown).await;
    }
    Ok(content)
}

/// A bounded page of a file, or a picture.
pub async fn read(workspace: &Workspace, path: &Path, window: Window) -> Result<Reading> {
    let name = workspace.display(path);
    if !workspace.documents.is_open(path) && path.metadata().is_ok_and(|file| file.len() > MAX_LOADED_BYTES) {
        let (file, _) = disk::open(path)?.with_context(|| format!("{name} does not exist."))?;
        return in_thread(move || page_of_stream(file, window)).await.map(Reading::from).context(name);
    }
    match workspace.read(path).await?.content {
        FileContent::Missing => bail!("{name} does not exist."),
        FileContent::Text(text, _) => page_of_text(path, text, window),
        FileContent::Bytes(bytes) => match Image::of(&bytes).transpose().with_context(|| name.clone())? {
            Some(image) => Ok(Content { text: format!("{name} is this picture."), images: vec![image] }.into()),
            None => {
                let page = offload(bytes.len(), move || page_of_stream(&*bytes, window)).await.context(name)?;
                Ok(Reading::from(page + "\n[The file is not valid UTF-8; \u{fffd} stands for the bytes that are not.]"))
            }
        },
    }
}

fn page_of_text(path: &Path, text: Rope, window: Window) -> Result<Reading> {
    let total = text.len_lines() - usize::from(text.line(text.len_lines() - 1).len_bytes() == 0);
    let mut page = Page::new(window);
    let excerpt = |lines| Excerpt { path: path.to_owned(), text: text.clone(), lines };
    if total == 0 {
        return Ok(Reading { content: "[The file is empty.]".into(), shown: Some(excerpt(0..0)) });
    }
    ensure!(page.first <= total, "The file has only {total} lines.");
    for line in text.lines_at(page.first - 1).take(total + 1 - page.first) {
        let shown = line.slice(..line.byte_to_char(line.len_bytes().min(MAX_LINE_BYTES)));
        if !page.add(&std::borrow::Cow::from(shown), line.len_bytes() - shown.len_bytes()) {
            break;
        }
    }
    let shown = text.line_to_byte(page.first - 1)..text.line_to_byte(page.first - 1 + page.count);
    // A page in which a line was cut is longer or shorter than its lines, and shows them only in part.
    let shown = (page.text.len() == shown.len()).then(|| excerpt(shown));
    Ok(Reading { content: page.finish(Some(total)).into(), shown })
}

fn page_of_stream(bytes: impl Read, window: Window) -> Result<String> {
    let mut reader = BufReader::with_capacity(64 << 10, bytes);
    ensure!(!reader.fill_buf()?.contains(&0), "it is a binary file");
    let mut page = Page::new(window);
    for skipped in 0..page.first - 1 {
        ensure!(reader.skip_until(b'\n')? > 0, "it has only {skipped} lines");
    }
    let mut line = Vec::new();
    while reader.by_ref().take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut line)? > 0 {
        let rest = if line.ends_with(b"\n") { 0 } else { reader.skip_until(b'\n')? };
        if !page.add(&String::from_utf8_lossy(&line), rest) {
            break;
        }
        line.clear();
    }
    Ok(page.finish(None))
}

struct Page {
    first: usize,
    limit: usize,
    count: usize,
    is_full: bool,
    text: String,
}

impl Page {
    fn new(Window { offset, limit }: Window) -> Self {
        let limit = limit.filter(|&limit| limit > 0).unwrap_or(MAX_LINES);
        Self { first: offset.unwrap_or(1).max(1), limit, count: 0, is_full: false, text: String::new() }
    }

    /// Adds a line of which `rest` more bytes are not shown. Returns `false` if there is no room for it.
    fn add(&mut self, line: &str, rest: usize) -> bool {
        self.is_full = self.count == self.limit || self.text.len() + line.len() > MAX_PAGE_BYTES;
        if !self.is_full {
            self.count += 1;
            self.text.push_str(line);
            if rest > 0 {
                self.text += &format!("[line cut: {rest} more bytes]\n");
            }
        }
        !self.is_full
    }

    fn finish(mut self, total: Option<usize>) -> String {
        if self.is_full || self.first > 1 {
            let last = self.first + self.count - 1;
            let total = total.map(|total| format!(" of {total}")).unwrap_or_default();
            let next = if self.is_full { format!("; cut, go on with offset {}", last + 1) } else { String::new() };
            let gap = if line_end(&self.text).is_empty() { "\n" } else { "" };
            self.text += &format!("{gap}[Lines {}-{last}{total}{next}]", self.first);
        }
        self.text
    }
}
