//! A session's latest settings, and its connection to the model that they name.

use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;

use crate::config::Config;
use crate::conversation::Choices;
use crate::events::Events;
use crate::protocol::Severity;
use crate::provider::{self, Choice, Connection};

pub(super) struct Model {
    config: Mutex<Arc<Config>>,
    connection: Mutex<Option<(Choice, Arc<Connection>)>>,
}

impl Model {
    pub fn new(config: Arc<Config>) -> Self {
        Self { config: Mutex::new(config), connection: Mutex::default() }
    }

    pub fn config(&self) -> Arc<Config> {
        self.config.lock().clone()
    }

    /// The connection stays for as long as the settings that it was made from do.
    pub fn set_config(&self, new: Arc<Config>) {
        let old = std::mem::replace(&mut *self.config.lock(), new.clone());
        if (&old.settings.model, &old.own.model) != (&new.settings.model, &new.own.model) {
            self.connection.lock().take();
        }
    }

    /// The connection, if it has been made for these choices.
    pub fn connection_for(&self, choices: &Choices) -> Option<Arc<Connection>> {
        let connection = self.connection.lock();
        let (made_for, connection) = connection.as_ref()?;
        (made_for.provider == choices.provider && made_for.model == choices.model).then(|| connection.clone())
    }

    pub async fn connect(&self, choices: Choices, events: &Events) -> Result<Arc<Connection>> {
        if let Some(connection) = self.connection_for(&choices) {
            return Ok(connection);
        }
        let choice = Choice { provider: choices.provider, model: choices.model };
        let connection = Arc::new(provider::connect(&self.config(), &choice).await?);
        connection.notice.iter().for_each(|notice| events.notice(Severity::Info, notice));
        *self.connection.lock() = Some((choice, connection.clone()));
        Ok(connection)
    }
}
