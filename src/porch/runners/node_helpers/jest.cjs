// Reports the tests of Jest, however it is started: by its command, or by one like react-scripts.
"use strict";

const report = require("./report.cjs");

const { request, safely, testCase, write } = report;
const patched = new WeakSet();

/** Takes the module jest-config, and changes the configuration that it gives. */
function configure(loaded) {
  if (!report.isWatched() || (request.only === null && !request.keepGoing)) return;
  const original = loaded.exports;

  async function readConfigs(...parameters) {
    const configs = await original.readConfigs(...parameters);
    const globalConfig = { ...configs.globalConfig };
    if (request.only !== null) {
      globalConfig.passWithNoTests = true;
      // A few files cannot reach the thresholds of the whole suite.
      globalConfig.collectCoverage = false;
    }
    if (request.keepGoing) {
      globalConfig.bail = 0;
      globalConfig.updateSnapshot = "none";
    }
    return { ...configs, globalConfig: Object.freeze(globalConfig) };
  }

  loaded.exports = Object.defineProperties(
    {},
    {
      ...Object.getOwnPropertyDescriptors(original),
      readConfigs: { value: readConfigs, enumerable: true },
    },
  );
}

/** Takes the exports of @jest/core. */
function watch(core) {
  if (!report.isWatched() || !core.createTestScheduler) return;
  const { prototype } = core.SearchSource;
  if (patched.has(prototype)) return;
  patched.add(prototype);

  const { getTestPaths } = prototype;
  prototype.getTestPaths = async function (globalConfig, ...rest) {
    const found = await getTestPaths.call(this, globalConfig, ...rest);
    if (globalConfig.listTests || globalConfig.collectTests) return found;
    try {
      await addReporter(core);
    } catch {
      return found;
    }
    report.enterTests();
    write({ kind: "runner" });
    return { ...found, tests: found.tests.filter((test) => report.isSelected(test.path)) };
  };
}

/** A reporter in the configuration would take the place of the default one. */
async function addReporter(core) {
  const scheduler = await core.createTestScheduler({ reporters: [] }, {}, {});
  const prototype = Object.getPrototypeOf(scheduler);
  if (patched.has(prototype)) return;
  patched.add(prototype);

  const { scheduleTests } = prototype;
  prototype.scheduleTests = function (...parameters) {
    safely(() => this.addReporter(new Reporter()));
    return scheduleTests.apply(this, parameters);
  };
}

class Reporter {
  constructor() {
    this.hasLostWorker = false;
  }

  onRunStart() {
    write({ kind: "start" });
  }

  onTestResult(test, result) {
    safely(() => this.reportFile(test, result));
  }

  onRunComplete() {
    if (!this.hasLostWorker) write({ kind: "end" });
  }

  getLastError() {}

  reportFile(test, result) {
    const project = test.context.config.displayName?.name;
    const prefix = project ? [`[${project}]`] : [];
    const cases = result.testResults.map((one) =>
      testCase(test.path, [...prefix, ...one.ancestorTitles, one.title], outcomeOf(one)),
    );
    const error = result.testExecError && String(result.testExecError.message);
    if (/child process exceptions|worker process .* was terminated/.test(error)) {
      this.hasLostWorker = true;
    } else if (result.testExecError && !/must contain at least one test/.test(error)) {
      cases.push(testCase(test.path, [], cases.length > 0 ? "failed" : "not loaded"));
    }
    write(...cases);
  }
}

function outcomeOf(test) {
  if (test.status === "failed") return report.failure(test.failureMessages[0]);
  if (test.status !== "passed") return "skipped";
  return test.invocations > 1 ? "flaky" : "passed";
}

module.exports = { configure, watch };
