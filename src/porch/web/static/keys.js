// No single key decides anything: each only goes to the button or the box.

import { foldAll, stepFile, toggleViewed } from "./files.js";

const byId = (id) => document.getElementById(id);

const KEYS = {
  j: () => stepFile(1),
  k: () => stepFile(-1),
  v: toggleViewed,
  c: foldAll,
  a: () => (document.querySelector("#despite:not(:checked)") ?? byId("approve"))?.focus(),
  r: () => byId("text").focus(),
  n: () => byId("onward")?.click(),
  "?": () => byId("keys").toggleAttribute("open"),
};

export function watchKeys() {
  document.addEventListener("keydown", (event) => {
    const isCommand = event.ctrlKey || event.metaKey;
    if (isCommand && event.key === "Enter" && event.target.id === "text") {
      byId("decision").querySelector("[value=reject], [value=send]")?.click();
    } else if (!isCommand && !event.altKey && !event.target.matches("textarea") && Object.hasOwn(KEYS, event.key)) {
      event.preventDefault();
      KEYS[event.key]();
    }
  });
}
