//! A prompt's content blocks as text and attachments.

use agent_client_protocol::v1::schema::{ContentBlock, EmbeddedResourceResource as Resource};
use anyhow::{Result, ensure};

use super::invalid;
use crate::protocol::{Attachment, SendParams};
use crate::session::Session;
use crate::workspace::{Access, Workspace, paths};

/// The slash commands that go to another session. In ACP only the client can do that.
pub(super) const SWITCHES: [&str; 2] = ["new", "load"];

pub(super) fn read(session: &Session, blocks: Vec<ContentBlock>) -> Result<SendParams> {
    let workspace = session.workspace();
    let (mut text, mut attachments) = (String::new(), Vec::new());
    for block in blocks {
        let (words, attachment) = match block {
            ContentBlock::Text(block) => (block.text, None),
            ContentBlock::Image(image) => {
                (String::new(), Some(Attachment::Image { media_type: image.mime_type, data: image.data }))
            }
            ContentBlock::ResourceLink(link) => linked(&workspace, link.uri),
            ContentBlock::Resource(embedded) => self::embedded(&workspace, embedded.resource)?,
            _ => return Err(invalid("a prompt can hold only text, images and resources")),
        };
        // A client cuts the user's sentence into blocks around each mention.
        if !text.is_empty() && !text.ends_with(char::is_whitespace) && words.starts_with(char::is_alphanumeric) {
            text.push(' ');
        }
        text += &words;
        attachments.extend(attachment);
    }
    let command = text.split_whitespace().next().and_then(|word| word.strip_prefix('/'));
    if let Some(name) = command.filter(|name| SWITCHES.contains(name)) {
        return Err(invalid(format!("/{name} is not available here: use the editor's own list of sessions")));
    }
    Ok(SendParams { session_id: session.id().clone(), text, role: None, attachments: Some(attachments) })
}

/// A link to anything that the tools may not read is only named.
fn linked(workspace: &Workspace, uri: String) -> (String, Option<Attachment>) {
    match paths::from_uri(&uri).and_then(|_| workspace.resolve(&uri, Access::Read).ok()) {
        Some(path) if path.is_dir() => (workspace.display(&path), Some(Attachment::Folder { uri })),
        Some(path) => (workspace.display(&path), Some(Attachment::File { uri })),
        None => (uri, None),
    }
}

fn embedded(workspace: &Workspace, resource: Resource) -> Result<(String, Option<Attachment>)> {
    match resource {
        Resource::TextResourceContents(resource) => {
            let name = name_of(workspace, &resource.uri)?;
            Ok((name.clone(), Some(Attachment::Text { name, text: resource.text })))
        }
        Resource::BlobResourceContents(resource) => {
            let image = Attachment::Image { media_type: resource.mime_type.unwrap_or_default(), data: resource.blob };
            Ok((name_of(workspace, &resource.uri)?, Some(image)))
        }
        _ => Err(invalid("a resource must be text or a picture")),
    }
}

/// What the model is to call an embedded resource. A fragment, such as a selection's lines, is kept.
fn name_of(workspace: &Workspace, uri: &str) -> Result<String> {
    let Some(named) = paths::from_uri(uri) else { return Ok(uri.to_owned()) };
    let path = paths::follow_links(&named).unwrap_or_else(|_| named.clone());
    let name = workspace.display(&path);
    ensure!(
        !workspace.is_secret(&path) && !workspace.is_secret(&named),
        "{name} is denied: it is on the deny list of files that may hold secrets"
    );
    Ok(name + uri.find('#').map_or("", |at| &uri[at..]))
}
