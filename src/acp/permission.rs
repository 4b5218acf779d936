//! An approval as a permission request. ACP decides a call as a whole, so all of an edit's hunks go together.

use std::sync::Arc;

use agent_client_protocol::v1::schema::{self as acp, PermissionOptionKind, RequestPermissionOutcome, ToolCallStatus};

use super::options::name_of;
use super::thread::Thread;
use crate::protocol::{AnswerParams, Approval, ApprovalKind, Decision};

pub(super) async fn ask(thread: Arc<Thread>, approval: Approval, call: acp::ToolCallUpdate) {
    let id = call.tool_call_id.clone();
    // No tool waits for trust, but a client can only ask about a call.
    let is_trust = approval.kind == ApprovalKind::Trust;
    if is_trust {
        thread.update(acp::SessionUpdate::ToolCall(acp::ToolCall::new(id.clone(), &approval.title)));
    }
    let offers: Vec<_> = [
        Some((Decision::Accept, "Allow".to_owned(), PermissionOptionKind::AllowOnce)),
        approval
            .always
            .map(|what| (Decision::Always, format!("Always allow {what}"), PermissionOptionKind::AllowAlways)),
        Some((Decision::Reject, "Reject".to_owned(), PermissionOptionKind::RejectOnce)),
    ]
    .into_iter()
    .flatten()
    .collect();
    let options =
        offers.iter().map(|(decision, name, kind)| acp::PermissionOption::new(name_of(decision), name, *kind));
    let request = acp::RequestPermissionRequest::new(thread.id.clone(), call, options.collect());

    // Whatever is not a plain yes is a no.
    let (decision, feedback) = match thread.client.send_request(request).block_task().await.map(|it| it.outcome) {
        Ok(RequestPermissionOutcome::Selected(chosen)) => {
            let mut decisions = offers.iter().map(|(decision, ..)| *decision);
            (decisions.find(|decision| name_of(decision) == *chosen.option_id.0).unwrap_or(Decision::Reject), None)
        }
        Ok(_) => return thread.cancel(),
        Err(error) => (Decision::Reject, Some(format!("The editor could not ask: {}", error.message))),
    };
    let status = match decision {
        Decision::Reject => ToolCallStatus::Failed,
        _ if is_trust => ToolCallStatus::Completed,
        _ => ToolCallStatus::InProgress,
    };
    let fields = acp::ToolCallUpdateFields::new().status(status);
    thread.update(acp::SessionUpdate::ToolCallUpdate(acp::ToolCallUpdate::new(id, fields)));
    // It fails only if the turn has ended meanwhile.
    let _ = thread
        .session
        .answer(AnswerParams { approval_id: approval.approval_id, decision, hunks: None, feedback })
        .await;
}
