// Keeps the boxes, the cron text and the sentence in step. Only the server reads a schedule: this shows what it says.

import { load, showOffline } from "./console.js";

const PAUSE_MS = 150;
const form = document.getElementById("schedule");
const fields = form.elements;
const preview = document.getElementById("preview");
let edits = 0;

function show(name, value) {
  if (!(fields[name] instanceof RadioNodeList)) fields[name].value = value;
  else for (const box of fields[name]) box.checked = [value].flat().map(String).includes(box.value);
}

function showWhatApplies() {
  for (const part of form.querySelectorAll("[data-kinds]")) part.hidden = !part.dataset.kinds.includes(fields.kind.value);
  for (const part of form.querySelectorAll("[data-if-set]")) {
    part.hidden = !fields[part.dataset.ifSet].value && !part.contains(document.activeElement);
  }
  fields.on_holiday.disabled = !fields.calendar.value;
}

async function refresh(edit) {
  if (edit !== edits) return;
  const answer = await load(form.dataset.preview, new URLSearchParams(new FormData(form))).catch(() => null);
  showOffline(!answer);
  if (!answer || edit !== edits) return;
  const fresh = answer.querySelector("[data-values]");
  for (const [name, value] of Object.entries(JSON.parse(fresh.dataset.values))) {
    const side = name === "cron" ? "cron" : "parts";
    if (name === "day_match" || (fields.edited.value && side !== fields.edited.value)) show(name, value);
  }
  for (const field of fields) field.ariaInvalid = field.name && field.name === fresh.dataset.wrong ? "true" : null;
  preview.replaceChildren(fresh);
  showWhatApplies();
}

function changed() {
  for (const stale of form.querySelectorAll(".error")) stale.remove();
  showWhatApplies();
  setTimeout(refresh, PAUSE_MS, ++edits);
}

form.addEventListener("input", ({ target }) => {
  fields.edited.value = target.closest("[data-side]")?.dataset.side ?? fields.edited.value;
  if (target.name === "weekdays") show("weekday_rule", "");
  changed();
});

form.addEventListener("click", ({ target }) => {
  if (!target.dataset.preset) return;
  const values = { second: "", weekday_rule: "", ...JSON.parse(target.dataset.preset) };
  for (const [name, value] of Object.entries(values)) show(name, value);
  fields.edited.value = "parts";
  changed();
});

showWhatApplies();
if (!preview.textContent.trim()) refresh(edits);
