// Follows a run's output. It is only ever added as text.

import { showOffline } from "./console.js";

const PAUSE_MS = 500;
const MAX_CHARACTERS = 2_000_000;

function append(output, text) {
  const atEnd = output.scrollHeight - output.scrollTop - output.clientHeight < 24;
  output.append(text);
  let length = output.textContent.length;
  while (length > MAX_CHARACTERS && output.childNodes.length > 1) length -= output.removeChild(output.firstChild).length;
  if (atEnd) output.scrollTop = output.scrollHeight;
}

async function readOn(output) {
  const { source, attempt, position } = output.dataset;
  const address = new URL(source, location);
  address.searchParams.set("attempt", attempt);
  address.searchParams.set("position", position);
  const response = await fetch(address, { headers: { "X-Tickwork-Background": "1" } });
  if (!response.ok) throw new Error(`${source}: ${response.status}`);
  const more = await response.json();
  if (more.text) append(output, more.text);
  Object.assign(output.dataset, { attempt: more.attempt, position: more.position });
  return more.finished;
}

async function follow(output) {
  for (let finished = false; !finished; ) {
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    if (!document.hidden) finished = await readOn(output).catch(() => showOffline(true));
  }
}

const output = document.getElementById("output");
output?.scrollTo(0, output.scrollHeight);
if (output?.dataset.source) follow(output);
