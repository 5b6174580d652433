// The forecast may take a moment, so the page comes without it and asks at once.

import { load, showOffline } from "./console.js";

const activity = document.getElementById("activity");
if (activity) {
  load(activity.dataset.live)
    .then((page) => activity.replaceChildren(...page.getElementById("activity").childNodes))
    .catch(() => showOffline(true));
}
