// Keeps the page current. What a gate shows is never replaced under its reader: a banner offers the new version.

import { hasTyping } from "./comments.js";

const CLOCK = new Intl.DateTimeFormat([], { timeStyle: "medium", hourCycle: "h23" });
const DAY = new Intl.DateTimeFormat([], { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });
const main = document.querySelector("main[data-poll]");
const byId = (id) => document.getElementById(id);
const received = new Map();

function replace(fresh) {
  const region = byId(fresh.id);
  const html = fresh.innerHTML;
  const selecting = !getSelection().isCollapsed && getSelection().containsNode(region, true);
  if (selecting || html === received.get(fresh.id)) return;
  received.set(fresh.id, html);
  const focused = region.contains(document.activeElement) && document.activeElement.id;
  const atEnd = region.scrollHeight - region.scrollTop - region.clientHeight < 24;
  region.replaceChildren(...fresh.childNodes);
  if (atEnd) region.scrollTop = region.scrollHeight;
  if (focused) byId(focused)?.focus({ preventScroll: true });
  localTimes(region);
}

function localTimes(within) {
  for (const time of within.querySelectorAll("time")) {
    const date = new Date(time.dateTime);
    if (!isNaN(date)) time.textContent = (time.closest("#log") ? CLOCK : DAY).format(date);
  }
}

async function refresh() {
  const response = await fetch(main.dataset.poll);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  byId("offline").hidden = response.status !== 403;
  byId("trouble").textContent = page.querySelector("[role=alert]")?.textContent;
  byId("trouble").hidden = !byId("trouble").textContent;
  if (!response.ok) return;
  page.querySelectorAll("[data-live]").forEach(replace);
  document.title = page.title || document.title;
  if (!main.dataset.version || main.ariaBusy) return;
  const changed = page.querySelector("main").dataset.version !== main.dataset.version;
  if (changed && !("hold" in main.dataset) && !hasTyping()) location.reload();
  else byId("changed").hidden = !changed;
}

async function poll() {
  const started = performance.now();
  await refresh().catch(() => (byId("offline").hidden = false));
  // A large repository is asked less often, so that the page does not take the processor from the agents.
  setTimeout(poll, Math.max(document.hidden ? 5000 : 1000, 3 * (performance.now() - started)));
}

if (main) {
  // After a refusal, a reload asks for the page and does not post the decision again.
  history.replaceState(null, "", location.href);
  localTimes(main);
  byId("log")?.scrollTo(0, byId("log").scrollHeight);
  setTimeout(poll, 1000);
}
