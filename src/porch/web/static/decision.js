// Keeps the main button one that can succeed, and a form from being sent twice or to no one.

import { edited } from "./draft.js";
import { lineComments } from "./comments.js";

const main = document.querySelector("main");
const byId = (id) => document.getElementById(id);

function watchApprove(approve) {
  const reject = document.querySelector("[value=reject]");
  const leads = approve.classList.contains("primary");
  const update = () => {
    const hasComments = lineComments().length > 0;
    const isOutdated = !byId("changed").hidden;
    approve.disabled = hasComments || isOutdated;
    const approveLeads = !approve.disabled && (leads || Boolean(byId("despite")?.checked));
    approve.classList.toggle("primary", approveLeads);
    reject?.classList.toggle("primary", !approveLeads && !isOutdated);
  };
  document.addEventListener("input", update);
  document.addEventListener("polled", update);
  update();
}

function watchLeftover(leftover) {
  const text = byId("text");
  byId("use-leftover")?.addEventListener("click", () => {
    text.value = `${leftover.querySelector("textarea").value}\n\n${text.value}`.trim();
  });
  leftover.addEventListener("click", ({ target }) => {
    if (!target.matches("button")) return;
    leftover.remove();
    text.focus();
    edited();
  });
}

export function watchButtons() {
  if (byId("approve") && !byId("approve").disabled) watchApprove(byId("approve"));
  if (byId("leftover")) watchLeftover(byId("leftover"));
  document.addEventListener("submit", (event) => {
    if (main.ariaBusy || !byId("offline").hidden) event.preventDefault();
    else main.ariaBusy = "true";
  });
  addEventListener("pageshow", () => (main.ariaBusy = null));
}
