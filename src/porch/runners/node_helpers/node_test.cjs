// Reports the tests of node:test from the process of each test file, and plain test scripts.
//
// One more --test-reporter would not go with the project's own, which need a destination each.
// So this finds the tests as the async resources that they are.
"use strict";

const { createHook } = require("async_hooks");
const report = require("./report.cjs");

const { safely, testCase, write } = report;

const IMPORTS_NODE_TEST = /(from|require\(|import\(?)\s*["']node:test["']/;
const STARTS_TEST_FILES = /\brun\b[^{}]*\}\s*(from|=\s*require\()\s*["']node:test["']|test\.run\(/;
const CALLS_ASSERT = /\bassert(\.\w+)*\(/;
const NAMED_AS_A_TEST = /(^|[/._-])(tests?|specs?)[/._-]/;
const WHOLE_SCRIPT = "(the whole script)";

function watch(script) {
  if (!report.isWatched()) return;
  if (process.execArgv.includes("--test") && !process.env.NODE_TEST_CONTEXT) {
    write({ kind: "runner" });
    if (/test-isolation[= ]none/.test(process.execArgv.join(" "))) watchTests(null, "");
    return;
  }
  const path = report.inCheckout(script);
  if (path === null) return;
  const source = report.readText(script);
  const isTestFile = IMPORTS_NODE_TEST.test(source) && !STARTS_TEST_FILES.test(source);
  if (process.env.NODE_TEST_CONTEXT || isTestFile) {
    write({ kind: "runner" });
    if (!report.isSelected(script)) process.exit(0);
    watchTests(script, source);
  } else if (NAMED_AS_A_TEST.test(path)) {
    watchScript(script);
  }
}

/** Returns an object whose `error` becomes the first error that nothing catches. */
function watchForCrash() {
  const crash = { error: null };
  process.on("uncaughtExceptionMonitor", (error) => {
    crash.error = crash.error || error;
  });
  return crash;
}

function watchScript(script) {
  report.dropWrappers();
  const crash = watchForCrash();
  process.on("exit", (status) =>
    safely(() => {
      const outcome = status === 0 ? "passed" : report.failure(crash.error);
      write({ ...testCase(script, [WHOLE_SCRIPT], outcome), kind: "script" });
    }),
  );
}

/** `script` is null if this process runs all the test files. */
function watchTests(script, source) {
  report.enterTests();
  const resources = [];
  createHook({
    init(_id, type, _trigger, resource) {
      if (type === "Test") resources.push(resource);
    },
  }).enable();
  const crash = watchForCrash();
  let ranOutOfWork = false;
  process.on("beforeExit", () => {
    ranOutOfWork = true;
  });

  function reportFile(status) {
    const started = resources.filter((one) => one.parent && one.constructor.name !== "TestHook");
    const cases = casesOf(started, script);
    const isPlainScript = resources.length === 0 && !IMPORTS_NODE_TEST.test(source);
    if (script && isPlainScript && CALLS_ASSERT.test(source)) {
      const outcome = status === 0 ? "passed" : report.failure(crash.error);
      write(testCase(script, [WHOLE_SCRIPT], outcome), { kind: "end" });
      return;
    }
    const hasFailure = cases.some(({ outcome }) => ["failed", "not loaded"].includes(outcome));
    if (script && crash.error && status !== 0 && !hasFailure) {
      cases.push(testCase(script, [], cases.length > 0 ? "failed" : "not loaded"));
    }
    write(...cases);

    // With --test-force-exit the runner itself exits, when all its tests have ended.
    const haveAllEnded = started.length > 0 && started.every(hasEnded);
    if (ranOutOfWork || haveAllEnded || (crash.error && status !== 0)) write({ kind: "end" });
  }

  process.on("exit", (status) => safely(() => reportFile(status)));
  write({ kind: "start" });
}

function hasEnded(test) {
  return Boolean(test.endTime) || isLeftOut(test);
}

function isLeftOut(test) {
  return Boolean(test.parent && (test.skipped || test.filtered || isLeftOut(test.parent)));
}

function isTodo(test) {
  return Boolean(test.parent && (test.isTodo || isTodo(test.parent)));
}

function titlesOf(test) {
  return test.parent ? [...titlesOf(test.parent), test.name] : [];
}

function casesOf(tests, script) {
  const cases = [];
  for (const test of tests.filter(hasEnded)) {
    const outcome = outcomeOf(test);
    const isSuite = test.constructor.name === "Suite";
    const hasOwnError = test.error && test.error.failureType !== "subtestsFailed";
    // A suite is no test. But one that is skipped or fails may never declare its tests.
    if (isSuite && !hasOwnError && !(test.skipped && test.subtests.length === 0)) continue;
    const file = script || test.entryFile || test.loc?.file;
    cases.push(testCase(file, titlesOf(test), outcome));
  }
  return cases;
}

function outcomeOf(test) {
  if (isLeftOut(test) || isTodo(test)) return "skipped";
  if (test.passed) return "passed";
  return report.failure(test.error?.cause || test.error);
}

module.exports = { watch };
