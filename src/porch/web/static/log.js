// The log only ever gains lines, so a reader keeps both their place and their selection.

import { localTimes } from "./times.js";

const log = document.getElementById("log");
const earlier = document.getElementById("earlier");

export const isScrolledBack = () => Boolean(log) && log.scrollHeight - log.scrollTop - log.clientHeight > 24;
export const endOfLog = () => log?.dataset.end ?? "";

function setStart(part) {
  log.dataset.start = part.dataset.start;
  earlier.hidden = !("hasEarlier" in part.dataset);
}

export function extendLog(part) {
  if (!log || part.dataset.end === log.dataset.end) return;
  const isSelecting = !getSelection().isCollapsed && log.contains(getSelection().anchorNode);
  const follows = !isScrolledBack() && !isSelecting;
  localTimes(part);
  if ("continued" in part.dataset) {
    log.append(...part.childNodes);
  } else {
    log.replaceChildren(...part.childNodes);
    setStart(part);
  }
  log.dataset.end = part.dataset.end;
  if (follows) log.scrollTop = log.scrollHeight;
}

async function showEarlier() {
  const start = log.dataset.start;
  const response = await fetch(`${earlier.dataset.from}&before=${start}`).catch(() => null);
  if (!response?.ok) return;
  const part = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("log");
  if (!("continued" in part.dataset) || start !== log.dataset.start) return;
  const fromEnd = log.scrollHeight - log.scrollTop;
  localTimes(part);
  log.prepend(...part.childNodes);
  setStart(part);
  log.scrollTop = log.scrollHeight - fromEnd;
}

export function watchLog() {
  setStart(log);
  log.scrollTop = log.scrollHeight;
  earlier.addEventListener("click", showEarlier);
}
