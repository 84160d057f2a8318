// Reports the tests of Vitest, from the process of its command line.
"use strict";

const { readFileSync } = require("fs");
const { join } = require("path");
const { pathToFileURL } = require("url");
const report = require("./report.cjs");

const { request, safely, testCase, write } = report;
const attached = new WeakSet();

function watch(script) {
  if (!report.isWatched()) return;
  const dist = join(script.replace(/(vitest\.mjs|dist\/cli\.js)$/, ""), "dist");
  const chunk = readFileSync(join(dist, "node.js"), "utf8").match(/\.\/\w+\/cli-api\.[^'"]+/)[0];
  // Vitest loads the same modules, and then its configuration, so this is in place before a run.
  process.nextTick(() => hookIntoStart(join(dist, chunk), dist).catch(() => {}));
}

async function hookIntoStart(chunk, dist) {
  const exported = Object.values(await import(pathToFileURL(chunk)));
  const Vitest = exported.find((value) => typeof value === "function" && value.name === "Vitest");
  if (Vitest) {
    before(Vitest.prototype, "start", (vitest) => attach(vitest));
    return;
  }
  // Before version 3 the class is hidden, but each reporter is given the instance.
  const reporters = await import(pathToFileURL(join(dist, "reporters.js")));
  for (const Reporter of Object.values(reporters.ReportersMap)) {
    before(Reporter.prototype, "onInit", (_, vitest) => attach(vitest));
  }
}

function before(prototype, name, action) {
  const original = prototype[name];
  prototype[name] = function (...parameters) {
    safely(() => action(this, ...parameters));
    return original?.apply(this, parameters);
  };
}

function attach(vitest) {
  if (attached.has(vitest) || vitest.mode !== "test") return;
  attached.add(vitest);
  report.enterTests();
  configure(vitest);

  const finder = vitest.specifications || vitest;
  const { filterTestsBySource } = finder;
  const { runFiles } = vitest;
  if (!filterTestsBySource || !runFiles) return;

  finder.filterTestsBySource = async function (...parameters) {
    const found = await filterTestsBySource.apply(this, parameters);
    write({ kind: "runner" });
    return found.filter((specification) => report.isSelected(fileOf(specification)));
  };
  vitest.runFiles = async function (specifications, ...rest) {
    write({ kind: "start" });
    try {
      return await runFiles.call(this, specifications, ...rest);
    } finally {
      safely(() => reportRun(vitest, specifications));
    }
  };
}

function fileOf(specification) {
  return specification.moduleId || specification[1];
}

function configure(vitest) {
  for (const { config } of [vitest, ...vitest.projects]) {
    if (request.only !== null) {
      config.passWithNoTests = true;
      // A few files cannot reach the thresholds of the whole suite.
      config.coverage.thresholds = undefined;
      if (vitest.coverageProvider?.options) vitest.coverageProvider.options.thresholds = undefined;
    }
    if (request.keepGoing) {
      config.bail = 0;
      config.snapshotOptions.updateSnapshot = "none";
    }
  }
}

function reportRun(vitest, specifications) {
  const files = vitest.state.getFiles();
  const cases = [];
  let isWhole = files.length >= specifications.length;
  for (const file of files) {
    const first = cases.length;
    const titles = file.projectName ? [`[${file.projectName}]`] : [];
    for (const task of file.tasks) collect(task, file, titles, hasOwnError(file), cases);
    const ownCases = cases.slice(first);
    if (ownCases.some(({ outcome }) => outcome === null)) isWhole = false;
    if (["run", "queued", undefined].includes(file.result?.state) && file.mode !== "skip") {
      isWhole = false;
    }
    if (hasOwnError(file) && ownCases.length === 0 && !isEmpty(file)) {
      cases.push(testCase(file.filepath, [], "not loaded"));
    }
  }
  write(...cases.filter(({ outcome }) => outcome !== null));
  // After a failure with `bail`, the rest is left out on purpose.
  if (isWhole || (vitest.config.bail && process.exitCode)) write({ kind: "end" });
  write({ kind: "files to measure", count: specifications.length });
}

/** Whether a file or suite failed outside its tests, as in a hook. */
function hasOwnError(suite) {
  return suite.result?.state === "fail" && suite.result.errors?.length > 0;
}

function isEmpty(file) {
  return /^No test (suite )?found/.test(file.result.errors[0].message);
}

function collect(task, file, titles, hasSuiteFailed, cases) {
  const ownTitles = [...titles, task.name];
  if (task.type !== "suite") {
    cases.push(testCase(file.filepath, ownTitles, outcomeOf(task, hasSuiteFailed)));
    return;
  }
  for (const child of task.tasks) {
    collect(child, file, ownTitles, hasSuiteFailed || hasOwnError(task), cases);
  }
}

/** Returns null for a test that never ended. */
function outcomeOf(test, hasSuiteFailed) {
  const result = test.result || {};
  if (result.state === "fail") {
    const error = result.errors?.[0] || {};
    return report.failure(`${error.name}: ${error.message}\n${error.stack}`);
  }
  if (result.state === "pass" && !hasSuiteFailed) return result.retryCount > 0 ? "flaky" : "passed";
  const wasLeftOut = test.mode === "skip" || test.mode === "todo";
  if (hasSuiteFailed && !wasLeftOut) return "failed";
  if (wasLeftOut || result.state === "skip" || result.state === "todo") return "skipped";
  return null;
}

module.exports = { watch };
