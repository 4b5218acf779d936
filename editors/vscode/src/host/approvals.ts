// While the user types, the server sends an open proposal again and again. Most keys move no hunk, and cost nothing here.

import type { Live } from "../shared/live";
import type { Approval } from "../shared/protocol";

/** An approval without the parts that only other clients use. */
export function trimmed<T extends Approval>(approval: T): T {
  const files = approval.files?.map((file) => ({ ...file, diff: "", version: undefined }));
  return { ...approval, edit: undefined, files };
}

/** Whether `approval` is open already, and would be drawn just the same. */
export function isRepeat({ approvals }: Pick<Live, "approvals">, approval: Approval): boolean {
  const open = approvals.find(({ approvalId }) => approvalId === approval.approvalId);
  const look = (either: Approval) => JSON.stringify({ ...trimmed(either), seq: undefined });
  return open !== undefined && look(open) === look(approval);
}
