//! Turns what the user sent into messages: the prompt, what they attached, and where they are in the editor.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::turns::Prompt;
use super::{Session, slash};
use crate::conversation::{Content, Image, Message};
use crate::protocol::{Attachment, Input, Range, Role, SendParams};
use crate::text::{clip, fenced};
use crate::tools::Kit;
use crate::tools::files::read_file::{self, Reading, Window};
use crate::workspace::Access;
use crate::workspace::paths::MAX_PATH_BYTES;
use crate::{edit, search};

const MAX_PROMPT_BYTES: usize = 8 << 20;
const MAX_ATTACHMENTS: usize = 200;
const MAX_FOCUS_BYTES: usize = 500;

impl Session {
    /// The prompt is the last of the messages.
    pub(super) async fn prompt(&self, kit: &Kit, params: SendParams) -> Result<Prompt> {
        let skill = slash::skill(kit, &params).await?;
        let SendParams { text, role, attachments, .. } = params;
        let (role, mut attachments) = (role.unwrap_or_default(), attachments.unwrap_or_default());
        ensure!(!text.trim().is_empty() || !attachments.is_empty(), "the prompt is empty");
        ensure!(text.len() <= MAX_PROMPT_BYTES, "the prompt is over the limit of {} MiB", MAX_PROMPT_BYTES >> 20);
        ensure!(attachments.len() <= MAX_ATTACHMENTS, "a prompt can have at most {MAX_ATTACHMENTS} attachments");
        let required = attachments.len();
        attachments.extend(mentions(kit, &text).take(MAX_ATTACHMENTS));

        let (mut labels, mut excerpts, mut content) = (Vec::new(), Vec::new(), Content::from(text.as_str()));
        for (index, attachment) in attachments.into_iter().enumerate() {
            let (label, Reading { content: attached, shown }) = match attach(kit, attachment).await {
                // A mention of what cannot be attached, such as a binary file, is just text.
                Err(_) if index >= required => continue,
                attached => attached.context("cannot attach it")?,
            };
            if attached.images.is_empty() && labels.contains(&label) && content.text.contains(&attached.text) {
                continue;
            }
            if !attached.text.is_empty() {
                content.text += &format!("\n\nAttached, {label}:\n{}", fenced(&kit.masked(attached.text).await));
            }
            content.images.extend(attached.images);
            labels.push(label);
            excerpts.extend(shown);
        }

        let notes = self.focus_note(kit).await.into_iter().chain(skill);
        let mut messages: Vec<_> = notes.map(|note| Message::note(&note)).collect();
        ensure!(role == Role::User || content.images.is_empty(), "a developer message cannot hold a picture");
        messages.push(if role == Role::User { Message::User(content) } else { Message::Developer(content.text) });
        // Only now is it sure that the model will see them.
        for excerpt in excerpts {
            kit.edits.seen.read(excerpt).await;
        }
        Ok((Input { role, text, attachments: labels }, messages))
    }

    /// Where the user is, if that has changed since the model was last told.
    async fn focus_note(&self, kit: &Kit) -> Option<String> {
        let focus = kit.workspace.documents.focus();
        if std::mem::replace(&mut *self.told_focus.lock(), focus.clone()) == focus {
            return None;
        }
        let path = kit.workspace.resolve(&focus.uri?, Access::Read).ok()?;
        let name = kit.workspace.display(&path);
        Some(match focus.selection {
            None => format!("The user is looking at {name}."),
            Some(Range { start, end }) if start == end => {
                format!("The user's cursor is in {name}, on line {}.", u64::from(start.line) + 1)
            }
            Some(range) => {
                let (label, selected) = selection(kit, &path, range).await.ok()?;
                format!(
                    "The user has selected {label}:\n{}",
                    fenced(&clip(&kit.masked(selected).await, MAX_FOCUS_BYTES))
                )
            }
        })
    }
}

/// The files and folders that `@path` and `@"a path"` name. Any other `@` is just text.
fn mentions<'a>(kit: &'a Kit, text: &'a str) -> impl Iterator<Item = Attachment> {
    let starts =
        text.match_indices('@').map(|(at, _)| at).filter(|&at| at == 0 || text[..at].ends_with([' ', '\t', '\n', '(']));
    starts.take(10 * MAX_ATTACHMENTS).filter_map(|at| {
        let rest = &text[at + 1..text.floor_char_boundary(at + MAX_PATH_BYTES)];
        let word =
            rest.strip_prefix('"').map_or(rest.split(char::is_whitespace).next(), |quoted| quoted.split('"').next())?;
        let exists = |path: &std::path::PathBuf| path.exists() || kit.workspace.documents.is_open(path);
        let names = [word, word.trim_end_matches(['.', ',', ';', ':', '!', '?', ')'])]
            .into_iter()
            .filter(|name| !name.is_empty());
        let path = names.filter_map(|name| kit.workspace.resolve(name, Access::Read).ok()).find(exists)?;
        let uri = kit.workspace.uri(&path);
        Some(if path.is_dir() { Attachment::Folder { uri } } else { Attachment::File { uri } })
    })
}

/// An attachment's label and content.
async fn attach(kit: &Kit, attachment: Attachment) -> Result<(String, Reading)> {
    let workspace = &kit.workspace;
    Ok(match attachment {
        Attachment::File { uri } => {
            let path = workspace.resolve(&uri, Access::Read)?;
            (workspace.display(&path), read_file::read(workspace, &path, Window::default()).await?)
        }
        Attachment::Folder { uri } => {
            let path = workspace.resolve(&uri, Access::Read)?;
            (workspace.display(&path) + "/", kit.spill.bound(search::listing(workspace, &path).await?).into())
        }
        Attachment::Selection { uri, range } => {
            let (label, text) = selection(kit, &workspace.resolve(&uri, Access::Read)?, range).await?;
            (label, kit.spill.bound(kit.masked(text).await).into())
        }
        Attachment::Diagnostics { diagnostics } => ("problems".into(), edit::describe(workspace, &diagnostics).into()),
        Attachment::Image { data, .. } => {
            let bytes = BASE64_STANDARD.decode(&data).context("the picture's data is not Base64")?;
            let image = Image::of(&bytes).context("the picture is not a PNG, JPEG, GIF or WebP")??;
            ("image".into(), Content { text: String::new(), images: vec![image] }.into())
        }
        Attachment::Text { name, text } => (clip(&name, 200), kit.spill.bound(kit.masked(text).await).into()),
    })
}

/// A range's label, such as `a.rs:3-5`, and its text in the buffer that the user sees.
async fn selection(kit: &Kit, path: &Path, range: Range) -> Result<(String, String)> {
    let name = kit.workspace.display(path);
    let now = kit.workspace.read(path).await?;
    let text = now.shown().with_context(|| format!("{name} is not a text file"))?;
    let span =
        kit.workspace.documents.encoding.span(text, range).context("the range is reversed, or splits a character")?;
    let (first, last) =
        (text.byte_to_line(span.start) + 1, text.byte_to_line(span.end.saturating_sub(1).max(span.start)) + 1);
    let label = if first == last { format!("{name}:{first}") } else { format!("{name}:{first}-{last}") };
    Ok((label, text.byte_slice(span).into()))
}
