// Starts the parts that this page has.

import { watchComments } from "./comments.js";
import { watchButtons } from "./decision.js";
import { keepDraft } from "./draft.js";
import { watchFiles } from "./files.js";
import { watchKeys } from "./keys.js";
import { follow } from "./live.js";
import { watchLog } from "./log.js";
import { localTimes } from "./times.js";

localTimes(document);
if (document.getElementById("log")) watchLog();
if (document.getElementById("decision")) {
  watchFiles();
  watchComments();
  watchKeys();
}
watchButtons();
document.querySelectorAll("form[data-draft]").forEach(keepDraft);
if (document.querySelector("main[data-poll]")) follow();
