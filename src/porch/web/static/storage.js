// What the browser keeps for this repository and project. It may be full, or switched off.

const prefix = document.documentElement.dataset.storage;
const project = document.querySelector("main").dataset.project ?? "";
const keyOf = (name) => `${prefix}/${project}/${name}`;

export function recall(name) {
  try {
    return JSON.parse(localStorage.getItem(keyOf(name)));
  } catch {
    return null;
  }
}

export function remember(name, value) {
  try {
    if (value === null) localStorage.removeItem(keyOf(name));
    else localStorage.setItem(keyOf(name), JSON.stringify(value));
  } catch {
    // A draft still reaches the server, and the rest is a convenience.
  }
}
