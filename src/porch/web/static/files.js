// Which files of a diff are viewed, and which are collapsed. Both lapse when the file changes.
// They are kept in the browser alone, where no agent can mark a file as viewed.

import { recall, remember } from "./storage.js";

const KEPT_MARKS = 2000;
const files = [...document.querySelectorAll("details.file")];
const changed = files.filter((file) => file.closest("#change"));
const boxOf = (file) => file.querySelector(".viewed input");
let current = null;

function store() {
  const shown = new Set(files.map((file) => file.dataset.version));
  for (const [name, has] of [["viewed", (file) => boxOf(file).checked], ["collapsed", (file) => !file.open]]) {
    const elsewhere = (recall(name) ?? []).filter((version) => !shown.has(version));
    const versions = [...elsewhere, ...files.filter(has).map((file) => file.dataset.version)];
    remember(name, versions.length ? versions.slice(-KEPT_MARKS) : null);
  }
}

function showTotals() {
  if (!changed.length) return;
  const viewed = new Set(changed.filter((file) => boxOf(file).checked).map((file) => file.dataset.version));
  document.getElementById("viewed").textContent = `· ${viewed.size} of ${changed.length} viewed`;
  document.getElementById("fold").textContent = changed.some((file) => file.open) ? "Collapse all" : "Expand all";
  for (const item of document.querySelectorAll(".index li")) {
    item.classList.toggle("is-viewed", viewed.has(item.dataset.version));
  }
}

export function foldAll() {
  const open = !changed.some((file) => file.open);
  changed.forEach((file) => (file.open = open));
}

// The file that has the focus, or else the one at the top of the window.
function currentFile() {
  const inView = (file) => file.getBoundingClientRect().bottom > 0 && file.getBoundingClientRect().top < innerHeight;
  if (current && inView(current)) return current;
  return files.findLast((file) => file.getBoundingClientRect().top <= 1);
}

export function stepFile(step) {
  const file = files[files.indexOf(currentFile()) + step];
  file?.querySelector("summary").focus({ preventScroll: true });
  file?.scrollIntoView();
}

export function toggleViewed() {
  const file = currentFile();
  if (!file) return stepFile(1);
  current = file;
  boxOf(file).click();
  if (boxOf(file).checked) stepFile(1);
}

export function watchFiles() {
  const viewed = new Set(recall("viewed"));
  const collapsed = new Set(recall("collapsed"));
  let isPending = false;
  // Collapsing all makes an event for each file.
  const update = () => {
    if (isPending) return;
    isPending = true;
    setTimeout(() => {
      isPending = false;
      store();
      showTotals();
    });
  };
  for (const file of files) {
    boxOf(file).checked = viewed.has(file.dataset.version);
    file.open = !collapsed.has(file.dataset.version);
    file.addEventListener("toggle", update);
    file.addEventListener("focusin", () => (current = file));
    boxOf(file).addEventListener("change", () => {
      file.open = !boxOf(file).checked;
      // A long file that closes would leave its reader far below it.
      if (file.getBoundingClientRect().top < 0) file.scrollIntoView();
      update();
    });
  }
  document.getElementById("fold")?.addEventListener("click", foldAll);
  document.querySelector(".index")?.addEventListener("click", ({ target }) => {
    const link = target.closest("a");
    if (link) document.getElementById(link.hash.slice(1)).open = true;
  });
  showTotals();
}
