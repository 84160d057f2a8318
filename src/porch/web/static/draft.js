// Saves what is typed: in the browser at once, and there only until the server has it.

import { recall, remember } from "./storage.js";

const PAUSE_MILLISECONDS = 300;
const RETRY_MILLISECONDS = 2000;
let unsaved = null;
let timer;

// Says that a script has changed the form. A person's own typing is noticed anyway.
export const edited = () => document.dispatchEvent(new Event("input"));

async function send(form, draft) {
  const request = { method: "POST", body: new URLSearchParams(draft.fields) };
  const response = await fetch(form.dataset.draft, request).catch(() => null);
  if (response?.ok && recall("draft")?.stamp === draft.stamp) remember("draft", null);
  return response?.ok;
}

async function save(form) {
  const draft = unsaved;
  const isSaved = await send(form, draft);
  if (draft !== unsaved) return;
  document.getElementById("unsaved").hidden = isSaved;
  if (isSaved) unsaved = null;
  else timer = setTimeout(save, RETRY_MILLISECONDS, form);
}

function note(form) {
  const stamp = Math.max(Date.now(), Number(form.elements.stamp.value) + 1);
  form.elements.stamp.value = stamp;
  unsaved = { stamp, fields: [...new FormData(form)] };
  remember("draft", unsaved);
  clearTimeout(timer);
  timer = setTimeout(save, PAUSE_MILLISECONDS, form);
}

// Only the server draws a draft, so one that it missed is sent, and the page is loaded again.
async function restore(form) {
  const missed = recall("draft");
  if (!missed) return;
  if (missed.stamp <= Number(form.elements.stamp.value)) return remember("draft", null);
  if ((await send(form, missed)) && !unsaved) location.reload();
}

export function keepDraft(form) {
  document.addEventListener("input", ({ target }) => {
    if (target === document || (target.form === form && target.name)) note(form);
  });
  restore(form);
}
