//! What went wrong with one attempt, and how to say so in one line.

use std::error::Error;
use std::io;
use std::time::{Duration, SystemTime};

use http::HeaderMap;
use serde_json::Value;

use super::endpoint::Endpoint;
use super::wire::Wire;

/// How much of a server's own message is shown.
const MAX_QUOTE: usize = 400;
const OVERFLOW: [&str; 13] = [
    "prompt is too long",
    "prompt too long",
    "request_too_large",
    "context_length_exceeded",
    "exceeds the context window",
    "exceeds the context length",
    "exceeds the available context size",
    "exceed_context_size_error",
    "maximum context length",
    "than the context length",
    "input token count",
    "reduce the length of the messages",
    "maximum prompt length is",
];
const QUOTA: [&str; 5] = [
    "insufficient_quota",
    "enforced_spend_limit_reached",
    "credit balance is too low",
    "insufficient balance",
    "billing_error",
];
const TRANSIENT: [&str; 6] = ["overloaded", "rate_limit", "rate limit", "api_error", "server_error", "timeout_error"];

/// A failed attempt.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    pub kind: Kind,
    /// The server's words, or ours.
    pub message: String,
    /// How long the server asks us to wait.
    pub retry_after: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The same request may work next time.
    Transient,
    /// No connection could be made.
    Unreachable,
    Certificate,
    Overflow,
    Key,
    Quota,
    UnknownModel,
    /// Whatever answered is not this API.
    WrongAddress,
    /// The same request would fail again.
    Rejected,
}

impl Fault {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), retry_after: None }
    }

    /// From a response whose status is not a success.
    pub fn of_response(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let header = |name: &str| headers.get(name)?.to_str().ok();
        let mut fault = match serde_json::from_str::<Value>(body) {
            // Gemini wraps its error in a list.
            Ok(json) => Self::classify(Some(status), json.get(0).unwrap_or(&json)),
            Err(_) => {
                Self::classify(Some(status), &(if body.trim_start().starts_with('<') { "" } else { body }).into())
            }
        };
        fault.message = format!("HTTP {status}: {}", fault.message).trim_end_matches([':', ' ']).to_owned();
        fault.retry_after = retry_after(header("retry-after-ms"), header("retry-after"));
        fault.kind = match (fault.kind, header("x-should-retry")) {
            (Kind::Transient, Some("false")) => Kind::Rejected,
            (Kind::Rejected, Some("true")) => Kind::Transient,
            (kind, _) => kind,
        };
        fault
    }

    /// From an error inside a stream, which has no status of its own.
    pub fn of_event(error: &Value) -> Self {
        let status = ["status_code", "code"].into_iter().find_map(|key| error[key].as_u64()?.try_into().ok());
        Self::classify(status.filter(|status| (400..600).contains(status)), error)
    }

    /// From a request that got no response.
    pub fn of_transport(error: &reqwest::Error) -> Self {
        let cause = root_cause(error);
        let kind = match cause.downcast_ref::<rustls::Error>() {
            Some(rustls::Error::InvalidCertificate(_)) => Kind::Certificate,
            Some(_) => Kind::WrongAddress,
            None if error.is_connect() && error.is_timeout() => {
                return Self::new(Kind::Unreachable, "no answer within `connect_timeout_ms`");
            }
            None if error.is_connect() => Kind::Unreachable,
            None => return Self::new(Kind::Transient, format!("the connection was lost ({cause})")),
        };
        Self::new(kind, cause.to_string())
    }

    fn classify(status: Option<u16>, body: &Value) -> Self {
        let error = body.get("error").filter(|error| !error.is_null()).unwrap_or(body);
        let message = [error, &error["message"], &error["detail"]].into_iter().find_map(Value::as_str);
        let whole = body.to_string().to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| whole.contains(phrase));
        let is_limited = says(&["rate limit", "rate_limit", "too many requests"]);
        let kind = match status {
            _ if says(&QUOTA) => Kind::Quota,
            _ if says(&OVERFLOW) && !is_limited => Kind::Overflow,
            Some(413) => Kind::Overflow,
            Some(402) => Kind::Quota,
            Some(401 | 403) => Kind::Key,
            Some(400) | None if says(&["authentication_error", "invalid_api_key", "api key not valid"]) => Kind::Key,
            _ if says(&["model_not_found", "not a valid model"]) => Kind::UnknownModel,
            Some(404) if says(&["model"]) => Kind::UnknownModel,
            Some(300..400 | 404 | 405) => Kind::WrongAddress,
            Some(408 | 409 | 429 | 500..) => Kind::Transient,
            None if says(&TRANSIENT) || !says(&["invalid", "not_found", "permission"]) => Kind::Transient,
            _ => Kind::Rejected,
        };
        Self::new(kind, message.map_or_else(|| error.to_string(), String::from))
    }

    /// Whether the message holds any of these lower-case phrases.
    pub fn says(&self, phrases: &[&str]) -> bool {
        let message = self.message.to_lowercase();
        phrases.iter().any(|phrase| message.contains(phrase))
    }

    /// One line with the cause and, where there is one, the fix. It holds no key.
    pub fn explain(&self, endpoint: &Endpoint, model: &str) -> String {
        let (name, place, cause) = (&endpoint.name, endpoint.place(), one_line(&endpoint.scrub(&self.message)));
        let is_ollama = endpoint.wire() == Wire::Ollama;
        match (self.kind, &endpoint.key) {
            (Kind::Transient | Kind::Rejected, _) => format!("{name}: {cause}"),
            (Kind::Unreachable, _) if is_ollama => {
                format!("Ollama is not running at {place} ({cause}); start it with `ollama serve`, or set OLLAMA_HOST")
            }
            (Kind::Unreachable, _) => {
                format!("cannot connect to {place} ({cause}); check that it is running, `base_url` and any proxy")
            }
            (Kind::Certificate, _) => format!(
                "the certificate of {place} was refused ({cause}); to trust its authority, name that PEM file in \
                 `ca_file` or SSL_CERT_FILE"
            ),
            (Kind::Overflow, _) => format!("the conversation does not fit the context window of {model} ({cause})"),
            (Kind::Key, Some(key)) => format!("{name} refused the API key ({cause}); check {}", key.variable),
            (Kind::Key, None) => {
                format!("{place} needs an API key, and none is set up for it ({cause}); set {}", endpoint.key_hint)
            }
            (Kind::Quota, _) => format!("the {name} quota is used up ({cause}); add credit, or use another provider"),
            (Kind::UnknownModel, _) if is_ollama => {
                format!("Ollama has no model `{model}`; get it with `ollama pull {model}`, or see `pilcrow models`")
            }
            (Kind::UnknownModel, _) => format!("{name} has no model `{model}` ({cause}); see `pilcrow models`"),
            (Kind::WrongAddress, _) => {
                let ending = if matches!(endpoint.wire(), Wire::Chat | Wire::Responses) { "with" } else { "without" };
                let api = endpoint.preset.name;
                format!(
                    "{place} is not an {api} API ({cause}); check `base_url`, which is usually written {ending} /v1"
                )
            }
        }
    }
}

/// The innermost error, which is the one that says what happened.
pub fn root_cause<'a>(mut error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    loop {
        // An `io::Error` gives its payload's source as its own, which would skip the payload.
        match (error.downcast_ref::<io::Error>().and_then(io::Error::get_ref), error.source()) {
            (Some(payload), _) => error = payload,
            (None, Some(source)) => error = source,
            (None, None) => return error,
        }
    }
}

fn retry_after(milliseconds: Option<&str>, seconds_or_date: Option<&str>) -> Option<Duration> {
    let number = |text: &str, unit: f64| Duration::try_from_secs_f64(text.trim().parse::<f64>().ok()? * unit).ok();
    milliseconds.and_then(|text| number(text, 0.001)).or_else(|| number(seconds_or_date?, 1.0)).or_else(|| {
        Some(httpdate::parse_http_date(seconds_or_date?).ok()?.duration_since(SystemTime::now()).unwrap_or_default())
    })
}

fn one_line(text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(MAX_QUOTE)];
    let words = shown.split(|letter: char| letter.is_whitespace() || letter.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    if shown.len() < text.len() { line + "…" } else { line }
}
