// The panel's entry point.

import { options, render } from "preact";
import type { ToPanel } from "../shared/bridge";
import { App } from "./app";
import { call } from "./host";
import { act, keepDraft, receive } from "./store";
import "./style/index.css";

// However fast events come, the page is drawn once a frame, and not at all while it is hidden.
options.debounceRendering = (draw) => void requestAnimationFrame(draw);

addEventListener("message", ({ data }: MessageEvent<ToPanel[]>) => receive(data));
keepDraft();
render(<App />, document.body);
act("ready");
for (const type of ["focus", "blur"]) addEventListener(type, () => void call("focusChanged", type === "focus"));
