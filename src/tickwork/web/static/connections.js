// "Add a connection" opens another tab. Back here, the new one is among the choices, and what was typed is still there.

import { load, showOffline } from "./console.js";

async function offerNewConnections(select) {
  const page = await load(select.dataset.connections);
  const offered = [...select.options].map((option) => option.value);
  const names = [...page.querySelectorAll("[data-connection]")].map((row) => row.dataset.connection);
  select.append(...names.filter((name) => !offered.includes(name)).map((name) => new Option(name, name)));
}

addEventListener("focus", () => {
  for (const select of document.querySelectorAll("[data-connections]")) {
    offerNewConnections(select).catch(() => showOffline(true));
  }
});
