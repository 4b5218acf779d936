//! Logs, on stderr.

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::prelude::*;

use super::Place;
use crate::config::{LogFormat, LogLevel, LogSettings};

impl Place {
    /// Starts logging as the settings say, once in a process. Broken settings are reported by the first session.
    pub fn start_logging(&self) {
        let LogSettings { log_level, log_format } = self.config().map(|config| config.settings.log).unwrap_or_default();
        let level = match log_level {
            LogLevel::Off => LevelFilter::OFF,
            LogLevel::Error => LevelFilter::ERROR,
            LogLevel::Warn => LevelFilter::WARN,
            LogLevel::Info => LevelFilter::INFO,
            LogLevel::Debug => LevelFilter::DEBUG,
            LogLevel::Trace => LevelFilter::TRACE,
        };
        let layer = tracing_subscriber::fmt::layer()
            .with_writer(std::io::stderr)
            .with_ansi(false)
            .with_span_events(FmtSpan::CLOSE);
        let layer = layer.log_internal_errors(false);
        let layer = if log_format == LogFormat::Json { layer.json().boxed() } else { layer.boxed() };
        // Libraries log whole messages and headers, so only pilcrow's own lines are written.
        let only_ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
        let _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(layer).with(only_ours));
    }
}
