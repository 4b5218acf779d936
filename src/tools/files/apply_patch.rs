//! `apply_patch`

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{source, target, text_of, vacant, write_file};
use crate::edit::{Draft, Proposal};
use crate::seam::{Call, Effect, Tool};
use crate::text::FileContent;
use crate::text::patch::{self, Chunk, Section};
use crate::tools::Kit;
use crate::workspace::{Access, offload};

/// The files of a patch are all held in memory until it is decided.
const MAX_TOTAL_BYTES: usize = 128 << 20;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    #[serde(alias = "patch")]
    input: String,
}

pub fn tool(kit: &Arc<Kit>) -> Arc<dyn Tool> {
    let description = "Edit files with a patch:\n*** Begin Patch\n*** Add File: PATH\n+line\n*** Delete File: PATH\n\
                       *** Update File: PATH\n*** Move to: PATH\n@@ optional header\n context\n-old\n+new\n*** End Patch";
    kit.tool("apply_patch", description, Effect::ChangesAndReports, run)
}

async fn run(kit: Arc<Kit>, Arguments { input }: Arguments, call: Call) -> Result<String> {
    let mut proposal = Proposal::default();
    for section in patch::parse(&input)? {
        add(&kit, section, &mut proposal).await.context("No file was changed")?;
        ensure!(
            proposal.drafts.iter().map(|draft| draft.base.size()).sum::<usize>() <= MAX_TOTAL_BYTES,
            "No file was changed: the patch's files are over the limit of {} MiB in all. Split it.",
            MAX_TOTAL_BYTES >> 20
        );
    }
    kit.edits.propose(proposal, &call).await
}

async fn add(kit: &Kit, section: Section, proposal: &mut Proposal) -> Result<()> {
    let (Section::Add { path: name, .. } | Section::Delete { path: name } | Section::Update { path: name, .. }) =
        &section;
    let (name, path) = (name.clone(), kit.workspace.resolve(name, Access::Write)?);
    // A later section for the same file works on what the earlier ones made of it.
    let earlier = proposal.drafts.extract_if(.., |draft| draft.path == path).next();
    let mut draft = match (earlier, &section) {
        (Some(draft), _) => draft,
        (None, Section::Add { text, .. }) => {
            proposal.drafts.push(write_file::draft(kit, &name, text.clone()).await?);
            return Ok(());
        }
        (None, Section::Update { move_to: None, .. }) => unchanged(&path, target(kit, &name).await?.1.content),
        (None, _) => unchanged(&path, source(kit, &name).await?.1),
    };
    let mut moved = None;
    match section {
        // Deleting a file and adding it again is a rewrite, and must keep what the user has written since it was read.
        Section::Add { text, .. }
            if draft.base != FileContent::Missing && proposal.moves.iter().all(|(from, _)| *from != path) =>
        {
            draft = write_file::draft(kit, &name, text).await?;
        }
        Section::Add { text, .. } => draft.new = draft.base.with_text(text.into()),
        Section::Delete { .. } => draft.new = FileContent::Missing,
        Section::Update { move_to, chunks, .. } => {
            draft.new = patched(&name, draft.new, chunks).await?;
            if let Some(to) = move_to.filter(|to| *to != name) {
                let to = vacant(kit, &to).await?;
                ensure!(proposal.drafts.iter().all(|draft| draft.path != to), "Two files would move to one path.");
                match proposal.moves.iter_mut().find(|(_, earlier)| *earlier == path) {
                    Some((_, earlier)) => *earlier = to.clone(),
                    None => proposal.moves.push((path, to.clone())),
                }
                moved = Some(Draft {
                    path: to,
                    base: FileContent::Missing,
                    new: std::mem::replace(&mut draft.new, FileContent::Missing),
                });
            }
        }
    }
    proposal.drafts.extend([draft].into_iter().chain(moved));
    Ok(())
}

fn unchanged(path: &std::path::Path, content: FileContent) -> Draft {
    Draft { path: path.to_owned(), base: content.clone(), new: content }
}

async fn patched(name: &str, content: FileContent, chunks: Vec<Chunk>) -> Result<FileContent> {
    if chunks.is_empty() {
        return Ok(content);
    }
    let text = text_of(name, &content)?;
    let text = offload(text.len_bytes(), move || patch::apply(&text, &chunks)).await.context(name.to_owned())?;
    Ok(content.with_text(text))
}
