//! Runs the calls of a reply. Each gets exactly one result, in call order, whatever becomes of it.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt};
use serde_json::Value;
use tracing::Instrument;

use super::{Agent, Turn, describe_panic};
use crate::conversation::{Content, Message, ToolCall, ToolResult};
use crate::hooks::Ruling;
use crate::protocol::EventKind;
use crate::seam::{Call, Effect, Tool};
use crate::text::clip;

const MAX_CONCURRENT_READS: usize = 16;

/// Rewrites a tool's text, to hide secrets and to bound it.
pub type Filter = Arc<dyn Fn(String) -> BoxFuture<'static, String> + Send + Sync>;

impl Turn<'_> {
    /// Answers every call that has no result. The error is the store's.
    pub(super) async fn run_calls(&self) -> Result<Vec<(ToolCall, ToolResult)>> {
        let memory = &self.agent.memory;
        let calls = memory.read(|it| Vec::from(it.unanswered().clone()));
        let only_reads = |call: &ToolCall| self.agent.tool(&call.name).is_ok_and(|tool| tool.effect() == Effect::Reads);
        let mut answered = Vec::new();
        for batch in calls.chunk_by(|a, b| only_reads(a) && only_reads(b)) {
            let running: Vec<_> = batch.iter().map(|call| self.answer(call)).collect();
            let mut results = futures::stream::iter(running).buffered(MAX_CONCURRENT_READS);
            while let Some(result) = results.next().await {
                memory.append([Message::Result(result.clone()).into()])?;
                answered.push(result);
            }
        }
        Ok(calls.into_iter().zip(answered).collect())
    }

    async fn answer(&self, call: &ToolCall) -> ToolResult {
        self.agent.memory.events.emit(call.started());
        let span = tracing::info_span!("tool", tool = clip(&call.name, 64), id = %call.id, ok = tracing::field::Empty);
        let attempt = AssertUnwindSafe(self.attempt(call)).catch_unwind().instrument(span.clone()).await;
        let result = match attempt.unwrap_or_else(|panic| Err(describe_panic(panic))) {
            Ok(result) => result,
            Err(error) => self.result(call, Err(error)).await,
        };
        span.record("ok", result.ok);
        result
    }

    /// An error means that the tool was not called.
    async fn attempt(&self, call: &ToolCall) -> Result<ToolResult> {
        const CANCELLED: &str = "Cancelled before it ran.";
        ensure!(!self.cancel.is_cancelled(), CANCELLED);
        let tool = self.agent.tool(&call.name)?;
        let mut arguments = arguments(call)?;
        for hook in &self.agent.hooks {
            match self.cancel.run_until_cancelled(hook.before_tool(&call.name, &arguments)).await.context(CANCELLED)? {
                Ok(Ruling::Allow) => {}
                Ok(Ruling::Rewrite(rewritten)) => arguments = rewritten,
                Ok(Ruling::Deny(reason)) => bail!("A hook denied this call: {reason}"),
                Err(error) => bail!("Denied, because a hook failed: {error:#}"),
            }
        }

        let (events, id) = (self.agent.memory.events.clone(), call.id.clone());
        let progress = Arc::new(move |text: &str| {
            events.emit(EventKind::ToolOutput { call_id: id.clone(), text: text.to_owned() })
        });
        let context = Call { id: call.id.clone(), turn: self.id.clone(), cancel: self.cancel.clone(), progress };
        let running = tool.call(arguments.clone(), &context);
        let outcome = match tool.effect() {
            Effect::ChangesAndReports => running.await,
            effect => self.cancel.run_until_cancelled(running).await.unwrap_or_else(|| {
                Err(anyhow!("Cancelled{}.", if effect == Effect::Changes { "; it may have run in part" } else { "" }))
            }),
        };

        let mut result = self.result(call, outcome).await;
        let additions = self.ask_hooks(|hook| hook.after_tool(&arguments, &result)).await;
        if !additions.is_empty() {
            result.content.text += &self.agent.filtered(format!("\n\n{}", additions.join("\n\n"))).await;
        }
        Ok(result)
    }

    async fn result(&self, call: &ToolCall, outcome: Result<Content>) -> ToolResult {
        let ok = outcome.is_ok();
        let mut content = outcome.unwrap_or_else(|error| format!("{error:#}").into());
        content.text = self.agent.filtered(content.text).await;
        ToolResult { call_id: call.id.clone(), name: call.name.clone(), ok, content }
    }
}

impl Agent {
    pub(super) async fn filtered(&self, text: String) -> String {
        match &self.filter {
            Some(filter) => filter(text).await,
            None => text,
        }
    }

    fn tool(&self, name: &str) -> Result<&Arc<dyn Tool>> {
        self.tools.iter().find(|tool| tool.spec().name == name).with_context(|| {
            let names: Vec<_> = self.tools.iter().map(|tool| tool.spec().name.as_str()).collect();
            format!("There is no tool named {:?}. The tools are: {}.", clip(name, 200), names.join(", "))
        })
    }
}

fn arguments(call: &ToolCall) -> Result<Value> {
    match serde_json::from_str::<Value>(&call.arguments) {
        parsed if call.cut_off || parsed.as_ref().is_err_and(serde_json::Error::is_eof) => bail!(
            "This call was cut off before its arguments ended, so it did not run. \
             Send it again, shorter: split large content over several calls."
        ),
        Ok(arguments) if arguments.is_object() => Ok(arguments),
        Ok(_) => bail!("The arguments must be a JSON object. The call did not run; send it again."),
        Err(error) => bail!("The arguments are not valid JSON ({error}). The call did not run; send it again."),
    }
}
