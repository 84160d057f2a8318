// Keeps the page current. What a gate shows is never replaced under its reader: a banner offers the new version.

import { endOfLog, extendLog, isScrolledBack } from "./log.js";
import { localTimes } from "./times.js";

const main = document.querySelector("main");
const byId = (id) => document.getElementById(id);
// What the server last sent for each region, before any script changed it.
const regions = [...document.querySelectorAll("[data-live]")];
const received = new Map(regions.map((region) => [region.id, region.innerHTML]));

function replace(fresh) {
  const region = byId(fresh.id);
  const html = fresh.innerHTML;
  if (!region) return;
  const isNew = html !== received.get(fresh.id);
  const isSelected = !getSelection().isCollapsed && getSelection().containsNode(region, true);
  region.classList.toggle("paused", isNew && isSelected);
  if (isSelected || !isNew) return;
  received.set(fresh.id, html);
  const focused = region.contains(document.activeElement) && document.activeElement.id;
  const opened = [...region.querySelectorAll("details[id][open]")].map((details) => details.id);
  region.replaceChildren(...fresh.childNodes);
  opened.forEach((id) => byId(id)?.toggleAttribute("open", true));
  if (focused) byId(focused)?.focus({ preventScroll: true });
  localTimes(region);
}

function isReaderBusy() {
  const hasTyped = [...document.querySelectorAll("textarea:enabled")].some((box) => box.value.trim());
  return hasTyped || isScrolledBack() || !getSelection().isCollapsed;
}

async function refresh() {
  const address = new URL(main.dataset.poll, location);
  if (endOfLog()) address.searchParams.set("after", endOfLog());
  const response = await fetch(address);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  byId("offline").hidden = response.status !== 403;
  byId("trouble").textContent = page.querySelector("[role=alert]")?.textContent;
  byId("trouble").hidden = !byId("trouble").textContent;
  if (!response.ok) return;
  page.querySelectorAll("[data-live]").forEach(replace);
  extendLog(page.getElementById("log"));
  document.title = page.title || document.title;
  if (!main.dataset.version || main.ariaBusy) return;
  const changed = page.querySelector("main").dataset.version !== main.dataset.version;
  if (changed && !("hold" in main.dataset) && !isReaderBusy()) location.reload();
  else byId("changed").hidden = !changed;
  document.dispatchEvent(new Event("polled"));
}

async function poll() {
  const started = performance.now();
  await refresh().catch(() => (byId("offline").hidden = false));
  // A large repository is asked less often, so that the page does not take the processor from the agents.
  setTimeout(poll, Math.max(document.hidden ? 5000 : 1000, 3 * (performance.now() - started)));
}

export function follow() {
  // After a refusal, a reload asks for the page and does not post the decision again.
  history.replaceState(null, "", location.href);
  setTimeout(poll, 1000);
}
