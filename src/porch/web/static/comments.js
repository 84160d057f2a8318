// Comments on lines, and the list of them in the form.

import { edited } from "./draft.js";

const QUOTE_LENGTH = 160;
const form = document.getElementById("decision");
const field = (note, name) => note.querySelector(`[name=${name}]`);
const owners = new WeakMap();
const notes = new WeakMap();

export const lineComments = () =>
  [...document.querySelectorAll("[name=comment]:enabled")].filter((comment) => comment.value.trim());

function placeOf(number) {
  const removed = number.dataset.new ? "" : " (a removed line, by its old number)";
  return `${number.closest("[data-path]").dataset.path}:${number.dataset.lines}${removed}`;
}

function quoteOf(number) {
  const line = number.closest(".line");
  const text = line.cells ? [...line.cells].map((cell) => cell.textContent).join(" | ") : line.textContent;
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
  setRemoved(notes.get(number), false);
}

// A removed comment keeps its text, so that it can be had back. A disabled field is not sent.
function setRemoved(note, isRemoved) {
  note.classList.toggle("is-removed", isRemoved);
  note.querySelectorAll("[name]").forEach((input) => (input.disabled = isRemoved));
  owners.get(note)?.closest(".line").classList.toggle("commented", !isRemoved);
  (isRemoved ? note.querySelector(".undo") : field(note, "comment")).focus();
}

// Returns to the line, and drops the comment if it is empty.
function leave(note) {
  const number = owners.get(note);
  if (!field(note, "comment").value.trim()) {
    note.remove();
    notes.delete(number);
    number?.closest(".line").classList.remove("commented");
  }
  (number ?? form).focus();
}

function listItem(comment) {
  const button = Object.assign(document.createElement("button"), { type: "button", className: "plain" });
  const place = document.createElement("code");
  place.textContent = field(comment.closest(".note"), "place").value.split(" (a removed")[0].split("/").at(-1);
  button.append(place, ` ${comment.value}`);
  button.addEventListener("click", () => {
    comment.closest("details")?.toggleAttribute("open", true);
    comment.focus();
  });
  const item = document.createElement("li");
  item.append(button);
  return item;
}

function list() {
  const comments = lineComments();
  const count = `${comments.length} line comment${comments.length > 1 ? "s" : ""}`;
  const consequence = document.getElementById("approve") ? " An approval cannot carry any." : "";
  document.getElementById("tally").textContent = comments.length ? `With ${count}.${consequence}` : "";
  const elsewhere = comments.filter((comment) => !comment.closest("#kept"));
  document.getElementById("comments").replaceChildren(...elsewhere.map(listItem));
}

// A kept comment goes back to its line only if that line still reads the same. Otherwise it stays in the form.
function restore() {
  const numbers = [...document.querySelectorAll(".number:enabled")].reverse();
  for (const note of document.querySelectorAll("#kept .note")) {
    const same = (number) => placeOf(number) === field(note, "place").value && quoteOf(number) === field(note, "quote").value;
    const number = numbers.find((candidate) => !notes.has(candidate) && same(candidate));
    if (number) attach(note, number);
  }
  list();
}

// Each file is one stop for Tab, and the arrows move within it.
function rove(file) {
  const numbers = [...file.querySelectorAll(".number:enabled")];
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

export function watchComments() {
  document.querySelectorAll("[data-path]").forEach(rove);
  restore();
  document.addEventListener("input", list);
  document.addEventListener("click", ({ target }) => {
    const note = target.closest(".note");
    if (target.matches(".number")) open(target);
    else if (target.matches(".keep")) leave(note);
    else if (target.matches(".remove")) setRemoved(note, true);
    else if (target.matches(".undo")) setRemoved(note, false);
    else return;
    edited();
  });
  document.addEventListener("keydown", ({ key, target }) => {
    if (key === "Escape" && target.closest(".note")) leave(target.closest(".note"));
  });
}
