// What is going on in a session right now, as its events tell it.

import type { Approval, Event, Job, SessionId, SessionResponse, SessionState, TurnId } from "./protocol";

export interface Live {
  readonly sessionId: SessionId;
  readonly state: SessionState;
  readonly running: TurnId | undefined;
  /** The last turn stopped short, and can be continued. */
  readonly interrupted: boolean;
  readonly approvals: readonly Approval[];
  /** The jobs that are still running. */
  readonly jobs: readonly Job[];
}

export function liveOf({ sessionId, state, running, interrupted, approvals, jobs }: SessionResponse): Live {
  return { sessionId, state, running: running ?? undefined, interrupted, approvals, jobs: jobs.filter(isRunning) };
}

/** The session after `event`: the same object if nothing in it changed. */
export function advance(live: Live, event: Event): Live {
  switch (event.type) {
    case "turnStarted":
      return { ...live, running: event.turnId ?? undefined, interrupted: false };
    case "turnEnded":
      return { ...live, running: undefined };
    case "state":
      return { ...live, state: event.state };
    case "approval": {
      const index = live.approvals.findIndex((open) => open.approvalId === event.approvalId);
      return { ...live, approvals: index < 0 ? [...live.approvals, event] : live.approvals.with(index, event) };
    }
    case "approvalClosed":
      return { ...live, approvals: live.approvals.filter((open) => open.approvalId !== event.approvalId) };
    case "job":
      return {
        ...live,
        jobs: [...live.jobs.filter((job) => job.jobId !== event.job.jobId), event.job].filter(isRunning),
      };
    default:
      return live;
  }
}

function isRunning(job: Job): boolean {
  return job.state === "running";
}
