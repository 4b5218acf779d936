// What shows when there is no chat yet, or there can be none.

import type { Screen } from "../shared/bridge";
import { ago } from "../shared/format";
import type { StatusResponse } from "../shared/protocol";
import { Icon, Note, Run, useFetched } from "./controls";
import { call } from "./host";
import { Markdown } from "./markdown/markdown";
import { act } from "./store";

export function Blocked({ screen }: { screen: Screen }) {
  return (
    <main class="screen">
      {screen.kind === "untrusted" && (
        <>
          <p>pilcrow edits files and runs commands, so it works only in a folder that you trust.</p>
          <Run command="trust" primary>
            Manage Workspace Trust
          </Run>
        </>
      )}
      {screen.kind === "noFolder" && (
        <>
          <p>pilcrow works on the files of a folder.</p>
          <Run command="openFolder" primary>
            Open Folder
          </Run>
        </>
      )}
      {screen.kind === "failed" && (
        <>
          <Note severity="error">{screen.message}</Note>
          <Run command="restart" primary>
            Restart Server
          </Run>
          <Run command="log">Show Log</Run>
          <Run command="settings">Open Settings</Run>
        </>
      )}
    </main>
  );
}

/** The first run, or any other time that no turn could start. */
export function Setup({ status }: { status: StatusResponse }) {
  return (
    <section class="screen" aria-label="Set-up">
      <h2>Choose a model</h2>
      <div class="dim">
        <Markdown key={status.problem} text={status.problem?.replaceAll(",\n", ", ") ?? ""} />
      </div>
      <h3>With a key</h3>
      <p>Anthropic, OpenAI or any compatible server. The key stays in VS Code's secret storage.</p>
      <Run command="setKey" primary>
        Set Up a Provider
      </Run>
      <LocalModels status={status} />
      <Run command="restart">Check Again</Run>
    </section>
  );
}

function LocalModels({ status }: { status: StatusResponse }) {
  const models = useFetched(status, () => call("localModels"));
  return (
    <nav aria-label="Ollama's models">
      <h3>With Ollama</h3>
      {models?.length === 0 && <p>Start Ollama and pull a model that can call tools. It will be offered here.</p>}
      {models?.map((model) => (
        <button
          key={model.model}
          class="item"
          aria-current={model.model === status.model}
          onClick={() => act("useModel", model)}
        >
          <Icon name={model.model === status.model ? "check" : "blank"} />
          <span class="clip">{model.model}</span>
        </button>
      ))}
    </nav>
  );
}

/** An empty session. */
export function Welcome({ status }: { status: StatusResponse }) {
  const recent = useFetched(status, () => call("recentSessions"));
  return (
    <section class="screen welcome" aria-label="Welcome">
      <div class="greeting">
        <div class="logo" aria-hidden="true">
          ¶
        </div>
        <p>pilcrow works on the text you see, saved or not. Keep typing while you review its edits.</p>
        <p class="dim">
          <kbd>@</kbd> attaches, <kbd>/</kbd> lists commands
        </p>
      </div>
      {status.warnings.map((warning) => (
        <Note key={warning} severity="warning">
          {warning}
        </Note>
      ))}
      {status.provider === "ollama" && recent?.length === 0 && (
        <>
          <LocalModels status={status} />
          <Run command="setKey">Set Up Another Provider</Run>
        </>
      )}
      {Boolean(recent?.length) && (
        <nav aria-label="Recent sessions">
          <h3>Recent</h3>
          {recent?.map(({ sessionId, name, title, updatedAt }) => (
            <button key={sessionId} class="item" onClick={() => act("resume", sessionId)}>
              <span class="clip">{name ?? title}</span>
              <span class="dim">{ago(updatedAt)}</span>
            </button>
          ))}
          <button class="item link" onClick={() => act("run", "sessions")}>
            All sessions
          </button>
        </nav>
      )}
    </section>
  );
}
