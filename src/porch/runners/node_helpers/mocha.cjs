// Reports the tests of Mocha.
"use strict";

const report = require("./report.cjs");

const { request, safely, testCase, write } = report;

/** Takes Mocha's class Runner. */
function watch(exported) {
  if (!report.isWatched() || process.env.MOCHA_WORKER_ID) return;
  const { prototype } = exported.Runner || exported;
  const { run } = prototype;
  prototype.run = function (...parameters) {
    safely(() => attach(this));
    return run.apply(this, parameters);
  };
}

function attach(runner) {
  report.enterTests();
  const root = runner.suite;
  root.suites = root.suites.filter((suite) => report.isSelected(suite.file));
  root.tests = root.tests.filter((test) => report.isSelected(test.file));

  // Mocha drops the tests that `.only` leaves out, so they are listed before it runs.
  const outcomes = new Map();
  root.eachTest((test) => outcomes.set(test.fullTitle() + test.file, caseOf(test, "skipped")));
  if (request.keepGoing) undoBail(root);

  const cases = [];
  function note(test, outcome) {
    outcomes.delete(test.fullTitle() + test.file);
    cases.push(caseOf(test, outcome));
  }
  function on(event, listener) {
    runner.on(event, (...parameters) => safely(() => listener(...parameters)));
  }
  on("pass", (test) => note(test, test.currentRetry() > 0 ? "flaky" : "passed"));
  on("fail", (test, error) => note(test, report.failure(error)));
  on("pending", (test) => note(test, "skipped"));
  on("end", () => write(...cases, ...outcomes.values(), { kind: "end" }));
  write({ kind: "start" });
}

function caseOf(test, outcome) {
  return testCase(test.file || test.parent.file, test.titlePath(), outcome);
}

function undoBail(suite) {
  suite.bail(false);
  suite.suites.forEach(undoBail);
}

module.exports = { watch };
