// The panel: the chat above, and below it whatever waits for the user.

import { ApprovalCard } from "./chat/approval";
import { Log } from "./chat/log";
import { Composer } from "./composer/composer";
import { Meter, Todo } from "./composer/status";
import { IconButton, Note } from "./controls";
import { Blocked } from "./screens";
import { failure, live, screen } from "./store";

export function App() {
  const shown = screen.value;
  if (shown.kind !== "ready" && shown.kind !== "starting") return <Blocked screen={shown} />;
  const session = live.value;
  return (
    <>
      <Log key={session?.sessionId} />
      <footer>
        <div class="approvals" aria-live="polite">
          {session?.approvals.map((approval) => (
            <ApprovalCard key={approval.approvalId} approval={approval} />
          ))}
        </div>
        {session && <Todo items={session.state.todo} />}
        {failure.value && (
          <div class="banner">
            <Note severity="error">{failure.value}</Note>
            <IconButton icon="close" label="Dismiss" onClick={() => (failure.value = undefined)} />
          </div>
        )}
        <Composer />
        {session && <Meter state={session.state} jobs={session.jobs.length} />}
      </footer>
    </>
  );
}
