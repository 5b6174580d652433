// Keeps an open log up to date, and marks the rows that have unsaved changes.

import { load, showOffline } from "./console.js";

const PAUSE_MS = 2000;

async function refresh(details) {
  const log = details.querySelector("pre");
  const { textContent } = (await load(details.dataset.source)).querySelector("pre");
  if (textContent === log.textContent || getSelection().containsNode(log, true)) return;
  const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 24;
  log.textContent = textContent;
  if (atEnd) log.scrollTop = log.scrollHeight;
}

async function follow() {
  const open = document.hidden ? [] : [...document.querySelectorAll(".task-log[open]")];
  await Promise.all(open.map(refresh)).then(() => showOffline(false), () => showOffline(true));
  setTimeout(follow, PAUSE_MS);
}

for (const details of document.querySelectorAll(".task-log")) {
  details.addEventListener("toggle", () => details.querySelector("pre").scrollTo(0, 1e6));
}
document.addEventListener("input", ({ target }) => target.closest(".tuning")?.querySelector("button")?.classList.add("primary"));
follow();
