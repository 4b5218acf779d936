// Draws the timeline that timeline.rs makes. Session text reaches the page only through `append`, so it stays text.

const STEP_MS = 1500;
const TOKEN_KINDS = { cacheRead: "read from cache", cacheWrite: "written to cache", input: "uncached", output: "out" };
const STOPS = {
  length: "The reply reached the output limit.",
  refusal: "The model declined.",
  pause: "The provider paused the reply.",
  cancelled: "The reply was stopped.",
};

const byId = (id) => document.getElementById(id);
const trace = JSON.parse(byId("data").textContent);
const { steps } = trace;
const buttons = [];
let current = 0;
let player;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  for (const child of children.flat()) made.append(child);
  return made;
}

const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const tokensIn = (usage) => usage.input + usage.cacheRead + usage.cacheWrite;
const tokens = (usage) => tokensIn(usage) + usage.output;
const replyOf = (step) => trace.messages[step.reply]?.assistant;
const text = (content) => element("pre", "", content);

function usageLine(usage) {
  const cached = tokensIn(usage) ? `${Math.round((100 * usage.cacheRead) / tokensIn(usage))}% cache hits` : "";
  const cost = usage.costUsd === undefined ? "" : `$${usage.costUsd.toFixed(4)}`;
  return [count(tokens(usage), "token"), cached, cost].filter(Boolean).join(" · ");
}

function bar(usage, scale) {
  const part = (kind) => {
    const made = element("i", kind);
    made.style.width = `${(100 * usage[kind]) / (scale || 1)}%`;
    return made;
  };
  return element("div", "bar", Object.keys(TOKEN_KINDS).map(part));
}

/** A box whose content is made when it is first opened. */
function box(label, aside, fill, open) {
  const summary = element("summary", "", element("b", "", label), element("span", "quiet", aside.slice(0, 200)));
  const made = element("details", "", summary);
  const ensureFilled = () => made.children.length === 1 && made.append(element("div", "", fill()));
  made.addEventListener("toggle", ensureFilled);
  if (open) ensureFilled();
  made.open = open;
  return made;
}

function contentBox(label, content, open) {
  const picture = ({ media_type, data }) =>
    Object.assign(element("img", ""), { src: `data:${media_type};base64,${data}`, alt: "An attached picture" });
  const fill = () => [text(content.text), ...(content.images ?? []).map(picture)];
  return box(label, open ? "" : content.text, fill, open);
}

/** Arguments with their strings unescaped, as they are what a reader looks for. */
function readable(json) {
  try {
    const show = (value) => (typeof value === "string" ? value : JSON.stringify(value));
    const line = ([name, value]) => `${name}:${show(value).includes("\n") ? "\n" : " "}${show(value)}`;
    const parsed = JSON.parse(json);
    return parsed?.constructor === Object ? Object.entries(parsed).map(line).join("\n") : json;
  } catch {
    return json;
  }
}

function partBox({ part }, open) {
  if (part.call) return contentBox(`Call of ${part.call.name}`, { text: readable(part.call.arguments) }, open);
  if ("thinking" in part) return contentBox("Thinking", { text: part.thinking || "(not shown by the model)" }, open);
  return contentBox("Assistant", part, open);
}

function messageBoxes(index, open) {
  const { user, developer, note, assistant, result } = trace.messages[index];
  if (assistant) return assistant.blocks.map((block) => partBox(block, open));
  if (user) return [contentBox("User", user, open)];
  if (!result) return [contentBox(note === undefined ? "Developer" : "Context note", { text: note ?? developer }, open)];
  const made = contentBox(`${result.ok ? "Result" : "Error"} of ${result.name}`, result.content, open);
  made.classList.toggle("failed", !result.ok);
  return [made];
}

function sentBoxes(step, before) {
  const { prefix, messages } = trace.contexts[step.context];
  const sent = messages.slice(0, step.sent);
  const repeated = before?.context === step.context ? before.sent : 0;
  const boxes = [];
  if (prefix) {
    const toolBox = (tool) =>
      contentBox(tool.name, { text: `${tool.description}\n\n${JSON.stringify(tool.parameters, null, 2)}` }, false);
    const names = prefix.tools.map((tool) => tool.name).join(", ");
    boxes.push(contentBox("System prompt", { text: prefix.system }, false));
    boxes.push(box(count(prefix.tools.length, "tool"), names, () => prefix.tools.map(toolBox), false));
  }
  if (repeated) {
    const earlier = () => sent.slice(0, repeated).flatMap((index) => messageBoxes(index, false));
    boxes.push(box(count(repeated, "earlier message"), "as in the previous request", earlier, false));
  }
  // Replies and results have a step of their own, so only what is new to the reader starts open.
  const lastAnswer = sent.findLastIndex((index) => trace.messages[index].assistant || trace.messages[index].result);
  return boxes.concat(sent.flatMap((index, at) => (at < repeated ? [] : messageBoxes(index, at > lastAnswer))));
}

function diffBox(diff) {
  const line = (it) => element({ "+": "ins", "-": "del" }[it[0]] ?? "span", it.startsWith("@@") ? "quiet" : "", it);
  const fill = () => element("pre", "", diff.text.replace(/\n$/, "").split(/\r?\n/).map(line));
  return box(diff.path, diff.undo ? "an undo by the user" : "", fill, true);
}

function stepView(step, before) {
  const reply = replyOf(step);
  const section = (id, title, children) =>
    children.length ? Object.assign(element("section", "", element("h2", "", title), children), { id }) : [];
  const facts = [trace.contexts[step.context].prefix?.model, new Date(step.at).toLocaleString()];
  const view = [];
  if (reply) {
    const { usage } = reply;
    const entry = ([kind, label]) => element("span", "", element("i", kind), `${usage[kind].toLocaleString("en")} ${label}`);
    facts.push(`answered in ${(step.took / 1000).toFixed(2)} s`, usageLine(usage));
    view.push(bar(usage, tokens(usage)), element("div", "legend", Object.entries(TOKEN_KINDS).map(entry)));
  }
  const remarks = [reply ? STOPS[reply.stop] : "No reply is stored for this request.", ...step.remarks];
  const outcome = [
    section("answer", "Its answer", reply ? messageBoxes(step.reply, true) : []),
    section("changes", "Changes", step.diffs.map(diffBox)),
    section("results", "Tool results", step.results.flatMap((index) => messageBoxes(index, true))),
    remarks.filter(Boolean).map((remark) => element("p", "remark", remark)),
  ];
  const sent = section("sent", "Sent to the model", sentBoxes(step, before));
  const columns = element("div", "columns", element("div", "", sent), element("div", "", ...outcome));
  return [element("p", "quiet", facts.filter(Boolean).join(" · ")), ...view, columns];
}

function show(index) {
  buttons[current].removeAttribute("aria-current");
  current = Math.min(Math.max(index, 0), steps.length - 1);
  buttons[current].setAttribute("aria-current", "step");
  buttons[current].scrollIntoView({ block: "nearest" });
  byId("step").replaceChildren(...stepView(steps[current], steps[current - 1]));
  byId("step").scrollTop = 0;
  byId("slider").value = current + 1;
  byId("position").value = `Step ${current + 1} of ${steps.length}`;
  byId("previous").disabled = current === 0;
  byId("next").disabled = current === steps.length - 1;
  if (current === steps.length - 1) pause();
}

function pause() {
  player = clearInterval(player);
  byId("play").textContent = "Play";
}

function playOrPause() {
  if (player) return pause();
  player = setInterval(() => show(current + 1), STEP_MS);
  byId("play").textContent = "Pause";
  if (current === steps.length - 1) show(0);
}

function go(index) {
  pause();
  show(index);
}

function stepButton(step, index, scale) {
  const reply = replyOf(step);
  const parts = reply?.blocks.map((block) => block.part) ?? [];
  const calls = parts.flatMap((part) => part.call?.name ?? []).join(", ");
  const label = calls || parts.map((part) => part.text ?? "").join("") || "(no answer)";
  const failed = !reply || step.results.some((result) => !trace.messages[result].result.ok);
  const caption = element("span", "", `${index + 1}. ${label.slice(0, 100)}`);
  const made = element("button", failed ? "failed" : "", caption, reply ? bar(reply.usage, scale) : []);
  made.onclick = () => go(index);
  return made;
}

function drawTimeline() {
  const scale = steps.map(replyOf).reduce((most, reply) => Math.max(most, reply ? tokens(reply.usage) : 0), 0);
  for (const [index, step] of steps.entries()) {
    if (step.turn !== steps[index - 1]?.turn) {
      byId("timeline").append(element("h2", "", `Turn ${step.turn + 1}: ${(trace.turns[step.turn] ?? "").slice(0, 100)}`));
    }
    buttons.push(stepButton(step, index, scale));
    byId("timeline").append(buttons[index]);
  }
}

function onKey(event) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  // On the controls and on a box, the space bar has its usual job.
  const space = event.target.closest("#controls button, summary") ? undefined : playOrPause;
  const action = { ArrowLeft: () => go(current - 1), ArrowRight: () => go(current + 1), " ": space }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

document.title = `${trace.title} · pilcrow trace`;
byId("title").textContent = trace.title;
const totals = [count(trace.turns.length, "turn"), count(steps.length, "step"), usageLine(trace.usage), trace.workspace];
byId("totals").textContent = totals.join(" · ");
if (steps.length) {
  drawTimeline();
  byId("slider").max = steps.length;
  byId("slider").oninput = (event) => go(event.target.valueAsNumber - 1);
  byId("previous").onclick = () => go(current - 1);
  byId("next").onclick = () => go(current + 1);
  byId("play").onclick = playOrPause;
  document.onkeydown = onKey;
  show(0);
} else {
  byId("controls").remove();
  byId("step").append("This session has no turns yet.");
}
