// What every page has: dialogs, confirmations, copying, live fragments and the browser's time zone.

const root = document.documentElement;

/** Fetches a page or a fragment, and parses it. With a body, posts it. Rejects unless the answer is one to show. */
export async function load(address, body) {
  const headers = { "X-Tickwork-Background": "1", "X-CSRF-Token": document.querySelector("meta[name=csrf]").content };
  const response = await fetch(address, { method: body ? "POST" : "GET", headers, body });
  if (response.status === 401) location.reload();
  if (!response.ok && response.status !== 422) throw new Error(`${address}: ${response.status}`);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

export function showOffline(offline) {
  document.getElementById("offline").hidden = !offline;
}

function isInUse(element) {
  const selection = getSelection();
  const selected = !selection.isCollapsed && element.contains(selection.anchorNode);
  return selected || element.querySelector("dialog[open], :is(input, select, textarea):focus, :focus-visible, :active");
}

function keepLive(element) {
  setTimeout(async () => {
    if (!document.hidden && !document.querySelector("#confirm[open]")) {
      try {
        const fresh = (await load(element.dataset.live)).getElementById(element.id);
        if (fresh && !isInUse(element)) element = replace(element, fresh);
        showOffline(false);
      } catch {
        showOffline(true);
      }
    }
    if (element.isConnected && element.dataset.live) keepLive(element);
  }, element.dataset.seconds * 1000);
}

function replace(old, fresh) {
  const pairs = (selector) => {
    const theirs = fresh.querySelectorAll(selector);
    return [...old.querySelectorAll(selector)].slice(0, theirs.length).map((each, index) => [each, theirs[index]]);
  };
  for (const [before, after] of pairs("details")) after.open = before.open;
  const scrolled = pairs(".table, pre").map(([before, after]) => [after, before.scrollLeft, before.scrollTop]);
  old.replaceWith(fresh);
  for (const [each, left, top] of scrolled) each.scrollTo(left, top);
  fresh.dispatchEvent(new CustomEvent("refreshed", { bubbles: true }));
  return fresh;
}

async function copy(button) {
  // There is no clipboard on a plain HTTP address, so the text is selected as well.
  getSelection().selectAllChildren(button.previousElementSibling);
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(button.dataset.copy);
  button.lastChild.textContent = button.dataset.done;
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-open], [data-close], [data-toggle], [data-copy]");
  if (!button) return;
  const { open, close, toggle } = button.dataset;
  if (open) document.getElementById(open).showModal();
  else if (close !== undefined) button.closest("dialog").close();
  else if (toggle !== undefined) button.ariaExpanded = button.ariaExpanded !== "true";
  else copy(button);
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-apply-on-change] :is(select, [type=checkbox], [type=radio])")) target.form.requestSubmit();
});

const REPEAT_MS = 1500;
const sentAt = new WeakMap();

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.dataset.confirm) {
    event.preventDefault();
    const dialog = document.getElementById("confirm");
    dialog.querySelector("[data-question]").textContent = form.dataset.confirm;
    dialog.returnValue = "";
    dialog.onclose = () => dialog.returnValue === "yes" && form.submit();
    dialog.showModal();
  } else if (form.method === "post" && !event.defaultPrevented) {
    // A double click must not start two runs.
    if (event.timeStamp - (sentAt.get(form) ?? -REPEAT_MS) < REPEAT_MS) event.preventDefault();
    else sentAt.set(form, event.timeStamp);
  }
});

const zone = encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone);
document.cookie = `tickwork_zone=${zone}; path=${root.dataset.root || "/"}; max-age=31536000; samesite=lax`;
document.querySelector("dialog[data-opened]")?.showModal();
document.querySelectorAll("[data-live]").forEach(keepLive);
for (const details of document.querySelectorAll("details:has(.error)")) details.open = true;
document.querySelector("[aria-invalid=true]")?.focus();

// A dialog that has an address of its own leaves the page at the one behind it.
for (const dialog of document.querySelectorAll("dialog[data-back]")) {
  dialog.addEventListener("close", () => location.replace(dialog.dataset.back));
}
