//! Asks the user whether to trust a repository's settings.

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use super::Session;
use crate::config::Config;
use crate::permission::Verdict;
use crate::protocol::{Approval, ApprovalKind};

impl Session {
    /// The settings as they are now, once the user has been asked about the repository's.
    pub(super) async fn trusted_config(&self, cancel: &CancellationToken) -> Result<Config> {
        let config = self.place.config()?;
        let unasked = config.untrusted.as_ref().filter(|it| self.distrusted.lock().as_ref() != Some(&it.content));
        let Some(untrusted) = unasked else { return Ok(config) };
        let approval = Approval {
            kind: ApprovalKind::Trust,
            title: format!("Trust the settings in {}?", untrusted.file.display()),
            detail: Some(format!(
                "They can start programs, change where code is sent, or widen permissions:\n\n{}",
                untrusted.content
            )),
            ..Approval::default()
        };
        match self.gate.ask(approval, cancel).await {
            Verdict::Once | Verdict::Always => untrusted.trust()?,
            Verdict::Rejected { .. } => *self.distrusted.lock() = Some(untrusted.content.clone()),
            Verdict::Cancelled => {}
        }
        // If the file changed meanwhile, its new content is not the one that was trusted.
        self.place.config()
    }
}
