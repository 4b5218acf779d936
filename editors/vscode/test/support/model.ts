// A scripted model on loopback. It speaks Chat Completions, and lists models as Ollama does.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

/** A piece of a reply: text, reasoning, a tool call, or a promise that holds back the rest. */
export type Part = string | { thinking: string } | { tool: string; arguments: object } | Promise<unknown>;
/** A reply in one piece or several, or a refusal with an HTTP status. */
export type Reply = Exclude<Part, Promise<unknown>> | Part[] | { status: number };

export interface Request {
  authorization: string | undefined;
  model: string;
  messages: { role: string; content: unknown }[];
}

export function tool(name: string, args: object): { tool: string; arguments: object } {
  return { tool: name, arguments: args };
}

/** A place in a reply where it waits for `open`. */
export function gate(): Promise<void> & { open: () => void } {
  let open = () => {};
  const closed = new Promise<void>((resolve) => (open = resolve));
  return Object.assign(closed, { open });
}

export class Model {
  requests: Request[] = [];
  /** With none, there is no Ollama at this address. */
  ollamaModels: string[] = [];
  private replies: Reply[] = [];
  private readonly server = createServer((request, response) => {
    this.serve(request, response).catch(() => response.destroy());
  });

  async listen(): Promise<void> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
  }

  get address(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  /** Sets the next replies, and forgets the requests so far. */
  script(...replies: Reply[]): void {
    this.replies = replies;
    this.requests = [];
  }

  /** The text of the latest request's messages: of all, or of those in one role. */
  heard(role?: string): string {
    const messages = this.requests.at(-1)?.messages.filter((message) => !role || message.role === role) ?? [];
    return messages.map(({ content }) => (typeof content === "string" ? content : JSON.stringify(content))).join("\n");
  }

  close(): void {
    this.server.close();
    this.server.closeAllConnections();
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<ServerResponse> {
    const answer = (status: number, body: object) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (request.url === "/v1/models") return answer(200, { data: [{ id: "scripted" }, { id: "scripted-large" }] });
    if (request.url?.startsWith("/api/") && this.ollamaModels.length > 0) {
      return answer(200, {
        models: this.ollamaModels.map((name) => ({ name })),
        capabilities: ["completion", "tools"],
      });
    }
    if (request.url !== "/v1/chat/completions") return answer(404, { error: "not found" });

    const body = (await json(request)) as Omit<Request, "authorization">;
    this.requests.push({ ...body, authorization: request.headers.authorization });
    const reply = this.replies.shift() ?? { status: 400 };
    if (typeof reply === "object" && "status" in reply)
      return answer(reply.status, { error: { message: "The script refuses." } });

    response.writeHead(200, { "content-type": "text/event-stream" });
    const event = (data: object) => response.write(`data: ${JSON.stringify(data)}\n\n`);
    const delta = (delta: object, finish_reason?: string) => event({ choices: [{ index: 0, delta, finish_reason }] });
    let calls = 0;
    for (const part of [reply].flat()) {
      if (part instanceof Promise) await part;
      else if (typeof part === "string") delta({ content: part });
      else if ("thinking" in part) delta({ reasoning_content: part.thinking });
      else {
        const call = { name: part.tool, arguments: JSON.stringify(part.arguments) };
        delta({ tool_calls: [{ index: calls++, id: randomUUID(), type: "function", function: call }] });
      }
    }
    delta({}, calls > 0 ? "tool_calls" : "stop");
    // A count far below the prompt's size would tell pilcrow that the prompt was cut.
    const prompt_tokens = Math.max(2400, Number(request.headers["content-length"]) >> 2);
    event({ choices: [], usage: { prompt_tokens, completion_tokens: 120 } });
    return response.end("data: [DONE]\n\n");
  }
}
