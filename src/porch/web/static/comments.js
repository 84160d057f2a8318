// Line comments, and the form that carries them.

const QUOTE_LENGTH = 160;
const form = document.getElementById("decision");
const main = document.querySelector("main");
const field = (note, name) => note.querySelector(`[name=${name}]`);
const owners = new WeakMap();
const notes = new WeakMap();

export const hasTyping = () => [...document.querySelectorAll("textarea")].some((it) => it.value.trim());

function placeOf(number) {
  const removed = number.dataset.new ? "" : " (a removed line, by its old number)";
  return `${number.closest("[data-path]").dataset.path}:${number.dataset.lines}${removed}`;
}

function quoteOf(number) {
  const line = number.closest(".line");
  const text = line.cells ? [...line.cells].map((it) => it.textContent).join(" | ") : line.textContent;
  const characters = [...text.replace(/\s+/g, " ").trim()];
  return characters.slice(0, QUOTE_LENGTH).join("") + (characters.length > QUOTE_LENGTH ? "…" : "");
}

function attach(note, number) {
  (number.closest("table") ?? number.closest(".line")).after(note);
  number.closest(".line").classList.add("commented");
  notes.set(number, note);
  owners.set(note, number);
}

function open(number) {
  if (!notes.has(number)) {
    const note = document.getElementById("line-comment").content.firstElementChild.cloneNode(true);
    field(note, "place").value = note.querySelector(".place").textContent = placeOf(number);
    field(note, "quote").value = quoteOf(number);
    attach(note, number);
  }
  field(notes.get(number), "comment").focus();
}

function remove(note) {
  const number = owners.get(note);
  note.remove();
  notes.delete(number);
  number?.closest(".line").classList.remove("commented");
  (number ?? form).focus();
  tally();
}

function tally() {
  const count = [...document.querySelectorAll("[name=comment]")].filter((it) => it.value.trim()).length;
  document.getElementById("tally").textContent = count ? `With ${count} line comment${count > 1 ? "s" : ""}.` : "";
}

// A kept comment goes back to its line only if that line still reads the same. Otherwise it stays in the form.
function restore() {
  const numbers = [...document.querySelectorAll(".number")].reverse();
  for (const note of document.querySelectorAll("#kept .note")) {
    const same = (it) => placeOf(it) === field(note, "place").value && quoteOf(it) === field(note, "quote").value;
    const number = numbers.find((it) => !notes.has(it) && same(it));
    if (number) attach(note, number);
  }
  tally();
}

// Each file is one stop for Tab, and the arrows move within it.
function rove(file) {
  const numbers = [...file.querySelectorAll(".number")];
  let current = numbers[0];
  if (!current) return;
  current.tabIndex = 0;
  file.addEventListener("focusin", ({ target }) => {
    if (!target.matches(".number")) return;
    current.tabIndex = -1;
    (current = target).tabIndex = 0;
  });
  file.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 20, PageUp: -20, End: Infinity, Home: -Infinity }[event.key];
    if (!step || event.target !== current) return;
    event.preventDefault();
    numbers[Math.max(0, Math.min(numbers.length - 1, numbers.indexOf(current) + step))].focus();
  });
}

if (form) {
  document.querySelectorAll("[data-path]").forEach(rove);
  restore();
  document.addEventListener("input", tally);
  document.addEventListener("click", ({ target }) => {
    if (target.matches(".number")) open(target);
    if (target.matches(".remove")) remove(target.closest(".note"));
  });
  document.addEventListener("keydown", ({ key, target }) => {
    const note = key === "Escape" && target.closest(".note");
    if (note) field(note, "comment").value.trim() ? owners.get(note)?.focus() : remove(note);
  });
  form.addEventListener("submit", (event) => {
    // Posting to a server that has gone would lose the typing; a second press would be refused.
    if (main.ariaBusy || !document.getElementById("offline").hidden) event.preventDefault();
    else main.ariaBusy = "true";
  });
  addEventListener("pageshow", () => (main.ariaBusy = null));
  addEventListener("beforeunload", (event) => {
    if (hasTyping() && !main.ariaBusy) event.preventDefault();
  });
}
